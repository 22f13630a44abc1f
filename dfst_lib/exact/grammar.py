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

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.exact.checker import WALK_END, next_steps, read_grammar
from dfst_lib.grid.table import MOVES
from dfst_lib.grid.trace import Trace

MAX_TOKENS = 5000  # once names are expanded
MAX_DEPTH = 100
TOKEN, STEP = re.compile(r"\w+|\S", re.ASCII), re.compile(f"[a-z][{MOVES}]")


def any_walk(symbols: str) -> str:
    """The grammar that allows any of these symbols, with any move, at every step."""
    return f"a: {symbols}\nwalk = ({' | '.join('a' + move for move in MOVES)})*"


def _check_expression(tokens: list[str], classes: set[str]) -> None:
    depth, needs_step = 0, True
    for token in tokens:
        is_step = STEP.fullmatch(token) and token[0] in classes
        if not (is_step or token == "(" or (token in ")|*+?" and not needs_step)):
            raise BadInput(f"{excerpt(token)} is neither a name nor a class and a move, like dR")
        depth, needs_step = depth + (token == "(") - (token == ")"), token in "(|"
        if depth < 0:
            raise BadInput("a ')' has no '('")
        if depth > MAX_DEPTH:
            raise BadInput(f"brackets nest deeper than the limit of {MAX_DEPTH}")
    if needs_step:
        raise BadInput("the expression ends where a step was expected")
    if depth:
        raise BadInput("a '(' is never closed")


def _check_line(line: str, classes: set[str], names: dict[str, list[str]]) -> None:
    """Refuse a faulty definition, or add it to the classes or names that are known so far."""
    if match := re.fullmatch(r"([a-z])\s*:\s*(.+)", line):
        if match[1] in classes:
            raise BadInput(f"the class {match[1]} is defined twice")
        classes.add(match[1])
        return
    if not (match := re.fullmatch(r"(\w+)\s*=(.*)", line, re.ASCII)):
        raise BadInput(f"{excerpt(line)} is neither 'd: symbols' nor 'NAME = expression'")
    if STEP.fullmatch(match[1]) or match[1] in names:
        raise BadInput(f"the name {match[1]} is taken, or looks like a step")
    tokens: list[str] = []
    for token in TOKEN.findall(match[2]):
        tokens += ["(", *names[token], ")"] if token in names else [token]
        if len(tokens) > MAX_TOKENS:
            raise BadInput(f"the expression expands past the limit of {MAX_TOKENS:,} tokens")
    _check_expression(tokens, classes)
    names[match[1]] = tokens


class WalkGrammar:
    """A grammar as an automaton. Its *positions* are 0, for the start, and the steps in order.

    The checker builds it, so that we test the expert's runs against the very automaton that a
    certificate will be checked with.
    """

    def __init__(self, text: str) -> None:
        classes, names = set[str](), dict[str, list[str]]()
        for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
            try:
                if line and not line.startswith("#"):
                    _check_line(line, classes, names)
            except BadInput as error:
                raise BadInput(f"walk grammar, line {number}: {error}") from None
        if not names:
            raise BadInput("the walk grammar defines no walk; write a line like: walk = dR+ bS")
        steps, edges = read_grammar(text)
        edges[WALK_END].append(end := len(steps))  # one more position, which follows a whole walk
        follow = [sorted(next_steps(edges, position)) for position in range(end)]
        self.text, self.steps = text, steps
        self._final = {position for position in range(end) if end in follow[position]}
        self._options = [
            [(read, steps[to][1], to) for to in targets if to != end for read in steps[to][0]]
            for targets in follow
        ]
        self._after: dict[tuple[frozenset[int], str, str], frozenset[int]] = {}  # a cache

    def options(self, position: int) -> list[tuple[str, str, int]]:
        """Each (read, move, next position) that is allowed from `position`."""
        return self._options[position]

    def first_uncovered(self, trace: Trace) -> int | None:
        """The index of the first step of a whole run that leaves the grammar, if one does."""
        here = frozenset([0])
        for index, step in enumerate(zip(trace.read, trace.move, strict=True)):
            if (key := (here, *step)) not in self._after:
                allowed = (option for position in here for option in self.options(position))
                self._after[key] = frozenset(option[2] for option in allowed if option[:2] == step)
            if not (here := self._after[key]):
                return index
        return None if here & self._final else trace.steps - 1
