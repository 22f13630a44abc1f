"""Crossing sequences: cut a run into its columns, and find the other ways in which columns fit.

The crossing sequence at a boundary between two columns lists the state and the row of the head,
each time that it crosses. A tile is one column with a sequence on either side that it agrees with.
Tiles that match at every boundary, with empty sequences at both ends, are the agent's run.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.table import BLANK, OFFSETS, AgentTable

MAX_CROSSINGS = 64  # of one boundary
MAX_SEQUENCES = 2000
MAX_STRAY = 32  # rows or columns, from the input
MAX_VISIT = 1000  # steps in one column, without leaving it
MAX_WORK = 150_000_000  # counted rather than timed, so that verdicts are repeatable

Crossing = tuple[str, int]  # the state after the step, and the row
Crossings = tuple[Crossing, ...]
Side = Literal["left", "here", "right"]  # where the head starts, as seen from a column
Contents = tuple[tuple[int, str], ...]  # (row, symbol) from the top down, with no blanks


class Outside(Exception):
    """The table is beyond what this method covers. The message says how."""


class Tile(NamedTuple):
    """How a column can go on from the sequence at its left."""

    right: int  #: the number of the sequence at its right
    contents: Contents  #: what it holds at the end


class Tiles:
    """The sequences seen so far in a table's runs, and the tiles that can be made of them."""

    def __init__(self, table: AgentTable) -> None:
        self.table, self.work = table, 0
        self.margin = 1  #: blank columns that are enough on each side of an input
        self.sequences: list[Crossings] = [()]
        self.found: dict[tuple[int, str, Side], list[Tile]] = {}
        self._numbers: dict[Crossings, int] = {(): 0}
        self._next: dict[Crossings, dict[Crossing, None]] = defaultdict(dict)  # after each prefix

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise Outside(f"the proof outgrew the limit of {MAX_WORK:,} operations")

    def watch(self, text: str) -> str | None:
        """Take in the run on `text`. Return the symbols that it leaves, or None if it is stuck."""
        cells, y, x, visit, rule = cells_of(text), 0, 0, 0, None
        height, width = text.count("/") + 1, max(map(len, text.split("/")))
        crossed: dict[int, list[Crossing]] = defaultdict(list)
        for rule in rules_fired(self.table, cells):
            dy, dx = OFFSETS[rule.move]
            y, x, visit = y + dy, x + dx, 0 if dx else visit + 1
            if dx:
                crossed[boundary := min(x, x - dx)].append((rule.next_state, y))
                if len(crossed[boundary]) > MAX_CROSSINGS:
                    raise Outside(
                        f"the head passes between two columns more than {MAX_CROSSINGS} times"
                    )
            if max(-y, y - height + 1, -x, x - width + 1) > MAX_STRAY:
                raise Outside(f"the head strays more than {MAX_STRAY} cells from the input")
            if visit >= MAX_VISIT:
                raise Outside(f"the head stays in one column for {MAX_VISIT:,} steps")
        if rule is None or not rule.halts:
            return None
        self.margin = max(self.margin, *(max(-x, x - width + 1) for _, x in cells))
        for crossings in crossed.values():
            self._add(tuple(crossings))
        self.spend(10 * (len(cells) + sum(map(len, crossed.values()))))
        return "".join(cells[cell] for cell in sorted(cells)).replace(BLANK, "")

    def _add(self, sequence: Crossings) -> None:
        if sequence in self._numbers:
            return
        if len(self.sequences) == MAX_SEQUENCES:
            raise Outside(f"the runs have more than {MAX_SEQUENCES:,} crossing sequences")
        self._numbers[sequence] = len(self.sequences)
        self.sequences.append(sequence)
        for length, crossing in enumerate(sequence):
            self._next[sequence[:length]][crossing] = None
        self.found.clear()

    def after(self, left: int, column: str, head: Side) -> list[Tile]:
        """Every tile of this column that has sequence number `left` at its left."""
        if (key := (left, column, head)) not in self.found:
            at, cells = (self.table.start, 0), dict(enumerate(column))
            self.found[key] = list(self._fit(self.sequences[left], (), cells, head, at))
        return self.found[key]

    def _fit(
        self, left: Crossings, right: Crossings, cells: dict[int, str], head: str, at: Crossing
    ) -> Iterator[Tile]:
        """Go on with the crossings that remain on the left, and those so far on the right."""
        self.spend(20)
        while head == "here" or (head == "left" and left):
            if head == "left":
                at, left = left[0], left[1:]
            head, at = self._visit(cells, at)
            if head == "right":
                right += (at,)
            elif head == "left" and left[:1] == (at,):
                left = left[1:]
            elif head != "halted":
                return
        if not left and right in self._numbers:
            contents = sorted(cell for cell in cells.items() if cell[1] != BLANK)
            yield Tile(self._numbers[right], tuple(contents))
        if head == "right":
            for back in self._next.get(right, ()):
                yield from self._fit(left, (*right, back), dict(cells), "here", back)

    def _visit(self, cells: dict[int, str], at: Crossing) -> tuple[str, Crossing]:
        """Run inside one column. Return "left", "right", "halted" or "stuck", and where."""
        state, row = at
        for _ in range(MAX_VISIT):
            self.work += 2
            if (rule := self.table.rules.get((state, cells.get(row, BLANK)))) is None:
                break
            if rule.halts:
                return "halted", at
            dy, dx = OFFSETS[rule.move]
            cells[row], state, row = rule.write, rule.next_state, row + dy
            if dx:
                return "right" if dx > 0 else "left", (state, row)
        return "stuck", at
