"""The settings of the maze study's profiles."""

from dataclasses import replace
from typing import NamedTuple

from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.serrm.maze.mazes import SYMBOLS
from dfst_studies.serrm.model import Architecture
from dfst_studies.serrm.plan import Plan, paper_plan
from dfst_studies.serrm.training import Supervision


class Amounts(NamedTuple):
    """How many mazes of which size are generated."""

    size: int
    training: int
    validation: int
    test: int
    other_sizes: tuple[int, ...] = ()
    other_test: int = 100  #: at each of those


PAPER_SHAPE = Architecture(symbols=len(SYMBOLS), equivariant=False)
#: 10,000 passes over 1,000 mazes
PAPER = paper_plan(PAPER_SHAPE, Recipe(156_250, 5e-4, weight_decay=1, hold=1), batch=64)

SMALL = Plan(
    replace(
        PAPER_SHAPE,
        width=32,
        symbol_heads=1,
        head_width=8,
        inner=64,
        rounds=1,
        cycles=4,
        rotary_base=10,
    ),
    Recipe(9000, 0.002, "muon", 0.005, weight_decay=0.02, warm_up=30, hold=0.2),
    Supervision(4, 0.05, stop_solved=0.5, stablemax=False),
    batch=8,
    gain=0.1,
    test_steps=4,
)
LARGER = replace(
    SMALL.lasting(5000),
    shape=replace(SMALL.shape, width=48, head_width=16, inner=96),
    supervision=replace(SMALL.supervision, steps=6),
    batch=32,
    test_steps=8,
)
#: Rotary heads must find a cell's neighbours, so they get more and faster frequencies.
ROTARY = replace(SMALL, shape=replace(SMALL.shape, head_width=16, rotary_base=4))
AT_6 = Amounts(6, 100_000, 100, 500, (8,))
AT_8 = Amounts(8, 100_000, 100, 500, (6, 10, 12))
AT_12 = Amounts(12, 200_000, 100, 500, (8, 16, 20))
FULL = {
    "serrm-6": (ROTARY, AT_6),
    "serrm-8": (ROTARY, AT_8),
    "neighbours-8": (replace(SMALL, neighbours=True), AT_8),
    "neighbours-12": (replace(LARGER, neighbours=True), AT_12),
    "serrm-12": (replace(LARGER.lasting(9000), shape=replace(LARGER.shape, rotary_base=4)), AT_12),
}
#: How the models that were trained on smaller mazes are tried on Maze-Hard's test set.
ON_HARD = {"tested": 100, "steps": 16}

QUICK = replace(SMALL.lasting(250), neighbours=True)
QUICK_AMOUNTS = Amounts(6, 5000, 20, 50)

#: What the chapter trains under each profile.
LIVE = {
    "quick": (QUICK, QUICK_AMOUNTS),
    "full": FULL["neighbours-8"],
    "paper": (PAPER, Amounts(30, 1000, 20, 1000)),
}
