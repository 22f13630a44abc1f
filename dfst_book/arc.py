"""The tables, figure and verdicts on ARC, from whichever records exist."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from dfst_book.claims import Claim, Finding
from dfst_book.maze import TRAINING, training_row
from dfst_book.page import NOT_RUN, Picture, Text, picture, table
from dfst_lib.learn.interval import wilson
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Record, Records
from dfst_studies.serrm.arc.data import COLOURS, Tasks, made_tasks, read_tasks
from dfst_studies.serrm.arc.study import FULL, LIVE, QUICK_TASKS, Place, every_job
from dfst_studies.serrm.arc.train import Guesses, Scores, Split, pass_at, split, task_scores
from dfst_studies.serrm.train import GridPlan

#: pass@2 on the whole evaluation sets of ARC-AGI-1 and -2, in percent, as the paper reports it.
PAPER = {"HRM": (40.3, 5.0), "TRM": (44.6, 7.8), "SE-RRM": (45.3, 7.1)}


def _recorded(records: Records, place: Place) -> Record | None:
    return next((r for r in records.of(every_job("full"), **place._asdict()) if r["outcome"]), None)


def longest(records: Records, generation: int = 1) -> Record | None:
    """Of the recorded runs on the small tasks, the one that had the most compute."""
    runs = (
        _recorded(records, Place("train", size, f"agi-{generation}")) for size in reversed(FULL)
    )
    return next(filter(None, runs), None)


def solved(scores: Scores) -> str:
    """pass@2 as a count, in which a task with several tests may be solved in part.

    >>> solved({"ranks": {"a": [2], "b": [1, 0], "c": [3]}})
    '1.5 of 3'
    """
    return f"{sum(task_scores(scores['ranks'])):.3g} of {len(scores['ranks'])}"


def main_table(records: Records) -> Text:
    """Every recorded run beside the baseline and the paper, on the evaluation tasks."""

    def row(run: Record | None, who: str) -> tuple[object, ...]:
        if not run:
            return None, NOT_RUN, None
        scores: Scores = run["outcome"]["test"][who]
        each = task_scores(scores["ranks"])  # the interval is for the nearest whole number of them
        share = Proportion(pass_at(scores["ranks"]), wilson(round(sum(each)), len(each)))
        return len(each), share, round(100 * scores["cells"])

    runs = {size: _recorded(records, Place("train", size, "agi-1")) for size in FULL}
    rows = [(f"SE-RRM, {size}", *row(run, "model")) for size, run in runs.items()]
    rows.append(("Copy the input", *row(longest(records), "copy")))
    rows += [(f"{name}, published", "all", by[0], None) for name, by in PAPER.items()]
    return table(["Model", "Tasks", "pass@2, %", "Cells, %"], rows)


def training_table(records: Records) -> Text:
    """How each run on ARC-AGI-1 was trained."""
    places = {f"SE-RRM, {size}": Place("train", size, "agi-1") for size in FULL}
    rows = [
        training_row(name, run, _recorded(records, Place("cost", place.size)))
        for name, place in places.items()
        if (run := _recorded(records, place))
    ]
    return table(TRAINING, rows)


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


def prepare(asked: Mapping[str, Any]) -> tuple[GridPlan, Split, int, list[str]]:
    """From the chapter's parameters: the plan, the tasks, their canvas's side, and the names of
    those tasks that are too large for the profile."""
    plan, largest = LIVE[asked.get("profile", "quick")]
    own = asked.get("tasks")
    tasks = read_tasks(str(own)) if own else made_tasks(QUICK_TASKS, asked.get("seed", 0))
    chosen = split({}, tasks, largest, held=0)
    side = max(task.side for task in chosen.test.values())
    plan = plan.with_steps(asked.get("steps", plan.recipe.steps))
    return plan, chosen, side, [name for name in tasks if name not in chosen.test]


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
            _ours(run := longest(Records.read("arc") if records is None else records, number)),
            Finding.UNTESTABLE if run else Finding.NOT_RUN,
        )
        for number in (1, 2)
    ]
