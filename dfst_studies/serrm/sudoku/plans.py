"""The sizes and recipes of the paper's network and of its rival, for each profile."""

from dataclasses import replace
from typing import Any

from dfst_studies.neural.optimizer import Recipe
from dfst_studies.serrm.model import Architecture
from dfst_studies.serrm.sudoku.data import Amounts
from dfst_studies.serrm.sudoku.spread import Spread
from dfst_studies.serrm.sudoku.train import SudokuPlan
from dfst_studies.serrm.train import Supervision


def _reshaped(plan: SudokuPlan, **changes: Any) -> SudokuPlan:
    return replace(plan, architecture=replace(plan.architecture, **changes))


def _vanilla(plan: SudokuPlan, **sizes: Any) -> SudokuPlan:
    return _reshaped(plan, symbol_heads=0, equivariant=False, **sizes)


def shortened(plan: SudokuPlan, steps: int) -> SudokuPlan:
    """The same plan with this many updates, a tenth of them warming up."""
    return replace(plan, recipe=replace(plan.recipe, steps=steps, warm_up=steps // 10))


PAPER = SudokuPlan(
    Architecture(prefix=4, drop=0.2),
    Recipe(
        steps=10_000 * 1_000 // 272,  # epochs × puzzles / batch
        rate=1e-4,
        optimizer="adam-atan2",
        weight_decay=1.0,
        clip=0,
        warm_up=2_000,
        hold=1.0,
        average=0.999,
    ),
    Supervision(),
    batch=272,
)

#: Ordinary puzzles alone. Most of this stage goes on finding the boxes.
FIRST_STAGE = SudokuPlan(
    Architecture(
        symbols=10,
        specials=1,
        width=48,
        heads=3,
        symbol_heads=1,
        head_width=16,
        inner=96,
        rounds=1,
        cycles=2,
        rotary_base=10.0,
        prefix=4,
    ),
    # With no decay and Muon at 0.01, the SwiGLU weights more than double and the loss rises again.
    Recipe(9_000, 0.003, "muon", muon_rate=0.006, weight_decay=0.05, hold=0.5),
    Supervision(stop_solved=0.5, stablemax=False),
    batch=8,
)
# At the first stage's rates, the network forgets much of how to solve hard puzzles.
SPREAD_STAGE = replace(
    FIRST_STAGE,
    recipe=Recipe(4_000, 0.0015, "muon", muon_rate=0.003, weight_decay=0.05, warm_up=30, hold=0.3),
    spread=Spread(slots=3, sides=(4, 4, 16, 25, 25)),
)
# With 1D rotary a column is every ninth position, so a head needs a frequency near 2π/9. Heads of
# 64 at base 10 have one. Heads of 32 at base 100 have none, and stay near chance.
VANILLA = replace(
    _vanilla(FIRST_STAGE, width=96, head_width=64, inner=240, cycles=1),
    recipe=replace(FIRST_STAGE.recipe, steps=13_000, muon_rate=0.003),
    batch=16,
)


def _brief(**left_out: Any) -> SudokuPlan:
    spread = replace(SPREAD_STAGE.spread, slots=2, **left_out)
    return replace(SPREAD_STAGE.with_steps(1_000), batch=4, spread=spread)


#: A brief second stage, with all of Spread and with one part of it left out.
ABLATION = {"whole": _brief()} | {
    f"no-{part}": _brief(**{part: False})
    for part in ("nearness", "coordinates", "embedding", "flattening")
}

_TINY = replace(
    _reshaped(FIRST_STAGE, width=32, inner=64, head_width=8, cycles=1),
    recipe=Recipe(300, 0.005, "muon", muon_rate=0.02, warm_up=20, hold=0.3),
    batch=4,
)
#: The models that train from random weights in one go, as a notebook does.
ONE_STAGE = {
    "quick": {"serrm": _TINY, "vanilla": _vanilla(_TINY, width=64, cycles=4)},
    "full": {"serrm": FIRST_STAGE, "vanilla": VANILLA},
    "paper": {
        "serrm": PAPER,
        "vanilla": _vanilla(PAPER, width=512, heads=8, inner=1536, prefix=16, drop=0.0),
    },
}
AMOUNTS = {
    "quick": Amounts(500, 4, 0.5),
    "full": Amounts(5_000, 6, 0.5),
    "paper": Amounts(1_000, 1_000, 0.0),
}
