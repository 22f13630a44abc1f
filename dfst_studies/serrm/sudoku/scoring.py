"""Score a network's answers, beside what rows and columns give with no learning."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from jaxtyping import Bool, UInt8

from dfst_studies.harness.proportion import bootstrap_mean
from dfst_studies.serrm.sudoku.data import Puzzles
from dfst_studies.serrm.sudoku.model import Network

Grids = UInt8[np.ndarray, "puzzle row column"]
ROUNDS = 100  # of belief propagation
SETTLED = 0.9  # an answer is final once it stays as it is, and each of its digits is this likely


def candidates(grids: Grids) -> Bool[np.ndarray, "puzzle row column digit"]:
    """A given's own digit, and for a blank each digit that its row and its column lack."""
    holds = grids[..., None] == np.arange(1, grids.shape[-1] + 1)
    barred = holds.any(1, keepdims=True) | holds.any(2, keepdims=True)
    return np.where(grids[..., None] > 0, holds, ~barred)


def reasoned_without_boxes(grids: Grids) -> Grids:
    """Each cell's likeliest digit if the grid were only a Latin square, by belief propagation.

    Along each axis of `[row, column, digit]`, exactly one entry is true. Each of those three rules
    tells each entry its odds, given what the other two rules say of the rest of the line.
    """
    allowed = candidates(grids)
    odds = np.ones((3, *allowed.shape))
    for _ in range(ROUNDS):
        for rule in range(3):
            heard = allowed * odds[rule - 1] * odds[rule - 2]
            others = (heard.sum(rule + 1, keepdims=True) - heard).clip(1e-6, 1e6)
            odds[rule] = np.sqrt(odds[rule] / others)  # halfway, or the odds would swing
    return ((allowed * odds.prod(0)).argmax(-1) + 1).astype(np.uint8)


class Score(TypedDict):
    """How well one method does on one set of puzzles."""

    solved: float  #: how many puzzles are entirely right
    blanks: float  #: a puzzle's share of blank cells that are right, on average
    interval: list[float]  #: the 95% interval of that share
    cells: float  #: the same share, with the givens counted


def score(right: np.ndarray, grids: Grids) -> Score:
    """From whether each cell is right, or from its chance of being right."""
    blanks = (right * (grids == 0)).sum((1, 2)) / (grids == 0).sum((1, 2))
    return {
        "solved": round(float(right.prod((1, 2)).sum()), 2),
        "blanks": round(float(blanks.mean()), 4),
        "interval": [round(end, 4) for end in bootstrap_mean(blanks)],
        "cells": round(float(right.mean()), 4),
    }


def network_scores(network: Network, puzzles: Puzzles, steps: Sequence[int]) -> list[Score]:
    """The network's score after each of `steps`."""
    answers = network.answer(puzzles.grids, steps, SETTLED)
    return [score(answer == puzzles.solutions, puzzles.grids) for answer in answers]


def baselines(puzzles: Puzzles) -> dict[str, Score]:
    """The scores of guessing among the `candidates`, and of `reasoned_without_boxes`."""
    grids = puzzles.grids
    return {
        "guessing": score(1 / candidates(grids).sum(-1), grids),
        "reasoning": score(reasoned_without_boxes(grids) == puzzles.solutions, grids),
    }
