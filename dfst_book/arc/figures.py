"""The chapter's picture of ARC tasks."""

import numpy as np
from matplotlib.colors import ListedColormap

from dfst_book.page import Picture, picture
from dfst_studies.serrm.arc.scoring import Guesses
from dfst_studies.serrm.arc.tasks import COLOURS, Tasks

_ARC = "000000 0074d9 ff4136 2ecc40 ffdc00 aaaaaa f012be ff851b 7fdbff 870c25"
PALETTE = ListedColormap([f"#{colour}" for colour in _ARC.split()])
COLUMNS = "shown input", "shown output", "test input", "first guess", "answer"


def guessed(tasks: Tasks, guesses: Guesses, most: int = 4) -> Picture:
    """A row for each of the first tasks: one demonstration, and its first test."""
    names = list(tasks)[:most]
    alt = f"{len(names)} tasks, each as a row of coloured grids: {', '.join(COLUMNS)}."
    with picture(alt, len(COLUMNS), len(names), height=0.3 + 1.1 * len(names)) as drawn:
        cells = iter(drawn.axes)
        for name in names:
            task, guess = tasks[name], next(iter(guesses[name][0]), None)
            answer = task.answers[0] if task.answers else None
            for grid in (*task.demonstrations[0], task.questions[0], guess, answer):
                (axes := next(cells)).set_axis_off()
                if grid is not None:
                    axes.pcolormesh(
                        grid[::-1], cmap=PALETTE, vmin=0, vmax=COLOURS - 1, ec="#555555"
                    )
                    axes.set_aspect("equal")
            if answer is not None and not np.array_equal(guess, answer):  # type: ignore[arg-type]
                axes.text(
                    -0.1, 0.5, "≠", transform=axes.transAxes, ha="right", va="center", size=14
                )
        for axes, title in zip(drawn.axes, COLUMNS, strict=False):
            axes.set_title(title)
    return drawn
