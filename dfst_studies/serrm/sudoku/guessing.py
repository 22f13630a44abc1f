"""Baselines that learn nothing: what can be had from the rules, with and without the boxes."""

import numpy as np
from jaxtyping import Bool, UInt8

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
