"""The tables and pictures of the chapter on Sudoku. Scores are shown in percent."""

from math import isqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from dfst_book.page import COLOURS, GREY, NOT_RUN, Picture, Text, picture, table
from dfst_book.sudoku.results import PAPER_FSR, PAPER_GPA, PAPER_SCALING, ROWS, Results
from dfst_studies.harness.proportion import Proportion
from dfst_studies.serrm.sudoku.data import GENERATED, PUBLIC, side_of
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.reading import SYMBOLS

EQUIVARIANT = ("SE-RRM", "Rescaled", "Hinted", "Grouped")


def _title(name: str) -> str:
    return name.replace("x", "×", 1)


def _not_run(names: list[str]) -> str:
    return f"\n\n*Not run: {'; '.join(names)}.*" if names else ""


def _takes(row: str, name: str) -> bool:
    return side_of(name) <= 9 or row in EQUIVARIANT


def _pair(results: Results, row: str, name: str) -> str | None:
    """FSR / GPA on blanks, or None if the model cannot take the set."""
    if cell := results.cell(row, name):
        return f"{100 * cell.fsr.value:.0f} / {100 * cell.blanks.value:.0f}"
    return NOT_RUN if _takes(row, name) else None


def _set_table(results: Results, name: str) -> str:
    title, side = f"**{_title(name)}**", side_of(name)
    if not (about := results.about(name)):
        return f"{title}: {NOT_RUN}."
    able = [row for row in results.rows if _takes(row, name)]
    cells = {row: results.cell(row, name) for row in able if (row, side) != ("Rescaled", 9)}
    rows = [(row, *cell) for row, cell in cells.items() if cell]
    guess = ("Guess", *(Proportion(about["guess"][key]) for key in ("solved", "blanks", "cells")))
    return (
        f"{title} ({'generated' if name in GENERATED else 'public'}; recorded): "
        f"{about['count']:,} puzzles with {about['blanks']:.0f} blanks on average. "
        f"A digit at random gets {100 / side:.1f}% of blanks.\n\n"
        + table(["Model", "FSR", "GPA, blanks", "GPA, all"], [*rows, guess]).markdown
        + _not_run([row for row, cell in cells.items() if not cell])
    )


def set_tables(results: Results, *names: str) -> Text:
    """Every model on each of these sets, after 16 steps."""
    return Text("\n\n".join(_set_table(results, name) for name in names))


def other_sets(results: Results, shown: list[str]) -> Text:
    """FSR / GPA on blanks, on the sets that are not among those `shown`."""
    rows, missing, trained = [], [], [row for row in EQUIVARIANT if results.training(row)]
    for name in sorted((n for n in [*GENERATED, *PUBLIC] if n not in shown), key=side_of):
        if not (about := results.about(name)):
            missing.append(_title(name))
            continue
        pairs = [_pair(results, row, name) for row in trained]
        label = f"{_title(name)} ({about['count']}, {about['blanks']:.0f})"
        rows.append((label, *pairs, f"{100 * about['guess']['blanks']:.0f}"))
    found = table(["Set (puzzles, blanks)", *trained, "Guess"], rows).markdown if rows else ""
    return Text(found + _not_run(missing))


def overview(results: Results, *names: str) -> Text:
    """FSR / GPA on blanks, of every model on each of these sets."""
    rows = [(row, *(_pair(results, row, name) for name in names)) for row in results.rows]
    return table(["FSR / GPA", *map(_title, names)], rows)


def paper_table() -> Text:
    models = list(PAPER_FSR[9])
    rows = [(f"{n}×{n} FSR", *(f"{fsr[m]:g}" for m in models)) for n, fsr in PAPER_FSR.items()]
    gpa = [(f"{n}×{n} GPA", None, None, str(value)) for n, value in PAPER_GPA.items()]
    return table(["The paper", *models], [*rows, *gpa])


def costs(results: Results) -> Text:
    """Each model's size and arithmetic, and the CPU hours that its training took or would take."""
    rows, estimates = [], results.outcome(f"{results.scale}-cost") or {}
    for row, (model, _) in ROWS.items():
        if row != "Rescaled" and (cost := estimates.get(model)):
            record = results.records.get(f"{results.scale}-{model}-train")
            hours = f"{cost['cpu_hours']:.1f} (at most)"
            if record and record["device"] == "cpu":
                hours = f"{record['outcome']['history']['seconds'] / 3600:.2f}"
            kind = "gpu" if record and record["device"] == "cuda" else "cpu"
            place = record["hardware"][kind] if record else NOT_RUN
            rows.append((row, cost["parameters"], f"{cost['flops'] / 1e12:,.0f}", hours, place))
    return table(["Model", "Weights", "TFLOP", "CPU hours", "Trained on"], rows)


def adjustments(results: Results) -> Text:
    rows = [
        (f"{row}, {side}×{side}", *(f"{value:.2f}" for value in adjustment.values()))
        for row in EQUIVARIANT[1:]
        for side, adjustment in (results.training(row) or {}).get("adjustments", {}).items()
    ]
    header = ["Factor on", "Coordinates", "Logits over cells", "Logits over symbols", "Embedding"]
    return table(header, rows)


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
    """FSR against test-time steps on each of these sets, with the paper's beside the first."""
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
        steps, paper = zip(*PAPER_SCALING.items(), strict=True)
        drawn.axes[0].plot(steps, paper, "x", c=GREY, ms=7, label="The paper, on its own set")
        drawn.axes[0].set_ylabel("FSR, %")
        drawn.legend()
    return drawn
