"""The DFST paper's figures beside our records, for chapters 01 to 05."""

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median, median_low
from typing import NamedTuple

from matplotlib.ticker import EngFormatter

from dfst_book.page import BLUE, COLOURS, NOT_RUN, ORANGE, Picture, Text, picture, table
from dfst_book.training import length_axis, plot_curve
from dfst_lib.learn.recipes import PUBLISHED_RECIPES
from dfst_studies.dfst.ablation import TRACES, VARIANTS
from dfst_studies.dfst.runs import RunOutcome
from dfst_studies.dfst.study import SEEDS
from dfst_studies.harness.records import Record, Records
from dfst_studies.harness.registry import study_jobs


class Published(NamedTuple):
    """What the paper and its follow-up report of one task. These are quoted, not measured here."""

    traces: int
    parameters: int
    training_digits: int
    steps: int
    length: int  #: reached with no error seen; GPU memory set this limit
    follow_up_cap: int  #: the follow-up's longest test
    follow_up_settings: int  #: how many of its nine *settings* reached the cap; all share one seed
    follow_up_traces: int = 0


#: From arXiv 2511.22751 and, for the last three fields, the result files of arXiv 2611.21486.
PAPER = {
    "add2": Published(20, 1020, 3, 500_000, 3850, 5000, 5, 25),
    "add10": Published(225, 8900, 3, 500_000, 2450, 5000, 5, 250),
    "mult2": Published(750, 5280, 5, 3_000_000, 600, 1000, 3, 100),
    "mult10": Published(10_000, 162_108, 5, 3_000_000, 180, 1000, 2, 10_000),
}
TASKS = {
    "add2": "binary addition",
    "add10": "decimal addition",
    "mult2": "binary multiplication",
    "mult10": "decimal multiplication",
}
#: The recipes of the study `results`, each with its name and colour in the book.
RECIPES = {
    "paper": ("paper's recipe", ORANGE),
    "authors": ("authors' code's recipe", COLOURS[2]),
    "long": ("our long recipe", BLUE),
    "settled": ("our settled recipe (tuning seeds)", COLOURS[3]),
}
MARKERS = dict(zip(RECIPES, "s^oD", strict=True))


def recorded(study: str, task: str, label: str, records: Records | None = None) -> Records:
    """Every seed of one task and label, from `records` or else from the study's published ones."""
    records = Records.read(study) if records is None else records
    return records.of(study_jobs(study, "full"), task=task, label=label)


def recipe_groups(task: str, records: Records | None = None) -> Iterator[tuple[str, str, Records]]:
    """Each recipe that is run on a task, with its name in the book and its records."""
    for recipe, (name, _) in RECIPES.items():
        if task in SEEDS[recipe]:
            yield recipe, name, recorded("results", task, recipe, records)


def each_seed(records: Iterable[Record], measure: str = "robust") -> str:
    """The length that each seed reached in the test; `≥` marks one that hit the test's cap.

    If three or more seeds, and most of them, hit the cap, they are counted and the others named.
    """

    def length(outcome: RunOutcome | None) -> str:
        if not outcome:
            return "failed"
        test = outcome["test"]
        return f"{'≥' * (test[measure] == test['eval_digits'])}{test[measure]:,}"

    lengths = {record["seed"]: length(record["outcome"]) for record in records}
    ((usual, count),) = Counter(lengths.values()).most_common(1) or [("", 0)]
    if count < 3 or count <= len(lengths) / 2 or not usual.startswith("≥"):
        return "; ".join(lengths.values())
    others = [f"seed {seed}: {other}" for seed, other in lengths.items() if other != usual]
    return f"{usual} in {count} of {len(lengths)}" + (f" ({'; '.join(others)})" if others else "")


