"""The chapter's pictures of mazes and of training."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import ListedColormap

from dfst_book.maze.report import label, runs, share
from dfst_book.page import BLUE, ORANGE, Picture, picture
from dfst_studies.serrm.maze.mazes import GOAL, START, SYMBOLS, fault
from dfst_studies.serrm.model import SERRM
from dfst_studies.serrm.training import predict

PALETTE = ListedColormap(["red", "#333333", "#f2f2f2", BLUE, BLUE, ORANGE])  # by symbol


def solving(model: SERRM, question: np.ndarray, steps: Sequence[int] = (1, 2, 4, 8)) -> Picture:
    """The network's answer to one maze after each of `steps`."""
    answers = predict(model, question[None], steps)[:, 0]
    verdicts = [fault(question, answer) or "a shortest path" for answer in answers]
    told = "; ".join(f"step {n}, {verdict}" for n, verdict in zip(steps, verdicts, strict=True))
    with picture(f"A maze with the network's path: {told}.", len(steps), height=2.3) as drawn:
        for axes, step, answer, verdict in zip(drawn.axes, steps, answers, verdicts, strict=True):
            axes.imshow(answer, cmap=PALETTE, vmin=0, vmax=len(SYMBOLS) - 1)
            for end in (START, GOAL):
                ((row, column),) = np.argwhere(question == end)
                axes.text(
                    column, row, SYMBOLS[end], color="white", ha="center", va="center", size=7
                )
            axes.set_title(f"step {step}\n{verdict}")
            axes.set_axis_off()
    return drawn


def curves() -> Picture:
    """The recorded runs: during training, and against the steps taken at test."""
    alt = "The share of valid shortest paths for each model, by training update and by test step."
    with picture(alt, 2, sharey=True) as drawn:
        training, testing = drawn.axes
        for job, run in runs().items():
            outcome = run.record["outcome"]
            curve, steps = outcome["history"]["curve"], outcome["sizes"][str(run.size)]["steps"]
            training.plot([p["step"] for p in curve], [100 * share(p) for p in curve], "o-")
            shares = [100 * share(scores) for scores in steps.values()]
            testing.plot([*steps], shares, "o-", label=label(job))
        training.set(title="Validation mazes", xlabel="updates", ylabel="valid shortest path, %")
        testing.set(title="Test mazes", xlabel="steps at test", ylim=(-3, 103))
        drawn.legend()
    return drawn
