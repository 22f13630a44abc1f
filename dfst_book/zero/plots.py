"""The plots of the chapter on zero."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from dfst_book.page import BLUE, COLOURS, GREY, ORANGE, Picture, picture
from dfst_book.zero.results import CUTOFF, FEW_SHOT, NAMES, Results
from dfst_book.zero.saving import mean
from dfst_studies.zero.data import TRAINING
from dfst_studies.zero.study import COMPARED, EXAMPLES
from dfst_studies.zero.train import Scores

COLOUR = dict(zip(NAMES, COLOURS, strict=False))
SPLITS = {
    "train": ("training", GREY, ":"),
    "validation": ("validation", BLUE, "-"),
    "test": ("held out", ORANGE, "-"),
}


def _accuracy_axis(axes: Axes, label: str) -> None:
    axes.set(ylim=(-0.03, 1.03), ylabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def curves(panels: Mapping[str, Sequence[Scores]]) -> Picture:
    """The learning curves of some runs, in a panel for each title."""
    alt = "Accuracy on training, validation and held-out problems, by step."
    with picture(alt, len(panels), height=2.8, sharey=True) as drawn:
        for axes, (title, runs) in zip(drawn.axes, panels.items(), strict=True):
            for run, (split, (label, colour, style)) in product(runs, SPLITS.items()):
                curve = run["curve"]
                axes.plot(curve["step"], curve[split], style, color=colour, label=label, lw=1.2)
            axes.set(title=title, xlabel="step")
        _accuracy_axis(drawn.axes[0], "accuracy")
        drawn.legend()
    return drawn


def few_shot(results: Results) -> Picture:
    alt = "Accuracy on problems with 0 against the number of examples, for each pretraining."
    with picture(alt, height=3.6) as drawn:
        axes, places = drawn.axes[0], np.log1p(EXAMPLES)
        for shift, kind in zip((-0.05, 0, 0.05, 0.05), NAMES, strict=True):
            known = np.isfinite(means := mean(scores := results.few_shot(kind)))
            if known.sum() < 2:
                continue
            axes.plot(places[known], means[known], color=COLOUR[kind], label=NAMES[kind])
            axes.plot(places + shift, scores.T, ".", color=COLOUR[kind], alpha=0.5)
            missed = np.where(np.isnan(scores), results.few_shot(kind, bar=False), np.nan)
            axes.plot(places + shift, missed.T, "x", color=COLOUR[kind])
        counts, least = zip(*FEW_SHOT.items(), strict=True)
        axes.plot(np.log1p(counts), least, "k^", markersize=7, label="paper: above this")
        axes.set_xticks(places, [f"{count:,}" for count in EXAMPLES])
        axes.set_xlabel("training problems with 0")
        _accuracy_axis(axes, "accuracy on other problems with 0")
        drawn.legend()
    return drawn


def digits(results: Results) -> Picture:
    alt = "In bases 10 and 8: each digit's accuracy when held out, and its close neighbours."
    with picture(alt, 2, 2, height=4.8, sharex="col", sharey="row") as drawn:
        for base, top, bottom in zip(TRAINING, drawn.axes[:2], drawn.axes[2:], strict=True):
            for shift, kind in zip((-0.2, 0.2), COMPARED, strict=True):
                places, scores = np.arange(base) + shift, results.by_digit(kind, base)
                style: dict[str, Any] = {"width": 0.4, "color": COLOUR[kind], "label": NAMES[kind]}
                top.bar(places, mean(scores), **style)
                top.plot(places, scores.T, "k.", markersize=3)
                bottom.bar(places, results.neighbours(kind, base, CUTOFF), **style)
            top.set(title=f"base {base}", xlim=(-0.6, base - 0.4))
            top.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            bottom.set(xlabel="digit", xticks=range(base))
        drawn.axes[0].set_ylabel("accuracy when held out")
        drawn.axes[2].set_ylabel(f"digits with cosine > {CUTOFF}")
        drawn.legend()
    return drawn


def similarity(results: Results) -> Picture:
    with picture("The cosine between each two digits' embeddings.", 2, 2, height=6.4) as drawn:
        for axes, (base, kind) in zip(drawn.axes, product(TRAINING, COMPARED), strict=True):
            cosines = mean(results.similarity(kind, base))
            drawn.figure.colorbar(axes.imshow(cosines, cmap="Reds"), label="cosine", shrink=0.8)
            axes.set(title=f"base {base}, {NAMES[kind]}", xticks=range(base), yticks=range(base))
            axes.set_anchor("C")
    return drawn
