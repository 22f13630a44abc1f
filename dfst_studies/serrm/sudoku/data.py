"""Seeded puzzles with exactly one solution, the sets made of them, and the public sets.

Grids are uint8 arrays with 0 for a blank.
"""

from collections.abc import Container
from dataclasses import dataclass
from itertools import combinations
from math import isqrt
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dfst_lib.errors import BadInput, DFSTError
from dfst_studies.serrm.sudoku import search
from dfst_studies.serrm.sudoku.reading import read_puzzles
from dfst_studies.serrm.sudoku.search import board_of, grid_of, units_of

#: For each side, the most blanks that can be asked for. The generator seldom reaches more.
MOST_BLANKS = {4: 12, 9: 58, 16: 162, 25: 340}
#: Easy puzzles need only `search.fill_singles`, and medium ones `search.strike_locked` too.
GRADES = ("easy", "medium", "hard")
PATIENCE = 2_000  # puzzles in a row that are of no use, before `generate` gives up


class Puzzles(NamedTuple):
    """Two arrays `[puzzle, row, column]`."""

    grids: np.ndarray
    solutions: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "Puzzles":
        return Puzzles(self.grids[chosen], self.solutions[chosen])

    def without(self, patterns: Container[bytes]) -> "Puzzles":
        return self.take(np.array([pattern(grid) not in patterns for grid in self.grids]))


def grade(grid: np.ndarray) -> str:
    """Which of the `GRADES` a puzzle has."""
    board, units = board_of(grid), units_of(len(grid))
    search.fill_singles(board, units)
    if grid_of(board).all():
        return "easy"
    while search.strike_locked(board, units) and search.fill_singles(board, units):
        pass
    return "medium" if grid_of(board).all() else "hard"


def solution_of(grid: np.ndarray) -> np.ndarray:
    """Solve by search, to score a public puzzle that comes without its answer."""
    board = board_of(grid)
    if search.complete(board, units_of(len(grid)), np.zeros_like(board), 10**7) != search.SOLVED:
        raise BadInput("found no solution")
    return grid_of(board)


def pattern(grid: np.ndarray) -> bytes:
    """A key that two grids share exactly when one is the other with its digits renamed.

    >>> pattern(np.array([[3, 0], [1, 3]])) == pattern(np.array([[2, 0], [3, 2]]))
    True
    """
    cells = grid.astype(np.uint8).tobytes()
    digits = bytes(dict.fromkeys(b"\0" + cells))
    return cells.translate(bytes.maketrans(digits, bytes(range(len(digits)))))


def _full_board(side: int, rng: np.random.Generator) -> np.ndarray:
    while True:  # restarting a slow search is quicker than finishing it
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
    guesses = 10**9 if side <= 9 else 100  # a given stays if a longer search would be needed
    while len(seen) < count:
        solution = grid_of(board := _full_board(side, rng))
        digging = board, units_of(side), rng.permutation(cells), blanks or cells
        easy = blanks and difficulty == "easy"  # at large sizes, `dig` seldom gives an easy one
        dug = search.dig_easy(*digging) if easy else search.dig(*digging, guesses)
        key = pattern(grid := grid_of(board))
        fresh = blanks in (None, dug) and key not in seen and key not in avoid
        if fresh and (difficulty is None or grade(grid) == difficulty):
            found.grids[len(seen)], found.solutions[len(seen)], wasted = grid, solution, 0
            seen.add(key)
        elif (wasted := wasted + 1) == PATIENCE:
            raise DFSTError(f"found only {len(seen):,} of {count:,} such puzzles")
    return relabelled(found, rng)  # hides the order in which the search tries digits


def _orders(rng: np.random.Generator, *shape: int) -> np.ndarray:
    return rng.random(shape).argsort(-1)


def relabelled(puzzles: Puzzles, rng: np.random.Generator) -> Puzzles:
    """Each puzzle with its digits permuted."""
    count, side, _ = puzzles.grids.shape
    names = np.pad(_orders(rng, count, side) + 1, ((0, 0), (1, 0))).astype(np.uint8)
    return Puzzles(*(names[np.arange(count)[:, None, None], grids] for grids in puzzles))


def rearranged(puzzles: Puzzles, rng: np.random.Generator, keep_boxes: bool = True) -> Puzzles:
    """Each puzzle with its bands, stacks and lines shuffled, and perhaps transposed.

    Without `keep_boxes` a line may move anywhere, so that only rows and columns obey the rules.
    """
    count, side, _ = puzzles.grids.shape
    box, each = isqrt(side), np.arange(count)[:, None, None]
    lines = _orders(rng, 2, count, box)[..., None] * box + _orders(rng, 2, count, box, box)
    rows, columns = lines.reshape(2, count, side) if keep_boxes else _orders(rng, 2, count, side)
    turned = rng.random((count, 1, 1)) < 0.5
    moved = (grids[each, rows[:, :, None], columns[:, None]] for grids in puzzles)
    return Puzzles(*(np.where(turned, grids.swapaxes(1, 2), grids) for grids in moved))


