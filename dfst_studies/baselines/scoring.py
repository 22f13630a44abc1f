"""The one test that every learner takes: exact match against length, on two kinds of input."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dfst_lib.errors import DFSTError
from dfst_lib.grid.run import TableRun, run_table
from dfst_lib.grid.table import AgentTable
from dfst_lib.learn.generalisation import SPLITS
from dfst_lib.model.runner import Follows
from dfst_lib.tasks.base import Task

LENGTHS = (3, 5, 8, 10, 12, 15, 20, 25, 30, 40, 60, 120, 400)
RANDOM_INPUTS = 50  # at each length
KINDS = ("random", "repeated")
GATE = 0.99  # the accuracy at its training length from which a learner has learned
STRETCH = 1024  # steps of the expert that a network follows at a time

Marks = NDArray[np.bool_]
#: Which of some inputs, all of one length, a learner gets right.
Judge = Callable[[Sequence[str]], Marks]
#: For each kind of input, rows of [length, right, total].
Curves = dict[str, list[list[int]]]


@dataclass
class Learned:
    """A learner after training."""

    judge: Judge
    samples: int  #: distinct inputs that it learned from
    digits: int  #: the length of the longest
    parameters: int  #: weights, or a table's rules
    seconds: float  #: of learning: CPU time on a CPU, wall time on a GPU
    losses: list[list[float]] = field(default_factory=list)
    table: AgentTable | None = None  #: if it is one, and so can be put to the proof
    traces_fitted: int | None = None  #: for a recurrent network: how many it follows exactly


def random_inputs(task: Task, length: int, split: str, count: int = RANDOM_INPUTS) -> list[str]:
    """Inputs that are the same for every learner and seed. The first ten are `dfst eval`'s."""
    rng = np.random.default_rng([SPLITS.index(split), 2, length])
    return [task.sample(rng, length) for _ in range(count)]


def curves(judge: Judge, task: Task, cap: int, split: str = "test") -> Curves:
    """Test at `LENGTHS` below `cap` and then at `cap`, each kind of input until none is right.

    There is only one set of repeated-digit inputs, so validation leaves it to the test.
    """
    found: Curves = {kind: [] for kind in (KINDS if split == "test" else KINDS[:1])}
    for length in [*(length for length in LENGTHS if length < cap), cap]:
        inputs = random_inputs(task, length, split), list(task.hard_inputs(length))
        climbing = [
            (rows, texts)
            for rows, texts in zip(found.values(), inputs, strict=False)
            if not rows or rows[-1][1]
        ]
        if not climbing:
            break
        marks = judge([text for _, texts in climbing for text in texts])
        for rows, texts in climbing:
            rows.append([length, int(marks[: len(texts)].sum()), len(texts)])
            marks = marks[len(texts) :]
    return found


def reached(rows: Sequence[Sequence[int]], share: float = 1.0) -> int:
    """The longest length up to which at least `share` of the inputs were right.

    >>> reached([[3, 50, 50], [5, 49, 50], [8, 50, 50]])
    3
    """
    longest = 0
    for length, right, total in rows:
        if right < share * total:
            break
        longest = length
    return longest


def table_judge(table: AgentTable, task: Task) -> Judge:
    """The table runs alone, and only its answer counts."""
    runnable = table.over(task.table.symbols)

    def is_right(text: str) -> bool:
        with suppress(DFSTError):
            grid = run_table(runnable, text, task.step_limit(text))
            return task.read_answer(grid) == task.answer(text)
        return False

    return lambda texts: np.array([is_right(text) for text in texts])


def follower_judge(start: Callable[[int], Follows], task: Task) -> Judge:
    """A network is right if its every action is the expert's. `start(count)` begins some runs."""

    def judge(texts: Sequence[str]) -> Marks:
        runs, follower = [TableRun(task.table, text) for text in texts], start(len(texts))
        logs, right = np.zeros((len(runs), 3, STRETCH), np.uint8), np.ones(len(runs), np.bool_)
        while True:
            going = zip(runs, logs, right, strict=True)
            lengths = np.array([run.advance(STRETCH, log) if on else 0 for run, log, on in going])
            if not lengths.any():
                return right
            right &= follower.follow(logs, lengths) == lengths

    return judge
