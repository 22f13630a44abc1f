"""What each model is trained on, at each budget."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

from dfst_studies.caef.measuring import Cell
from dfst_studies.caef.model import Shape
from dfst_studies.caef.notation import ADAPTERS
from dfst_studies.caef.small_jobs import Plan
from dfst_studies.caef.training import Lesson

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
_ADAPTING: dict[str, Any] = {"optimizer": "adamw", "rate": 5e-4, "weight_decay": 0.0, "seed": 2}
_POLISHING: dict[str, Any] = {"rate": 0.002, "muon_rate": 0.005, "hold": 0.1, "seed": 1}


class Budget(NamedTuple):
    base: tuple[Lesson, ...]
    adapters: Lesson
    watch: Cell
    rival_base: tuple[Lesson, ...]
    rival_adapters: Lesson


BUDGETS = {
    "quick": Budget(
        (Lesson(40, 4, 100, 4, 96), Lesson(4, 4, 8, 4, 96, 40, rounds=2, **_POLISHING)),
        Lesson(4, 1, 2, 4, 96, 10, rounds=2, **_ADAPTING),
        ("+", 3, "random", 1),
        (Lesson(40, 4, 100, 4, 96),),
        Lesson(10, 1, 10, 4, 96, **_ADAPTING),
    ),
    "short": Budget(
        (
            Lesson(4550, 10, 40_000, rounds=13, hold=6 / 13, floor=0.5),
            Lesson(2400, 8, 320, 14, 224, candidates=5000, rounds=24, **_POLISHING),
        ),
        Lesson(240, 1, 24, 16, 256, candidates=500, rounds=6, **_ADAPTING),
        ("+", 20, "random", 30),
        (
            Lesson(2000, 9, 18_000, 8, 144, hold=0.5, floor=0.3, weight_decay=0.05),
            Lesson(600, 9, 300, 8, 144, candidates=2000, rounds=6, **_POLISHING),
        ),
        Lesson(60, 4, 240, 8, 144, **_ADAPTING),
    ),
}


def _plan(
    shape: Shape, mixture: str, base: tuple[Lesson, ...], last: Lesson, watch: Cell | None = None
) -> Plan:
    lessons = {"base": [asdict(lesson) for lesson in base], "adapters": asdict(last)}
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
