"""The studies' recipes. To the library's optimiser they add Adam-atan2, noise and an average."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from dfst_lib.errors import BadInput
from dfst_lib.learn.module_optimizer import ModuleOptimizer, joined, parted

OPTIMIZERS = ("adamw", "adam-atan2", "muon")


@dataclass(frozen=True)
class Recipe:
    """How to train. The rate warms up, holds, then decays to `floor` times itself."""

    steps: int
    rate: float  #: Adam's
    optimizer: str = "adamw"
    muon_rate: float = 0.02
    betas: tuple[float, float] = (0.9, 0.95)
    epsilon: float = 1e-8
    weight_decay: float = 0.0  #: decoupled, on all but vectors
    clip: float = 1.0  #: the gradient's largest norm; 0 for no limit
    warm_up: int = 100
    hold: float = 0.5  #: the share of the steps before the decay
    cosine: bool = False  #: the decay's shape, if not linear
    floor: float = 0.0
    average: float = 0.0  #: if not 0, the decay of a running average that the model ends with
    noise: float = 0.0  #: gradient noise, of deviation noise × step^(−1/4)

    def __post_init__(self) -> None:
        if self.optimizer not in OPTIMIZERS:
            raise BadInput(
                f"optimizer must be one of {', '.join(OPTIMIZERS)}, not {self.optimizer!r}"
            )
        if self.steps < 1:
            raise BadInput(f"steps must be at least 1, not {self.steps}")

    def relative_rate(self, step: int) -> float:
        """The learning rate at `step`, counted from 0, divided by the peak rate."""
        decayed = max(step / self.steps - self.hold, 0) / max(1 - self.hold, 1e-9)
        left = (1 + math.cos(math.pi * decayed)) / 2 if self.cosine else 1 - decayed
        return min((step + 1) / max(self.warm_up, 1), 1) * (self.floor + (1 - self.floor) * left)


class Optimizer(ModuleOptimizer):
    """Updates a model as a `Recipe` says."""

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        muon_rate = recipe.muon_rate if recipe.optimizer == "muon" else None
        super().__init__(model, recipe.rate, muon_rate, recipe.betas, recipe.weight_decay)
        self.recipe, self.clip, self.epsilon = recipe, recipe.clip, recipe.epsilon
        if recipe.average:
            self.state["average"] = joined(self.parameters)

    def _clipped(self, gradient: Tensor) -> Tensor:
        gradient = super()._clipped(gradient)
        if noise := self.recipe.noise:
            gradient.add_(torch.randn_like(gradient).mul_(noise * self.state["count"] ** -0.25))
        return gradient

    def _ratio(self, mean: Tensor, spread: Tensor) -> Tensor:
        if self.recipe.optimizer == "adam-atan2":
            return mean.atan2_(spread)
        return super()._ratio(mean, spread)

    @torch.no_grad()
    def step(self, gradients: tuple[Tensor, ...], share: Tensor) -> None:
        super().step(gradients, share)
        if self.recipe.average:  # a plain mean at first, so that a short run forgets its start too
            weight = (1 / self.state["count"]).clamp_(min=1 - self.recipe.average)
            self.state["average"].lerp_(joined(self.parameters), weight)

    @torch.no_grad()
    def swap_average(self) -> None:
        """Exchange the weights and their running average, if the recipe keeps one."""
        if self.recipe.average:
            weights = joined(self.parameters)
            torch._foreach_copy_(self.parameters, parted(self.state["average"], self.parameters))
            self.state["average"].copy_(weights)
