"""What the baselines learn from: the DFST's traces, or questions and answers as arrays."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from dfst_lib.api.sources import task_dataset
from dfst_lib.errors import BadInput
from dfst_lib.grid.table import encode
from dfst_lib.learn.data import Dataset
from dfst_lib.tasks import get_task
from dfst_lib.tasks.arithmetic import Arithmetic

Pairs = np.ndarray  #: [example, operand, digit], lowest digit first


@lru_cache(maxsize=4)
def dfst_traces(task: str, seed: int) -> Dataset:
    """The very training set that a DFST gets with this seed."""
    return task_dataset(get_task(task), seed=seed)


def pairs_of(task: Arithmetic, texts: Sequence[str]) -> Pairs:
    """The digits of some inputs, whose operands must all have one length."""
    digits = encode("".join(texts).replace(task.operator, ""), task.digits)
    return digits.reshape(len(texts), 2, -1)[..., ::-1].astype(np.int64)


def worked(task: Arithmetic, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    """The digits of each result, and the carry out of each, as `[example, 2 × length + 1]`."""
    count, _, length = pairs.shape
    columns = np.zeros((count, 2 * length + 1), np.int64)
    if task.family == "add":
        columns[:, :length] = pairs.sum(axis=1)
    else:
        for place in range(length):
            columns[:, place : place + length] += pairs[:, 0] * pairs[:, 1, place, None]
    for place in range(2 * length):
        columns[:, place + 1] += columns[:, place] // task.base
    return columns % task.base, columns // task.base


def training_pairs(task: Arithmetic, samples: int, digits: int, seed: int) -> list[Pairs]:
    """Equally many random pairs of each length from 1 to `digits`, so short ones recur.

    Like the DFST's traces, they include every repeated-digit pair.
    """
    if samples < digits:
        raise BadInput(f"samples must be at least {digits}, one of each length, not {samples}")
    rng, found = np.random.default_rng([seed, 3]), []
    for length in range(1, digits + 1):
        pairs = rng.integers(task.base, size=(samples // digits, 2, length))
        repeated = pairs_of(task, list(task.hard_inputs(length)))[: len(pairs)]
        pairs[: len(repeated)] = repeated
        found.append(pairs)
    return found


def count_distinct(groups: Sequence[Pairs]) -> int:
    return sum(len({pair.tobytes() for pair in pairs}) for pairs in groups)


def draw_length(rng: np.random.Generator, longest: int) -> int:
    """A random length for a batch's operands. Longer ones are likelier."""
    return int(rng.integers(1, longest + 1, size=2).max())
