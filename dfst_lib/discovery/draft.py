"""A draft: the form of table that the search works on, and the ordinary table that it stands for.

Each state of a draft belongs to one row of the grid: state `s` to row `s % rows`. A rule writes a
symbol, steps at most one column, and lands on the row of its next state. If that is the cell where
it stood, the run halts. So one rule can do what takes an ordinary table several.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dfst_lib.grid.table import BLANK, AgentTable, Rule

#: The fields of a rule. `JUMP` follows from the others: it is how far the head moves in a grid that
#: is stored column by column.
WRITE, STEP, NEXT, JUMP = range(4)
Rules = NDArray[np.int32]  # [state * symbols + read, field]
HALT = "halt"


class Room(NamedTuple):
    """What a draft may use on an input that is `n` columns wide."""

    rows: int  #: the input's, and any blank ones below them
    symbols: int  #: the blank, the examples' symbols, and any spare ones
    margin: int  #: it has `2 + margin * n` blank columns on each side
    linear: int  #: it has `10 + linear * n + quadratic * (n + 2)**2` steps
    quadratic: int  #: of those steps, `6 + 3 * n + quadratic * (n + 2)**2` may change column


def random_draft(room: Room, states: int, rng: np.random.Generator) -> Rules:
    """A draft with `states` states for each row, which moves at random and changes no symbol."""
    state, read = np.divmod(np.arange(states * room.rows * room.symbols), room.symbols)
    step = rng.integers(-1, 2, len(state))
    after = rng.integers(states * room.rows, size=len(state))
    jump = step * room.rows + after % room.rows - state % room.rows
    return np.stack([read, step, after, jump], axis=1).astype(np.int32)


def as_table(rules: Rules, keys: Iterable[int], rows: int, symbols: str) -> AgentTable:
    """The ordinary table that does what the draft's rules at `keys` do, in increasing order.

    A rule that goes further than the next cell gets a state for each cell that it passes.
    """
    found: list[Rule] = []
    passing: list[tuple[str, str, str]] = []
    for key in keys:
        state, read = divmod(key, len(symbols))
        write, step, after, _ = rules[key].tolist()
        down = after % rows - state % rows
        moves = "D" * down + "U" * -down + "R" * step + "L" * -step
        names = [moves[done:] + str(after) for done in range(1, len(moves) + 1)] or [HALT]
        found.append(Rule(str(state), symbols[read], symbols[write], moves[:1] or "S", names[0]))
        passing += zip(names, moves[1:], names[1:], strict=False)
    seen = sorted({symbol for rule in found for symbol in (rule.read, rule.write)} | {BLANK})
    last = [rule.write for rule in found if rule.move == "S" and not rule.halts]
    found += [Rule(name, read, read, move, then) for name, move, then in passing for read in seen]
    found += [Rule(HALT, read, read, "S", HALT) for read in last]
    return AgentTable(dict.fromkeys(found))
