"""Muon on a few directions of each matrix, for a model that is too wide for Muon on a CPU.

Muon sets all singular values of its momentum to 1, which for GPT-2 costs ten times as much as the
gradient of a small batch. Here the momentum keeps only its `RANK` leading directions. As in Dion
(Ahn et al., 2025), each step refines the last step's directions by one power iteration. That needs
a gradient only in products with thin matrices, so the gradient itself is never computed.
"""

import weakref
from functools import partial

import torch
from torch import Tensor, nn

from dfst_studies.neural.optimizer import Optimizer, Recipe

RANK, MOMENTUM = 32, 0.9


def shortened(outer: Tensor, inner: Tensor, guess: Tensor) -> tuple[Tensor, Tensor]:
    """Thin factors with `left @ right.T` near `outer.T @ inner`. `left` has orthonormal columns.

    `guess` has a column for each leading right singular vector, and `right` is a better guess.
    """
    left = torch.linalg.qr(outer.T @ (inner @ guess)).Q
    return left, inner.T @ (outer @ left)


def _keep_factors(kept: list[Tensor], _: nn.Module, inputs: tuple[Tensor], output: Tensor) -> None:
    """Put in `kept` a linear layer's input and, on the way back, the gradient of its output."""
    if output.requires_grad:
        kept[:] = [inputs[0].detach()]
        output.register_hook(kept.append)


class LowRankMuon(Optimizer):
    """For a model whose hidden matrices are all in linear layers, each used once in a step.

    The recipe's optimizer must be Muon, with no weight decay, noise or average. Clipping scales all
    gradients, by the norm of those that go to Adam: the embeddings', biases' and norms'.
    """

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        if recipe.optimizer != "muon" or recipe.weight_decay or recipe.noise or recipe.average:
            raise ValueError("low-rank Muon takes a Muon recipe with no decay, noise or average")
        super().__init__(model, recipe)
        self.parameters = self.groups[None]
        self.state["mean"] = torch.zeros_like(self.state["square"])
        self.layers = [module for module in model.modules() if isinstance(module, nn.Linear)]
        self.factors: list[list[Tensor]] = [[] for _ in self.layers]
        for index, (layer, kept) in enumerate(zip(self.layers, self.factors, strict=True)):
            hook = layer.register_forward_hook(partial(_keep_factors, kept))
            weakref.finalize(self, hook.remove)
            # The momentum is left @ right.T, which starts at zero.
            (rows, columns), new = layer.weight.shape, layer.weight.new_zeros
            self.state[f"left{index}"] = new(rows, min(RANK, rows, columns))
            self.state[f"right{index}"] = new(columns, min(RANK, rows, columns)).normal_()

    @torch.no_grad()
    def step(self, gradients: tuple[Tensor, ...], share: Tensor) -> None:
        recipe, scale = self.recipe, 1.0
        self.state["count"].add_(1)
        joined = torch.cat([gradient.flatten() for gradient in gradients])
        if recipe.clip:
            scale = min(recipe.clip / (joined.norm().item() + 1e-6), 1)
        changes = self._adam(joined * scale, self.state["mean"])
        parts = changes.split([weight.numel() for weight in self.parameters])
        for weight, change in zip(self.parameters, parts, strict=True):
            weight.sub_(change.view_as(weight), alpha=share.item() * recipe.rate)
        for index, (layer, kept) in enumerate(zip(self.layers, self.factors, strict=True)):
            left, right = self.state[f"left{index}"], self.state[f"right{index}"]
            x, back = (factor.flatten(0, -2).float() for factor in kept)  # gradient = back.T @ x
            outer, inner = torch.cat([back * scale, MOMENTUM * left.T]), torch.cat([x, right.T])
            found = shortened(outer, inner, nn.functional.normalize(right, dim=0))
            torch._foreach_copy_([left, right], found)
            rate = share.item() * recipe.muon_rate * max(len(left) / len(right), 1) ** 0.5
            layer.weight.addmm_(left, nn.functional.normalize(right, dim=0).T, alpha=-rate)
