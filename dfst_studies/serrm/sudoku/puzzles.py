"""Seeded puzzles with exactly one solution, their grades, and the rules of the game.

Grids are uint8 arrays with 0 for a blank.
"""

from collections.abc import Container
from math import isqrt
from typing import NamedTuple

import numpy as np

from dfst_lib.errors import BadInput, DFSTError
from dfst_studies.serrm.sudoku import search
from dfst_studies.serrm.sudoku.search import board_of, grid_of, units_of

#: For each side, the most blanks that can be asked for. Beyond them, digging seldom arrives.
MOST_BLANKS = {4: 12, 9: 58, 16: 162, 25: 340}
#: What a puzzle takes: naked and hidden singles; locked candidates too; more than those.
GRADES = ("easy", "medium", "hard")
PATIENCE = 2_000  # puzzles in a row that are of no use, before `generate` gives up


class Puzzles(NamedTuple):
    grids: np.ndarray
    solutions: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "Puzzles":
        return Puzzles(self.grids[chosen], self.solutions[chosen])

    def without(self, patterns: Container[bytes]) -> "Puzzles":
        return self.take(np.array([pattern(grid) not in patterns for grid in self.grids]))


def grade(grid: np.ndarray) -> str:
    board, units = board_of(grid), units_of(len(grid))
    search.fill_singles(board, units)
    if grid_of(board).all():
        return "easy"
    while search.strike_locked(board, units) and search.fill_singles(board, units):
        pass
    return "medium" if grid_of(board).all() else "hard"


def solution_of(grid: np.ndarray) -> np.ndarray:
    """By search, to score a public puzzle that comes without its answer."""
    board = board_of(grid)
    if search.complete(board, units_of(len(grid)), np.zeros_like(board), 10**7) != search.SOLVED:
        raise BadInput("found no solution")
    return grid_of(board)


def pattern(grid: np.ndarray) -> bytes:
    """The same for two grids just if one is the other relabelled.

    >>> pattern(np.array([[3, 0], [1, 3]])) == pattern(np.array([[2, 0], [3, 2]]))
    True
    """
    cells = grid.astype(np.uint8).tobytes()
    digits = bytes(dict.fromkeys(b"\0" + cells))
    return cells.translate(bytes.maketrans(digits, bytes(range(len(digits)))))


def _full_board(side: int, rng: np.random.Generator) -> np.ndarray:
    while True:  # a search that goes astray is quicker begun again
        board, turns = board_of(np.zeros((side, side))), rng.integers(side, size=side * side)
        if search.complete(board, units_of(side), turns, 3 * side * side) == search.SOLVED:
            return board


def generate(
    side: int,
    count: int,
    seed: int | list[int],
    blanks: int | None = None,
    difficulty: str | None = None,
    avoid: Container[bytes] = (),
) -> Puzzles:
    """Puzzles with so many `blanks`, or else minimal: no given can be spared.

    No two have the same `pattern`, and none has one in `avoid`. `difficulty` is one of `GRADES`.
    """
    if side not in MOST_BLANKS:
        raise BadInput(f"side must be one of {', '.join(map(str, MOST_BLANKS))}, not {side}")
    if not (side <= 9 if blanks is None else 1 <= blanks <= MOST_BLANKS[side]):
        raise BadInput(f"blanks must be from 1 to {MOST_BLANKS[side]} at {side}×{side}")
    if difficulty not in (None, *GRADES):
        raise BadInput(f"difficulty must be one of {', '.join(GRADES)}, not {difficulty!r}")
    rng, cells, seen, wasted = np.random.default_rng(seed), side * side, set[bytes](), 0
    found = Puzzles(*np.empty((2, count, side, side), np.uint8))
    guesses = 10**9 if side <= 9 else 100  # a cell stays given if its proof takes more
    while len(seen) < count:
        solution = grid_of(board := _full_board(side, rng))
        digging = board, units_of(side), rng.permutation(cells), blanks or cells
        easy = blanks and difficulty == "easy"  # which among large sparse puzzles is rare
        dug = search.dig_easy(*digging) if easy else search.dig(*digging, guesses)
        key = pattern(grid := grid_of(board))
        fresh = blanks in (None, dug) and key not in seen and key not in avoid
        if fresh and (difficulty is None or grade(grid) == difficulty):
            found.grids[len(seen)], found.solutions[len(seen)], wasted = grid, solution, 0
            seen.add(key)
        elif (wasted := wasted + 1) == PATIENCE:
            raise DFSTError(f"found only {len(seen):,} of {count:,} such puzzles")
    return relabelled(found, rng)  # the search favours no digit, but it does their cyclic order


def _orders(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.random(shape).argsort(-1)


def relabelled(puzzles: Puzzles, rng: np.random.Generator) -> Puzzles:
    """Each puzzle with its digits permuted."""
    count, side, _ = puzzles.grids.shape
    names = np.pad(_orders(rng, count, side) + 1, ((0, 0), (1, 0))).astype(np.uint8)
    return Puzzles(*(names[np.arange(count)[:, None, None], grids] for grids in puzzles))


def rearranged(puzzles: Puzzles, rng: np.random.Generator) -> Puzzles:
    """Each puzzle with its bands, stacks and lines shuffled, and perhaps transposed."""
    count, side, _ = puzzles.grids.shape
    box, each = isqrt(side), np.arange(count)[:, None, None]
    lines = _orders(rng, 2, count, box)[..., None] * box + _orders(rng, 2, count, box, box)
    rows, columns = lines.reshape(2, count, side)
    turned = rng.random((count, 1, 1)) < 0.5
    moved = (grids[each, rows[:, :, None], columns[:, None]] for grids in puzzles)
    return Puzzles(*(np.where(turned, grids.swapaxes(1, 2), grids) for grids in moved))
