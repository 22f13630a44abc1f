"""Recode any machine as a program for the universal agent, and read that agent's final grid.

A program knows three digits, and moves at every step. So each of a machine's symbols becomes a
block of digits, and helper states read a block, rewrite it, and walk to the next. The program
depends on the input's alphabet alone: nothing here runs the machine.
"""

from itertools import count, product
from math import inf
from typing import NamedTuple

import numpy as np

from dfst_lib.errors import BadInput, DFSTError, excerpt
from dfst_lib.grid.run import Run, Status, StepLimit
from dfst_lib.grid.table import BLANK
from dfst_lib.machines.machine import STRETCH, Machine, Outcome
from dfst_lib.machines.program import DIGITS, ROWS, Program, Step, tape_of

MAX_STATES = 4000  # of a program; the grid grows as their square

Errands = tuple[tuple[str, str], ...]  #: steps, each a digit to write (or "" to keep it) and a move


class Node(NamedTuple):
    """A program's state. It runs its errands, if any, and then reads a block for `state`."""

    state: str  #: the machine's
    digits: str = ""  #: those of the block that it has read so far
    errands: Errands = ()


def choose_codes(symbols: set[str], blank: str) -> dict[str, str]:
    """Equally long strings of digits for the symbols. The blank's is all blank."""
    others = sorted(symbols - {blank})
    if set(others) <= {"0", "1"}:
        return {blank: BLANK} | {symbol: symbol for symbol in others}
    width = next(width for width in count(1) if len(DIGITS) ** width > len(others))
    return dict(zip([blank, *others], map("".join, product(DIGITS, repeat=width)), strict=False))


def _errands(old: str, new: str, move: str) -> Errands:
    """From a block's last digit: rewrite it leftwards, then walk to the next block's first."""
    first = next((i for i in range(len(old)) if old[i] != new[i]), len(old) - 1)
    distance = {"L": -1, "S": 0, "R": 1}[move] * len(old) - first
    walk = "R" * distance + "L" * -distance or "RL"  # to stay, a program steps away and back
    moves = "L" * (len(old) - 1 - first) + walk
    writes = new[first:][::-1]
    return tuple((writes[i : i + 1], way) for i, way in enumerate(moves))


def recode(machine: Machine, codes: dict[str, str]) -> tuple[Program, list[Node]]:
    """A program that does to the digits what `machine` does to the symbols, and its states."""
    symbols, width = {code: symbol for symbol, code in codes.items()}, len(codes[machine.blank])

    def plan(node: Node, digit: str) -> tuple[Errands, Node] | None:
        """What to do on reading `digit`, and where that leads; None to halt."""
        if node.errands:
            return node.errands, Node(node.state)
        if len(code := node.digits + digit) < width:
            return (("", "R"),), Node(node.state, code)
        if code in symbols and (action := machine.action(node.state, symbols[code])):
            return _errands(code, codes[action.write], action.move), Node(action.next_state)
        return None

    nodes, numbers = [Node(machine.start)], {Node(machine.start): 0}
    rules: list[dict[str, Step]] = []
    for node in nodes:
        rules.append({})
        for digit in DIGITS:
            if planned := plan(node, digit):
                ((write, move), *rest), after = planned
                after = after._replace(errands=tuple(rest))
                if numbers.setdefault(after, len(nodes)) == len(nodes):
                    nodes.append(after)
                rules[-1][digit] = Step(write or digit, move, numbers[after])
            else:
                rules[-1][digit] = Step(digit, "S")
        if len(nodes) > MAX_STATES:
            raise BadInput(
                f"recoded in the universal agent's three symbols, the machine's {len(codes)} need "
                f"more than the limit of {MAX_STATES:,} states"
            )
    helpers = frozenset(number for node, number in numbers.items() if node != Node(node.state))
    return Program(rules, helpers=helpers), nodes


class Encoding:
    """A machine and its input, drawn for the universal agent. `decode` reads the result."""

    def __init__(self, machine: Machine, text: str) -> None:
        self.machine, self.text = machine, text
        tape, head = machine.tape(text)
        self.codes = choose_codes(set(tape) | machine.symbols, machine.blank)
        self.program, self.nodes = recode(machine, self.codes)
        sides = (
            "".join(self.codes[symbol] for symbol in side) for side in (tape[:head], tape[head:])
        )
        self.drawing = self.program.draw(*sides)  #: the agent's input

    def decode(self, grid: str, steps: int) -> Outcome:
        """The tape on a final grid, and the state whose rule is marked there."""
        left, right = tape_of(grid)
        width = len(self.codes[self.machine.blank])
        digits = BLANK * (-len(left) % width) + left + right + BLANK * (-len(right) % width)
        symbols = {code: symbol for symbol, code in self.codes.items()}
        cells = [symbols.get(digits[i : i + width], "") for i in range(0, len(digits), width)]
        marked = (grid.partition("!*")[0].count("\n") - 2) // ROWS
        if "!*" not in grid or not all(cells) or not 0 <= marked < len(self.nodes):
            raise DFSTError(f"on {excerpt(self.text)}, the network left no finished tape to read")
        return self.machine.outcome("".join(cells), steps, self.nodes[marked].state)

    def finish(self, run: Run, max_steps: int, max_moves: float = inf) -> Outcome:
        """Let an agent run a machine that halts in `max_steps`, for at most `max_moves` moves."""
        mark, log = run.grid.symbols.index("o"), np.empty((3, STRETCH), dtype=np.uint8)
        steps = -1  # the agent reads an o when the machine starts, and after each of its steps
        while run.status == Status.RUNNING:
            steps += int(np.count_nonzero(log[0, : run.advance(STRETCH, log)] == mark))
            if steps > max_steps:
                raise StepLimit(
                    f"wrong: on {excerpt(self.text)}, the network went on past the machine's "
                    f"{max_steps:,} steps"
                )
            if run.steps > max_moves:
                raise StepLimit(
                    f"on {excerpt(self.text)}, the machine did not halt within the universal "
                    f"agent's limit of {max_moves:,} moves; --max-steps replaces that limit"
                )
        return self.decode(str(run.finish(run.steps + 1)), steps)
