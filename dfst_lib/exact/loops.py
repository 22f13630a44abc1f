"""Show that a running table will never halt.

Suppose that it returns to a state, shifted by δ, having visited the cells V on the way. If all
of V, V + δ, V + 2δ, … held before what the cells one δ further on hold now, then the same steps
repeat forever. With δ = 0 that is a plain cycle; otherwise the agent runs away.
"""

import numpy as np

from dfst_lib.grid.run import TableRun
from dfst_lib.grid.table import OFFSETS

LONGEST_PERIOD = 20_000
MAX_COMPARISONS = 200_000

Cell = tuple[int, int]


def loop_period(run: TableRun) -> int | None:
    """The length of a loop that `run` is provably in, if one is found. `run` is not changed."""
    grid, rules = run.grid, run.table.rules
    rows, columns = grid.cells.shape
    y, x = start = tuple(grid.head.tolist())
    marked = grid.cells != grid.blank
    ys, xs = (np.append(np.flatnonzero(marked.any(axis=1 - i)), start[i]) for i in (0, 1))
    top, bottom, left, right = ys.min(), ys.max(), xs.min(), xs.max()  # all is blank outside
    written: dict[Cell, str] = {}  # has every visited cell
    comparisons = 0

    def before(y: int, x: int) -> str:
        return grid.symbols[grid.cells[y, x] if 0 <= y < rows and 0 <= x < columns else grid.blank]

    def now(y: int, x: int) -> str:
        return written.get((y, x)) or before(y, x)

    def repeats(dy: int, dx: int) -> bool:
        nonlocal comparisons
        for y, x in written:
            while top <= y <= bottom and left <= x <= right:
                comparisons += 1
                if before(y, x) != now(y + dy, x + dx) or comparisons > MAX_COMPARISONS:
                    return False
                y, x = y + dy, x + dx
                if (y, x) in written:  # that cell's own ray goes on from here
                    break
        return True

    first = state = run.table.states[run.state]
    for period in range(1, LONGEST_PERIOD + 1):
        rule = rules.get((state, now(y, x)))
        if rule is None or rule.halts or comparisons > MAX_COMPARISONS:
            return None
        written[y, x] = rule.write
        dy, dx = OFFSETS[rule.move]
        state, y, x = rule.next_state, y + dy, x + dx
        top, bottom, left, right = min(top, y), max(bottom, y), min(left, x), max(right, x)
        if state == first and repeats(y - start[0], x - start[1]):
            return period
    return None
