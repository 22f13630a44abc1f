"""The settings of the maze study's profiles."""

from dataclasses import replace
from typing import NamedTuple

from dfst_lib.studies.neural.optimizer import Recipe
from dfst_lib.studies.serrm.maze.mazes import SYMBOLS
from dfst_lib.studies.serrm.model import Architecture
from dfst_lib.studies.serrm.plan import Plan, paper_plan
from dfst_lib.studies.serrm.training import Supervision


class Amounts(NamedTuple):
    """How many mazes of which size are generated."""

    size: int
    training: int
    validation: int
    test: int
    other_sizes: tuple[int, ...] = ()
    other_test: int = 200  #: at each of those, and of Maze-Hard's


PAPER_SHAPE = Architecture(symbols=len(SYMBOLS), equivariant=False)
#: 10,000 passes over 1,000 mazes
PAPER = paper_plan(PAPER_SHAPE, Recipe(156_250, 5e-4, weight_decay=1, hold=1), batch=64)

SMALL = replace(
    PAPER_SHAPE,
    width=48,
    symbol_heads=1,
    head_width=16,
    inner=96,
    rounds=1,
    cycles=2,
    rotary_base=10,
)
SUPERVISION = Supervision(16, 0.05, stop_solved=0.5, stablemax=False)
RECIPE = Recipe(6000, 0.002, "muon", 0.01, weight_decay=0.02, warm_up=30)
FULL = {
    "serrm": Plan(SMALL, RECIPE, SUPERVISION, 32),
    "neighbours": Plan(SMALL, RECIPE, SUPERVISION, 32, neighbours=True),
}
FULL_AMOUNTS = Amounts(12, 200_000, 100, 500, (8, 16, 20))

QUICK = Plan(
    replace(SMALL, width=32, head_width=8, inner=64),
    replace(RECIPE, steps=400),
    replace(SUPERVISION, steps=8),
    batch=8,
    neighbours=True,
    test_steps=8,
)
QUICK_AMOUNTS = Amounts(6, 5000, 20, 50)
