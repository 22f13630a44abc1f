"""The chapter's tables on ARC, from whichever records exist."""

from typing import Any

from dfst_book.page import Text, table
from dfst_lib.records.record import Record, load_records
from dfst_studies.proportion import wilson
from dfst_studies.serrm.arc.profiles import FULL
from dfst_studies.serrm.arc.scoring import pass_at, task_scores
from dfst_studies.serrm.costs import origin, spent, trial

#: pass@2 on the whole evaluation sets of ARC-AGI-1 and -2, in percent, as the paper reports it.
PAPER = {"HRM": (40.3, 5.0), "TRM": (44.6, 7.8), "SE-RRM": (45.3, 7.1)}
Json = dict[str, Any]


def records() -> dict[str, Record]:
    return {r["job"]: r for r in load_records("arc") if r["status"] == "done"}


def longest(generation: int = 1) -> Record | None:
    """Of the recorded runs on the small tasks, the one that had the most compute."""
    found = records()
    return next(
        (run for size in reversed(FULL) if (run := found.get(f"{size}-agi-{generation}"))), None
    )


def solved(scores: Json) -> str:
    """pass@2 as a count, in which a task with several tests may be solved in part.

    >>> solved({"ranks": {"a": [2], "b": [1, 0], "c": [3]}})
    '1.5 of 3'
    """
    return f"{sum(task_scores(scores['ranks'])):.3g} of {len(scores['ranks'])}"


def percent(scores: Json) -> str:
    """pass@2, with the 95% interval of the nearest whole number of tasks."""
    each = task_scores(scores["ranks"])
    low, high = wilson(round(sum(each)), len(each))
    return f"{100 * pass_at(scores['ranks']):.1f} ({100 * low:.0f}–{100 * high:.0f})"


def main_table(generation: int = 1) -> Text:
    """Every recorded run beside the baseline and the paper, on the evaluation tasks."""

    def row(name: str, scores: Json) -> tuple[object, ...]:
        return name, len(scores["ranks"]), percent(scores), round(100 * scores["cells"])

    found, rows = records(), []
    for size in FULL:
        name, run = f"SE-RRM, {size}", found.get(f"{size}-agi-{generation}")
        rows.append(
            row(name, run["outcome"]["test"]["model"]) if run else (name, None, "not run", None)
        )
    if run := longest(generation):
        rows.append(row("Copy the input", run["outcome"]["test"]["copy"]))
    for name, figures in PAPER.items():
        rows.append((f"{name}, published", "all", figures[generation - 1], None))
    return table(["Model", "Tasks", "pass@2, %", "Cells, %"], rows)


def method() -> Text:
    """How the longest run on ARC-AGI-1 was made, and where it fails."""
    run, found = longest(), records()
    if not run:
        return Text("No run is recorded.")
    outcome, plan = run["outcome"], run["config"]["plan"]
    size, tasks, held = run["job"].split("-")[0], outcome["tasks"], outcome["validation"]
    lines = [
        f"- **The {size} run:** {outcome['parameters']:,} weights besides the task embeddings, "
        f"{plan['recipe']['steps']:,} updates of {plan['batch']} pairs, one seed."
        + (origin(run, found.get(f"cost-{size}")) or f" It took {spent(run)}."),
        f"- **Data:** {outcome['training_pairs']:,} pairs. They are all those of {tasks['taught']} "
        f"training and ConceptARC tasks, and the demonstrations alone of {tasks['test']} "
        f"evaluation tasks and of {tasks['validation']} training tasks held out for validation.",
        f"- **Validation:** it solves {solved(held['model'])}, and copying the input "
        f"{solved(held['copy'])}.",
        f"- **Fit:** asked for an evaluation task's first demonstration, which is in its training "
        f"data, it solves {solved(outcome['test']['demonstration'])}.",
        trial(found.get("trial-agi-1"), "a 30×30 canvas"),
    ]
    return Text("\n".join(lines))
