"""Puzzles of Sudoku-Extreme to train and validate on, less any that is a shuffled test puzzle."""

from collections import Counter
from pathlib import Path

import numpy as np

from dfst_lib.errors import BadInput
from dfst_studies.serrm.sudoku.data import PUBLIC, Puzzles, public_path, side_of, solution_of
from dfst_studies.serrm.sudoku.reading import read_puzzles

FILE = "9x9_extreme_train1000.csv"  #: under `sudoku/` in the folder of data


def fingerprint(grid: np.ndarray) -> int:
    """A number that stays the same when a 9×9 puzzle is relabelled, shuffled or transposed.

    Each given is marked, three times over, by the marks of the givens that share its row, band,
    column, stack, box or digit. Different puzzles may share a fingerprint, but seldom do.
    """
    groups = [
        [*enumerate((row, row // 3, column, column // 3, row // 3 * 3 + column // 3, digit))]
        for (row, column), digit in np.ndenumerate(grid)
        if digit
    ]
    marks = [1] * len(groups)
    for _ in range(3):
        totals: Counter[tuple[int, int]] = Counter()
        for mark, own in zip(marks, groups, strict=True):
            totals.update(dict.fromkeys(own, mark))
        seen = (tuple(totals[group] for group in own) for own in groups)
        marks = [hash((*sorted([sums[:2], sums[2:4]]), sums[4:])) for sums in seen]
    return sum(marks)


def extreme_path(data: str | Path) -> Path:
    """The user's copy of some Sudoku-Extreme puzzles."""
    return Path(data, "sudoku", FILE)


def split_extreme(data: str | Path) -> tuple[Puzzles, Puzzles, int]:
    """The training puzzles; the first fifth, held out for validation; and how many were removed."""
    offered = read_puzzles(path := extreme_path(data))
    if other := next((puzzle for puzzle in offered if len(puzzle.grid) != 9), None):
        raise BadInput(f"{path}, line {other.line}: a training puzzle must be 9×9")
    tests = (read_puzzles(public_path(data, name)) for name in PUBLIC if side_of(name) == 9)
    barred = {fingerprint(puzzle.grid) for test in tests for puzzle in test}
    if not (kept := [puzzle for puzzle in offered if fingerprint(puzzle.grid) not in barred]):
        raise BadInput(f"every puzzle of {path} is in a test set")
    solutions = [solution_of(p.grid) if p.solution is None else p.solution for p in kept]
    puzzles = Puzzles(np.stack([puzzle.grid for puzzle in kept]), np.stack(solutions))
    held, removed = len(kept) // 5, len(offered) - len(kept)
    return puzzles.take(slice(held, None)), puzzles.take(slice(held)), removed
