"""Baselines that learn nothing: what can be had from the rules, with and without the boxes."""

import numpy as np
from jaxtyping import Bool, UInt8

from dfst_studies.serrm.sudoku.data import Puzzles
from dfst_studies.serrm.sudoku.search import units_of

Grids = UInt8[np.ndarray, "puzzle row column"]
ROUNDS = 100  # of belief propagation


def candidates(grids: Grids, boxes: bool = True) -> Bool[np.ndarray, "puzzle row column digit"]:
    """A given's own digit, and for a blank each digit that no given of its units rules out."""
    count, side, _ = grids.shape
    holds = grids.reshape(count, -1, 1) == np.arange(1, side + 1)
    barred = np.zeros_like(holds)
    for unit in units_of(side)[: None if boxes else 2 * side]:
        barred[:, unit] |= holds[:, unit].any(1, keepdims=True)
    return np.where(holds.any(-1, keepdims=True), holds, ~barred).reshape(count, side, side, side)


def reasoned_without_boxes(grids: Grids) -> Grids:
    """Each cell's likeliest digit if the grid were only a Latin square, by belief propagation.

    Along each axis of `[row, column, digit]`, exactly one entry is true. Each of those three rules
    tells each entry its odds, given what the other two rules say of the rest of the line.
    """
    allowed = candidates(grids, boxes=False)
    odds = np.ones((3, *allowed.shape))
    for _ in range(ROUNDS):
        for rule in range(3):
            heard = allowed * odds[rule - 1] * odds[rule - 2]
            others = (heard.sum(rule + 1, keepdims=True) - heard).clip(1e-6, 1e6)
            odds[rule] = np.sqrt(odds[rule] / others)  # halfway, or the odds would swing
    return ((allowed * odds.prod(0)).argmax(-1) + 1).astype(np.uint8)


def on_blanks(right: np.ndarray, grids: Grids) -> np.ndarray:
    """For each puzzle, the mean of `right` over its blank cells."""
    return (right * (grids == 0)).sum((-2, -1)) / (grids == 0).sum((-2, -1))


def expected_scores(chance: np.ndarray, grids: Grids) -> dict[str, float]:
    """The shares of puzzles, blanks and cells right, from each cell's chance of being right."""
    found = {"solved": chance.prod((1, 2)), "blanks": on_blanks(chance, grids), "cells": chance}
    return {name: float(np.round(values.mean(), 4)) for name, values in found.items()}


def baselines(puzzles: Puzzles) -> dict[str, dict[str, float]]:
    """The scores of guessing among `candidates`, with and without boxes, and of reasoning."""
    grids = puzzles.grids
    chances = {
        "guess": 1 / candidates(grids).sum(-1),
        "guess without boxes": 1 / candidates(grids, boxes=False).sum(-1),
        "reason without boxes": reasoned_without_boxes(grids) == puzzles.solutions,
    }
    return {name: expected_scores(chance, grids) for name, chance in chances.items()}
