"""The Neural GPU: one convolutional GRU, applied to the input as many times as it has cells.

It follows Kaiser and Sutskever (2016), on one row of cells. `diagonal` and `hard` are the two
improvements of Freivalds and Liepins (2018).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, linear, pad

from dfst_lib.errors import BadInput
from dfst_lib.learn.accuracy import Marks
from dfst_lib.tasks.arithmetic import Arithmetic
from dfst_studies.baselines import examples
from dfst_studies.baselines.scoring import Learned
from dfst_studies.neural.loop import can_compile, fit
from dfst_studies.neural.optimizer import Recipe

SATURATION = 0.01  # the cost of saturated hard units, as a share of the loss
COMPILE_FROM = 500  # steps; a shorter run would not win the time back


@dataclass(frozen=True)
class Settings:
    digits: int = 8
    samples: int = 40_000
    maps: int = 48
    diagonal: bool = True  #: a third of the maps drift left, and a third right
    hard: bool = True  #: piecewise-linear units, with a cost on saturating them
    drop: float = 0.1
    copies: int = 3  #: relaxation: so many sets of weights take turns, until they are pulled to one
    relaxed: float = 0.3  #: the share of the steps before they are one
    curriculum: float = 0.4  #: the share of the steps over which longer examples are let in
    noise: float = 1e-4  #: on the gradient
    optimizer: str = "muon"
    rate: float = 0.02
    steps: int = 1200
    batch: int = 32

    def __post_init__(self) -> None:
        if self.diagonal and self.maps % 3:
            raise BadInput(f"diagonal gates need maps to be a multiple of 3, not {self.maps}")


def _neighbours(cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    padded = pad(cells, (0, 0, 1, 1))
    return padded[:, :-2], cells, padded[:, 2:]


def cgru(
    state: Tensor,
    weights: Tensor,
    bias: Tensor,
    diagonal: bool,
    hard: bool,
    drop: float,
) -> tuple[Tensor, Tensor]:
    """One step on `[batch, cell, map]`, and how saturated each cell is."""
    maps, around = state.shape[-1], _neighbours(state)
    gates = linear(torch.cat(around, -1), weights[: 2 * maps]) + bias[: 2 * maps]
    opened = (gates + 1) / 2 if hard else 1.2 * gates.sigmoid() - 0.1
    keep, reset = opened.clamp(0, 1).chunk(2, -1)
    fresh = (
        linear(torch.cat(_neighbours(reset * state), -1), weights[2 * maps :]) + bias[2 * maps :]
    )
    excess = (torch.cat([gates, fresh], -1).abs() - 0.9).relu().sum(-1)
    fresh = dropout(fresh.clamp(-1, 1) if hard else fresh.tanh(), drop, training=drop > 0)
    kept = state
    if diagonal:
        kept = torch.cat([cells.chunk(3, -1)[side] for side, cells in enumerate(around)], -1)
    return fresh + keep * (kept - fresh), excess


@cache
def _fused_cgru() -> Callable[..., tuple[Tensor, Tensor]]:
    """The same step, fused, if there is a compiler."""
    if not can_compile("cpu"):
        return cgru
    compiled = torch.compile(cgru, dynamic=False)

    def step(state: Tensor, *rest: Any) -> tuple[Tensor, Tensor]:
        torch._dynamo.maybe_mark_dynamic(state, 1)  # one compilation serves every length
        with torch._dynamo.config.patch(suppress_errors=True):  # a faulty compiler only slows us
            return compiled(state, *rest)

    return step


class NeuralGPU(nn.Module):
    def __init__(self, base: int, settings: Settings) -> None:
        super().__init__()
        self.settings, maps = settings, settings.maps
        self.embed, self.head = nn.Embedding(base + 1, maps), nn.Linear(maps, base)
        nn.init.normal_(self.embed.weight, std=0.5)
        start = torch.randn(3 * maps, 3 * maps) / math.sqrt(3 * maps)
        self.weights = nn.Parameter(0.5 * start.repeat(settings.copies, 1))
        self.bias = nn.Parameter(torch.tensor([0.7, 0.5, 0.0]).repeat_interleave(maps))

    @property
    def parameter_count(self) -> int:
        """The number of weights, counting the relaxed copies once."""
        spare = self.weights.numel() - self.weights.numel() // self.settings.copies
        return sum(p.numel() for p in self.parameters()) - spare

    def forward(self, cells: Tensor, pull: Tensor | float = 1.0) -> tuple[Tensor, Tensor]:
        """Each cell's digit scores, and the total saturation. `pull` draws the copies together."""
        chosen = self.settings
        copies = self.weights.unflatten(0, (chosen.copies, -1))
        turns = (copies + pull * (copies.mean(0) - copies)).unbind()
        state, excesses = self.embed(cells).tanh(), []
        apply = _fused_cgru() if self.training and chosen.steps >= COMPILE_FROM else cgru
        options = chosen.diagonal, chosen.hard, chosen.drop * self.training
        for step in range(cells.shape[1]):
            state, excess = apply(state, turns[step % chosen.copies], self.bias, *options)
            excesses.append(excess)
        return self.head(state), torch.stack(excesses).sum()


def laid_out(task: Arithmetic, pairs: examples.Pairs) -> tuple[np.ndarray, np.ndarray]:
    """The cells `a`, operator, `b`, and the result's digits that should replace them."""
    operator = np.full((len(pairs), 1), task.base)
    return np.hstack([pairs[:, 0], operator, pairs[:, 1]]), examples.worked(task, pairs)[0]


def learn(task: Arithmetic, chosen: Settings, seed: int, device: str, checkpoint: Path) -> Learned:
    groups = examples.training_pairs(task, chosen.samples, chosen.digits, seed)
    data = [torch.from_numpy(np.stack(laid_out(task, pairs))).to(device) for pairs in groups]
    torch.manual_seed(seed)
    model = NeuralGPU(task.base, chosen).to(device)

    def batches(step: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        done = (step + 1) / chosen.steps
        longest = math.ceil(chosen.digits * done / max(chosen.curriculum, done))
        rows = torch.from_numpy(rng.integers(len(groups[0]), size=chosen.batch))
        batch = data[examples.draw_length(rng, min(longest, chosen.digits)) - 1]
        pull = torch.tensor(done / max(chosen.relaxed, done))
        return batch[:, rows.to(device, non_blocking=True)], pull

    def loss(batch: Tensor, pull: Tensor) -> Tensor:
        scores, excess = model(batch[0], pull)
        error = cross_entropy(scores.flatten(0, 1), batch[1].flatten())
        return error + chosen.hard * SATURATION * excess * (error / (excess + 1)).detach()

    @torch.no_grad()
    def judge(texts: Sequence[str]) -> Marks:
        given, wanted = laid_out(task, examples.pairs_of(task, texts))
        scores, _ = model(torch.from_numpy(given).to(device))
        return (scores.argmax(-1).cpu().numpy() == wanted).all(axis=1)

    rate = 0.003 if chosen.optimizer == "muon" else chosen.rate
    recipe = Recipe(
        chosen.steps, rate, chosen.optimizer, chosen.rate, warm_up=30, noise=chosen.noise
    )
    run = fit(
        model, loss, batches, recipe, seed=seed, device=device, rounds=10, checkpoint=checkpoint
    )
    samples = examples.count_distinct(groups)
    return Learned(judge, samples, chosen.digits, model.parameter_count, run.seconds, run.losses)