def typical_reach(records: Records) -> str:
    """How many seeds hit the test's cap or, if none did, the median length that they reached."""
    if not (tests := [outcome["test"] for outcome in records.outcomes]):
        return "failed" if records else NOT_RUN
    cap = tests[0]["eval_digits"]
    if capped := sum(test["robust"] == cap for test in tests):
        share = f"in {capped} of {len(records)} seeds" if len(records) > 1 else "(one seed)"
        return f"≥{cap:,} {share}"
    seeds = "one seed" if len(tests) == 1 else f"median of {len(tests)} seeds"
    return f"{median_low(test['robust'] for test in tests):,} ({seeds})"


def share_proved(records: Iterable[Record], detail: bool = True) -> str:
    """How many seeds' tables were proved. With `detail`, one or two exceptions are named."""
    verdicts = {r["seed"]: r["outcome"]["verdict"] if r["outcome"] else "failed" for r in records}
    others = [f"seed {seed}: {found}" for seed, found in verdicts.items() if found != "proved"]
    note = f" ({'; '.join(others)})" if detail and 0 < len(others) < 3 else ""
    return f"{len(verdicts) - len(others)} of {len(verdicts)}{note}"


def span(values: Iterable[int], form: str = "") -> str:
    """The least and the greatest, as in 18–19."""
    ordered = sorted(set(values))
    return "–".join(format(value, form) for value in ordered[:1] + ordered[1:][-1:])


def duration(seconds: float) -> str:
    """In seconds, or from two minutes on in minutes."""
    return f"{seconds:.0f}\u00a0s" if seconds < 120 else f"{seconds / 60:.0f}\u00a0min"


def cpu_time(records: Records, *stages: str) -> str | None:
    """The median CPU time of these stages, or of making traces, training and proving together."""
    times = [sum(o["seconds"][s] for s in stages or o["seconds"]) for o in records.outcomes]
    return duration(median(times)) if times else None


def waiting_time(records: Records) -> str | None:
    """The median CPU time of a whole job, its tests included.

    An older record of a resumed job counts only from the resumption. It shows itself by a time that
    is less than the sum of its stages, and is left out.
    """
    done = [(r["cpu_seconds"], r["outcome"]["seconds"]) for r in records if r["outcome"]]
    whole = [seconds for seconds, stages in done if seconds >= sum(stages.values())]
    return duration(median(whole)) if whole else None


def hardware(*studies: str) -> str:
    """The processors that some studies' records name, leaving out the runs on a GPU."""
    records = (r for study in studies for r in Records.read(study) if r.get("device") != "cuda")
    found = [record["hardware"] for record in records if "hardware" in record]
    return ", ".join(sorted({f"{h['cpu']} ({h['core']}, {h['threads']} threads)" for h in found}))


def _steps_taken(records: Records) -> list[int]:
    return [outcome["losses"][-1][0] for outcome in records.outcomes]


def shortfall(task: str, records: Records) -> str:
    """A note for runs of the paper's recipe that had fewer steps than the paper gave it."""
    steps = min(_steps_taken(records), default=PAPER[task].steps)
    return f", in only {steps:,} steps" if steps < PAPER[task].steps else ""


def beside_the_paper() -> Text:
    """The length that the paper reports for each task, beside that of each recipe, as run here."""
    rows = []
    for task, paper in PAPER.items():
        found = {recipe: recorded("results", task, recipe) for recipe in PUBLISHED_RECIPES}
        cells = [typical_reach(found[r]) + shortfall(task, found[r]) for r in PUBLISHED_RECIPES]
        ours = typical_reach(recorded("results", task, "long"))
        rows.append([TASKS[task], f"≥{paper.length:,}", *cells, ours])
    header = [
        "Digits reached",
        "The paper",
        "Its recipe, here",
        "Its authors' code, here",
    ]
    return table([*header, "Our long recipe"], rows)


def _recipe_row(name: str, records: Records) -> list[object]:
    if not records.outcomes:
        return [name, "failed" if records else NOT_RUN, None, None, None, None]
    cost = span(_steps_taken(records), ","), cpu_time(records, "training")
    lengths = each_seed(records, "probabilistic"), each_seed(records)
    return [name, *cost, *lengths, share_proved(records)]


