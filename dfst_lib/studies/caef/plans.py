"""What each model is trained on, at each budget."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

from dfst_lib.studies.caef.measuring import Cell
from dfst_lib.studies.caef.model import Shape
from dfst_lib.studies.caef.notation import ADAPTERS
from dfst_lib.studies.caef.small_jobs import Plan
from dfst_lib.studies.caef.training import Lesson

#: Addition has the largest table of cases to learn, and so four shares of the base's examples.
MIXTURE = "+".join((*ADAPTERS, "add", "add", "add"))
#: Ways to add: their positions, their adapters, and the style of their runs.
RIVALS = {
    "columns": ("columns", ("add-aligner", "add"), "unrouted"),
    "merged": ("columns", ("add-aligner+add",), "unrouted"),
    "rotary": ("rotary", ("add-aligner", "add"), "unrouted"),
    "direct": ("rotary", ("direct",), "direct"),
    "scratchpad": ("rotary", ("scratchpad",), "scratchpad"),
    "reversed": ("columns", ("reversed",), "reversed"),
}
_ADAPTING: dict[str, Any] = {"optimizer": "adamw", "rate": 5e-4, "weight_decay": 0.0, "seed": 1}


class Budget(NamedTuple):
    base: Lesson
    adapters: Lesson
    watch: Cell
    rival_base: Lesson
    rival_adapters: Lesson


BUDGETS = {
    "quick": Budget(
        Lesson(40, 4, 100, 4, 96),
        Lesson(10, 1, 10, 4, 96, **_ADAPTING),
        ("+", 3, "random", 1),
        Lesson(40, 4, 100, 4, 96),
        Lesson(10, 1, 10, 4, 96, **_ADAPTING),
    ),
    "short": Budget(
        Lesson(7000, 10, 40_000),
        Lesson(600, 1, 600, **_ADAPTING),
        ("+", 20, "random", 30),
        Lesson(1200, 8, 9600, 10, 128),
        Lesson(100, 4, 400, 10, 128, **_ADAPTING),
    ),
    "long": Budget(
        Lesson(6000, 64, 80_000, 14, 224, muon_rate=0.01, weight_decay=0.05),
        Lesson(1200, 6, 3000, 16, 256, **_ADAPTING),
        ("+", 20, "random", 100),
        Lesson(3000, 32, 30_000, 14, 224, muon_rate=0.01, weight_decay=0.05),
        Lesson(400, 16, 3000, 14, 224, **_ADAPTING),
    ),
}


def _plan(
    shape: Shape, mixture: str, base: Lesson, adapters: Lesson, watch: Cell | None = None
) -> Plan:
    lessons = {"base": asdict(base), "adapters": asdict(adapters)}
    return {"shape": asdict(shape), "mixture": mixture, **lessons, "watch": watch}


def main_plan(budget: str) -> Plan:
    return _plan(Shape(), MIXTURE, *BUDGETS[budget][:3])


def rival_plan(budget: str, name: str) -> Plan:
    """For equal size and compute, one adapter in place of two gets twice the rank and rows."""
    positions, adapters, _ = RIVALS[name]
    share, lesson = 2 // len(adapters), BUDGETS[budget].rival_adapters
    lesson = replace(lesson, batch=lesson.batch * share, rows=lesson.rows * share)
    shape = Shape(rank=Shape.rank * share, positions=positions, adapters=adapters)
    return _plan(shape, "+".join(adapters), BUDGETS[budget].rival_base, lesson)
