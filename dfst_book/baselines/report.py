"""The chapter's plot and tables, from the records or from a live run."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from statistics import median
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from pandas import DataFrame

from dfst_book.page import BLUE, COLOURS, ORANGE, Picture, Text, picture, table
from dfst_book.results import duration
from dfst_lib.learn.accuracy import accuracy
from dfst_lib.show.accuracy import draw_setting
from dfst_studies.baselines.learners import LEARNERS, NETWORKS
from dfst_studies.baselines.scoring import KINDS, LENGTHS, reached
from dfst_studies.baselines.settings import TASKS
from dfst_studies.baselines.study import CAPS, STUDY, Measured, chosen_settings, jobs
from dfst_studies.harness.records import Records

NOT_TESTED = dict.fromkeys(("accuracy", "low", "high"), 0.0)
_OURS: dict[str, dict[str, Any]] = {
    "dfst": {"color": BLUE, "ls": "--", "zorder": 3},
    "crystal": {"color": COLOURS[4], "lw": 4, "solid_capstyle": "butt"},
}
#: The rivals that share a panel of the plot. Ours are in each.
_FAMILIES = {
    "from answers": ("neural-gpu", "transformer", "scratchpad"),
    "controllers": ("rnn", "gru", "softmax"),
    "state merging": ("rpni", "edsm", "two-pass"),
}
_LINES = _OURS | {
    learner: {"color": colour, "ls": style}
    for family, style in zip(_FAMILIES.values(), (":", "-", "-."), strict=True)
    for learner, colour in zip(family, (ORANGE, "black", COLOURS[2]), strict=True)
}


class Recorded:
    """The study's records, by task and learner. By default they are those behind the book."""

    def __init__(self, records: Records | None = None) -> None:
        self.records, self._jobs = Records.read(STUDY) if records is None else records, jobs("full")

    def jobs(self, task: str, learner: str, stage: str = "seed") -> Records:
        return self.records.of(self._jobs, task=task, learner=learner, stage=stage)

    def runs(self, task: str, learner: str) -> list[Measured]:
        """The outcomes of the seeds that did not fail."""
        return self.jobs(task, learner).outcomes

    def lengths(self, task: str, learner: str, kind: str = "random", share: float = 1) -> list[int]:
        """For each seed, the length up to which this share of the inputs are right."""
        return [reached(run["curves"][kind], share) for run in self.runs(task, learner)]

    def worst_learned(self, task: str, learner: str) -> float:
        """The worst seed's accuracy at its training length, or 0 if there is no run."""
        return min((run["at_training_length"] for run in self.runs(task, learner)), default=0)


def _learning_time(seeds: Records) -> str:
    """The median CPU time to learn, false starts included."""
    if any(record["device"] != "cpu" for record in seeds if record["outcome"]):
        return "on a GPU"
    tries = ([run, *run.get("missed", ())] for run in seeds.outcomes)
    seconds = median(sum(one["seconds"] for one in each) for each in tries)
    return duration(seconds) if seconds >= 2 else f"{seconds:.1g} s"


def _count(number: float) -> str:
    return f"{number / 1000:.0f}K" if number >= 10_000 else f"{number:,.0f}"


def _each_seed(seeds: Records, kind: str, cap: int) -> str:
    found = (reached(r["outcome"]["curves"][kind]) if r["outcome"] else "failed" for r in seeds)
    lengths = [f"≥{cap}" if length == cap else str(length) for length in found]
    return lengths[0] if len(set(lengths)) == 1 else ", ".join(lengths)


def summary_table(study: Recorded, task: str) -> Text:
    """What each learner needs on one task, and the lengths that it reaches."""
    rows = []
    for learner, about in LEARNERS.items():
        if runs := (seeds := study.jobs(task, learner)).outcomes:
            sizes = (_count(median(run[k] for run in runs)) for k in ("samples", "parameters"))
            lengths = (_each_seed(seeds, kind, CAPS[task]) for kind in KINDS)
            rows.append([about.label, *sizes, _learning_time(seeds), *lengths])
    return table([f"On {task}", "Samples", "Size", "CPU", "Random", "Repeated"], rows)


