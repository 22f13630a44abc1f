"""The unbounded grid, stored as a rectangle that grows when the head steps off it."""

import numpy as np

from dfst_lib.errors import DFSTError
from dfst_lib.grid.table import BLANK, decode, encode

MAX_CELLS = 2**29  # one byte each


class GridTooLarge(DFSTError):
    """The agent has wandered over more cells than `MAX_CELLS`."""


class Grid:
    """Cells and a head. The input's first symbol is at row 0, column 0, under the head."""

    def __init__(self, text: str, symbols: str) -> None:
        """`text` has `/` between rows, and `λ` or `_` for a blank."""
        self.symbols, self.blank = symbols, symbols.index(BLANK)
        rows = text.replace("_", BLANK).split("/")
        self.origin = np.array([2, 16])  # where row 0, column 0 lies in `cells`
        self.cells = self._blank_cells(len(rows) + 4, max(map(len, rows)) + 32)
        for index, row in enumerate(rows):
            self.cells[2 + index, 16 : 16 + len(row)] = encode(row, symbols)
        self.head = self.origin.copy()  # an index into `cells`, which kernels move in place

    def _blank_cells(self, rows: int, columns: int) -> np.ndarray:
        if rows * columns > MAX_CELLS:
            raise GridTooLarge(f"the grid outgrew the limit of {MAX_CELLS:,} cells")
        cells = np.zeros((rows, columns), dtype=np.uint8)  # untouched zeros take no memory
        if self.blank:
            cells.fill(self.blank)
        return cells

    def follow_head(self) -> None:
        """If the head has stepped off `cells`, grow them by half on that side."""
        rows, columns = self.cells.shape
        if 0 <= self.head[0] < rows and 0 <= self.head[1] < columns:
            return
        shape = np.array([rows, columns])
        before = np.where(self.head < 0, shape // 2, 0)
        after = np.where(self.head >= shape, shape // 2, 0)
        cells = self._blank_cells(*(shape + before + after).tolist())
        cells[before[0] : before[0] + rows, before[1] : before[1] + columns] = self.cells
        self.cells = cells
        self.head += before
        self.origin += before

    def __str__(self) -> str:
        """The smallest rectangle that holds every symbol, a line a row, less trailing blanks."""
        marked = self.cells != self.blank
        rows, columns = np.flatnonzero(marked.any(axis=1)), np.flatnonzero(marked.any(axis=0))
        if not len(rows):
            return ""
        box = self.cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        return "\n".join(decode(row, self.symbols).rstrip(BLANK) for row in box)
