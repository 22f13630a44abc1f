"""The settings of the ARC study's profiles."""

from dataclasses import replace

from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.serrm.arc.canvas import PADDING, SYMBOLS
from dfst_studies.serrm.arc.tasks import LARGEST
from dfst_studies.serrm.model import Architecture
from dfst_studies.serrm.plan import Plan, paper_plan
from dfst_studies.serrm.training import Supervision

#: Each generation's training and evaluation sets. They must not be mixed: most of the first's
#: evaluation tasks are among the second's training tasks.
GENERATIONS = {"agi-1": ("training", "evaluation"), "agi-2": ("training2", "evaluation2")}
EXTRA = "concept"
SMALL_SIDE, HELD = 10, 40

PAPER_SHAPE = Architecture(symbols=SYMBOLS)
#: 100,000 passes over ARC-AGI-1's 3,985 training pairs
PAPER_RECIPE = Recipe(1_465_000, 5e-4, weight_decay=0.1, hold=0, cosine=True, floor=0.1)
PAPER = paper_plan(PAPER_SHAPE, PAPER_RECIPE, batch=272, ignore=PADDING)

BRIEF = Plan(
    replace(
        PAPER_SHAPE,
        width=32,
        heads=2,
        symbol_heads=1,
        head_width=16,
        inner=64,
        rounds=1,
        cycles=1,
        rotary_base=10,
    ),
    Recipe(3000, 0.003, "muon", 0.008, weight_decay=0.02, warm_up=30, hold=0.2),
    Supervision(2, 0.3, 0.5, stablemax=False, ignore=PADDING, task_rate=0.15, task_decay=0.1),
    batch=8,
    gain=0.3,
    test_steps=2,
)
SMALL = replace(
    BRIEF.lasting(6000),
    shape=replace(BRIEF.shape, width=64, heads=4, inner=128, cycles=2),
    supervision=replace(BRIEF.supervision, task_rate=0.08),
    batch=32,
)
FULL = {"brief": BRIEF, "small": SMALL}

QUICK = replace(
    BRIEF,
    recipe=Recipe(300, 0.01, "muon", 0.02, warm_up=30),
    supervision=replace(BRIEF.supervision, task_rate=0.1, task_decay=0.3),
    batch=16,
)
QUICK_TASKS = 8

#: What the chapter trains under each profile, and the largest canvas that it takes.
LIVE = {"quick": (QUICK, SMALL_SIDE), "full": (BRIEF, SMALL_SIDE), "paper": (PAPER, LARGEST)}
