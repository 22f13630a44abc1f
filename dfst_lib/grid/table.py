"""An agent's finite control: (state, symbol read) -> (symbol to write, move, next state)."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.diagram import HALT, Bundle, Diagram, Transition

BLANK = "λ"
MOVES = "UDLRS"
STAY = MOVES.index("S")
OFFSETS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1), "S": (0, 0)}
MAX_SYMBOLS = 64  # a set of symbols fits one machine word


class Rule(NamedTuple):
    """One row of an agent table."""

    state: str
    read: str
    write: str
    move: str
    next_state: str

    @property
    def halts(self) -> bool:
        """A run ends on a step that stays and leaves its cell unchanged."""
        return self.move == "S" and self.write == self.read


def name_rules(rules: Sequence[Rule], most: int = 8) -> str:
    """The first few rules, each by its state and the symbol that it reads."""
    named = ", ".join(f"({rule.state}, {rule.read})" for rule in rules[:most])
    return named + (f" and {len(rules) - most:,} more" if rules[most:] else "")


def alphabet(symbols: Iterable[str]) -> str:
    """The blank, then the other symbols in sorted order."""
    result = BLANK + "".join(sorted(set(symbols) - {BLANK}))
    if len(result) > MAX_SYMBOLS:
        raise BadInput(f"{len(result)} symbols are more than the limit of {MAX_SYMBOLS}")
    return result


def symbol_from(text: str) -> str:
    """One symbol as a user writes it: `_` also means the blank."""
    if len(text) != 1 or text.isspace() or text == "/" or not text.isprintable():
        raise BadInput(
            f"{excerpt(text)} is not a symbol: use one visible character other than '/', "
            f"and {BLANK} or _ for the blank"
        )
    return BLANK if text == "_" else text


def encode(text: str, symbols: str, allowed: str = "the symbols are") -> NDArray[np.uint8]:
    """The index in `symbols` of each character of `text`."""
    if unknown := set(text) - set(symbols):
        index = min(text.index(symbol) for symbol in unknown)
        raise BadInput(
            f"{excerpt(text)} has {text[index]!r} at position {index + 1}, "
            f"but {allowed} {' '.join(symbols).strip()}"
        )
    codes = text.translate({ord(symbol): index for index, symbol in enumerate(symbols)})
    return np.frombuffer(bytearray(codes, "ascii"), dtype=np.uint8)


def decode(codes: NDArray[np.uint8], symbols: str) -> str:
    """The inverse of `encode`."""
    return codes.tobytes().decode("ascii").translate(dict(enumerate(symbols)))


def checked_rule(fields: Iterable[object]) -> Rule:
    """A rule from its five fields, or the reason why they do not make one."""
    state, read, write, move, next_state = (str(field) for field in fields)
    if move not in OFFSETS:
        raise BadInput(f"unknown move {excerpt(move)}; the moves are {' '.join(MOVES)}")
    if not state or not next_state:
        raise BadInput("a rule needs both a state and a next state")
    return Rule(state, symbol_from(read), symbol_from(write), move, next_state)


class AgentTable:
    """A grid agent. The first rule's state starts; rules may be missing.

    >>> flip = AgentTable([("q", "0", "1", "R", "q"), ("q", "_", "_", "S", "q")])
    >>> flip.rules["q", "0"].write
    '1'
    """

    def __init__(self, rules: Iterable[Iterable[object]], symbols: str | None = None) -> None:
        """`symbols` fixes the index order, and may name symbols that no rule mentions."""
        by_key: dict[tuple[str, str], Rule] = {}
        for rule in map(checked_rule, rules):
            if (rule.state, rule.read) in by_key:
                raise BadInput(f"state {excerpt(rule.state)} has two rules for {rule.read!r}")
            by_key[rule.state, rule.read] = rule
        if not by_key:
            raise BadInput("an agent table needs at least one rule")
        self.rules: Mapping[tuple[str, str], Rule] = by_key
        names = [rule.state for rule in self.rows] + [rule.next_state for rule in self.rows]
        self.states = tuple(dict.fromkeys(names))
        used = alphabet(symbol for rule in self.rows for symbol in (rule.read, rule.write))
        self.symbols = symbols or used
        if missing := set(used) - set(self.symbols):
            raise BadInput(f"the table uses {min(missing)!r}, which is not in {self.symbols!r}")

    @property
    def start(self) -> str:
        return self.states[0]

    @property
    def rows(self) -> list[Rule]:
        return list(self.rules.values())

    def over(self, symbols: str) -> "AgentTable":
        """The same agent with `symbols` first in its alphabet, in that order."""
        merged = "".join(dict.fromkeys(symbols + self.symbols))
        alphabet(merged)
        return self if merged == self.symbols else AgentTable(self.rows, merged)

    @cached_property
    def array(self) -> NDArray[np.int32]:
        """Indices `[state, read] -> (write, move, next state)`, with -1 for a missing rule."""
        state, symbol = {name: i for i, name in enumerate(self.states)}, self.symbols.index
        array = np.full((len(self.states), len(self.symbols), 3), -1, dtype=np.int32)
        for rule in self.rows:
            action = symbol(rule.write), MOVES.index(rule.move), state[rule.next_state]
            array[state[rule.state], symbol(rule.read)] = action
        return array

    def rules_where(self, mask: NDArray[np.bool_]) -> list[Rule]:
        """The rules at the true entries of a `[state, read]` mask."""
        keys = ((self.states[q], self.symbols[x]) for q, x in np.argwhere(mask).tolist())
        return [self.rules[key] for key in keys if key in self.rules]

    def diagram(self, names: Mapping[str, str] | None = None) -> Diagram:
        """Its state diagram, which is how a notebook shows it. `names` relabels states."""
        rules = (r._replace(move=HALT, next_state=r.state) if r.halts else r for r in self.rows)
        return Diagram(self.start, map(Transition._make, rules), names)

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        return self.diagram()._repr_mimebundle_()

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, AgentTable)
            and self.start == other.start
            and self.rules == other.rules
        )

    def __repr__(self) -> str:
        return f"AgentTable({len(self.states)} states, {len(self.rules)} rules)"
