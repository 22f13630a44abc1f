"""FSR, the share of puzzles entirely right, and GPA, the share of cells right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import log, sqrt
from typing import Any

import numpy as np

from dfst_studies.proportion import bootstrap_mean
from dfst_studies.serrm.model import Adjustment, Recurrent
from dfst_studies.serrm.sudoku.network import Network
from dfst_studies.serrm.sudoku.puzzles import Puzzles, grade
from dfst_studies.serrm.sudoku.search import units_of

STEPS = 16  # the paper's, at test time


def _on_blanks(right: np.ndarray, puzzles: Puzzles) -> np.ndarray:
    blank = puzzles.grids == 0
    return (right * blank).sum((-2, -1)) / blank.sum((-2, -1))


def _rounded(values: Any) -> Any:
    return np.round(values, 4).tolist()


def score(
    network: Network, puzzles: Puzzles, steps: Sequence[int], settle: float = 0.0
) -> dict[str, Any]:
    """Lists with an entry for each of `steps`. GPA is a mean over puzzles."""
    right = network.answer(puzzles.grids, steps, settle) == puzzles.solutions
    blanks, cells = _on_blanks(right, puzzles), right.mean((2, 3))
    shown = steps.index(STEPS) if STEPS in steps else -1
    return {
        "count": len(puzzles.grids),
        "steps": list(steps),
        "solved": right.all((2, 3)).sum(1).tolist(),
        "blanks": _rounded(blanks.mean(1)),
        "cells": _rounded(cells.mean(1)),
        "intervals": {
            "step": steps[shown],
            "blanks": _rounded(bootstrap_mean(blanks[shown])),
            "cells": _rounded(bootstrap_mean(cells[shown])),
        },
    }


def accuracy(network: Network, puzzles: Puzzles, steps: int = STEPS) -> dict[str, float]:
    right = network.answer(puzzles.grids, [steps])[0] == puzzles.solutions
    fsr, gpa = right.all((1, 2)).mean(), _on_blanks(right, puzzles).mean()
    return {"fsr": _rounded(fsr), "gpa": _rounded(gpa)}


def describe(puzzles: Puzzles) -> dict[str, Any]:
    """A set, with the expected scores of guessing among the digits that the givens allow."""
    count, side, _ = puzzles.grids.shape
    holds = puzzles.grids.reshape(count, -1, 1) == np.arange(1, side + 1)
    barred = np.zeros_like(holds)
    for unit in units_of(side):
        barred[:, unit] |= holds[:, unit].any(1, keepdims=True)
    options = np.where(holds.any(-1), 1, (~barred).sum(-1)).reshape(count, side, side)
    chance = 1 / options
    return {
        "count": count,
        "blanks": _rounded((puzzles.grids == 0).sum((1, 2)).mean()),
        "grades": dict(Counter(map(grade, puzzles.grids))),
        "guess": {
            "solved": _rounded(chance.prod((1, 2)).mean()),
            "blanks": _rounded(_on_blanks(chance, puzzles).mean()),
            "cells": _rounded(chance.mean()),
        },
    }


def calibrate(model: Recurrent, validation: Puzzles) -> Adjustment:
    """Our corrections for the size of these puzzles, each in turn chosen by GPA.

    Coordinates are scaled so that a box spans what it did in training. Attention among more
    tokens is flatter, so its logits are multiplied by a power of ln N / ln 9. The embedding, which
    grows as √K, may be held at its size in training.
    """
    side, shape = validation.grids.shape[-1], model.shape
    ratio, held = log(side) / log(9), sqrt(shape.symbols / (side + shape.specials))
    options = {
        "sharpness": [ratio**power for power in (1, 0, 2, 3)],
        "symbol_sharpness": [1.0, ratio],
        "strength": [held, 1.0],
    }
    scale, symbol_sharpness = (1.0, ratio) if shape.grouped else (3 / sqrt(side), 1.0)
    best = Adjustment(scale, ratio, symbol_sharpness, held)
    scores: dict[Adjustment, float] = {}
    for name, values in options.items():
        for adjust in (replace(best, **{name: value}) for value in values):
            if adjust not in scores and 1 not in scores.values():
                scores[adjust] = accuracy(Network(model, {side: adjust}), validation)["gpa"]
        best = max(scores, key=scores.__getitem__)
    return best
