"""The tables and pictures of the paper's network on Sudoku. Scores are shown in percent."""

from math import isqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from dfst_book.page import BLUE, COLOURS, GREY, NOT_RUN, ORANGE, Picture, Text, picture, table
from dfst_book.sudoku.results import PAPER_BLANKS, Results
from dfst_studies.harness.proportion import Proportion
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.reading import SYMBOLS
from dfst_studies.serrm.sudoku.study import SEEDS, SHARES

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


def _line(axes: Axes, curve: dict[int, Proportion], label: str, style: str, colour: str) -> None:
    axes.plot([*curve], [100 * p.value for p in curve.values()], style, color=colour, label=label)
    if curve:
        low, high = 100 * np.array([point.interval for point in curve.values()]).T
        axes.fill_between([*curve], low, high, color=colour, alpha=0.15, linewidth=0)


def curves() -> Picture:
    """Blanks right against the share of blanks, at 16×16 and 25×25."""
    alt = (
        "Two plots, for 16×16 and 25×25, of the share of blanks right as more cells are blank. "
        "SE-RRM with Spread stays near belief propagation and above guessing, and crosses the "
        "paper's figure. Without Spread it is below guessing."
    )
    serrm = Results()
    with picture(alt, columns=2, height=4.0, sharey=True) as drawn:
        for axes, (side, paper) in zip(drawn.axes, PAPER_BLANKS.items(), strict=True):
            _line(axes, serrm.curve(side), "SE-RRM, with Spread", "o-", BLUE)
            _line(axes, Results("no-spread").curve(side), "SE-RRM, without", "s-", ORANGE)
            _line(axes, serrm.curve(side, "reasoning"), "Belief propagation", "^--", COLOURS[2])
            _line(axes, serrm.curve(side, "guessing"), "Guessing", ".--", GREY)
            axes.axhline(paper, color="black", linestyle=":", label="The paper, on its own puzzles")
            axes.set(title=f"{side}×{side}", xlabel="blank cells, %", xticks=SHARES, ylim=(0, 102))
        drawn.axes[0].set_ylabel("blanks right, %")
        drawn.legend()
    return drawn


def _models() -> dict[str, Results]:
    seeds = {f"Seed {seed}": Results("serrm", seed) for seed in SEEDS}
    return seeds | {"Seed 0, no Spread": Results("no-spread"), "Vanilla": Results("vanilla")}


def solved_table() -> Text:
    """The puzzles that each seed and the rival solve, up to 9×9."""
    columns = {
        "4×4": ("4x4", 128),
        "9×9, minimal": ("minimal", 128),
        "top1465, 16 steps": ("top1465", 16),
        "top1465": ("top1465", 128),
    }
    rows = [
        (name, *(results.solved(*column) or NOT_RUN for column in columns.values()))
        for name, results in _models().items()
    ]
    return table(["Solved, %", *columns], rows)


def seeds_table() -> Text:
    """Each seed's curves, as shares of belief propagation's on the same puzzles."""
    rows = [
        (f"{name}, {side}×{side}", *(f"{share:.2f}" for share in shares))
        for side in PAPER_BLANKS
        for name, results in _models().items()
        if (shares := results.share_of_reasoning(side))
    ]
    return table(["Cells blank", *(f"{percent}%" for percent in SHARES)], rows)


def ablation_table() -> Text:
    """A brief second stage with one part of Spread left out, on validation puzzles."""
    names = {
        "All of Spread": "whole",
        "Lines shuffled freely": "no-nearness",
        "Coordinates 0 to 8": "no-coordinates",
        "The usual embedding": "no-embedding",
        "The usual attention": "no-flattening",
    }
    models = {name: Results(f"ablation-{part}") for name, part in names.items()}
    rows = []
    for name, found in models.items():
        scores = found.solved("4x4"), found.blanks("16x16-40"), found.blanks("25x25-30")
        rows.append((name, *(score or NOT_RUN for score in scores)))
    return table(["In percent", "4×4 solved", "16×16 blanks right", "25×25 blanks right"], rows)
