"""Walk grammars: regular languages that contain every (read, move) sequence of an expert.

A grammar is text, with one definition a line:

    d: 01                   a class: one lower-case letter, a colon, and its symbols
    b: λ
    SWEEP = dR+ bL          a name for an expression; the last one is the whole walk
    walk = SWEEP (dL | dD)* bS

`dR` is one step: read a symbol of class `d`, move right. Expressions take `|`, `*`, `+`, `?` and
brackets, and may use the names above them. A line that starts with `#` is a comment.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.table import BLANK, MOVES
from dfst_lib.grid.trace import Trace

MAX_TOKENS = 5000  # once names are expanded
MAX_DEPTH = 100
TOKEN, STEP = re.compile(r"\w+|\S", re.ASCII), re.compile(f"[a-z][{MOVES}]")


class Fragment(NamedTuple):
    """An expression, by the positions that can begin and end it."""

    optional: bool
    first: frozenset[int]
    last: frozenset[int]


class WalkGrammar:
    """Glushkov's automaton: its states are 0, for the start, and the steps from left to right."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._classes: dict[str, str] = {}
        self._names: dict[str, list[str]] = {}
        for number, line in enumerate(text.split("\n"), start=1):
            try:
                self._define(line.strip())
            except BadInput as error:
                raise BadInput(f"walk grammar, line {number}: {error}") from None
        if not self._names:
            raise BadInput("the walk grammar defines no walk; write a line like: walk = dR+ bS")
        self._accepted: dict[tuple[frozenset[int], str, str], frozenset[int]] = {}

    @classmethod
    def anything(cls, symbols: str) -> "WalkGrammar":
        """Every walk over these symbols. A proof against it compares all of two tables' paths."""
        return cls(f"a: {symbols}\nwalk = ({' | '.join('a' + move for move in MOVES)})*")

    def _define(self, line: str) -> None:
        if not line or line.startswith("#"):
            return
        if match := re.fullmatch(r"([a-z])\s*:\s*(.+)", line):
            if match[1] in self._classes:
                raise BadInput(f"the class {match[1]} is defined twice")
            self._classes[match[1]] = "".join(match[2].split()).replace("_", BLANK)
            return
        if not (match := re.fullmatch(r"(\w+)\s*=(.*)", line, re.ASCII)):
            raise BadInput(f"{excerpt(line)} is neither 'd: symbols' nor 'NAME = expression'")
        if STEP.fullmatch(match[1]) or match[1] in self._names:
            raise BadInput(f"the name {match[1]} is taken, or looks like a step")
        tokens: list[str] = []
        for token in TOKEN.findall(match[2]):
            tokens += ["(", *self._names[token], ")"] if token in self._names else [token]
            if len(tokens) > MAX_TOKENS:
                raise BadInput(f"the expression expands past the limit of {MAX_TOKENS:,} tokens")
        self._compile(tokens)  # each line, so that errors name it; the last one stays
        self._names[match[1]] = tokens

    def _compile(self, tokens: list[str]) -> None:
        self.steps: list[tuple[str, str]] = [("", "")]  #: per position: (symbols, move)
        self.follow: list[set[int]] = [set()]  #: the positions that may come next
        self._rest = tokens[::-1]
        whole = self._choice(0)
        if self._rest:
            raise BadInput("a ')' has no '('")
        self.follow[0] = set(whole.first)
        self.final = whole.last

    def _link(self, sources: frozenset[int], targets: frozenset[int]) -> None:
        for source in sources:
            self.follow[source] |= targets

    def _choice(self, depth: int) -> Fragment:
        result = self._sequence(depth)
        while self._rest and self._rest[-1] == "|":
            self._rest.pop()
            optional, first, last = self._sequence(depth)
            result = Fragment(result.optional or optional, result.first | first, result.last | last)
        return result

    def _sequence(self, depth: int) -> Fragment:
        result = self._repeated(depth)
        while self._rest and self._rest[-1] not in ("|", ")"):
            item = self._repeated(depth)
            self._link(result.last, item.first)
            result = Fragment(
                result.optional and item.optional,
                result.first | item.first if result.optional else result.first,
                item.last | result.last if item.optional else item.last,
            )
        return result

    def _repeated(self, depth: int) -> Fragment:
        item = self._atom(depth)
        while self._rest and self._rest[-1] in ("*", "+", "?"):
            mark = self._rest.pop()
            if mark != "?":
                self._link(item.last, item.first)
            item = item._replace(optional=item.optional or mark != "+")
        return item

    def _atom(self, depth: int) -> Fragment:
        if not self._rest:
            raise BadInput("the expression ends where a step was expected")
        token = self._rest.pop()
        if token == "(":
            if depth == MAX_DEPTH:
                raise BadInput(f"brackets nest deeper than the limit of {MAX_DEPTH}")
            inner = self._choice(depth + 1)
            if not self._rest:
                raise BadInput("a '(' is never closed")
            self._rest.pop()
            return inner
        if not STEP.fullmatch(token) or token[0] not in self._classes:
            raise BadInput(f"{excerpt(token)} is neither a name nor a class and a move, like dR")
        self.steps.append((self._classes[token[0]], token[1]))
        self.follow.append(set())
        position = frozenset([len(self.steps) - 1])
        return Fragment(False, position, position)

    def options(self, position: int) -> Iterator[tuple[str, str, int]]:
        """Each (read, move, next position) that is allowed from `position`."""
        for target in sorted(self.follow[position]):
            symbols, move = self.steps[target]
            for symbol in symbols:
                yield symbol, move, target

    def first_uncovered(self, trace: Trace) -> int | None:
        """The index of the first step of a whole run that leaves the grammar, if one does."""
        here = frozenset([0])
        for index, (read, move) in enumerate(zip(trace.read, trace.move, strict=True)):
            if (key := (here, read, move)) not in self._accepted:
                targets = set[int]().union(*(self.follow[position] for position in here))
                self._accepted[key] = frozenset(
                    t for t in targets if read in self.steps[t][0] and move == self.steps[t][1]
                )
            if not (here := self._accepted[key]):
                return index
        return None if here & self.final else trace.steps - 1
