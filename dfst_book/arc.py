"""The tables, figure and verdicts on ARC, from whichever records exist."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from dfst_book.claims import Claim, Finding
from dfst_book.maze import finished, origin, spent, trial
from dfst_book.page import NOT_RUN, Picture, Text, picture, table
from dfst_studies.harness.proportion import Proportion, wilson
from dfst_studies.harness.records import Outcome, Record, Records
from dfst_studies.serrm.arc.data import COLOURS, Tasks, made_tasks, read_tasks
from dfst_studies.serrm.arc.study import FULL, LIVE, QUICK_TASKS
from dfst_studies.serrm.arc.train import Guesses, Split, copied, pass_at, ranks, split, task_scores
from dfst_studies.serrm.train import GridPlan

#: pass@2 on the whole evaluation sets of ARC-AGI-1 and -2, in percent, as the paper reports it.
PAPER = {"HRM": (40.3, 5.0), "TRM": (44.6, 7.8), "SE-RRM": (45.3, 7.1)}


def recorded() -> dict[str, Record]:
    """The published records by job, less the failed ones."""
    return finished("arc")


def longest(generation: int = 1, records: Records | None = None) -> Record | None:
    """Of the recorded runs on the small tasks, the one that had the most compute."""
    found = Records.read("arc") if records is None else records
    jobs = (f"{size}-agi-{generation}" for size in reversed(FULL))
    return next((found.by_job[job] for job in jobs if found.outcome(job)), None)


def solved(scores: Outcome) -> str:
    """pass@2 as a count, in which a task with several tests may be solved in part.

    >>> solved({"ranks": {"a": [2], "b": [1, 0], "c": [3]}})
    '1.5 of 3'
    """
    return f"{sum(task_scores(scores['ranks'])):.3g} of {len(scores['ranks'])}"


def percent(scores: Outcome) -> str:
    """pass@2, with the 95% interval of the nearest whole number of tasks."""
    each = task_scores(scores["ranks"])
    return str(Proportion(pass_at(scores["ranks"]), wilson(round(sum(each)), len(each))))


def main_table(generation: int = 1) -> Text:
    """Every recorded run beside the baseline and the paper, on the evaluation tasks."""

    def row(name: str, scores: Outcome) -> tuple[object, ...]:
        return name, len(scores["ranks"]), percent(scores), round(100 * scores["cells"])

    found, rows = recorded(), []
    for size in FULL:
        name, run = f"SE-RRM, {size}", found.get(f"{size}-agi-{generation}")
        rows.append(
            row(name, run["outcome"]["test"]["model"]) if run else (name, None, NOT_RUN, None)
        )
    if run := longest(generation):
        rows.append(row("Copy the input", run["outcome"]["test"]["copy"]))
    for name, figures in PAPER.items():
        rows.append((f"{name}, published", "all", figures[generation - 1], None))
    return table(["Model", "Tasks", "pass@2, %", "Cells, %"], rows)


def method() -> Text:
    """How the longest run on ARC-AGI-1 was made, and where it fails."""
    run, found = longest(), recorded()
    if not run:
        return Text("No run is recorded.")
    outcome, plan = run["outcome"], run["config"]["plan"]
    size, tasks, held = run["job"].split("-")[0], outcome["tasks"], outcome["validation"]
    lines = [
        f"- **The {size} run:** {outcome['parameters']:,} weights besides the task embeddings, "
        f"{plan['recipe']['steps']:,} updates of {plan['batch']} pairs, one seed."
        + (origin(run, found.get(f"cost-{size}")) or f" It took {spent(run)}."),
        f"- **Data:** {outcome['training_pairs']:,} pairs. We train on every pair of "
        f"{tasks['taught']} tasks, from ARC's training set and from ConceptARC, a further set in "
        f"its style. Of the {tasks['test']} evaluation tasks and {tasks['validation']} validation "
        "tasks that we score, we train only on the demonstrations.",
        f"- **Validation:** it solves {solved(held['model'])}, and copying the input "
        f"{solved(held['copy'])}.",
        f"- **Fit:** asked for an evaluation task's first demonstration, which is in its training "
        f"data, it solves {solved(outcome['test']['demonstration'])}.",
        trial(found.get("trial-agi-1"), "a 30×30 canvas"),
    ]
    return Text("\n".join(lines))


_ARC = "000000 0074d9 ff4136 2ecc40 ffdc00 aaaaaa f012be ff851b 7fdbff 870c25"
PALETTE = ListedColormap([f"#{colour}" for colour in _ARC.split()])
COLUMNS = "shown input", "shown output", "test input", "first guess", "answer"


def guessed(tasks: Tasks, guesses: Guesses, most: int = 4) -> Picture:
    """A row for each of the first tasks: one demonstration, and its first test."""
    names = list(tasks)[:most]
    alt = f"{len(names)} tasks, each as a row of coloured grids: {', '.join(COLUMNS)}."
    with picture(alt, len(COLUMNS), len(names), height=0.3 + 1.1 * len(names)) as drawn:
        cells = iter(drawn.axes)
        for name in names:
            task, guess = tasks[name], next(iter(guesses[name][0]), None)
            answer = task.answers[0] if task.answers else None
            for grid in (*task.demonstrations[0], task.questions[0], guess, answer):
                (axes := next(cells)).set_axis_off()
                if grid is not None:
                    axes.pcolormesh(grid[::-1], cmap=PALETTE, vmin=0, vmax=COLOURS - 1, ec="#555")
                    axes.set_aspect("equal")
            if answer is not None and not np.array_equal(guess, answer):  # type: ignore[arg-type]
                axes.annotate("≠", (-0.1, 0.5), xycoords=axes, ha="right", va="center", size=14)
        for axes, title in zip(drawn.axes, COLUMNS, strict=False):
            axes.set_title(title)
    return drawn


def prepare(asked: dict[str, Any]) -> tuple[GridPlan, Split, int]:
    """The plan, the tasks and the canvas's side that the chapter's parameters ask for."""
    plan, largest = LIVE[asked.get("profile", "quick")]
    own = asked.get("tasks")
    tasks = read_tasks(str(own)) if own else made_tasks(QUICK_TASKS, asked.get("seed", 0))
    chosen = split({}, tasks, largest, held=0)
    side = max(task.side for task in chosen.test.values())
    return plan.with_steps(asked.get("steps", plan.recipe.steps)), chosen, side


def verdict(tasks: Tasks, guesses: Guesses) -> Text:
    """A sentence on how many tasks the guesses solve, beside copying the input."""
    model, copy = ({"ranks": ranks(tasks, each)} for each in (guesses, copied(tasks)))
    if not model["ranks"]:
        return Text("These tasks come without answers, so the guesses are not scored.")
    return Text(f"By pass@2 it solves {solved(model)}; copying the input solves {solved(copy)}.")


def _ours(run: Record | None) -> str:
    if not run:
        return NOT_RUN
    test, weights = run["outcome"]["test"], run["outcome"]["parameters"]
    return (
        f"{solved(test['model'])} tasks within 10×10, with {weights:,} weights; "
        f"copying the input: {solved(test['copy'])}"
    )


def claims(records: Records | None = None) -> list[Claim]:
    """The paper's claims beside our records, whose training is too short to test them."""
    return [
        Claim(
            f"With 2M weights, SE-RRM is about level with TRM on ARC-AGI-{number}",
            f"pass@2 of {PAPER['SE-RRM'][number - 1]}% against {PAPER['TRM'][number - 1]}%",
            _ours(run := longest(number, records)),
            Finding.UNTESTABLE if run else Finding.NOT_RUN,
        )
        for number in (1, 2)
    ]
