"""AdamW, Adam-atan2 and Muon for any torch module, written so that a step never waits for a GPU.

All that changes from step to step is a tensor, which lets a CUDA graph replay the step.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from dfst_lib.errors import BadInput

OPTIMIZERS = ("adamw", "adam-atan2", "muon")
#: Under Muon, a parameter with one of these in its name goes to Adam, as any but a matrix does.
ADAM_NAMES = ("embed", "head")
#: Muon's Newton–Schulz iteration, and the coefficients of its odd polynomial.
ITERATIONS, LINEAR, CUBIC, QUINTIC = 5, 3.4445, -4.775, 2.0315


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


def _newton_schulz(x: Tensor) -> Tensor:
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=CUBIC, alpha=QUINTIC), x, beta=LINEAR)
    return x


def _newton_schulz_factor(gram: Tensor) -> Tensor:
    """What `_newton_schulz` multiplies x by, from x xᵀ: cheaper for a wide x, in float32."""
    whole = None
    for left in reversed(range(ITERATIONS)):
        factor = gram.baddbmm(gram, gram, beta=CUBIC, alpha=QUINTIC)
        factor.diagonal(dim1=1, dim2=2).add_(LINEAR)
        whole = factor if whole is None else factor @ whole
        if left:
            gram = factor @ gram @ factor
    assert whole is not None
    return whole


def orthogonalised(matrices: Tensor) -> Tensor:
    """Each of `[count, rows, columns]` with its singular values brought near 1 (Newton–Schulz)."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices * (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7).reciprocal()
    if x.is_cpu and max(x.shape[1:]) >= 2 * min(x.shape[1:]):
        return x @ _newton_schulz_factor(x.mT @ x) if tall else _newton_schulz_factor(x @ x.mT) @ x
    x = x.bfloat16() if x.is_cuda else x
    return (_newton_schulz(x.mT).mT if tall else _newton_schulz(x)).to(matrices.dtype)


class Optimizer:
    """Updates those of a model's parameters that require a gradient."""

    MUON_MOMENTUM = 0.95

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        groups: dict[torch.Size | None, list[Tensor]] = defaultdict(list)  # Muon's, by shape
        groups[None] = []
        for name, p in model.named_parameters():
            if p.requires_grad:
                hidden = p.ndim == 2 and not any(word in name for word in ADAM_NAMES)
                groups[p.shape if hidden and recipe.optimizer == "muon" else None].append(p)
        self.recipe, self.groups = recipe, groups
        #: in the order in which `step` takes their gradients
        self.parameters = [p for group in groups.values() for p in group]
        self.sizes = [sum(p.numel() for p in group) for group in groups.values()]
        zeros = self.parameters[0].new_zeros
        #: all that a checkpoint must hold, changed in place only
        self.state = {"count": zeros(()), "mean": zeros(sum(self.sizes))}
        self.state["square"] = zeros(self.sizes[0])
        if recipe.average:
            self.state["average"] = _joined(self.parameters)

    def _adam(self, gradient: Tensor, mean: Tensor) -> Tensor:
        (beta1, beta2), count, square = self.recipe.betas, self.state["count"], self.state["square"]
        mean.lerp_(gradient, 1 - beta1)
        square.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        top = mean / (1 - torch.pow(beta1, count))
        bottom = (square / (1 - torch.pow(beta2, count))).sqrt_()
        if self.recipe.optimizer == "adam-atan2":
            return top.atan2_(bottom)
        return top.div_(bottom.add_(self.recipe.epsilon))

    def _muon(self, gradient: Tensor, mean: Tensor, shape: torch.Size) -> Tensor:
        mean.lerp_(gradient, 1 - self.MUON_MOMENTUM)
        ahead = gradient.lerp(mean, self.MUON_MOMENTUM).view(-1, *shape)
        return orthogonalised(ahead).flatten() * max(shape[0] / shape[1], 1) ** 0.5

    @torch.no_grad()
    def step(self, gradients: tuple[Tensor, ...], share: Tensor) -> None:
        """One update, at `share` of the peak rates."""
        recipe, gradient, count = self.recipe, _joined(gradients), self.state["count"].add_(1)
        if recipe.clip:
            gradient.mul_((recipe.clip / (gradient.norm() + 1e-6)).clamp_(max=1))
        if recipe.noise:
            gradient.add_(torch.randn_like(gradient).mul_(recipe.noise * count**-0.25))
        parts = gradient.split(self.sizes), self.state["mean"].split(self.sizes)
        for (shape, group), part, mean in zip(self.groups.items(), *parts, strict=True):
            if not group:
                continue
            rate = share * (recipe.rate if shape is None else recipe.muon_rate)
            change = self._adam(part, mean) if shape is None else self._muon(part, mean, shape)
            if recipe.weight_decay and (decaying := [p for p in group if p.ndim > 1]):
                torch._foreach_mul_(decaying, 1 - rate * recipe.weight_decay)
            torch._foreach_sub_(group, _parted(change.mul_(rate), group))
        if recipe.average:  # a plain mean at first, so that a short run forgets its start too
            weight = (1 / count).clamp_(min=1 - recipe.average)
            self.state["average"].lerp_(_joined(self.parameters), weight)

    @torch.no_grad()
    def swap_average(self) -> None:
        """Exchange the weights and their running average, if the recipe keeps one."""
        if self.recipe.average:
            weights = _joined(self.parameters)
            torch._foreach_copy_(self.parameters, _parted(self.state["average"], self.parameters))
            self.state["average"].copy_(weights)


def _joined(tensors: list[Tensor] | tuple[Tensor, ...]) -> Tensor:
    return torch.cat([tensor.detach().flatten() for tensor in tensors])


def _parted(flat: Tensor, like: list[Tensor]) -> list[Tensor]:
    parts = flat.split([tensor.numel() for tensor in like])
    return [part.view_as(tensor) for part, tensor in zip(parts, like, strict=True)]
