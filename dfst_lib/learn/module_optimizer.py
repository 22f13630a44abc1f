"""AdamW and Muon for any torch module, written so that a step never waits for a GPU."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from dfst_lib.kernels.orthogonal import orthogonalised

#: Under Muon, a parameter with one of these in its name goes to Adam, as any but a matrix does.
ADAM_NAMES = ("embed", "head")
MUON_MOMENTUM = 0.95


class ModuleOptimizer:
    """AdamW; or, with a `muon_rate`, Muon for the hidden matrices and AdamW for the rest.

    All that changes from step to step is a tensor, which lets a CUDA graph replay the step.
    """

    clip, epsilon = 1.0, 1e-8  # the gradient's largest norm, if not 0; and Adam's epsilon

    def __init__(
        self,
        model: nn.Module,
        rate: float,
        muon_rate: float | None,
        betas: tuple[float, float],
        weight_decay: float,
    ) -> None:
        self.rate, self.muon_rate = rate, muon_rate or 0.0
        self.betas, self.weight_decay = betas, weight_decay
        groups: dict[torch.Size | None, list[Tensor]] = defaultdict(list)  # Muon's, by shape
        groups[None] = []
        for name, p in model.named_parameters():
            if p.requires_grad:
                hidden = p.ndim == 2 and not any(word in name for word in ADAM_NAMES)
                groups[p.shape if hidden and muon_rate else None].append(p)
        self.groups = groups
        #: in the order in which `step` takes their gradients
        self.parameters = [p for group in groups.values() for p in group]
        self.sizes = [sum(p.numel() for p in group) for group in groups.values()]
        zeros = self.parameters[0].new_zeros
        #: all that a checkpoint must hold, changed in place only
        self.state = {"count": zeros(()), "mean": zeros(sum(self.sizes))}
        self.state["square"] = zeros(self.sizes[0])

    def _clipped(self, gradient: Tensor) -> Tensor:
        if self.clip:
            gradient.mul_((self.clip / (gradient.norm() + 1e-6)).clamp_(max=1))
        return gradient

    def _ratio(self, mean: Tensor, spread: Tensor) -> Tensor:
        return mean.div_(spread.add_(self.epsilon))

    def _adam(self, gradient: Tensor, mean: Tensor) -> Tensor:
        (beta1, beta2), count, square = self.betas, self.state["count"], self.state["square"]
        mean.lerp_(gradient, 1 - beta1)
        square.mul_(beta2).addcmul_(gradient, gradient, value=1 - beta2)
        top = mean / (1 - torch.pow(beta1, count))
        return self._ratio(top, (square / (1 - torch.pow(beta2, count))).sqrt_())

    def _muon(self, gradient: Tensor, mean: Tensor, shape: torch.Size) -> Tensor:
        mean.lerp_(gradient, 1 - MUON_MOMENTUM)
        ahead = gradient.lerp(mean, MUON_MOMENTUM).view(-1, *shape)
        return orthogonalised(ahead).flatten() * max(shape[0] / shape[1], 1) ** 0.5

    @torch.no_grad()
    def step(self, gradients: tuple[Tensor, ...], share: Tensor) -> None:
        """One update, at `share` of the peak rates."""
        self.state["count"].add_(1)
        gradient = self._clipped(joined(gradients))
        parts = gradient.split(self.sizes), self.state["mean"].split(self.sizes)
        for (shape, group), part, mean in zip(self.groups.items(), *parts, strict=True):
            if not group:
                continue
            rate = share * (self.rate if shape is None else self.muon_rate)
            change = self._adam(part, mean) if shape is None else self._muon(part, mean, shape)
            if self.weight_decay and (decaying := [p for p in group if p.ndim > 1]):
                torch._foreach_mul_(decaying, 1 - rate * self.weight_decay)
            torch._foreach_sub_(group, parted(change.mul_(rate), group))


def joined(tensors: list[Tensor] | tuple[Tensor, ...]) -> Tensor:
    """All the tensors' entries, in one vector."""
    return torch.cat([tensor.detach().flatten() for tensor in tensors])


def parted(flat: Tensor, like: list[Tensor]) -> list[Tensor]:
    """The inverse of `joined`, for tensors of these shapes."""
    parts = flat.split([tensor.numel() for tensor in like])
    return [part.view_as(tensor) for part, tensor in zip(parts, like, strict=True)]
