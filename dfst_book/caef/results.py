"""Look things up in the published records."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from dfst_studies.caef.notation import OPERATORS
from dfst_studies.caef.plans import rival_plan
from dfst_studies.harness.proportion import Proportion
from dfst_studies.harness.records import Record, Records

Scored = dict[str, Any]  #: a cell, as `scoring.score_cells` gives it
BUDGET = "short"  #: that of the `full` profile
MODEL = f"{BUDGET}-model"  #: the job that made the shipped model
LONG_MODEL = f"{BUDGET}-long-model"  #: the job that made its long adapters

#: The paper's percentages, known to us only at second hand. Its other cells are unknown to us.
PAPER_ADD_EXECUTOR = {5: 100.0, 10: 100.0, 50: 99.9, 100: 99.6}
PAPER_ADD_100, PAPER_LOOPS = 98.6, 99.3


@cache
def recorded() -> Records:
    """Every table, figure and verdict of the chapter comes from these."""
    return Records.read("caef")


def records() -> dict[str, Record]:
    """The finished jobs, by name."""
    return {record["job"]: record for record in recorded() if record["outcome"]}


def percent(right: int, total: int) -> str:
    """A share in percent, with its 95% interval."""
    return str(Proportion.of(right, total))


def outcome(job: str) -> dict[str, Any]:
    """Empty if the job has not run."""
    return recorded().outcome(job)


def shipped() -> dict[str, Any]:
    """How the shipped model was trained."""
    return outcome(MODEL)


def shipped_plan() -> dict[str, Any]:
    return recorded().by_job[MODEL]["config"]["plan"]


def training_digits(plan: dict[str, Any]) -> int:
    return max(lesson["digits"] for lesson in (*plan["base"], plan["adapters"]))


def lessons(trained: dict[str, Any]) -> list[dict[str, Any]]:
    """The history of each stage of a model's training."""
    return [*trained["base"], trained["adapters"]]


def cells(kind: str | None = None) -> list[Scored]:
    """The shipped model's scored cells, under the paper's method."""
    own = [found for found in recorded().outcomes if found.get("weights") == shipped()["weights"]]
    return [c for found in own for c in found.get("cells", ()) if kind in (None, c["kind"])]


def long_cells(operator: str, digits: int, kind: str = "random") -> list[Scored]:
    """The batches that make up one test of the long methods."""
    found = (c for o in recorded().named(f"{BUDGET}-long-*").outcomes for c in o.get("cells", ()))
    return [c for c in found if (c["operator"], c["digits"], c["kind"]) == (operator, digits, kind)]


def long_decoded(operator: str, digits: int) -> list[dict[str, Any]]:
    """The problems that were decoded freely under the long methods."""
    job = f"decoding-long-random-{OPERATORS[operator].lower()}{digits}"
    return outcome(job).get("problems", [])


def cell(operator: str, digits: int, kind: str = "random") -> Scored | None:
    found = (c for c in cells(kind) if (c["operator"], c["digits"]) == (operator, digits))
    return next(found, None)


def rival_digits() -> int:
    """The length of the rivals' longest training operands."""
    return training_digits(rival_plan(BUDGET, "columns"))


def rival(name: str, digits: int) -> Scored | None:
    scored = outcome(f"{BUDGET}-rival-{name}").get("cells", ())
    return next((c for c in scored if c["digits"] == digits), None)


def counts(scored: Scored | Iterable[Scored], part: str = "pipeline") -> tuple[int, int]:
    """Problems right, and problems, in one cell or in several."""
    several = [scored] if isinstance(scored, dict) else list(scored)
    return sum(c["right"][part] for c in several), sum(c["problems"] for c in several)


def share(scored: Scored | Iterable[Scored], part: str = "pipeline") -> float:
    """The percentage of problems that are right."""
    right, total = counts(scored, part)
    return 100 * right / total


def wording_counts(group: str) -> tuple[int, int]:
    right, total = map(sum, zip(*shipped()["wordings"][group].values(), strict=True))
    return right, total


def decoded(operator: str | None = None, digits: int | None = None) -> list[dict[str, Any]]:
    """The problems that were decoded freely."""
    rows = outcome("decoding-short")["problems"]
    return [r for r in rows if operator in (None, r["operator"]) and digits in (None, r["digits"])]
