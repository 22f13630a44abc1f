"""The check that a grid is a solution."""

from math import isqrt

import numpy as np


def is_valid(grid: np.ndarray, givens: np.ndarray) -> bool:
    """Whether `grid` is complete, obeys the rules and keeps the `givens`."""
    box = isqrt(side := len(grid))
    boxes = grid.reshape(box, box, box, box).swapaxes(1, 2).reshape(side, side)
    complete = np.sort([grid, grid.T, boxes]) == np.arange(1, side + 1)
    return bool(complete.all() and ((givens == 0) | (givens == grid)).all())
