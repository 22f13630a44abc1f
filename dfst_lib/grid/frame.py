"""A still picture of the grid around its head, for a notebook."""

from html import escape

import numpy as np

from dfst_lib.grid.plane import Grid
from dfst_lib.grid.table import BLANK

REACH = np.array([12, 20])  # rows and columns that are shown on each side of the head
CELL = "border: 1px solid #8886; height: 1.7em; min-width: 1.7em; padding: 0; text-align: center"
HEAD = "; background: #0072b2; color: #fff"


def frame_html(grid: Grid, caption: str) -> str:
    """The smallest rectangle that holds the head and the symbols near it, under `caption`."""
    first, end = np.maximum(grid.head - REACH, 0), grid.head + REACH + 1
    near = grid.cells[first[0] : end[0], first[1] : end[1]]
    places = np.vstack([np.argwhere(near != grid.blank) + first, grid.head])
    if len(places) - 1 < np.count_nonzero(grid.cells != grid.blank):
        caption += " Only the cells near the head are shown."
    (top, left), (bottom, right) = places.min(axis=0), places.max(axis=0)

    def cell(y: int, x: int) -> str:
        style = CELL + (HEAD if [y, x] == grid.head.tolist() else "")
        symbol = grid.symbols[grid.cells[y, x]].replace(BLANK, "")
        return f'<td style="{style}">{escape(symbol)}</td>'

    rows = ("".join(cell(y, x) for x in range(left, right + 1)) for y in range(top, bottom + 1))
    body = "".join(f'<tr style="background: none">{row}</tr>' for row in rows)
    style = "border-collapse: collapse; font-family: monospace; margin: 0; width: auto"
    return f'<p>{escape(caption)}</p><table style="{style}">{body}</table>'
