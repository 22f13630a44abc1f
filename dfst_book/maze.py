"""The tables, figures and verdict on mazes, from whichever records exist."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.colors import ListedColormap

from dfst_book.claims import Claim, Finding
from dfst_book.page import BLUE, NOT_RUN, ORANGE, Picture, Text, picture, table
from dfst_lib.errors import DFSTError
from dfst_lib.files import file_digest
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Outcome, Record, Records
from dfst_studies.serrm.maze.data import GOAL, START, SYMBOLS, Mazes, Scores, fault
from dfst_studies.serrm.maze.study import FULL, LIVE, Place, Run, generated, recorded, runs, share
from dfst_studies.serrm.maze.train import SHIPPED
from dfst_studies.serrm.model import SERRM
from dfst_studies.serrm.train import GridPlan, predict

#: Exact match on Maze-Hard, in percent, as the SE-RRM paper reports it.
PAPER = {"HRM": 74.5, "TRM": 85.3, "SE-RRM": 88.8}
TRAINING = "Model", "Weights", "Updates", "Batch", "Trained on", "CPU minutes"


def _percent(scores: Scores, kind: Literal["valid", "exact"]) -> Proportion:
    return Proportion.of(scores[kind], scores["mazes"])


def label(model: str) -> str:
    """A model of the study, by its kind and the size that it trained on."""
    plan, amounts = FULL[model]
    return f"{'Neighbours' if plan.neighbours else 'SE-RRM'} {amounts.size}×{amounts.size}"


def shipped(records: Records) -> Run:
    """The run whose model is in the package."""
    for run in runs(records):
        if run.record["outcome"]["digest"] == file_digest(SHIPPED):
            return run
    raise DFSTError("the shipped maze model has no record; run python -m dfst_studies.ship maze")


def main_table(records: Records) -> Text:
    """Each recorded model on test mazes of its own size, and the paper's figures."""
    rows: dict[str, tuple[object, ...]] = {label(m): (None, None, NOT_RUN, None) for m in FULL}
    for run in runs(records):
        shares = _percent(run.test, "exact"), _percent(run.test, "valid")
        rows[label(run.model)] = run.test["mazes"], run.steps, *shares
    rows |= {f"{name} 30×30, published": (None, None, exact, None) for name, exact in PAPER.items()}
    header = "Model", "Test mazes", "Steps", "Exact, %", "Valid, %"
    return table(header, [(name, *row) for name, row in rows.items()])


def training_row(name: str, run: Record, cost: Record | None) -> tuple[object, ...]:
    """One row of the training table. For a run on a GPU, the `cost` job estimates the CPU time."""
    history, on_cpu = run["outcome"]["history"], run["device"] == "cpu"
    minutes = f"{history['seconds'] / 60:.0f}" if on_cpu else None
    if not on_cpu and cost:
        minutes = f"about {cost['outcome']['seconds_per_update'] * history['step'] / 60:.0f}"
    sizes = run["outcome"]["parameters"], history["step"], run["config"]["plan"]["batch"]
    return name, *sizes, "one CPU core" if on_cpu else run["hardware"]["gpu"], minutes


def training_table(records: Records) -> Text:
    """How each recorded model was trained."""
    rows = [
        training_row(label(run.model), run.record, recorded(Place("cost", run.model), records))
        for run in runs(records)
    ]
    return table(TRAINING, rows)


def _by_size(run: Run, records: Records) -> dict[str, Outcome]:
    found = {f"{size}×{size}": at for size, at in run.record["outcome"]["sizes"].items()}
    if not (hard := recorded(Place("transfer", run.model), records)):
        return found
    if hard["outcome"]["digest"] != run.record["outcome"]["digest"]:
        raise DFSTError(f"{hard['job']} tested another model than the recorded one; delete it")
    return found | {"Maze-Hard": hard["outcome"]}


