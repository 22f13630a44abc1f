"""Train one model on 9×9 puzzles."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.neural.devices import can_compile
from dfst_studies.neural.loop import History
from dfst_studies.serrm.model import Architecture
from dfst_studies.serrm.sudoku.data import Corpus
from dfst_studies.serrm.sudoku.hint import Hint
from dfst_studies.serrm.sudoku.network import Network, build
from dfst_studies.serrm.sudoku.puzzles import relabelled
from dfst_studies.serrm.sudoku.scoring import accuracy
from dfst_studies.serrm.training import Supervision, train


@dataclass(frozen=True)
class Plan:
    architecture: Architecture
    recipe: Recipe
    supervision: Supervision
    batch: int
    relabel: bool = True  #: symbol augmentation: each copy of a puzzle has its digits permuted
    hint: float = 0.0  #: the first weight of a `Hint`, which is gone halfway through training

    @classmethod
    def from_json(cls, plan: dict[str, Any]) -> "Plan":
        parts = {"architecture": Architecture, "recipe": Recipe, "supervision": Supervision}
        return cls(**plan | {name: part(**plan[name]) for name, part in parts.items()})


def worth_compiling(plan: Plan, device: str) -> bool:
    return can_compile(device) and plan.recipe.steps * plan.batch >= 5_000


def learn(
    plan: Plan, corpus: Corpus, seed: int = 0, device: str = "cpu", **options: Any
) -> tuple[Network, History]:
    """The history's curve has FSR and GPA on the 9×9 validation set. `options` go to `train`."""
    torch.manual_seed(seed)
    network, pool = Network(build(plan.architecture)), corpus.training
    pool = relabelled(pool, np.random.default_rng(seed)) if plan.relabel else pool
    pairs = torch.from_numpy(network.symbols_of(np.stack(pool))).to(device)

    def batches(step: int, rng: np.random.Generator) -> tuple[Tensor, ...]:
        return pairs[:, torch.randint(pairs.shape[1], (plan.batch,), device=device)].unbind()

    defaults: dict[str, Any] = {
        "watch": lambda _: accuracy(network, corpus.validation[9]),
        "rounds": 10,
    }
    options = defaults | {"compiled": worth_compiling(plan, device)} | options
    if plan.hint:
        hint = Hint(plan.architecture.heads, plan.hint, -(-plan.recipe.steps // 2))
        options["penalty"], network.model.spy = hint, hint.see
    history = train(
        network.model, batches, plan.recipe, plan.supervision, seed=seed, device=device, **options
    )
    network.model.spy = None
    return network, history
