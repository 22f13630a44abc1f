"""Choose a network's width when the user gives none."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

from dfst_lib.errors import DFSTError
from dfst_lib.exact.crystallize import count_wrong_steps
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.recipes import configure
from dfst_lib.learn.trainer import Diverged, Trainer
from dfst_lib.tasks.base import Task

WIDTHS = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192)
TRIAL_STEPS = 3000


def choose_width(task: Task | None, data: Dataset, say: Callable[[str], None]) -> int:
    """One unit more than the expert has states, which gives the paper's four widths.

    With no expert to count, try growing widths in short runs, and take the one after the first
    that fits every trace.
    """
    if task:
        return max(len(task.table.states) + 1, WIDTHS[0])
    for hidden, roomier in pairwise(WIDTHS):
        say(f"trying a width of {hidden}")
        trainer = Trainer(configure(None, data, hidden, steps=TRIAL_STEPS), data)
        with suppress(Diverged):
            (last,) = deque(trainer.run(), maxlen=1)
            if not count_wrong_steps(last.model(data.symbols), data):
                return roomier
    raise DFSTError(
        f"no width up to {WIDTHS[-2]} fits these traces in a short run; they may not come from "
        "a small finite agent. To train all the same, give --hidden"
    )
