"""The plots of the chapter on zero."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from dfst_book.page import BLUE, COLOURS, GREY, ORANGE, Picture, picture
from dfst_book.zero.results import CUTOFF, FEW_SHOT, Results, mean
from dfst_studies.harness.records import Outcome
from dfst_studies.zero.data import PRETRAININGS, TRAINING
from dfst_studies.zero.study import COMPARED, EXAMPLES

NAMES = {
    "none": "no pretraining",
    "filtered": "filtered English",
    "unfiltered": "unfiltered English",
    "published": "published weights",
}
COLOUR = dict(zip(NAMES, COLOURS, strict=False))
SPLITS = {"train": (GREY, ":"), "validation": (BLUE, "-"), "test": (ORANGE, "-")}


def _accuracy_axis(axes: Axes) -> None:
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _curves(axes: Axes, runs: Sequence[Outcome]) -> None:
    for run in runs:
        for split, (colour, style) in SPLITS.items():
            curve, label = run["curve"], {"train": "training", "test": "held out"}.get(split, split)
            axes.plot(curve["step"], curve[split], style, color=colour, label=label, linewidth=1.2)
    axes.set_xlabel("step")
    _accuracy_axis(axes)


def live_curves(run: Outcome) -> Picture:
    with picture("Accuracy on each split during the live run.", height=2.6) as drawn:
        _curves(drawn.axes[0], [run])
        drawn.axes[0].set(title="Live", ylabel="accuracy")
        drawn.legend()
    return drawn


def zero_shot(results: Results, pretrained: Results | None = None) -> Picture:
    """`pretrained` has the records of pretraining, if `results` does not."""
    alt = "Training, validation and zero-test accuracy by step, in each of the four conditions."
    with picture(alt, 2, 2, height=4.8, sharey=True) as drawn:
        for axes, kind in zip(drawn.axes, PRETRAININGS, strict=False):
            _curves(axes, runs := results.runs(kind))
            axes.set_title(f"{NAMES[kind]}, then arithmetic" if kind != "none" else NAMES[kind])
        if english := (pretrained or results).english("unfiltered"):  # it takes no steps
            flat: dict[str, Any] = {split: [english["score"][split]] * 2 for split in SPLITS}
            _curves(drawn.axes[3], [{"curve": flat | {"step": [0, runs[0]["curve"]["step"][-1]]}}])
        drawn.axes[3].set(title="unfiltered English, no arithmetic", xticks=[], xlabel="no steps")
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
            every = results.without_bar().few_shot(kind)
            missed = np.where(np.isnan(scores), every, np.nan)
            axes.plot(places + shift, missed.T, "x", color=COLOUR[kind])
        counts, least = zip(*FEW_SHOT.items(), strict=True)
        axes.plot(np.log1p(counts), least, "k^", markersize=7, label="paper: above this")
        axes.set_xticks(places, [f"{count:,}" for count in EXAMPLES])
        axes.set(xlabel="training problems with 0", ylabel="accuracy on other problems with 0")
        _accuracy_axis(axes)
        drawn.legend()
    return drawn


def _not_run(axes: Axes, place: int) -> None:
    where = axes.get_xaxis_transform()
    axes.text(place, 0.03, "not run", transform=where, rotation=90, ha="center", color=GREY, size=8)


def digits(results: Results, cutoff: float = CUTOFF) -> Picture:
    alt = (
        "For bases 10 and 8: zero-shot accuracy for each held-out digit, and under it each "
        "digit's number of close neighbours."
    )
    kinds = [kind for kind in COMPARED if results.by_digit(kind, 10).size] or COMPARED[:1]
    width = 0.8 / len(kinds)
    with picture(alt, 2, 2, height=4.8, sharex="col", sharey="row") as drawn:
        for base, top, bottom in zip(TRAINING, drawn.axes[:2], drawn.axes[2:], strict=True):
            for index, kind in enumerate(kinds):
                places = np.arange(base) - 0.4 + (index + 0.5) * width
                scores = results.by_digit(kind, base)
                style: dict[str, Any] = {"color": COLOUR[kind], "label": NAMES[kind]}
                top.bar(places, mean(scores), width, **style)
                top.plot(places, scores.T, "k.", markersize=3)
                bottom.bar(places, results.neighbours(kind, base, cutoff), width, **style)
            for digit in range(base):
                if not any(results.runs(kind, 0, base, digit) for kind in COMPARED):
                    _not_run(top, digit)
                if not any(results.runs(kind, 0, base, None) for kind in COMPARED):
                    _not_run(bottom, digit)
            top.set(title=f"base {base}", xlim=(-0.6, base - 0.4))
            top.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            bottom.set(xlabel="digit", xticks=range(base))
        drawn.axes[0].set_ylabel("accuracy when held out")
        drawn.axes[2].set_ylabel(f"digits with cosine > {cutoff}")
        drawn.legend()
    return drawn


def similarity(results: Results) -> Picture:
    panels = [(b, k) for b in TRAINING for k in COMPARED if len(results.similarity(k, b))]
    alt = "The cosine between the embeddings of each two digits."
    columns, rows = min(len(panels), 2) or 1, 1 + (len(panels) > 2)
    with picture(alt, columns, rows, height=3.2 * rows) as drawn:
        for axes in drawn.axes[len(panels) :]:
            axes.set_axis_off()
        for axes, (base, kind) in zip(drawn.axes, panels, strict=False):
            cosines = mean(results.similarity(kind, base))
            drawn.figure.colorbar(axes.imshow(cosines, cmap="Reds"), label="cosine", shrink=0.8)
            axes.set(title=f"base {base}, {NAMES[kind]}", xticks=range(base), yticks=range(base))
            axes.set_anchor("C")
    return drawn
