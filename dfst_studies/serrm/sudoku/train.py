"""Train the paper's network, or its rival, on 9×9 puzzles."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from dfst_studies.neural.loop import History, can_compile
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.neural.plan import Plan
from dfst_studies.serrm.model import Architecture, Recurrent
from dfst_studies.serrm.sudoku.data import Puzzles, relabelled
from dfst_studies.serrm.sudoku.model import Network, build
from dfst_studies.serrm.sudoku.spread import Spread, SpreadSlots
from dfst_studies.serrm.train import Supervision, train


@dataclass(frozen=True)
class SudokuPlan(Plan):
    """How a network is trained on Sudoku: all but its data and its seed."""

    architecture: Architecture
    recipe: Recipe
    supervision: Supervision
    batch: int
    spread: Spread = field(default_factory=Spread)

    def flops(self) -> int:
        """The floating-point operations of the matrix products in the whole run."""
        model, grid = build(self.architecture), torch.zeros(1, 9, 9, dtype=torch.long)
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            next(model.unroll(grid, 1)).sum().backward()
        return counter.get_total_flops() * self.batch * self.recipe.steps


def _worth_compiling(plan: SudokuPlan, device: str) -> bool:
    if device == "cpu" and plan.architecture.drop:
        return False  # compiled code draws so many random numbers at half the speed
    return can_compile(device) and plan.recipe.steps * plan.batch >= 5_000


def learn(
    plan: SudokuPlan,
    pool: Puzzles,
    seed: int = 0,
    device: str = "cpu",
    start: Recurrent | None = None,
    **options: Any,
) -> tuple[Network, History]:
    """Train a network, from the weights of `start` if that is given. `options` go to `train`."""
    torch.manual_seed(seed)
    network = Network(build(plan.architecture))
    if start:
        network.model.load_state_dict(start.state_dict())
    rng, count = np.random.default_rng(seed), len(pool.grids)
    pool = relabelled(pool, rng)
    if plan.spread.slots:
        pool = Puzzles(*np.concatenate([pool, plan.spread.puzzles(pool, rng)], 1))
        options["make_slots"] = partial(SpreadSlots, spread=plan.spread)
    pairs = torch.from_numpy(network.symbols_of(np.stack(pool))).to(device)
    firsts = count * (torch.arange(plan.batch, device=device) < plan.spread.slots)

    def batches(step: int, rng: np.random.Generator) -> tuple[Tensor, ...]:
        return pairs[:, firsts + torch.randint(count, (plan.batch,), device=device)].unbind()

    options = {"rounds": 10, "compiled": _worth_compiling(plan, device), "seed": seed} | options
    history = train(network.model, batches, plan.recipe, plan.supervision, device=device, **options)
    return network, history
