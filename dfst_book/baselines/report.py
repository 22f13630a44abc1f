"""The chapter's plot and tables, from the records or from a live run."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from statistics import mean, median
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from dfst_book.page import BLUE, COLOURS, ORANGE, Picture, Text, picture, table
from dfst_studies.baselines.learners import LEARNERS, NETWORKS
from dfst_studies.baselines.scoring import KINDS, LENGTHS, reached
from dfst_studies.baselines.settings import TASKS
from dfst_studies.harness.records import Record, Records

_OURS: dict[str, dict[str, Any]] = {
    "dfst": {"color": BLUE, "ls": "--", "zorder": 3},
    "crystal": {"color": BLUE, "lw": 7, "alpha": 0.25, "solid_capstyle": "butt"},
}
#: The rivals that share a panel of the plot. Ours are in each.
_FAMILIES = {
    "from answers": ("neural-gpu", "transformer", "scratchpad"),
    "controllers": ("rnn", "gru", "softmax"),
    "state merging": ("rpni", "edsm", "two-pass"),
}
_LINES = _OURS | {
    learner: {"color": colour, "ls": style}
    for family, colour in zip(_FAMILIES.values(), (ORANGE, "black", COLOURS[2]), strict=True)
    for learner, style in zip(family, (":", "-.", "-"), strict=True)
}


class Recorded:
    """The study's records, by task, learner and kind of job."""

    def __init__(self, records: Sequence[Record] | None = None) -> None:
        self.records = list(Records.read("baselines")) if records is None else records

    def jobs(self, task: str, learner: str, kind: str = "seed") -> list[Record]:
        return [r for r in self.records if r["job"].startswith(f"{task}-{learner}-{kind}")]

    def runs(self, task: str, learner: str) -> list[Record]:
        """The outcomes of the seeds that did not fail."""
        return [r["outcome"] for r in self.jobs(task, learner) if r["outcome"]]

    def lengths(self, task: str, learner: str, kind: str = "random", share: float = 1) -> list[int]:
        return [reached(run["curves"][kind], share) for run in self.runs(task, learner)]

    def proved(self, task: str, learner: str) -> int:
        return sum(run.get("verdict") == "proved" for run in self.runs(task, learner))

    def best_trial(self, task: str, learner: str) -> Record:
        """The highest score; then the smallest model; then the first."""
        trials = [r for r in self.jobs(task, learner, "trial") if r["outcome"]]

        def rank(trial: Record) -> tuple[float, int, int]:
            size = sum(run["parameters"] for run in trial["outcome"]["runs"])
            return -trial["outcome"]["score"], size, int(trial["job"].split("trial")[1])

        return min(trials, key=rank)

    def cpu_seconds(self, task: str, learner: str) -> float | None:
        """Of a typical seed's learning, false starts included; None if it ran on a GPU."""
        if any(r["device"] != "cpu" for r in self.jobs(task, learner) if r["outcome"]):
            return None
        tries = ([run, *run.get("missed", ())] for run in self.runs(task, learner))
        return median(sum(one["seconds"] for one in each) for each in tries)

    def cpu_minutes(self, *learners: str) -> float:
        """Of all these learners' jobs: tuning, training and testing."""
        return (
            sum(r["cpu_seconds"] for r in self.records if r["config"]["learner"] in learners) / 60
        )


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "on a GPU"
    if seconds >= 120:
        return f"{seconds / 60:.0f} min"
    return f"{seconds:.0f} s" if seconds >= 2 else f"{seconds:.1g} s"


def _count(number: float) -> str:
    return f"{number / 1000:.0f}K" if number >= 10_000 else f"{number:,.0f}"


def _each_seed(jobs: Sequence[Record], kind: str) -> str:
    def length(job: Record) -> str:
        if not job["outcome"]:
            return "failed"
        found = reached(job["outcome"]["curves"][kind])
        return f"{'≥' * (found == job['config']['cap'])}{found}"

    lengths = list(map(length, jobs))
    return lengths[0] if len(set(lengths)) == 1 else ", ".join(lengths)


