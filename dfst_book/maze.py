"""The tables, figures and verdict on mazes, from whichever records exist."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from dfst_book.claims import Claim, Finding
from dfst_book.page import BLUE, NOT_RUN, ORANGE, Picture, Text, picture, table
from dfst_lib.errors import DFSTError
from dfst_lib.files import file_digest
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Outcome, Record, Records
from dfst_studies.serrm.maze.data import GOAL, START, SYMBOLS, Mazes, fault
from dfst_studies.serrm.maze.study import FULL, LIVE, Run, generated, runs, share
from dfst_studies.serrm.maze.train import SHIPPED
from dfst_studies.serrm.model import SERRM
from dfst_studies.serrm.train import GridPlan, predict

#: Exact match on Maze-Hard, in percent, as the SE-RRM paper reports it.
PAPER = {"HRM": 74.5, "TRM": 85.3, "SE-RRM": 88.8}


def percent(scores: Outcome, kind: str = "valid") -> str:
    """The share of "valid" or "exact" answers, with its 95% interval."""
    return str(Proportion.of(scores[kind], scores["mazes"]))


def label(job: str) -> str:
    plan, amounts = FULL[job]
    return f"{'Neighbours' if plan.neighbours else 'SE-RRM'} {amounts.size}×{amounts.size}"


def shipped() -> Run:
    """The run whose model is in the package."""
    digest = file_digest(SHIPPED)
    for run in runs().values():
        if run.record["outcome"]["digest"] == digest:
            return run
    raise DFSTError("the shipped maze model has no record; run python -m dfst_studies.ship maze")


def main_table() -> Text:
    """Each recorded model on test mazes of its own size, and the paper's figures."""
    found = runs()
    rows: list[tuple[object, ...]] = [
        (label(job), spent(run.record), percent(run.test, "exact"), percent(run.test))
        if (run := found.get(job))
        else (label(job), NOT_RUN, None, None)
        for job in FULL
    ]
    rows += [(f"{name} 30×30", "published", exact, None) for name, exact in PAPER.items()]
    return table(["Model", "Training", "Exact, %", "Valid, %"], rows)


def _by_size(run: Run, records: Records) -> dict[str, Outcome]:
    found = {f"{size}×{size}": at for size, at in run.record["outcome"]["sizes"].items()}
    hard = records.outcome(job := f"{run.job}-on-hard")
    if hard and hard["digest"] != run.record["outcome"]["digest"]:
        raise DFSTError(f"{job} tested another model than the recorded one; delete its record")
    return found | ({"Maze-Hard": hard} if hard else {})


def sizes_table() -> Text:
    """Valid shortest paths at each size, after the most steps that were recorded."""

    def cell(at: Outcome | None) -> str | None:
        if not at:
            return None
        steps, last = [*at["steps"].items()][-1]
        return f"{last['valid']} of {last['mazes']} ({steps})"

    records = Records.read("maze")
    columns = {label(job): _by_size(run, records) for job, run in runs(records).items()}
    moves = {name: round(at["moves"]) for each in columns.values() for name, at in each.items()}
    rows = [
        (name, moves[name], *(cell(each.get(name)) for each in columns.values()))
        for name in sorted(moves, key=moves.__getitem__)
    ]
    return table(["Test mazes", "Mean moves", *columns], rows)


def method() -> Text:
    """A bullet on how each recorded model was trained and tested."""
    found, lines = finished("maze"), []
    for job, run in runs().items():
        outcome, plan = run.record["outcome"], run.record["config"]["plan"]
        lines.append(
            f"- **{label(job)}:** {outcome['parameters']:,} weights, {plan['recipe']['steps']:,} "
            f"updates of {plan['batch']} mazes, one seed; {run.test['mazes']} test mazes at "
            f"{run.steps} steps, a number chosen on validation mazes."
            + origin(run.record, found.get(f"cost-{job}"))
        )
    return Text("\n".join([*lines, trial(found.get("paper-trial"), "Maze-Hard")]))


def finished(study: str = "maze") -> dict[str, Record]:
    """A study's published records by job, less the failed ones."""
    return {record["job"]: record for record in Records.read(study) if record["outcome"]}


def spent(record: Record) -> str:
    """What a run's training took, in words."""
    minutes = record["outcome"]["history"]["seconds"] / 60
    return f"{minutes:.0f} CPU min" if record["device"] == "cpu" else "on a GPU"


def origin(record: Record, cost: Record | None) -> str:
    """A sentence on the GPU that trained a run, and on its CPU time as the `cost` job estimates."""
    if record["device"] == "cpu":
        return ""
    told = f" It was trained on an {record['hardware']['gpu']}."
    if not cost:
        return told
    hours = cost["outcome"]["seconds_per_update"] * record["outcome"]["history"]["step"] / 3600
    return f"{told} From a few uncompiled updates, we estimate {hours:.1f} hours on one CPU core."


def trial(record: Record | None, data: str) -> str:
    """A bullet on what has been run of the `paper` profile."""
    told = f"- **`--profile paper`** has the paper's 2M-weight model and recipe, on {data}."
    if not record:
        return f"{told} It needs a GPU. We have run it only at toy size on a CPU, in the tests."
    return (
        f"{told} We ran {record['outcome']['history']['step']} updates of it, with a batch of "
        f"{record['config']['plan']['batch']}, on an {record['hardware']['gpu']}: enough to show "
        "that it runs, and no more."
    )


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


def curves() -> Picture:
    """The recorded runs: during training, and against the steps taken at test."""
    alt = "The share of valid shortest paths for each model, by training update and by test step."
    with picture(alt, 2, sharey=True) as drawn:
        training, testing = drawn.axes
        for job, run in runs().items():
            outcome = run.record["outcome"]
            curve, steps = outcome["history"]["curve"], outcome["sizes"][str(run.size)]["steps"]
            training.plot([p["step"] for p in curve], [100 * share(p) for p in curve], "o-")
            shares = [100 * share(scores) for scores in steps.values()]
            testing.plot([*steps], shares, "o-", label=label(job))
        training.set(title="Validation mazes", xlabel="updates", ylabel="valid shortest path, %")
        testing.set(title="Test mazes", xlabel="steps at test", ylim=(-3, 103))
        drawn.legend()
    return drawn


def prepare(asked: dict[str, Any]) -> tuple[GridPlan, Mazes, Mazes]:
    """The plan, training mazes and test mazes that the chapter's parameters ask for."""
    plan, amounts = LIVE[asked.get("profile", "quick")]
    amounts = amounts._replace(size=asked.get("size", amounts.size))
    training, _, test = generated(amounts, asked.get("seed", 0))
    return plan.with_steps(asked.get("steps", plan.recipe.steps)), training, test


def claims(records: Records | None = None) -> list[Claim]:
    """The paper's claim beside our records, which are on mazes too small to test it."""
    ours = "; ".join(
        f"{label(job)}: {share(run.test, 'exact'):.0%} exact, {share(run.test):.0%} valid"
        for job, run in runs(records).items()
    )
    claim = "With equivariance off, SE-RRM solves more of Maze-Hard's 30×30 mazes than TRM"
    paper = f"{PAPER['SE-RRM']}% exact against {PAPER['TRM']}%"
    if not ours:
        return [Claim(claim, paper, NOT_RUN, Finding.NOT_RUN)]
    ours = f"Trained and tested on small generated mazes. {ours}"
    return [Claim(claim, paper, ours, Finding.UNTESTABLE)]
