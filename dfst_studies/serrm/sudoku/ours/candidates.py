"""All that the network is told: a puzzle's candidates, and which of them share a group.

A candidate is a digit in a cell. They are numbered `cell * side + digit - 1`.
"""

from functools import cache
from math import isqrt

import numpy as np

KINDS = 4  #: of group: a cell; and one digit in a row, in a column, or in a box
WIDTH, CHANNELS, HIDDEN = 32, 8, 64  #: numbers in a state, in a message, and in the hidden layer
CYCLES = 4  #: in one step of the network
FLOOR = 1e-3  #: added to a sum of messages, so that a candidate alone in its group hears log(FLOOR)


def candidates_of(grids: np.ndarray) -> np.ndarray:
    """`[..., cell, digit]`: True for a given digit, and for every digit of a blank.

    >>> candidates_of(np.array([[2, 0], [0, 0]]))[:2].tolist()
    [[False, True], [True, True]]
    """
    cells = grids.reshape(*grids.shape[:-2], -1, 1)
    return (cells == 0) | (cells == np.arange(1, grids.shape[-1] + 1))


@cache
def groups_of(side: int) -> np.ndarray:
    """`[candidate, kind]`: the numbers of each candidate's groups, all below `KINDS * side**2`."""
    row, column, digit = np.indices((side, side, side)).reshape(3, -1)
    box = row // isqrt(side) * isqrt(side) + column // isqrt(side)
    pairs = (row, column), (row, digit), (column, digit), (box, digit)
    return np.stack([(kind * side + a) * side + b for kind, (a, b) in enumerate(pairs)], axis=1)
