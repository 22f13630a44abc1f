"""Programs for the universal agent: machines over λ, 0 and 1, drawn on the grid under their tape.

    ···>1011    the tape; the head starts after the arrow, which always points to the head's side
    ···*v       * marks the rule that was used last; this first one only leads to the start
    v··|o       a state's heading, with o in the column that belongs to this state
    ··<|·v      on λ, write λ and move left; the next state has the second column, and lies below
    00>|^
    11>|^
    v··|·o      the second state
    ·1!|        on λ, write 1 and halt
    ...

A helper state, which recoding has added to a machine's own, has < in place of o. The agent treats
the two alike, so the o's that it reads count the machine's steps.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dfst_lib.grid.table import BLANK

DIGITS = BLANK + "01"
SIGNS = {"L": "<", "R": ">", "S": "!"}
ROWS = 1 + len(DIGITS)  # for each state


class Step(NamedTuple):
    """One rule of a program. The move S halts."""

    write: str
    move: str
    next_state: int = 0


@dataclass(frozen=True)
class Program:
    """A Turing machine whose states are numbered from 0, and have a rule for every digit."""

    rules: Sequence[Mapping[str, Step]]  #: by state, then by the digit read
    start: int = 0
    helpers: frozenset[int] = frozenset()

    def draw(self, left: str, right: str) -> str:
        """The universal agent's input. The head starts on the first digit of `right`."""
        rows = [f"   *{' ' * self.start}v"]
        for state, steps in enumerate(self.rules):
            rows.append(f"v  |{' ' * state}{'<' if state in self.helpers else 'o'}")
            for digit in DIGITS:
                write, move, after = steps[digit]
                wire = "" if move == "S" else " " * after + ("v" if after > state else "^")
                rows.append(f"{digit}{write}{SIGNS[move]}|{wire}")
        indent = "/" + " " * (len(left) - 3)
        return indent.join([f"{left:>3}>{right}", *rows]).replace(" ", BLANK)


def tape_of(grid: str) -> tuple[str, str]:
    """The digits on a grid's first row: those left of its arrow, and those right of it."""
    left, _, right = grid.partition("\n")[0].replace("<", ">").partition(">")
    return left, right
