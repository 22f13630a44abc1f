"""A universal agent: its input is a Turing machine's program and tape, and it runs the program.

`machines.program` shows the layout. For each step of the program, the agent lifts the digit
under the head, carries it along a wire to its rule, and brings that rule back to the tape.
"""

from collections import defaultdict
from contextlib import suppress
from itertools import pairwise, product

import numpy as np

from dfst_lib.errors import BadInput
from dfst_lib.grid.table import BLANK, AgentTable
from dfst_lib.machines.program import DIGITS, ROWS, SIGNS, Program, Step, tape_of
from dfst_lib.tasks.base import Task
from dfst_lib.tasks.builder import TableBuilder

OPPOSITE = {"L": "R", "R": "L"}
MAX_STEPS = 100_000  # of a program that `answer` simulates


def take_digit(table: TableBuilder) -> None:
    """Lift the digit that the head has moved to, leave @ in its place, and turn to the arrow."""
    table.on("start", DIGITS, "R")
    table.on("start", ">", "R", "take R R")
    for move, side in product("LR", "LR"):
        take, home = f"take {move} {side}", OPPOSITE[side]
        for digit in DIGITS:
            table.on(take, digit, home, f"{digit} {home}", write="@")
        if move == home:  # the head crosses the arrow, which turns to follow it
            table.on(take, SIGNS[side], move, f"take {move} {move}", write=SIGNS[move])


def find_rule(table: TableBuilder, digit: str) -> None:
    """Bring a digit to the marked rule, along its wire, and to its own row in the next state."""
    legs = "spine", "row", "up", "down", "heading", "margin"
    spine, row, up, down, heading, margin = (f"{digit} {leg}" for leg in legs)
    for side, home in OPPOSITE.items():
        table.on(f"{digit} {home}", DIGITS, home)
        table.on(f"{digit} {home}", SIGNS[side], "D", spine)
    table.on(spine, "|", "D")
    table.on(spine, "*", "R", row, write="|")
    table.on(row, BLANK, "R")
    for wire, arrow, way in ((up, "^", "U"), (down, "v", "D")):
        table.on(row, arrow, way, wire)
        table.on(wire, BLANK + arrow, way)
        table.on(wire, "o<", "L", heading)
    table.on(heading, BLANK, "L")
    table.on(heading, "|", "L", margin)
    table.on(margin, BLANK, "L")
    table.on(margin, "v", "D", f"{digit} at {BLANK}")
    for label, below in pairwise(DIGITS[: DIGITS.index(digit) + 1]):
        table.on(f"{digit} at {label}", label, "D", f"{digit} at {below}")
    table.on(f"{digit} at {digit}", digit, "R", "read rule")
    table.on("read rule", digit, "R", f"write {digit}")


def apply_rule(table: TableBuilder, digit: str, move: str) -> None:
    """Mark the rule that has been read, carry it to the @, and write and move as it says."""
    rule = digit + SIGNS[move]
    table.on(f"write {digit}", SIGNS[move], "R", f"{rule} mark")
    table.on(f"{rule} mark", "|", "U", f"{rule} up", write="*")
    table.on(f"{rule} up", "|", "U")
    for side in "LR":
        table.on(f"{rule} up", SIGNS[side], side, f"{rule} {side}")
        table.on(f"{rule} {side}", DIGITS, side)
        then = "halt" if move == "S" else f"take {move} {side}"
        table.on(f"{rule} {side}", "@", move, then, write=digit)


def simulate(program: Program, left: str, right: str, max_steps: int) -> str | None:
    """The final tape by the definition of a Turing machine, or None if it takes more steps."""
    cells = defaultdict(lambda: BLANK, enumerate(left + right))
    head, state = len(left), program.start
    for _ in range(max_steps):
        cells[head], move, state = program.rules[state][cells[head]]
        if move == "S":
            return "".join(cells[place] for place in sorted(cells)).strip(BLANK)
        head += 1 if move == "R" else -1
    return None


def read_drawing(text: str) -> tuple[Program, str, str]:
    """The program and the two sides of the tape that `Program.draw` turns into `text`."""
    with suppress(LookupError, ValueError):
        top, *below = text.split("/")
        left, right = tape_of(top)
        entry, *rows = (row[len(left) - 3 :] for row in below)
        steps = [
            Step(r[1], "LRS"["<>!".index(r[2])], max(len(r) - 5, 0)) for r in rows if r[0] != "v"
        ]
        rules = [dict(zip(DIGITS, steps[i:], strict=False)) for i in range(0, len(steps), 3)]
        helpers = frozenset(state for state, row in enumerate(rows[::ROWS]) if "<" in row)
        program = Program(rules, len(entry) - 5, helpers)
        wired = max(program.start, *(step.next_state for step in steps), 0) < len(rules)
        digits = set(left + right).union(step.write for step in steps)
        if wired and digits <= set(DIGITS) and program.draw(left, right) == text:
            return program, left, right
    raise BadInput("the input is not a program under its tape; try dfst run MACHINE --universal")


class Universal(Task):
    """The input is drawn by `Program.draw`. Its size is its states, or the length of its tape."""

    name, samples, train_size, eval_size, max_size = "universal", 300, 5, 60, 4000

    def expert(self) -> AgentTable:
        table = TableBuilder()
        take_digit(table)
        for digit in DIGITS:
            find_rule(table, digit)
            for move in SIGNS:
                apply_rule(table, digit, move)
        table.on("halt", DIGITS, "S")
        return table.build()

    def answer(self, text: str) -> str:
        if (tape := simulate(*read_drawing(text), MAX_STEPS)) is None:
            raise BadInput(f"the program does not halt within {MAX_STEPS:,} steps")
        return tape

    def read_answer(self, grid: str) -> str:
        return "".join(tape_of(grid)).strip(BLANK)

    def parse(self, text: str) -> str:
        read_drawing(text := super().parse(text))
        return text

    def size(self, text: str) -> int:
        return max(text.count("/") // ROWS, len(self.read_answer(text.partition("/")[0])))

    def sample(self, rng: np.random.Generator, size: int) -> str:
        """A random program on a random tape. It halts, after about as many steps as its size."""
        while True:
            writes, nexts = (rng.integers(n, size=(size, 3)).tolist() for n in (3, size))
            moves = np.where(rng.random((size, 3)) < rng.random(), "L", "R")
            moves[rng.integers(size), rng.integers(3)] = "S"
            rules = [
                {
                    DIGITS[i]: Step(DIGITS[writes[q][i]], str(moves[q, i]), nexts[q][i])
                    for i in range(3)
                }
                for q in range(size)
            ]
            helpers = frozenset(np.flatnonzero(rng.random(size) < 0.5).tolist())
            program = Program(rules, int(rng.integers(size)), helpers)
            tape, head = "".join(rng.choice(list(DIGITS), size)), int(rng.integers(size))
            sides = tape[:head], tape[head:]
            early, late = (simulate(program, *sides, n) for n in (size - 1, 2 * size + 3))
            if early is None and late is not None:
                return program.draw(*sides)
