"""The chapter's tables on mazes, from whichever records exist."""

from typing import Any, NamedTuple

from dfst_book.page import Text, table
from dfst_lib.errors import DFSTError
from dfst_lib.records.record import Record, load_records
from dfst_studies.neural.weights import file_digest
from dfst_studies.proportion import wilson
from dfst_studies.serrm.costs import origin, spent, trial
from dfst_studies.serrm.maze.profiles import FULL
from dfst_studies.serrm.maze.solver import SHIPPED

#: Exact match on Maze-Hard, in percent, as the SE-RRM paper reports it.
PAPER = {"HRM": 74.5, "TRM": 85.3, "SE-RRM": 88.8}
TARGET = 0.85  # of valid shortest paths, for a size to count as learned
Json = dict[str, Any]


def records() -> dict[str, Record]:
    return {r["job"]: r for r in load_records("maze") if r["status"] == "done"}


def share(scores: Json, kind: str = "valid") -> float:
    return scores[kind] / scores["mazes"]


def percent(scores: Json, kind: str = "valid") -> str:
    """With its 95% interval."""
    low, high = wilson(scores[kind], scores["mazes"])
    return f"{100 * share(scores, kind):.1f} ({100 * low:.0f}–{100 * high:.0f})"


def label(job: str) -> str:
    plan, amounts = FULL[job]
    return f"{'Neighbours' if plan.neighbours else 'SE-RRM'} {amounts.size}×{amounts.size}"


class Run(NamedTuple):
    """A recorded model."""

    record: Record

    @property
    def job(self) -> str:
        return self.record["job"]

    @property
    def size(self) -> int:
        return self.record["config"]["amounts"]["size"]

    @property
    def steps(self) -> str:
        """The number of test-time steps that did best on the validation mazes."""
        scores = self.record["outcome"]["validation"]["steps"]
        return max(scores, key=lambda steps: scores[steps]["valid"])

    @property
    def validation(self) -> Json:
        return self.record["outcome"]["validation"]["steps"][self.steps]

    @property
    def test(self) -> Json:
        return self.record["outcome"]["sizes"][str(self.size)]["steps"][self.steps]


def runs() -> dict[str, Run]:
    found = records()
    return {job: Run(found[job]) for job in FULL if job in found}


def best() -> Run:
    """By validation alone: the largest size that was learned, or else the best score."""
    return max(
        runs().values(),
        key=lambda run: (run.size * (share(run.validation) >= TARGET), share(run.validation)),
    )


def shipped() -> Run:
    """The run whose model is in the package."""
    digest = file_digest(SHIPPED)
    for run in runs().values():
        if run.record["outcome"]["digest"] == digest:
            return run
    raise DFSTError("the shipped maze model has no record; run the module serrm.maze.ship")


def main_table() -> Text:
    found = runs()
    rows: list[tuple[object, ...]] = [
        (label(job), spent(run.record), percent(run.test, "exact"), percent(run.test))
        if (run := found.get(job))
        else (label(job), "not run", None, None)
        for job in FULL
    ]
    rows += [(f"{name} 30×30", "published", exact, None) for name, exact in PAPER.items()]
    return table(["Model", "Training", "Exact, %", "Valid, %"], rows)


def _by_size(run: Run) -> dict[str, Json]:
    found = {f"{size}×{size}": at for size, at in run.record["outcome"]["sizes"].items()}
    hard = records().get(f"{run.job}-on-hard")
    if hard and hard["outcome"]["digest"] != run.record["outcome"]["digest"]:
        raise DFSTError(
            f"{hard['job']} tested another model than the recorded one; delete its record"
        )
    return found | ({"Maze-Hard": hard["outcome"]} if hard else {})


def sizes_table() -> Text:
    """Valid shortest paths at each size, after the most steps that were recorded."""

    def cell(at: Json | None) -> str | None:
        if not at:
            return None
        steps, last = [*at["steps"].items()][-1]
        return f"{last['valid']} of {last['mazes']} ({steps})"

    columns = {label(job): _by_size(run) for job, run in runs().items()}
    moves = {name: round(at["moves"]) for each in columns.values() for name, at in each.items()}
    rows = [
        (name, moves[name], *(cell(each.get(name)) for each in columns.values()))
        for name in sorted(moves, key=moves.__getitem__)
    ]
    return table(["Test mazes", "Mean moves", *columns], rows)


def method() -> Text:
    found, lines = records(), []
    for job, run in runs().items():
        outcome, plan = run.record["outcome"], run.record["config"]["plan"]
        lines.append(
            f"- **{label(job)}:** {outcome['parameters']:,} weights, {plan['recipe']['steps']:,} "
            f"updates of {plan['batch']} mazes, one seed; {run.test['mazes']} test mazes at "
            f"{run.steps} steps, a number chosen on validation mazes."
            + origin(run.record, found.get(f"cost-{job}"))
        )
    return Text("\n".join([*lines, trial(found.get("paper-trial"), "Maze-Hard")]))