def sizes_table(records: Records) -> Text:
    """Valid shortest paths at each size, after the most steps that were recorded."""

    def cell(at: Outcome | None) -> str | None:
        if not at:
            return None
        steps, last = [*at["steps"].items()][-1]
        return f"{last['valid']} of {last['mazes']} ({steps})"

    columns = {label(run.model): _by_size(run, records) for run in runs(records)}
    moves = {name: round(at["moves"]) for each in columns.values() for name, at in each.items()}
    rows = [
        (name, moves[name], *(cell(each.get(name)) for each in columns.values()))
        for name in sorted(moves, key=moves.__getitem__)
    ]
    return table(["Test mazes", "Mean moves", *columns], rows)


PALETTE = ListedColormap(["red", "#333333", "#f2f2f2", BLUE, BLUE, ORANGE])  # by symbol


def solving(model: SERRM, question: np.ndarray, steps: Sequence[int] = (1, 2, 4, 8)) -> Picture:
    """The network's answer to one maze after each of `steps`."""
    answers = predict(model, question[None], steps)[:, 0]
    verdicts = [fault(question, answer) or "a shortest path" for answer in answers]
    told = "; ".join(f"step {n}, {verdict}" for n, verdict in zip(steps, verdicts, strict=True))
    with picture(f"A maze with the network's path: {told}.", len(steps), height=2.3) as drawn:
        for axes, step, answer, verdict in zip(drawn.axes, steps, answers, verdicts, strict=True):
            axes.imshow(answer, cmap=PALETTE, vmin=0, vmax=len(SYMBOLS) - 1)
            for end in (START, GOAL):
                ((row, column),) = np.argwhere(question == end)
                axes.text(column, row, SYMBOLS[end], c="white", ha="center", va="center", size=7)
            axes.set_title(f"step {step}\n{verdict}")
            axes.set_axis_off()
    return drawn


def curves(records: Records) -> Picture:
    """The recorded runs: during training, and against the steps taken at test."""
    alt = "The share of valid shortest paths for each model, by training update and by test step."
    with picture(alt, 2, sharey=True) as drawn:
        training, testing = drawn.axes
        for run in runs(records):
            outcome = run.record["outcome"]
            curve, steps = outcome["history"]["curve"], outcome["sizes"][str(run.size)]["steps"]
            training.plot([p["step"] for p in curve], [100 * share(p) for p in curve], "o-")
            shares = [100 * share(scores) for scores in steps.values()]
            testing.plot([*steps], shares, "o-", label=label(run.model))
        training.set(title="Validation mazes", xlabel="updates", ylabel="valid shortest path, %")
        testing.set(title="Test mazes", xlabel="steps at test", ylim=(-3, 103))
        drawn.legend()
    return drawn


def prepare(asked: Mapping[str, Any]) -> tuple[GridPlan, Mazes, Mazes]:
    """The plan, training mazes and test mazes that the chapter's parameters ask for."""
    plan, amounts = LIVE[asked.get("profile", "quick")]
    amounts = amounts._replace(size=asked.get("size", amounts.size))
    training, _, test = generated(amounts, asked.get("seed", 0))
    return plan.with_steps(asked.get("steps", plan.recipe.steps)), training, test


def claims(records: Records | None = None) -> list[Claim]:
    """The paper's claim beside our records, which are on mazes too small to test it."""
    ours = "; ".join(
        f"{label(run.model)}: {share(run.test, 'exact'):.0%} exact, {share(run.test):.0%} valid"
        for run in runs(Records.read("maze") if records is None else records)
    )
    claim = "With equivariance off, SE-RRM solves more of Maze-Hard's 30×30 mazes than TRM"
    paper = f"{PAPER['SE-RRM']}% exact against {PAPER['TRM']}%"
    if not ours:
        return [Claim(claim, paper, NOT_RUN, Finding.NOT_RUN)]
    ours = f"Trained and tested on small generated mazes. {ours}"
    return [Claim(claim, paper, ours, Finding.UNTESTABLE)]
