"""What each model is trained on, and for how long, at each budget."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from dfst_studies.caef.model import Shape
from dfst_studies.caef.notation import ADAPTERS, LONG_ADAPTERS
from dfst_studies.caef.scoring import Cell
from dfst_studies.harness.job import Config
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.neural.plan import Plan


@dataclass(frozen=True)
class Lesson:
    """One stage of training. A row is several examples, end to end; counts are per adapter."""

    steps: int
    batch: int  #: rows a step
    rows: int  #: in the training set
    digits: int = 10  #: of the longest operand
    length: int = 176  #: tokens a row
    #: If not 0, each round's training set is the hardest of so many fresh examples.
    candidates: int = 0
    rounds: int = 20
    optimizer: str = "muon"
    rate: float = 0.006
    muon_rate: float = 0.015
    weight_decay: float = 0.02
    hold: float = 0.3
    floor: float = 0.0
    seed: int = 0

    def recipe(self) -> Recipe:
        shared = ("optimizer", "muon_rate", "weight_decay", "hold", "floor")
        settings = {name: getattr(self, name) for name in shared}
        return Recipe(self.steps, self.rate, warm_up=min(100, self.steps // 10), **settings)


@dataclass(frozen=True)
class ModelPlan(Plan):
    """All that decides a model of the paper's method."""

    shape: Shape
    mixture: str  #: the adapters whose examples the base learns from, as "x+y"
    base: tuple[Lesson, ...]
    adapters: Lesson
    watch: Cell | None = None  #: validation sums, scored as the base learns

    @classmethod
    def from_json(cls, fields: Config) -> Self:
        return super().from_json({**fields, "base": tuple(Lesson(**x) for x in fields["base"])})


@dataclass(frozen=True)
class LongPlan(Plan):
    """The long methods' adapters. Each learns by itself, on a frozen base that never saw them."""

    rank: int
    lessons: dict[str, list[Lesson]]  #: by adapter

    @classmethod
    def from_json(cls, fields: Config) -> Self:
        lessons = {name: [Lesson(**x) for x in own] for name, own in fields["lessons"].items()}
        return cls(fields["rank"], lessons)


#: Addition has the largest table of cases to learn, and so four shares of the base's examples.
MIXTURE = "+".join((*ADAPTERS, "add", "add", "add"))
#: Models that only add, for comparison: their positions, adapters, and `scoring.cell_runs` style.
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
    """The lessons of the main model, and of its rivals, which only add."""

    base: tuple[Lesson, ...]
    adapters: Lesson
    watch: Cell
    rival_base: tuple[Lesson, ...]
    rival_adapters: Lesson


BUDGETS = {
    "quick": Budget(
        (Lesson(40, 4, 100, 4, 96), Lesson(4, 4, 8, 4, 96, 40, rounds=2, **_POLISHING)),
        Lesson(4, 1, 2, 4, 96, 10, rounds=2, **_ADAPTING),
        Cell("+", 3, "random", 1),
        (Lesson(40, 4, 100, 4, 96),),
        Lesson(10, 1, 10, 4, 96, **_ADAPTING),
    ),
    "short": Budget(
        (
            Lesson(4550, 10, 40_000, rounds=13, hold=6 / 13, floor=0.5),
            Lesson(2400, 8, 320, 14, 224, candidates=5000, rounds=24, **_POLISHING),
        ),
        Lesson(240, 1, 24, 16, 256, candidates=500, rounds=6, **_ADAPTING),
        Cell("+", 20, "random", 30),
        (
            Lesson(2000, 9, 18_000, 8, 144, hold=0.5, floor=0.3, weight_decay=0.05),
            Lesson(600, 9, 300, 8, 144, candidates=2000, rounds=6, **_POLISHING),
        ),
        Lesson(60, 4, 240, 8, 144, **_ADAPTING),
    ),
}


def _long_lessons(learning: int, polishing: int) -> list[Lesson]:
    """So many steps on fresh examples, then so many on the hardest; all of up to 8 digits."""
    return [
        Lesson(learning, 6, 3 * learning, 8, 128, rounds=5, muon_rate=0.02, floor=0.25),
        Lesson(polishing, 6, 200, 8, 128, 1500, rounds=polishing // 100, **_POLISHING),
    ]


#: Last lessons for a long composer, with rows long enough for a step whose numbers are all long.
#: Only there does it meet digits far from both ends of a number, as in most of a long problem.
_LONG_ROWS = (
    Lesson(1200, 5, 120, 8, 176, 4000, rounds=12, rate=2e-3, muon_rate=0.005, hold=0.1, seed=3),
    Lesson(800, 8, 200, 8, 176, 8000, rounds=8, rate=1e-3, muon_rate=0.002, hold=0.1, seed=4),
)
LONG_PLANS = {
    "quick": LongPlan(8, {name: [Lesson(4, 2, 8, 3, 96, rounds=1)] for name in LONG_ADAPTERS}),
    "short": LongPlan(
        32,
        {
            "longmul-aligner": _long_lessons(300, 200),
            "longdiv-aligner": _long_lessons(300, 200),
            "longmul": [*_long_lessons(1500, 500), *_LONG_ROWS],
            "longdiv": [*_long_lessons(2500, 800), *_LONG_ROWS],
        },
    ),
}


def main_plan(budget: str) -> ModelPlan:
    """The plan of the model with all seven operators."""
    base, adapters, watch, *_ = BUDGETS[budget]
    return ModelPlan(Shape(), MIXTURE, base, adapters, watch)


def rival_plan(budget: str, name: str) -> ModelPlan:
    """For equal size and compute, one adapter in place of two gets twice the rank and rows."""
    positions, adapters, _ = RIVALS[name]
    share, lesson = 2 // len(adapters), BUDGETS[budget].rival_adapters
    lesson = replace(lesson, batch=lesson.batch * share, rows=lesson.rows * share)
    shape = Shape(rank=Shape.rank * share, positions=positions, adapters=adapters)
    return ModelPlan(shape, "+".join(adapters), BUDGETS[budget].rival_base, lesson)
