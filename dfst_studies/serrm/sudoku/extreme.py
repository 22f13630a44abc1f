"""Puzzles of Sudoku-Extreme for training and validation, less any that a test set holds."""

from collections import Counter
from pathlib import Path

import numpy as np

from dfst_lib.errors import BadInput
from dfst_studies.serrm.sudoku.data import (
    PUBLIC,
    TRAINING,
    Corpus,
    Puzzles,
    public_path,
    rearranged,
    side_of,
    solution_of,
)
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


def unseen_extreme(data: str | Path) -> tuple[Puzzles, dict[str, int]]:
    """The file's puzzles, less repeats and those of a public set, and counts of both."""
    offered = read_puzzles(path := extreme_path(data))
    if other := next((puzzle for puzzle in offered if len(puzzle.grid) != 9), None):
        raise BadInput(f"{path}, line {other.line}: a training puzzle must be 9×9")
    marked = {fingerprint(puzzle.grid): puzzle for puzzle in offered}
    for name in (name for name in PUBLIC if side_of(name) == 9):
        for puzzle in read_puzzles(public_path(data, name)):
            marked.pop(fingerprint(puzzle.grid), None)
    if len(kept := [*marked.values()]) < 2:
        raise BadInput(f"{path} needs at least two different puzzles that are in no test set")
    solutions = [solution_of(p.grid) if p.solution is None else p.solution for p in kept]
    puzzles = Puzzles(np.stack([puzzle.grid for puzzle in kept]), np.stack(solutions))
    return puzzles, {"offered": len(offered), "removed": len(offered) - len(kept)}


def mixed(corpus: Corpus, hard: Puzzles, extreme: bool, scrambled: float) -> Corpus:
    """The corpus with a fifth of the `hard` puzzles as its 9×9 validation set.

    With `extreme`, shuffles of the others make up half of the training puzzles. The share
    `scrambled` of those then have their lines shuffled with no regard to the boxes.
    """
    rng, pool = np.random.default_rng([TRAINING, 2]), corpus.training
    held = np.arange(len(hard.grids)) % 5 == 0
    if extreme:
        copies = hard.take(np.resize(np.flatnonzero(~held), len(pool.grids)))
        pool = Puzzles(*map(np.concatenate, zip(pool, rearranged(copies, rng), strict=True)))
    picked = rng.random((len(pool.grids), 1, 1)) < scrambled
    pool = Puzzles(*np.where(picked, rearranged(pool, rng, keep_boxes=False), pool))
    return Corpus(pool, corpus.validation | {9: hard.take(held)}, corpus.test)