def _task_rows(task: str) -> Iterator[list[object]]:
    paper = PAPER[task]
    yield ["the paper", paper.steps, "on a GPU", None, f"≥{paper.length:,}", None]
    follow_up = f"the follow-up ({paper.follow_up_traces:,} traces)"
    reached = f"≥{paper.follow_up_cap:,} in {paper.follow_up_settings} of 9 settings, at one seed"
    yield [follow_up, "up to 4,000,000", None, None, reached, None]
    for _, name, records in recipe_groups(task):
        yield _recipe_row(f"here: {name}", records)
    yield _recipe_row("here: our fast recipe", recorded("exactness", task, "fast"))


def results_table(*tasks: str) -> Text:
    """The paper, its follow-up and our runs. Lengths are of the networks as they were trained."""
    header = ["Source", "Steps", "Training time", "PLG", "RLG", "Tables proved"]
    parts = []
    for task in tasks:
        paper = PAPER[task]
        parts.append(
            f"**{task}**: {paper.traces:,} traces of up to {paper.training_digits} digits, "
            f"{paper.parameters:,} parameters.\n\n{table(header, _task_rows(task)).markdown}"
        )
    return Text("\n\n".join(parts))


def plot_curves(*tasks: str) -> Picture:
    """The paper's Figures 2 to 5: RLG, on validation inputs, against CPU time."""
    alt = f"Length reached against CPU time, a line for each recorded seed, on {', '.join(tasks)}."
    columns = min(len(tasks), 2)
    rows = -(-len(tasks) // columns)
    with picture(alt, columns, rows, height=0.5 + 2.5 * rows) as result:
        for axes, task in zip(result.axes, tasks, strict=False):
            cap = 10
            for recipe, (label, colour) in RECIPES.items():
                for index, outcome in enumerate(recorded("results", task, recipe).outcomes):
                    style = {"color": colour, "alpha": 0.6, "marker": MARKERS[recipe]}
                    plot_curve(
                        axes,
                        outcome["curve"],
                        "cpu_seconds",
                        label=None if index else label,
                        **style,
                    )
                    cap = outcome["validation"]["eval_digits"]
            length_axis(axes, PAPER[task].training_digits, cap)
            axes.set(title=task, xlabel="CPU-seconds of training", ylabel="RLG, in digits")
            if axes.dataLim.x1 > 100 * axes.dataLim.x0 > 0:  # or the quick runs would be a smear
                axes.set_xscale("log")
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        result.legend()
    return result


def ablation_table() -> Text:
    """The fast recipe on decimal addition, and a row for each change to it."""
    rows = []
    for label in VARIANTS:
        if found := (records := recorded("ablation", "add10", label)).outcomes:
            settings = found[0]["settings"]
            covered = span(outcome["rules_covered"][0] for outcome in found)
            rows.append(
                [
                    f"{settings['optimizer']}, {settings['schedule']}",
                    f"{settings['rate']:g}",
                    f"{settings['momentum']:g}",
                    f"{settings['sampler']} ({covered})",
                    f"{median(outcome['losses'][-1][1] for outcome in found):.0e}",
                    each_seed(records),
                    share_proved(records, detail=False),
                ]
            )
    header = [
        "Optimiser, schedule",
        "Rate",
        "Momentum",
        "Traces (rules shown)",
        "Last loss",
        "RLG by seed",
        "Proved",
    ]
    return table(header, rows)


def traces_table() -> Text:
    """Length reached and proofs against the number of traces, for both samplers."""
    rows = []
    for task, counts in TRACES.items():
        for count in counts:
            row: list[object] = [task, count]
            for sampler in ("curated", "random"):
                records = recorded("ablation", task, f"{sampler}{count}")
                row += [each_seed(records), share_proved(records, detail=False)]
            rows.append(row)
    header = ["Task", "Traces", "Curated: RLG", "Curated: proved", "Random: RLG", "Random: proved"]
    return table(header, rows)
