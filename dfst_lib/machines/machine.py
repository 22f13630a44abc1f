"""A one-tape Turing machine, and the agent table that does its work on one row of the grid."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.run import DEFAULT_MAX_STEPS, Log, Run, Status, StepLimit, TableRun
from dfst_lib.grid.table import BLANK, MOVES, AgentTable, Rule, alphabet

ANY = ""  #: as the symbol read, any that has no rule of its own; as the one written, the one read
STAND_INS = {"_": "‗", "/": "∕", " ": "␣", BLANK: "ƛ"}  # on the grid these mean something else
STRETCH = 2**16  # steps that are logged at a time


class Action(NamedTuple):
    """What a machine does in one step. The move is L, R or S."""

    write: str
    move: str
    next_state: str


class Outcome(NamedTuple):
    """How a run ended."""

    output: str  #: the tape from its first symbol to its last; for an agent table, the grid
    steps: int  #: the machine's own transitions
    state: str  #: the one that it halted in
    accepted: bool | None = None  #: None if it neither accepted nor rejected


@dataclass(frozen=True)
class Machine:
    """A Turing machine. Unlike an agent, it may stay and go on, and halts where it has no rule."""

    #: by state, then by the symbol read; None exempts a symbol from the state's rule for `ANY`
    rules: Mapping[str, Mapping[str, Action | None]]
    start: str
    blank: str
    accepting: frozenset[str] | None = None  #: None for a machine that gives no verdicts
    neutral: frozenset[str] = frozenset()  #: states that give none; halting in any other rejects
    example: str = ""  #: the input that its file suggests
    head_mark: str | None = None  #: in an input, stands before the symbol where the head starts

    @cached_property
    def symbols(self) -> frozenset[str]:
        """The blank, and every symbol that a rule names."""
        read = {symbol for row in self.rules.values() for symbol in row}
        written = {action.write for row in self.rules.values() for action in row.values() if action}
        return frozenset(read | written | {self.blank}) - {ANY}

    @property
    def has_wildcards(self) -> bool:
        """Whether it has rules for symbols that it does not name."""
        return any(ANY in row for row in self.rules.values())

    @cached_property
    def states(self) -> list[str]:
        """The start, then every state that it can lead to."""
        order, seen = [self.start], {self.start}
        for state in order:
            for action in self.rules.get(state, {}).values():
                if action and action.next_state not in seen:
                    seen.add(action.next_state)
                    order.append(action.next_state)
        return order

    def action(self, state: str, symbol: str) -> Action | None:
        """The rule that applies, with its wildcards filled in, or None if the machine halts."""
        row = self.rules.get(state, {})
        action = row.get(symbol, row.get(ANY))
        return action and action._replace(write=action.write or symbol)

    def tape(self, text: str) -> tuple[str, int]:
        """An input's symbols, and where the head starts. A space, `_` or `λ` may mean the blank."""
        head = max(text.find(self.head_mark), 0) if self.head_mark else 0
        text = text.replace(self.head_mark, "") if self.head_mark else text
        blanks = {ord(sign): self.blank for sign in " _" + BLANK if sign not in self.symbols}
        return text.translate(blanks).ljust(head + 1, self.blank), head

    def on_grid(self, tape: str) -> str:
        """The machine's symbols as the grid holds them."""
        return tape.translate(str.maketrans(STAND_INS | {self.blank: BLANK}))

    def grid_input(self, text: str) -> str:
        """An input for `table`, whose head always starts on the first symbol."""
        tape, head = self.tape(text)
        if head:
            raise BadInput(f"{excerpt(text)} moves the head's start, which only a run can do")
        return self.on_grid(tape)

    def table(self, more_symbols: str = "", short_halts: bool = True) -> AgentTable:
        """The agent that leaves the same tape, over the machine's symbols and `more_symbols`.

        Where the machine stays without writing and goes on, the agent steps up and back. It accepts
        by ending a row above the tape, as a network that copies it has no state names to do it by.
        Without `short_halts`, it always takes exactly one step after the machine's last.
        """
        own = {self.on_grid(symbol): symbol for symbol in self.symbols}
        reads, accepting = alphabet([*own, *more_symbols]), self.accepting or ()
        rules, above = [], {}
        for state, read in product(self.states, reads):
            if state in accepting and state != self.start:
                continue
            action = self.action(state, symbol := own.get(read, read))
            write, move, after = action or (symbol, "S", state)
            rule = Rule(state, read, self.on_grid(write), move, after)
            if action and after in accepting:
                rule = rule._replace(move="U")
                above[after] = Rule(after, BLANK, BLANK, "S", after)
            elif action and rule.halts and (self.rules.get(after) or not short_halts):
                rule = rule._replace(move="U", next_state=f"{after}↓")
                above[rule.next_state] = Rule(rule.next_state, BLANK, BLANK, "D", after)
            rules.append(rule)
        rules += above.values()
        entered = {self.start} | {rule.next_state for rule in rules if not rule.halts}
        return AgentTable(rule for rule in rules if rule.state in entered)

    def from_grid(self, row: str) -> str:
        """The inverse of `on_grid`."""
        originals = {stand_in: symbol for symbol, stand_in in STAND_INS.items()}
        return row.translate(str.maketrans(originals | {BLANK: self.blank}))

    def outcome(self, tape: str, steps: int, state: str) -> Outcome:
        """The outcome of halting in `state`."""
        accepting = None if state in self.neutral else self.accepting
        accepted = None if accepting is None else state in accepting
        return Outcome(tape.strip(self.blank), steps, state, accepted)

    def run(self, text: str, max_steps: int = DEFAULT_MAX_STEPS) -> Outcome:
        """Run the machine's table. Raise `StepLimit` if it needs more than `max_steps` steps."""
        tape, head = self.tape(text)
        run = TableRun(self.table(row := self.on_grid(tape), short_halts=False), row)
        # Only the tape and the row above it are needed. So a runaway meets the step limit first.
        grid, top = run.grid, run.grid.head[0] - 1
        grid.cells, grid.head = grid.cells[top : top + 2], grid.head + np.array([-top, head])
        steps = -1  # the step that halts is the agent's alone, and so is each step back down
        for _, _, moves in stretches(run):
            steps += int(np.count_nonzero(moves != MOVES.index("D")))
            check_steps(steps, max_steps, text)
        return self.outcome(self.from_grid(str(grid)), steps, run.table.states[run.state])


def stretches(run: Run) -> Iterator[Log]:
    """Take a run to its end, and yield its steps a stretch at a time."""
    log = np.empty((3, STRETCH), dtype=np.uint8)
    while run.status == Status.RUNNING:
        yield log[:, : run.advance(STRETCH, log)]


def check_steps(steps: int, max_steps: int, text: str) -> None:
    """Stop a machine that has taken more than `max_steps` steps on the input `text`."""
    if steps > max_steps:
        raise StepLimit(
            f"on {excerpt(text)}, the machine did not halt within the limit of {max_steps:,} "
            "steps; --max-steps sets another"
        )
