"""The driver. It swaps adapters, passes text and checks its form; it reads no digit."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from dfst_lib.errors import DFSTError
from dfst_studies.caef.notation import (
    COMPARISONS,
    COMPOSERS,
    EXECUTORS,
    EXPRESSION,
    HALT,
    LONG,
    ROUTER,
    START,
    SYMBOLS,
    Malformed,
    aligner_of,
    executor_of,
    read_block,
)

MAX_QUERIES = 10_000
CALLABLE = EXECUTORS + COMPOSERS  # what a long composer may call; the paper's call only executors
#: From an adapter's name and a prompt, the model's reply.
Ask = Callable[[str, str], str]


class Query(NamedTuple):
    """One use of the model: the adapter in force, what it read, and what it wrote."""

    adapter: str
    prompt: str
    reply: str
    #: "router", "in" or "out" (an aligner), or "executor", which a composer counts as too
    part: str = "executor"


class OverBudget(DFSTError):
    """A problem needs more queries than it is allowed."""

    def __init__(self, budget: int) -> None:
        super().__init__(
            f"this needs more than the budget of {budget:,} queries; raise it with --max-queries"
        )


@dataclass
class Driver:
    """Takes one problem through the pipeline, and keeps its `queries`.

    `watch` is called with each query as soon as it has its reply. With `long`, products and
    quotients go to the long composers, and a call that recurs word for word gets the halted block
    that the model wrote the first time, as greedy decoding would only write it again.
    """

    ask: Ask
    budget: int = MAX_QUERIES
    watch: Callable[[Query], object] | None = None
    queries: list[Query] = field(default_factory=list)
    long: bool = False
    _returned: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    def _query(self, part: str, adapter: str, prompt: str) -> str:
        if len(self.queries) >= self.budget:
            raise OverBudget(self.budget)
        self.queries.append(Query(adapter, prompt, self.ask(adapter, prompt), part))
        if self.watch:
            self.watch(self.queries[-1])
        return self.queries[-1].reply

    def _run(self, text: str, machines: tuple[str, ...]) -> str:
        """From the first block of one of `machines` to its halted block."""
        block = read_block(text)
        if block.machine not in machines or block.state != START:
            raise Malformed("first block", text)
        machine = block.machine
        while block.state != HALT:
            reply = self._query("executor", executor_of(machine), text)
            text, calls, callee = reply.partition("\n")
            block = read_block(text)
            should_call = machine not in EXECUTORS and "call=" in block.command
            if block.machine != machine or bool(calls) != should_call:
                raise Malformed("block", reply)
            if calls:
                text += "\n" + self._call(callee, EXECUTORS if machine in COMPOSERS else CALLABLE)
        return text

    def _call(self, first: str, machines: tuple[str, ...]) -> str:
        if not (self.long and first in self._returned):
            self._returned[first] = self._run(first, machines)
        return self._returned[first]

    def solve(self, sentence: str) -> str:
        """The answer that ends the completed equation. Raises `Malformed` or `OverBudget`."""
        route = self._query("router", ROUTER, sentence)
        machine, _, expression = route.partition(" ")
        found = EXPRESSION.fullmatch(expression)
        if not found or found[2] != SYMBOLS.get(machine):
            raise Malformed("route", route)
        if not re.search(rf"(?<![0-9]){re.escape(expression[:-1])}(?![0-9])", sentence):
            raise Malformed("route: it did not copy the expression exactly", f"…{expression[-30:]}")
        machine = LONG.get(machine, machine) if self.long else machine
        halted = self._run(self._query("in", aligner_of(machine), expression), (machine,))
        equation = self._query("out", aligner_of(machine), halted)
        form = "True|False" if found[2] in COMPARISONS else "0|[1-9][0-9]*"
        if not re.fullmatch(f"{re.escape(expression)}(?:{form})", equation):
            raise Malformed("equation", equation)
        return equation.removeprefix(expression)
