"""The tables and pictures of the chapter on Sudoku. Scores are shown in percent."""

from collections.abc import Iterable
from math import isqrt

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from dfst_book.page import COLOURS, GREY, NOT_RUN, Picture, Text, picture, table
from dfst_book.sudoku.results import JOBS, PAPER_FSR, PAPER_GPA, PAPER_SCALING, ROWS, Results
from dfst_studies.harness.proportion import Proportion
from dfst_studies.serrm.sudoku.data import side_of
from dfst_studies.serrm.sudoku.jobs import Place
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.reading import SYMBOLS

EQUIVARIANT = ("SE-RRM", "Rescaled", "Hinted", "Grouped")


def _title(results: Results, name: str) -> str:
    """A set's name, with its number of puzzles and their mean number of blanks."""
    title, about = name.replace("x", "×", 1), results.about(name)
    return f"{title} ({about['count']}, {about['blanks']:.0f})" if about else title


def set_table(results: Results, name: str) -> Text:
    """Every model that can take this set, after 16 steps, with intervals."""
    able = [row for row in ROWS if results.place(row, name) in JOBS]
    rows = [
        (row, *(results.cell(row, name) or [NOT_RUN] * 3))
        for row in able
        if (row, side_of(name)) != ("Rescaled", 9)
    ]
    if about := results.about(name):
        rows.append(("Guess", *map(Proportion, about["guess"].values())))
    return table([_title(results, name), "FSR", "GPA, blanks", "GPA, all"], rows)


def overview(results: Results, names: Iterable[str], models: Iterable[str] = ROWS) -> Text:
    """FSR / GPA on blanks, by set and model. A dash marks a size that a model cannot take."""

    def pair(row: str, name: str) -> str | None:
        if cell := results.cell(row, name):
            return f"{100 * cell.fsr.value:.0f} / {100 * cell.blanks.value:.0f}"
        return NOT_RUN if results.place(row, name) in JOBS else None

    def guess(name: str) -> str:
        return (
            f"{100 * about['guess']['blanks']:.0f}" if (about := results.about(name)) else NOT_RUN
        )

    rows = [(_title(results, n), *(pair(row, n) for row in models), guess(n)) for n in names]
    return table(["Set (puzzles, blanks)", *models, "Guess"], rows)


def paper_table() -> Text:
    """The figures that the paper reports."""
    models = list(PAPER_FSR[9])
    rows = [(f"{n}×{n} FSR", *(f"{fsr[m]:g}" for m in models)) for n, fsr in PAPER_FSR.items()]
    gpa = [(f"{n}×{n} GPA", None, None, str(value)) for n, value in PAPER_GPA.items()]
    return table(["The paper", *models], [*rows, *gpa])


def costs(results: Results) -> Text:
    """Each model's size and arithmetic, and the CPU hours that its training took or would take."""
    rows, estimates = [], results.outcome(Place("cost", results.scale))
    for row, (model, _) in ROWS.items():
        if row != "Rescaled" and (cost := estimates.get(model)):
            record = results.record(results.place(row))
            hours = f"{cost['cpu_hours']:.1f} (at most)"
            if record and record["device"] == "cpu":
                hours = f"{record['outcome']['history']['seconds'] / 3600:.2f}"
            kind = "gpu" if record and record["device"] == "cuda" else "cpu"
            place = record["hardware"][kind] if record else NOT_RUN
            rows.append((row, cost["parameters"], f"{cost['flops'] / 1e12:,.0f}", hours, place))
    return table(["Model", "Weights", "TFLOP", "CPU hours", "Trained on"], rows)


def adjustments(results: Results) -> Text:
    """The test-time factors that validation chose for each model and size."""
    rows = [
        (f"{row}, {side}×{side}", *(f"{value:.2f}" for value in adjustment.values()))
        for row in EQUIVARIANT[1:]
        for side, adjustment in results.outcome(results.place(row)).get("adjustments", {}).items()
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