TRAINING, VALIDATION, TEST = range(3)  # streams of random numbers


def blanked(side: int, count: int, share: float, seed: int | list[int]) -> Puzzles:
    """Solved grids with this share of their cells blanked at random. Other solutions may fit."""
    rng, found = np.random.default_rng(seed), []
    for _ in range(count):  # one at a time, so that a smaller set is the start of a larger one
        solved = grid_of(_full_board(side, rng))[None]
        kept = rng.permutation(side * side).reshape(solved.shape) >= round(share * side * side)
        found.append(rearranged(relabelled(Puzzles(solved * kept, solved), rng), rng))
    return Puzzles(*np.concatenate(found, 1))


#: Files under `sudoku/` in a folder that `dfst download` has filled.
PUBLIC = {
    "4x4 Black-Phoenix": "4x4_blackphoenix.tsv",
    "9x9 top1465": "9x9_magictour_top1465.txt",
    "9x9 17-clue": "9x9_17clue_sample.txt.gz",
    "9x9 forum hardest": "9x9_forum_hardest_1106.txt",
    "9x9 forum hardest 1905": "9x9_forum_hardest_1905_sample.txt.gz",
    "16x16 goomii17": "16x16_goomii17.csv.gz",
    "16x16 Lloyd": "16x16_lloyd_unique.csv",
    "25x25 Lloyd": "25x25_lloyd_unique.csv",
}


def side_of(name: str) -> int:
    """The size of the puzzles in a set such as "9x9 top1465"."""
    return int(name.split("x")[0])


def is_only_solution(grid: np.ndarray, solution: np.ndarray) -> bool:
    """Whether `solution` alone solves `grid`, by a SAT solver independent of the generator."""
    from pysat.solvers import Solver

    side, cells, answer = len(grid), grid.ravel(), solution.ravel().astype(int)
    units, holds = units_of(side), np.arange(1, side**3 + 1).reshape(-1, side)
    possible = np.ones(holds.shape, bool)
    for unit in units:
        possible[np.ix_(unit, cells[unit][cells[unit] > 0] - 1)] = False
    possible[cells > 0] = cells[cells > 0, None] == np.arange(1, side + 1)
    variables = holds * possible
    wanted = holds[np.arange(len(cells)), answer - 1]
    with Solver() as solver:
        for group in (*variables, *variables[units].swapaxes(1, 2).reshape(-1, side)):
            solver.add_clause(options := group[group > 0].tolist())  # exactly one of them
            solver.append_formula([-a, -b] for a, b in combinations(options, 2))
        fits = bool(np.isin(wanted, variables).all()) and solver.solve(wanted.tolist())
        solver.add_clause((-wanted).tolist())
        return fits and not solver.solve()


@dataclass(frozen=True)
class Amounts:
    """How many 9×9 puzzles SE-RRM trains on."""

    training: int  #: minimal puzzles
    copies: int  #: shuffles of each
    eased: float  #: the share of the copies with up to half of their blanks filled in

    def pool(self) -> Puzzles:
        """Those puzzles."""
        rng, minimal = np.random.default_rng([TRAINING, 1]), generate(9, self.training, TRAINING)
        copies = Puzzles(*(np.tile(grids, (self.copies, 1, 1)) for grids in minimal))
        grids, solutions = rearranged(copies, rng)
        each = len(grids), 1, 1
        shares = rng.random(each) / 2 * (rng.random(each) < self.eased)
        return Puzzles(np.where(rng.random(grids.shape, "f") < shares, solutions, grids), solutions)


def public_path(data: str | Path, name: str) -> Path:
    """The file of a public set. Raises `BadInput` if it is missing."""
    if not (path := Path(data, "sudoku", PUBLIC[name])).is_file():
        raise BadInput(f"{path} is missing; `dfst download` fetches the public sets")
    return path


def public(data: str | Path, name: str, most: int) -> Puzzles:
    """Up to `most` puzzles of a public set, spread evenly, as some files start with easy ones."""
    puzzles = read_puzzles(public_path(data, name))
    count = min(most, len(puzzles))
    chosen = [puzzles[index * len(puzzles) // count] for index in range(count)]
    solutions = [solution_of(p.grid) if p.solution is None else p.solution for p in chosen]
    return Puzzles(np.stack([p.grid for p in chosen]), np.stack(solutions))