def summary_table(study: Recorded) -> Text:
    rows: list[Sequence[object]] = []
    for task in TASKS:
        rows.append([f"{task}:", *[""] * 5])
        for learner, about in LEARNERS.items():
            if runs := study.runs(task, learner):
                seconds = study.cpu_seconds(task, learner)
                sizes = (_count(median(run[k] for run in runs)) for k in ("samples", "parameters"))
                lengths = (_each_seed(study.jobs(task, learner), kind) for kind in KINDS)
                rows.append([about.label, *sizes, _duration(seconds), *lengths])
    found = table(["Learner", "Samples", "Size", "CPU", "Random", "Repeated"], rows).markdown
    for task in TASKS:
        found = found.replace(f"| {task}: |", f"| **{task}** |")
    return Text(found)


def _by_task(study: Recorded, learners: Sequence[str], cell: Callable[[str, str], str]) -> Text:
    rows = (
        [LEARNERS[name].label, *(cell(t, name) if study.runs(t, name) else None for t in TASKS)]
        for name in learners
    )
    return table(["Learner", *TASKS], rows)


def gate_table(study: Recorded) -> Text:
    """The worst seed's accuracy at the training length."""

    def cell(task: str, learner: str) -> str:
        runs = study.runs(task, learner)
        return f"{min(run['at_training_length'] for run in runs):.1%} at {runs[0]['digits']}"

    return _by_task(study, NETWORKS, cell)


def proof_table(study: Recorded) -> Text:
    def cell(task: str, learner: str) -> str:
        verdicts = [run["verdict"] for run in study.runs(task, learner)]
        return ", ".join(f"{verdicts.count(word)} {word}" for word in sorted(set(verdicts)))

    return _by_task(study, ("crystal", "two-pass", "edsm", "rpni"), cell)


def tuning_table(study: Recorded) -> Text:
    rows = []
    for learner, task in ((learner, task) for learner in LEARNERS for task in TASKS):
        if trials := study.jobs(task, learner, "trial"):
            scores = [trial["outcome"]["score"] if trial["outcome"] else 0 for trial in trials]
            won = study.best_trial(task, learner)["config"]["settings"]
            varied = [k for k in won if any(t["config"]["settings"][k] != won[k] for t in trials)]
            winner = ", ".join(f"{name.replace('_', ' ')} {won[name]}" for name in varied)
            spread = f"{min(scores):.0%}–{max(scores):.0%}"
            rows.append([f"{LEARNERS[learner].label}, {task}", len(trials), spread, winner])
    return table(["Learner", "Tried", "Scores", "What won"], rows)


def _draw(axes: Axes, learner: str, runs: Sequence[Record], kind: str, cap: int) -> None:
    """The mean over the seeds. A run that stopped climbing counts as zero from there on."""
    shares = [{n: right / total for n, right, total in run["curves"][kind]} for run in runs]
    lengths = [length for length in LENGTHS if length <= cap]
    means = [mean(share.get(length, 0) for share in shares) for length in lengths]
    axes.plot(lengths, means, label=LEARNERS[learner].label, **_LINES[learner])
    if (trained := runs[0]["digits"]) in lengths and learner != "crystal":
        axes.plot(trained, means[lengths.index(trained)], "o", color=_LINES[learner]["color"], ms=5)


def accuracy_plot(study: Recorded, kind: str = "random") -> Picture:
    alt = f"Exact-match accuracy on {kind} digits against length, by task and family of learner"
    with picture(alt, len(_FAMILIES), len(TASKS), height=7, sharey=True) as drawn:
        for axes, (task, family) in zip(drawn.axes, product(TASKS, _FAMILIES), strict=True):
            for learner in (*_OURS, *_FAMILIES[family]):
                if runs := study.runs(task, learner):
                    _draw(axes, learner, runs, kind, study.jobs(task, learner)[0]["config"]["cap"])
            axes.set(xscale="log", title=f"{task}, {family}", ylim=(-0.04, 1.06))
            ticks = [3, 10, 30, 120, 400][: 5 - (task == "mult2")]
            axes.set_xticks(ticks, map(str, ticks))
            axes.minorticks_off()
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        drawn.figure.supylabel(f"exact match on {kind} digits", size=10)
        drawn.axes[-2].set_xlabel("digits in each operand")
        drawn.legend()
    return drawn


def live_table(outcomes: Mapping[str, Record]) -> Text:
    rows = (
        [
            LEARNERS[learner].label,
            f"{run['at_training_length']:.0%} at {run['digits']}",
            *(reached(run["curves"][kind]) for kind in KINDS),
            run.get("verdict"),
        ]
        for learner, run in outcomes.items()
    )
    return table(["Learner (live)", "Right", "Random", "Repeated", "Proof"], rows)
