"""The chapter's figures."""

from math import isqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from dfst_book.page import COLOURS, GREY, Picture, picture
from dfst_book.sudoku.results import PAPER_SCALING, ROWS, Results
from dfst_studies.serrm.sudoku.network import Network
from dfst_studies.serrm.sudoku.reading import SYMBOLS

COLOUR_OF = dict(zip((row for row in ROWS if row != "Rescaled"), COLOURS, strict=False))
#: a blank, a given, a right digit, a wrong one
SHADES = ListedColormap(["white", "#dddddd", "#cfe6f5", "#f0a265"])


def _board(axes: Axes, grid: np.ndarray, givens: np.ndarray, solution: np.ndarray) -> None:
    side = len(grid)
    kinds = np.select([grid == 0, grid != solution, givens > 0], [0, 3, 1], 2)
    axes.pcolormesh(kinds, cmap=SHADES, vmin=0, vmax=3, edgecolors="#bbbbbb", linewidth=0.3)
    for row, column in zip(*np.nonzero(grid), strict=True):
        weight = "bold" if givens[row, column] else "normal"
        style = {"ha": "center", "va": "center_baseline", "size": 90 / side, "weight": weight}
        axes.text(column + 0.5, row + 0.5, SYMBOLS[grid[row, column] - 1], style)
    for lines in (axes.hlines, axes.vlines):
        lines(range(0, side + 1, isqrt(side)), 0, side, "black", linewidth=1, clip_on=False)
    axes.set(aspect="equal", xlim=(0, side), ylim=(side, 0))
    axes.set_axis_off()


def solving(network: Network, grid: np.ndarray, solution: np.ndarray, steps: int = 16) -> Picture:
    """A puzzle, and the network's grid at five steps up to the first that is right."""
    attempts = list(network.attempts(grid, steps))
    wrong = [int((attempt != solution).sum()) for attempt in attempts]
    last = wrong.index(0) if 0 in wrong else steps - 1
    shown = np.linspace(0, min(max(last, 4), steps - 1), 5).round().astype(int)
    alt = (
        "A Sudoku puzzle, then the network's grid after some of its steps, with wrong digits in "
        f"orange: {wrong[0]} after the first step, and {wrong[last]} after step {last + 1}."
    )
    with picture(alt, columns=3, rows=2, height=5.2) as drawn:
        _board(drawn.axes[0], grid, grid, solution)
        drawn.axes[0].set_title("The puzzle")
        for axes, step in zip(drawn.axes[1:], shown, strict=True):
            _board(axes, attempts[step], grid, solution)
            axes.set_title(f"Step {step + 1}: {wrong[step]} wrong")
    return drawn


def scaling(results: Results, *names: str) -> Picture:
    """The paper's figures go beside the first set."""
    alt = "The share of puzzles solved, against the number of test-time steps, for each model."
    with picture(alt, columns=len(names), height=3.6, sharey=True) as drawn:
        for axes, name in zip(drawn.axes, names, strict=True):
            for row in COLOUR_OF:
                if scores := results.scores(row, name):
                    cells = (results.cell(row, name, step) for step in scores["steps"])
                    shares = [cell.fsr for cell in cells if cell]
                    low, high = 100 * np.array([share.interval for share in shares]).T
                    values, colour = [100 * share.value for share in shares], COLOUR_OF[row]
                    axes.plot(scores["steps"], values, "o-", color=colour, label=row)
                    axes.fill_between(scores["steps"], low, high, color=colour, alpha=0.15, lw=0)
            axes.set_xscale("log", base=2)
            axes.set_xticks(ticks := 2 ** np.arange(8), map(str, ticks))
            axes.set(title=name.replace("x", "×"), xlabel="test-time steps", ylim=(-2, 102))
        paper = "The paper, on its own set"
        drawn.axes[0].plot(
            *zip(*PAPER_SCALING.items(), strict=True), "x", c=GREY, ms=7, label=paper
        )
        drawn.axes[0].set_ylabel("FSR, %")
        drawn.legend()
    return drawn
