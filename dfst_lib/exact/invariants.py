"""Two searches over all inputs at once: that each can be tiled, and that each tiling is right.

Both go from left to right, through *places*. A place is a state of the specification, or a position
in the blank margins. A specification that reads from the right is followed backwards.
"""

from collections import defaultdict
from functools import cache
from math import gcd
from typing import NamedTuple

from dfst_lib.exact.crossings import Contents, Side, Tiles
from dfst_lib.exact.tabulate import Automaton, text_of

Place = tuple[str, int]
Vector = tuple[int, ...]
Path = tuple["Path", str] | None  # the columns so far, as a linked list
START: Place = "before", 0


class Edge(NamedTuple):
    """One column, from one place to the next."""

    column: str  #: empty in the margins
    head: Side
    piece: str  #: what the specification writes
    target: Place


class Inputs:
    """A graph in which each path from `START` to `end` spells an input, and its answer."""

    def __init__(self, automaton: Automaton, margin: int) -> None:
        self.end: Place = "after", margin
        self.edges: dict[Place, list[Edge]] = defaultdict(list)
        firsts, lasts = ({0: ""}, automaton.ends)[:: 1 if automaton.from_left else -1]
        for index in range(1, margin):
            self.edges["before", index - 1].append(Edge("", "right", "", ("before", index)))
            self.edges["after", index].append(Edge("", "left", "", ("after", index + 1)))
        for state, piece in firsts.items():
            self.edges["before", margin - 1].append(Edge("", "right", piece, ("first", state)))
        for (state, column), (after, piece) in automaton.steps.items():
            left, right = (state, after) if automaton.from_left else (after, state)
            self.edges["first", left].append(Edge(column, "here", piece, ("inside", right)))
            self.edges["inside", left].append(Edge(column, "left", piece, ("inside", right)))
        for state, piece in lasts.items():
            self.edges["inside", state].append(Edge("", "left", piece, ("after", 1)))


def _input_of(path: Path) -> str:
    columns = []
    while path:
        path, column = path
        columns.append(column)
    return text_of([column for column in reversed(columns) if column])


def untiled_inputs(
    tiles: Tiles, inputs: Inputs
) -> tuple[list[str], dict[Place, list[frozenset[int]]]]:
    """Some inputs that have no tiling, and for each place the sets of sequences that can be there.

    A set that holds an earlier one of its place is left out, as it can go wherever that one can.
    """
    sets, failures = defaultdict(list, {START: [frozenset({0})]}), []
    queue: list[tuple[Place, frozenset[int], Path]] = [(START, frozenset({0}), None)]
    for place, lefts, path in queue:
        for column, head, _, target in inputs.edges[place]:
            rights = frozenset(t.right for left in lefts for t in tiles.after(left, column, head))
            tiles.spend(4 + len(lefts) + len(sets[target]) // 4)
            if target == inputs.end and 0 not in rights:
                failures.append(_input_of(path))
            elif not any(earlier <= rights for earlier in sets[target]):
                sets[target].append(rights)
                queue.append((target, rights, (path, column)))
    return failures, sets


class Numbers:
    """Read texts as numbers, so that writing a symbol is a linear map.

    A vector holds the specification's answer so far; then each row's share of the table's answer;
    then the place value of each row's last symbol, which grows with the rows below it.
    """

    def __init__(self, symbols: str, rows: list[int]) -> None:
        self.symbols, self.rows, self.base = symbols, rows, len(symbols) + 1
        self.start: Vector = (0,) * (1 + len(rows)) + (1,) * len(rows)

    def write(self, vector: Vector, piece: str, contents: Contents) -> Vector:
        """The vector after one more column."""
        base, count = self.base, len(self.rows)
        wanted, shares, places = vector[0], list(vector[1 : 1 + count]), list(vector[1 + count :])
        for symbol in piece:
            wanted = wanted * base + (self.symbols.index(symbol) + 1) * places[-1]
        for row, symbol in contents:
            at = self.rows.index(row)
            shares[at] = shares[at] * base + (self.symbols.index(symbol) + 1) * places[at]
            for above in range(at):
                shares[above] *= base
                places[above] *= base
        return wanted, *shares, *places

    def agree(self, vector: Vector) -> bool:
        return vector[0] == sum(vector[1 : 1 + len(self.rows)])


def _extend(basis: dict[int, Vector], vector: Vector) -> bool:
    """Add a vector to a basis that is keyed by first non-zero entry. False if it is in the span."""
    for index in range(len(vector)):
        if entry := vector[index]:
            if (other := basis.get(index)) is None:
                divisor = gcd(*vector)
                basis[index] = tuple(value // divisor for value in vector)
                return True
            vector = tuple(other[index] * a - entry * b for a, b in zip(vector, other, strict=True))
    return False


Node = tuple[Place, int]  # with the number of the crossing sequence there


def wrong_input(
    tiles: Tiles, inputs: Inputs, symbols: str
) -> tuple[str | None, dict[Node, list[Vector]]]:
    """An input whose tiling leaves a wrong answer, if any; and a basis of each node's vectors.

    A linear map keeps spans, so only a vector that is outside its node's span has to be followed.
    """

    @cache
    def moves(node: Node) -> dict[tuple[str, Contents, Node], str]:
        """One column for each distinct effect."""
        place, left = node
        tiles.spend(4 * len(inputs.edges[place]))
        return {
            (piece, tile.contents, (target, tile.right)): column
            for column, head, piece, target in reversed(inputs.edges[place])
            for tile in tiles.after(left, column, head)
        }

    bases: dict[Node, dict[int, Vector]] = {(START, 0): {}}
    for node in (nodes := list(bases)):
        for _, _, target in moves(node):
            if target not in bases:
                bases[target] = {}
                nodes.append(target)
    rows = {row for found in tiles.found.values() for tile in found for row, _ in tile.contents}
    numbers = Numbers(symbols, sorted(rows | {0}))
    _extend(bases[START, 0], numbers.start)
    queue: list[tuple[Node, Vector, Path]] = [((START, 0), numbers.start, None)]
    for node, vector, path in queue:
        if node == (inputs.end, 0) and not numbers.agree(vector):
            return _input_of(path), {}
        for (piece, contents, target), column in moves(node).items():
            tiles.spend(len(vector) * (2 + len(bases[target])))
            if _extend(bases[target], after := numbers.write(vector, piece, contents)):
                queue.append((target, after, (path, column)))
    return None, {node: [basis[i] for i in sorted(basis)] for node, basis in bases.items()}
