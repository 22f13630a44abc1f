"""What a task's answer is, said in a form that a proof can use: one pass over the columns."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Specification:
    """A function that reads the input's columns once, and carries one of finitely many states.

    The answer is everything that `step` and `end` write. From the right, each piece goes before
    those already written. Either may return None, to say that the input is none of the task's.

    >>> def step(carry, column):
    ...     carry, digit = divmod(carry + column.count("1"), 2)
    ...     return carry, str(digit)
    >>> addition = Specification("01", 0, step, end=lambda carry: "1" * carry, rows=2)
    """

    symbols: str  #: those of the input; with `_`, its rows may differ in length
    start: Hashable  #: the state before the first column
    #: (state, column from the top down) -> (next state, piece of the answer)
    step: Callable[[Any, str], tuple[Hashable, str] | None]
    end: Callable[[Any], str | None] = lambda state: ""  #: last state -> last piece of the answer
    rows: int = 1  #: of the input
    from_left: bool = False  #: whether the leftmost column is read first
