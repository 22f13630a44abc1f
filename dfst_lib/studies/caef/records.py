"""Look things up in the published records."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from dfst_lib.records.record import PUBLISHED, Record, read_record
from dfst_lib.studies.caef.notation import OPERATORS
from dfst_lib.studies.neural.intervals import wilson

Scored = dict[str, Any]  #: a cell, as `measuring.score_cells` gives it

#: The paper's percentages, known to us only at second hand. Its other cells are unknown to us.
PAPER_ADD_EXECUTOR = {5: 100.0, 10: 100.0, 50: 99.9, 100: 99.6}
PAPER_ADD_100, PAPER_GPT4O_ADD_100, PAPER_LOOPS = 98.6, 43.0, 99.3


@cache
def record(job: str) -> Record:
    return read_record(PUBLISHED / "caef" / f"{job}.json")


def outcome(job: str) -> dict[str, Any]:
    return record(job)["outcome"]


def cells(kind: str | None = None) -> list[Scored]:
    """The shipped model's, for every operator."""
    every = (c for name in OPERATORS.values() for c in outcome(f"table-{name.lower()}")["cells"])
    return [found for found in every if kind in (None, found["kind"])]


def cell(operator: str, digits: int, kind: str = "random") -> Scored:
    return next(c for c in cells(kind) if (c["operator"], c["digits"]) == (operator, digits))


def rival(name: str, digits: int) -> Scored:
    return next(c for c in outcome(f"rival-{name}")["cells"] if c["digits"] == digits)


def counts(scored: Scored | Iterable[Scored], part: str = "pipeline") -> tuple[int, int]:
    """Problems right, and problems, in one cell or in several."""
    several = [scored] if isinstance(scored, dict) else list(scored)
    return sum(c["right"][part] for c in several), sum(c["problems"] for c in several)


def share(scored: Scored | Iterable[Scored], part: str = "pipeline") -> float:
    right, total = counts(scored, part)
    return 100 * right / total


def percent(right: int, total: int) -> str:
    """With its 95% interval.

    >>> percent(200, 200)
    '100 (98.1–100)'
    """
    value, low, high = (f"{round(100 * x, 1):g}" for x in (right / total, *wilson(right, total)))
    return f"{value} ({low}–{high})"


def wording_counts(group: str) -> tuple[int, int]:
    right, total = map(sum, zip(*outcome("model")["wordings"][group].values(), strict=True))
    return right, total


def decoded(operator: str | None = None, digits: int | None = None) -> list[dict[str, Any]]:
    """The problems that were decoded freely."""
    rows = outcome("decoding")["problems"]
    return [r for r in rows if operator in (None, r["operator"]) and digits in (None, r["digits"])]
