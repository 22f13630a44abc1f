"""`solve_sudoku`. The network alone fills in a grid; the rules only judge it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import isqrt

import numpy as np

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.reading import SYMBOLS, Puzzle, read_puzzles

DEFAULT_STEPS = {4: 20, 9: 20, 16: 64, 25: 64}  #: by side


@dataclass(frozen=True)
class Answer:
    """The network's grid for one puzzle. It prints in the symbols of the puzzle's file."""

    grid: list[list[int]]
    valid: bool  #: it keeps the givens, and has each digit once in each row, column and box
    steps: int  #: how many the network took
    line: int  #: where the puzzle begins in its file
    symbols: str = SYMBOLS

    def __str__(self) -> str:
        rows = [" ".join(self.symbols[digit - 1] for digit in row) for row in self.grid]
        warning = [] if self.valid else [f"# not valid: the attempt at line {self.line}'s puzzle"]
        return "\n".join(warning + rows)


def is_valid(grid: np.ndarray, givens: np.ndarray) -> bool:
    """Whether `grid` is complete, obeys the rules and keeps the `givens`."""
    box = isqrt(side := len(grid))
    boxes = grid.reshape(box, box, box, box).swapaxes(1, 2).reshape(side, side)
    complete = np.sort([grid, grid.T, boxes]) == np.arange(1, side + 1)
    return bool(complete.all() and ((givens == 0) | (givens == grid)).all())


def default_steps(network: Network, side: int) -> int:
    """How many steps to allow. Grouped's steps take longer, so at 9×9 it gets fewer."""
    shape = network.model.shape
    return 14 if side == 9 and shape.grouped and shape.rounds > 1 else DEFAULT_STEPS[side]


def _answer(network: Network, puzzle: Puzzle, steps: int | None, as_published: bool) -> Answer:
    steps = steps or default_steps(network, len(puzzle.grid))
    decide = network.model.shape.grouped and not as_published
    attempts = network.attempts(puzzle.grid, steps, decide)
    for step, grid in enumerate(attempts, 1):
        if (valid := is_valid(grid, puzzle.grid)) or step == steps:
            break
    return Answer(grid.tolist(), valid, step, puzzle.line, puzzle.symbols)


def solve_sudoku(
    puzzles: PathLike | Iterable[Puzzle],
    steps: int | None = None,
    model: PathLike | Network = "grouped",
    as_published: bool = False,
) -> Iterator[Answer]:
    """An answer for each puzzle of a file, or of `parse_puzzles(text)`, as each is ready.

    The network stops at its first valid grid, or else after `steps`. A file is read and checked
    before any puzzle is tried. `model` is one of `SHIPPED_NAMES`, a model's file, or a `Network`.
    With `as_published` it runs as it was trained, with none of our test-time corrections.
    """
    if steps is not None and (not isinstance(steps, int) or steps < 1):
        raise BadInput(f"steps must be a whole number, at least 1, not {steps!r}")
    found = read_puzzles(puzzles) if isinstance(puzzles, str | os.PathLike) else puzzles
    network = model if isinstance(model, Network) else Network.load(model)
    network = Network(network.model) if as_published else network
    return (_answer(network, puzzle, steps, as_published) for puzzle in found)
