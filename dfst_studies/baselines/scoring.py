"""The test that every learner takes. Its inputs and judges are those of `dfst compare`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from dfst_lib.grid.run import TableRun
from dfst_lib.grid.table import AgentTable
from dfst_lib.learn.accuracy import Judge, judge_by_answer
from dfst_lib.learn.generalisation import random_inputs
from dfst_lib.tasks.base import Task

LENGTHS = (3, 5, 8, 10, 12, 15, 20, 25, 30, 40, 60, 120, 400)
RANDOM_INPUTS = 50  # at each length
KINDS = ("random", "repeated")
GATE = 0.99  # the accuracy at its training length from which a learner has learned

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


def curves(judge: Judge, task: Task, cap: int, split: str = "test") -> Curves:
    """Test at `LENGTHS` below `cap` and then at `cap`, each kind of input until none is right.

    There is only one set of repeated-digit inputs, so validation leaves it to the test.
    """
    found: Curves = {kind: [] for kind in (KINDS if split == "test" else KINDS[:1])}
    for length in [*(length for length in LENGTHS if length < cap), cap]:
        inputs = random_inputs(task, length, split, RANDOM_INPUTS), list(task.hard_inputs(length))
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
    return judge_by_answer(partial(TableRun, table.over(task.table.symbols)), task)
