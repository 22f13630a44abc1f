"""Train a model on 9×9 puzzles, score it, and choose its corrections for other sizes.

FSR is the share of puzzles that are entirely right, and GPA the share of cells that are right.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log, sqrt
from typing import Any, TypedDict

import numpy as np
import torch
from torch import Tensor, nn

from dfst_studies.harness.proportion import bootstrap_mean
from dfst_studies.neural.blocks import rotated
from dfst_studies.neural.loop import History, can_compile
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.neural.plan import Plan
from dfst_studies.serrm.growth import inherit
from dfst_studies.serrm.model import Adjustment, Architecture, Block, Recurrent, TrainingAids
from dfst_studies.serrm.sudoku.data import Corpus, Puzzles, grade, rearranged, relabelled
from dfst_studies.serrm.sudoku.guessing import candidates, expected_scores, on_blanks
from dfst_studies.serrm.sudoku.model import Network, build
from dfst_studies.serrm.sudoku.search import units_of
from dfst_studies.serrm.train import Supervision, train

STEPS = 16  # how many the paper takes at test time


class Hint(nn.Module):
    """Our extra loss, which teaches attention heads to look at a cell's row, column and box.

    Left alone, a model must find those from the answers, which is slow. The loss's weight falls to
    zero over `updates`, and it is no part of the trained model.
    """

    wanted: Tensor
    weight: Tensor

    def __init__(self, heads: int, weight: float, updates: int) -> None:
        super().__init__()
        wanted = torch.zeros(3, 81, 81)
        for index, unit in enumerate(torch.from_numpy(units_of(9))):
            wanted[index // 9, unit[:, None], unit] = 1 / 9
        self.register_buffer("wanted", wanted[torch.arange(heads) % 3])
        self.register_buffer("weight", torch.tensor(weight))
        self.fall, self.costs = weight / updates, list[Tensor]()

    def see(self, block: Block, z: Tensor, angles: Tensor, *_: float) -> None:
        """Note the loss for one block's input. The last digit of two puzzles is sample enough."""
        if z.requires_grad:
            layer = block.positions
            qkv = layer.qkv(z[:2, -1, :81]).unflatten(-1, (3, layer.heads, -1))
            query, key = rotated(qkv.permute(2, 0, 3, 1, 4)[:2].float(), angles[:81])
            logits = (query @ key.mT).float() * query.shape[-1] ** -0.5
            self.costs.append(-(logits.log_softmax(-1) * self.wanted).sum(-1).mean())

    def forward(self) -> Tensor:
        """The loss for the blocks seen since the last call."""
        cost, self.costs = torch.stack(self.costs).mean(), []
        return cost * self.weight.sub_(self.fall).clamp(min=0)


@dataclass(frozen=True)
class SudokuPlan(Plan):
    """How a network is trained on Sudoku: all but its data and its seed."""

    architecture: Architecture
    recipe: Recipe
    supervision: Supervision
    batch: int
    relabel: bool = True  #: symbol augmentation: each copy of a puzzle has its digits permuted
    hint: float = 0.0  #: the initial weight of a `Hint`, which is gone halfway through training


def worth_compiling(plan: SudokuPlan, device: str) -> bool:
    """Whether `torch.compile` would shorten this run."""
    if device == "cpu" and plan.architecture.drop and not plan.architecture.grouped:
        return False  # compiled code draws so many random numbers at half the speed
    return can_compile(device) and plan.recipe.steps * plan.batch >= 5_000


def spread_lines(batch: int, spread: int, among: int) -> Tensor:
    """Coordinates of rows and columns: for the first `spread` examples, 9 of `among` places."""
    lines = torch.arange(9.0).repeat(batch, 2, 1)
    lines[:spread] = torch.rand(spread, 2, among).argsort()[..., :9].sort().values
    return lines


def learn(
    plan: SudokuPlan,
    corpus: Corpus,
    seed: int = 0,
    device: str = "cpu",
    start: Recurrent | None = None,
    scrambled: float = 0.0,
    spread: int = 0,
    **options: Any,
) -> tuple[Network, History]:
    """Train a new network, from the weights of `start` if that is given.

    In the share `scrambled` of the batch, rows and columns are shuffled with no regard to the
    boxes. With `spread`, those puzzles' nine lines also lie at random places among so many.
    `options` go to `train`. The history's curve scores 9×9 validation puzzles.
    """
    torch.manual_seed(seed)
    network, pool = Network(build(plan.architecture)), corpus.training
    if start:
        inherit(network.model, start)
    rng, count = np.random.default_rng(seed), len(pool.grids)
    pool = relabelled(pool, rng) if plan.relabel else pool
    if boxless := round(scrambled * plan.batch):
        without_boxes = rearranged(pool, rng, keep_boxes=False)
        pool = Puzzles(*map(np.concatenate, zip(pool, without_boxes, strict=True)))
    lines = spread_lines(plan.batch, boxless, spread).to(device) if spread else None
    pairs = torch.from_numpy(network.symbols_of(np.stack(pool))).to(device)
    firsts = count * (torch.arange(plan.batch, device=device) < boxless)

    def batches(step: int, rng: np.random.Generator) -> tuple[Tensor, ...]:
        return pairs[:, firsts + torch.randint(count, (plan.batch,), device=device)].unbind()

    options.setdefault("watch", lambda _: accuracy(network, corpus.validation[9]))
    options = {"rounds": 10, "compiled": worth_compiling(plan, device)} | options
    half = -(-plan.recipe.steps // 2)
    hint = Hint(plan.architecture.heads, plan.hint, half) if plan.hint else None
    options |= {"seed": seed, "penalty": hint, "aids": TrainingAids(lines, hint and hint.see)}
    history = train(network.model, batches, plan.recipe, plan.supervision, device=device, **options)
    return network, history


def _rounded(values: Any) -> Any:
    return np.round(values, 4).tolist()


class Scores(TypedDict):
    """One model on one set of puzzles. Each list has an entry for each of `steps`."""

    count: int
    steps: list[int]
    solved: list[int]
    blanks: list[float]  #: a puzzle's share of blank cells that are right, on average
    cells: list[float]  #: the same, with the givens counted
    intervals: dict[str, Any]  #: the 95% intervals of "blanks" and "cells", at one "step"


class About(TypedDict):
    """A set of puzzles."""

    count: int
    blanks: float  #: in a puzzle, on average
    grades: dict[str, int]
    guess: dict[str, float]  #: the `expected_scores` of guessing


def score(network: Network, puzzles: Puzzles, steps: Sequence[int], settle: float = 0.0) -> Scores:
    """The network's scores after each of `steps`. `settle` is as for `predict`."""
    right = network.answer(puzzles.grids, steps, settle) == puzzles.solutions
    blanks, cells = on_blanks(right, puzzles.grids), right.mean((2, 3))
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
    """{"fsr": ..., "gpa": ...} after so many steps, with GPA over the blank cells."""
    right = network.answer(puzzles.grids, [steps])[0] == puzzles.solutions
    fsr, gpa = right.all((1, 2)).mean(), on_blanks(right, puzzles.grids).mean()
    return {"fsr": _rounded(fsr), "gpa": _rounded(gpa)}


def describe(puzzles: Puzzles) -> About:
    """A set's size and grades, and the scores of guessing among the digits that givens allow."""
    chance = 1 / candidates(puzzles.grids).sum(-1)
    return {
        "count": len(puzzles.grids),
        "blanks": _rounded((puzzles.grids == 0).sum((1, 2)).mean()),
        "grades": dict(Counter(map(grade, puzzles.grids))),
        "guess": expected_scores(chance, puzzles.grids),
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
