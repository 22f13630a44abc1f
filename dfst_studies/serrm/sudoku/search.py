"""A constraint solver, to make, grade and refute puzzles. No network's answer passes through it.

A board is an array with a bit mask for each cell: bit d − 1 is set while digit d is possible.
"""

from functools import cache
from math import isqrt

import numpy as np
from numba import njit

kernel = njit(cache=True)
SOLVED, IMPOSSIBLE, GAVE_UP = range(3)


@cache
def units_of(side: int) -> np.ndarray:
    """The cells of each row, then of each column, then of each box.

    >>> units_of(4)[[0, 4, 8]].tolist()
    [[0, 1, 2, 3], [0, 4, 8, 12], [0, 1, 4, 5]]
    """
    box, cells = isqrt(side), np.arange(side * side).reshape(side, side)
    boxes = cells.reshape(box, box, box, box).swapaxes(1, 2).reshape(side, side)
    return np.concatenate([cells, cells.T, boxes])


def board_of(grid: np.ndarray) -> np.ndarray:
    """The board on which a blank may be any digit."""
    cells = grid.ravel().astype(np.int64)
    return np.where(cells > 0, (1 << cells) >> 1, (1 << len(grid)) - 1)


def grid_of(board: np.ndarray) -> np.ndarray:
    """The grid, with a blank wherever several digits are possible."""
    digits = np.where(board & (board - 1), 0, np.frexp(board)[1])
    return digits.astype(np.uint8).reshape(isqrt(len(board)), -1)


@kernel
def fill_singles(board: np.ndarray, units: np.ndarray) -> bool:
    """Apply naked and hidden singles until none is left. False on a contradiction."""
    side, changed = units.shape[1], True
    while changed:
        changed = False
        for unit in range(len(units)):
            placed = once = twice = 0
            for index in range(side):
                mask = board[units[unit, index]]
                single = mask if mask & (mask - 1) == 0 else 0
                if placed & single:
                    return False
                placed, once, twice = placed | single, once | mask, twice | (once & mask)
            if once != (1 << side) - 1:
                return False
            for index in range(side if placed != once else 0):
                mask = board[units[unit, index]]
                if mask & (mask - 1):
                    hidden = mask & ~placed & ~twice
                    left = hidden if hidden else mask & ~placed
                    if left == 0 or hidden & (hidden - 1):
                        return False
                    changed |= left != mask
                    board[units[unit, index]] = left
    return True


@kernel
def strike_locked(board: np.ndarray, units: np.ndarray) -> bool:
    """If a unit can have a digit only in cells that it shares with a second unit, strike that
    digit from the second unit's other cells. True if any was struck."""
    before = board.sum()
    for first in units:
        inside = np.zeros(len(board), np.bool_)
        inside[first] = True
        for second in units:
            shared = 0
            for cell in second:
                shared |= board[cell] if inside[cell] else 0
            for cell in first if shared else first[:0]:
                shared &= -1 if cell in second else ~board[cell]
            for cell in second:
                board[cell] &= -1 if inside[cell] else ~shared
    return bool(board.sum() != before)


@kernel
def _tightest(board: np.ndarray) -> int:
    """The open cell with the fewest candidates, or −1."""
    best, fewest = -1, 64
    for cell in range(len(board)):
        mask, count = board[cell], 0
        while mask:
            mask, count = mask & (mask - 1), count + 1
        if 1 < count < fewest:
            best, fewest = cell, count
            if count == 2:
                break
    return best


@kernel
def complete(board: np.ndarray, units: np.ndarray, turns: np.ndarray, guesses: int) -> int:
    """Solve in place by depth-first search. Each cell tries its digits from its `turns` up."""
    others, depth = np.empty((len(board), len(board)), np.int64), 0  # the branches not taken
    for _ in range(guesses + 1):
        if not fill_singles(board, units):
            if not depth:
                return IMPOSSIBLE
            depth -= 1
            board[:] = others[depth]
            continue
        cell = _tightest(board)
        if cell < 0:
            return SOLVED
        later = board[cell] >> turns[cell] << turns[cell]
        choices = later if later else board[cell]
        others[depth] = board
        board[cell] = choices & -choices
        others[depth, cell] ^= board[cell]
        depth += 1
    return GAVE_UP


def _can_fill(masks: list[int]) -> bool:
    """Whether a unit's cells can all get different digits: a matching, by augmenting paths."""
    holders: dict[int, int] = {}

    def place(cell: int, tried: set[int]) -> bool:
        for digit in range(len(masks)):
            if masks[cell] >> digit & 1 and digit not in tried:
                tried.add(digit)
                if digit not in holders or place(holders[digit], tried):
                    holders[digit] = cell
                    return True
        return False

    return all(place(cell, set()) for cell in range(len(masks)))


def has_no_solution(grid: np.ndarray, guesses: int) -> bool:
    """Whether the puzzle can be shown to have no solution, within so many `guesses`."""
    board, units = board_of(grid), units_of(len(grid))
    # Search alone can take millions of guesses to see that three digits have only two places.
    if not (fill_singles(board, units) and all(map(_can_fill, board[units].tolist()))):
        return True
    return complete(board, units, np.zeros_like(board), guesses) == IMPOSSIBLE


@kernel
def dig(board: np.ndarray, units: np.ndarray, order: np.ndarray, most: int, guesses: int) -> int:
    """Blank up to `most` cells in `order`, each only if no other digit there has a solution."""
    every, turns, blanks = (1 << units.shape[1]) - 1, np.zeros_like(board), 0
    for cell in order:
        other = board.copy()
        other[cell] ^= every
        if blanks < most and complete(other, units, turns, guesses) == IMPOSSIBLE:
            board[cell], blanks = every, blanks + 1
    return blanks


@kernel
def dig_easy(board: np.ndarray, units: np.ndarray, order: np.ndarray, most: int) -> int:
    """Blank up to `most` cells in `order`, each only if singles fill it in again."""
    every, blanks = (1 << units.shape[1]) - 1, 0
    for cell in order:
        other = board.copy()
        other[cell] = every
        if blanks < most and fill_singles(other, units) and other[cell] == board[cell]:
            board[cell], blanks = every, blanks + 1
    return blanks
