"""Choose a network's width when the user gives none."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from dfst_lib.errors import DFSTError
from dfst_lib.kernels.product import padded
from dfst_lib.kernels.runners import count_wrong_steps
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.recipes import configure
from dfst_lib.learn.rounds import Diverged
from dfst_lib.learn.trainer import Trainer
from dfst_lib.model.controller import Controller
from dfst_lib.model.dfst import DFST
from dfst_lib.tasks.base import Task

WIDTHS = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192)
TRIAL_STEPS = 3000


def choose_width(
    task: Task | None, data: Dataset, say: Callable[[str], None], kind: type[Controller] = DFST
) -> int:
    """For a linear DFST, one unit more than the expert has states: the paper's four widths.

    With no expert to count, try growing widths in short runs, and take the one after the first
    that fits every trace. Other controllers learn better with twice as many units as states.
    """
    if kind is not DFST:
        return min(max(padded(2 * len(task.table.states)), 32), 512) if task else 64
    if task:
        return max(len(task.table.states) + 1, WIDTHS[0])
    for hidden, roomier in pairwise(WIDTHS):
        say(f"trying a width of {hidden}")
        trainer = Trainer(configure(None, data, hidden, steps=TRIAL_STEPS), data)
        with suppress(Diverged):
            if not count_wrong_steps(trainer.trained(), data):
                return roomier
    raise DFSTError(
        f"no width up to {WIDTHS[-2]} fits these traces in a short run; they may not come from "
        "a small finite agent. To train all the same, give --hidden"
    )
