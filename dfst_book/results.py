"""Tables and figures of recorded runs. Every figure of ours is computed from `results/`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from matplotlib.ticker import EngFormatter

from dfst_book.page import BLUE, ORANGE, Picture, Text, picture, table
from dfst_book.published import PAPER
from dfst_book.training import length_axis, plot_curve
from dfst_lib.records.record import Record, load_records

RECIPES = {"paper": ("paper's recipe", ORANGE), "long": ("long recipe", BLUE)}


def recorded(study: str, task: str, label: str) -> list[Record]:
    """Every seed that ran under one of a study's labels."""
    return [
        r for r in load_records(study, task=task) if r["job"].startswith(f"{task}-{label}-seed")
    ]


def outcomes(records: Iterable[Record]) -> list[Record]:
    """Those of the jobs that did not fail."""
    return [record["outcome"] for record in records if record["outcome"]]


def each_seed(records: Sequence[Record], measure: str = "robust") -> str:
    """The length that each seed reached in the test; `≥` marks one that only hit the cap."""

    def length(record: Record) -> str:
        if not record["outcome"]:
            return "failed"
        test = record["outcome"]["test"]
        return f"{'≥' * (test[measure] == test['eval_digits'])}{test[measure]:,}"

    lengths = [length(record) for record in records]
    ((usual, count),) = Counter(lengths).most_common(1) or [("", 0)]
    if count < 3 or count <= len(lengths) / 2 or not usual.startswith("≥"):
        return "; ".join(lengths)
    others = [f"seed {r['seed']}: {n}" for r, n in zip(records, lengths, strict=True) if n != usual]
    return f"{usual} in {count} of {len(lengths)}" + (f" ({'; '.join(others)})" if others else "")


def share_proved(records: Sequence[Record], detail: bool = True) -> str:
    verdicts = [
        record["outcome"]["verdict"] if record["outcome"] else "failed" for record in records
    ]
    others = [
        f"seed {r['seed']}: {v}" for r, v in zip(records, verdicts, strict=True) if v != "proved"
    ]
    note = f" ({'; '.join(others)})" if detail and 0 < len(others) < 3 else ""
    return f"{verdicts.count('proved')} of {len(records)}{note}"


def span(values: Iterable[int], form: str = "") -> str:
    """The least and the greatest, as in 18–19."""
    ordered = sorted(set(values))
    return "–".join(format(value, form) for value in ordered[:1] + ordered[1:][-1:])


def duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def cpu_time(records: Sequence[Record], *stages: str) -> str | None:
    """The median over the seeds: of these stages, or of everything from traces to proof."""
    times = [sum(o["seconds"][s] for s in stages or o["seconds"]) for o in outcomes(records)]
    return duration(median(times)) if times else None


def _task_rows(task: str) -> Iterator[list[object]]:
    paper = PAPER[task]
    yield ["paper", paper.steps, "on a GPU", None, f"≥{paper.length:,}", None]
    reached = f"≥{paper.follow_up_cap:,} in {paper.follow_up_seeds} of 9"
    yield ["follow-up", "up to 4,000,000", None, None, reached, None]
    for study, label in (("results", "paper"), ("results", "long"), ("exactness", "fast")):
        name, records = f"ours, {label} recipe", recorded(study, task, label)
        if not outcomes(records):
            yield [name, "failed" if records else "not run", None, None, None, None]
            continue
        steps = span((outcome["losses"][-1][0] for outcome in outcomes(records)), ",")
        lengths = each_seed(records, "probabilistic"), each_seed(records)
        yield [name, steps, cpu_time(records, "training"), *lengths, share_proved(records)]


def results_table(*tasks: str) -> Text:
    """The paper, its follow-up and our runs. Lengths are of the networks as they were trained."""
    header = ["Source", "Steps", "CPU time", "PLG by seed", "RLG by seed", "Tables proved"]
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
                for index, outcome in enumerate(outcomes(recorded("results", task, recipe))):
                    style = {"color": colour, "alpha": 0.6, "marker": "os"[recipe == "paper"]}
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


def hardware(*studies: str) -> str:
    """The processors that some studies' records name, but for the runs on a GPU."""
    records = (r for study in studies for r in load_records(study) if r.get("device") != "cuda")
    found = [record["hardware"] for record in records if "hardware" in record]
    return ", ".join(sorted({f"{h['cpu']} ({h['core']}, {h['threads']} threads)" for h in found}))
