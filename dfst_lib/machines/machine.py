"""A one-tape Turing machine, and the agent table that does its work on one row of the grid."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from itertools import count, product
from typing import NamedTuple

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.diagram import Bundle, Diagram, Transition
from dfst_lib.grid.run import DEFAULT_MAX_STEPS, Status, StepLimit, TableRun
from dfst_lib.grid.table import BLANK, MOVES, AgentTable, Rule, alphabet, encode

ANY = ""  #: as the symbol read, any that has no rule of its own; as the one written, the one read
#: These mean something else on the grid, so it holds a look-alike in place of each.
STAND_INS = {"_": "‗", "/": "∕", " ": "␣", BLANK: "ƛ"}
ABOVE = "↓"  # ends the name of a state that is about to step back down to the tape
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

    @property
    def report(self) -> str:
        """The output, and below it the verdict if there is one."""
        return self.output + {True: "\naccepted", False: "\nrejected", None: ""}[self.accepted]

    def _repr_html_(self) -> str:
        caption = f"Stopped in the state {excerpt(self.state)}, at step {self.steps:,}."
        return f"<pre>{escape(self.report)}</pre><p>{escape(caption)}</p>"


class Unfinished(StepLimit):
    """A machine or a table ran out of steps. `outcome` is how far it had come."""

    def __init__(self, text: str, outcome: Outcome) -> None:
        self.text, self.outcome = text, outcome

    def __str__(self) -> str:
        output, steps, state, _ = self.outcome
        return (
            f"on {excerpt(self.text)}, the machine did not halt within the limit of {steps:,} "
            f"steps; it was in the state {excerpt(state)}, with {excerpt(output)} written; "
            "--max-steps sets another limit"
        )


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
    input_symbols: frozenset[str] = frozenset()  #: symbols to allow for that no rule need name
    source: str = field(default="", compare=False, repr=False)  #: the text that it was read from

    @cached_property
    def symbols(self) -> frozenset[str]:
        """The blank, the `input_symbols`, and every symbol that a rule names."""
        read = {symbol for row in self.rules.values() for symbol in row}
        written = {action.write for row in self.rules.values() for action in row.values() if action}
        return frozenset(read | written | {self.blank} | self.input_symbols) - {ANY}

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

    def knowing(self, text: str) -> "Machine":
        """This machine, with the symbols of an input among its own."""
        return replace(self, input_symbols=frozenset(self.tape(text)[0]))

    def check_input(self, text: str, may_reject: bool = True) -> None:
        """Refuse a symbol that no rule reads, unless this is an acceptor and `may_reject` it."""
        readable = {self.blank}.union(*self.rules.values())
        if ANY not in readable and not (self.accepting and may_reject):
            encode(self.tape(text)[0], "".join(sorted(readable)), "the machine reads only")

    @cached_property
    def _grid_symbols(self) -> dict[str, str]:
        """The symbols that the grid holds in another form. No stand-in is itself a symbol."""
        return {
            symbol: next(c for c in map(chr, count(ord(first))) if c not in self.symbols)
            for symbol, first in STAND_INS.items()
            if symbol in self.symbols
        } | {self.blank: BLANK}

    def on_grid(self, tape: str) -> str:
        """The machine's symbols as the grid holds them."""
        return tape.translate(str.maketrans(self._grid_symbols))

    def from_grid(self, row: str) -> str:
        """The inverse of `on_grid`."""
        return row.translate({ord(held): symbol for symbol, held in self._grid_symbols.items()})

    def grid_input(self, text: str) -> str:
        """An input for `table`, whose head always starts on the first symbol."""
        self.check_input(text)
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
                rule = rule._replace(move="U", next_state=after + ABOVE)
                above[rule.next_state] = Rule(rule.next_state, BLANK, BLANK, "D", after)
            rules.append(rule)
        rules += above.values()
        entered = {self.start} | {rule.next_state for rule in rules if not rule.halts}
        return AgentTable(rule for rule in rules if rule.state in entered)

    def diagram(self, names: Mapping[str, str] | None = None) -> Diagram:
        """Its state diagram, with wildcards spelt out for its own symbols."""
        rules = [
            Transition(state, self.on_grid(read), self.on_grid(action.write), *action[1:])
            for state, read in product(self.states, sorted(self.symbols))
            if (action := self.action(state, read))
        ]
        return Diagram(self.start, rules, names, self.accepting or ())

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        return self.diagram()._repr_mimebundle_()

    def outcome(self, tape: str, steps: int, state: str) -> Outcome:
        """The outcome of halting in `state`."""
        accepting = None if state in self.neutral else self.accepting
        accepted = None if accepting is None else state in accepting
        return Outcome(tape.strip(self.blank), steps, state, accepted)

    def run(self, text: str, max_steps: int = DEFAULT_MAX_STEPS) -> Outcome:
        """Run the machine's table. Raise `Unfinished` if it needs more than `max_steps` steps."""
        self.check_input(text)
        machine, (tape, head) = self.knowing(text), self.tape(text)
        run = TableRun(machine.table(short_halts=False), machine.on_grid(tape))
        # Only the tape and the row above it are needed. So a runaway meets the step limit first.
        grid, top = run.grid, run.grid.head[0] - 1
        grid.cells, grid.head = grid.cells[top : top + 2], grid.head + np.array([-top, head])
        steps, log = 0, np.empty((3, STRETCH), dtype=np.uint8)
        # The agent's steps back down, and the one on which it halts, are not the machine's.
        while run.status == Status.RUNNING and steps < max_steps:
            _, _, moves = log[:, : run.advance(min(STRETCH, max_steps - steps), log)]
            steps += int(np.count_nonzero(moves != MOVES.index("D")))
        state, halted = run.table.states[run.state].removesuffix(ABOVE), run.status == Status.HALTED
        outcome = self.outcome(machine.from_grid(str(grid)), steps - halted, state)
        if halted or (run.record(2).move in ("S", "DS") and run.status == Status.HALTED):
            return outcome
        raise Unfinished(text, outcome._replace(accepted=None))