def _by_task(study: Recorded, learners: Sequence[str], cell: Callable[[str, str], str]) -> Text:
    rows = (
        [LEARNERS[name].label, *(cell(t, name) if study.runs(t, name) else None for t in TASKS)]
        for name in learners
    )
    return table(["Learner", *TASKS], rows)


def gate_table(study: Recorded) -> Text:
    """The worst seed's accuracy at the training length."""

    def cell(task: str, learner: str) -> str:
        digits = study.runs(task, learner)[0]["digits"]
        return f"{study.worst_learned(task, learner):.1%} at {digits}"

    return _by_task(study, NETWORKS, cell)


def proof_table(study: Recorded) -> Text:
    def cell(task: str, learner: str) -> str:
        verdicts = [run["verdict"] for run in study.runs(task, learner)]
        return ", ".join(f"{verdicts.count(word)} {word}" for word in sorted(set(verdicts)))

    return _by_task(study, ("crystal", "two-pass", "edsm", "rpni"), cell)


def tuning_table(study: Recorded) -> Text:
    """How many settings were tried, and the winner's value of each setting that was varied."""
    rows, chosen = [], chosen_settings(study.records)
    for learner, task in product(LEARNERS, TASKS):
        if trials := study.jobs(task, learner, "trial"):
            scores, won = [trial["score"] for trial in trials.outcomes], chosen[task, learner]
            varied = [k for k in won if any(t["config"]["settings"][k] != won[k] for t in trials)]
            winner = ", ".join(f"{name.replace('_', ' ')} {won[name]}" for name in varied)
            spread = f"{min(scores):.0%}–{max(scores):.0%}"
            rows.append([f"{LEARNERS[learner].label}, {task}", len(trials), spread, winner])
    return table(["Learner", "Tried", "Scores", "What won"], rows)


def _draw(axes: Axes, learner: str, runs: Sequence[Measured], kind: str, cap: int) -> None:
    """As `compare` draws a setting. A run that stopped climbing counts as zero from there on."""
    rows = []
    for seed, run in enumerate(runs):
        counts = {length: (right, total) for length, right, total in run["curves"][kind]}
        for length in (length for length in LENGTHS if length <= cap):
            share = accuracy(*counts[length], kind == "random") if length in counts else NOT_TESTED
            rows.append({"model": seed, "length": length} | share)
    style = _LINES[learner]
    draw_setting(axes, scores := DataFrame(rows), label=LEARNERS[learner].label, **style)
    means = scores.groupby("length").accuracy.mean()
    if (trained := runs[0]["digits"]) in means and learner != "crystal":
        axes.plot(trained, means[trained], "o", color=style["color"], ms=5)


def accuracy_plot(study: Recorded, kind: str = "random") -> Picture:
    alt = f"Exact-match accuracy on {kind} digits against length, by task and family of learner"
    with picture(alt, len(_FAMILIES), len(TASKS), height=7, sharey=True) as drawn:
        for axes, (task, family) in zip(drawn.axes, product(TASKS, _FAMILIES), strict=True):
            for learner in (*_OURS, *_FAMILIES[family]):
                if runs := study.runs(task, learner):
                    _draw(axes, learner, runs, kind, CAPS[task])
            axes.set(xscale="log", title=f"{task}, {family}", ylim=(-0.04, 1.06))
            ticks = [length for length in (3, 10, 30, 120, 400) if length <= CAPS[task]]
            axes.set_xticks(ticks, map(str, ticks))
            axes.minorticks_off()
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        drawn.figure.supylabel(f"exact match on {kind} digits", size=10)
        drawn.axes[-2].set_xlabel("digits in each operand")
        drawn.legend()
    return drawn


def live_table(outcomes: Mapping[str, Measured]) -> Text:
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
