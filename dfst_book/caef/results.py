"""Look things up in the published records."""

from collections.abc import Iterable
from functools import cache

from dfst_studies.caef.plans import ModelPlan, main_plan, rival_plan
from dfst_studies.caef.scoring import Scored, Tally
from dfst_studies.caef.study import STUDY, Decoded, Role, jobs
from dfst_studies.caef.train import Taught, Trained
from dfst_studies.harness.records import Outcome, Records

SHIPPED_PLAN, RIVAL_PLAN = main_plan("short"), rival_plan("short", "columns")
#: The paper's percentages, known to us only at second hand. Its other cells are unknown to us.
PAPER_ADD_EXECUTOR = {5: 100.0, 10: 100.0, 50: 99.9, 100: 99.6}
PAPER_ADD_100, PAPER_LOOPS = 98.6, 99.3


@cache
def outcomes(role: Role, long: bool = False, **fields: object) -> list[Outcome]:
    """Of the finished jobs with this `Place` in the study."""
    return Records.read(STUDY).of(jobs("full"), role=role, long=long, **fields).outcomes


def training_digits(plan: ModelPlan) -> int:
    """The length of the longest operands that a model trained on."""
    return max(lesson.digits for lesson in (*plan.base, plan.adapters))


def lessons(trained: Trained) -> list[Taught]:
    """The history of each stage of a model's training."""
    return [*trained["base"], trained["adapters"]]


def cells(kind: str, long: bool = False) -> list[Scored]:
    """The shipped model's scores on one kind of problem."""
    return [c for found in outcomes("table", long) for c in found["cells"] if c["kind"] == kind]


def cell(operator: str, digits: int, kind: str = "random") -> Scored | None:
    """One of the shipped model's scores by the paper's method, if it is recorded."""
    return next(
        (c for c in cells(kind) if (c["operator"], c["digits"]) == (operator, digits)), None
    )


def rival(name: str, digits: int) -> Scored | None:
    """The score of one of the models that only add, if it is recorded."""
    scored = (c for found in outcomes("rival", rival=name) for c in found["cells"])
    return next((c for c in scored if c["digits"] == digits), None)


def counts(scored: Iterable[Tally], part: str = "pipeline") -> tuple[int, int]:
    """The problems that are right, and all the problems."""
    several = list(scored)
    return sum(c["right"][part] for c in several), sum(c["problems"] for c in several)


def share(scored: Tally, part: str = "pipeline") -> float:
    """The percentage of problems that are right."""
    return 100 * scored["right"][part] / scored["problems"]


def decoded(operator: str, digits: int | None = None) -> list[Decoded]:
    """The problems that the shipped model wrote out by itself, by the paper's method."""
    rows = (row for found in outcomes("decoding") for row in found["problems"])
    return [row for row in rows if row["operator"] == operator and digits in (None, row["digits"])]
