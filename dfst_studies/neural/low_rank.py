"""Muon on a few directions of each matrix, for a model that is too wide for Muon on a CPU.

Muon sets all singular values of an update to 1, which for GPT-2 costs ten times as much as the
gradient of a small batch. This keeps the largest `RANK` of them and drops the rest. As in Dion
(Ahn et al., 2025), each step refines the last step's directions by one power iteration.
"""

import torch
from torch import Tensor, nn

from dfst_lib.learn.module_optimizer import Optimizer, Recipe

RANK, MOMENTUM = 32, 0.9


def leading_directions(matrix: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    """Better guesses of the leading left and right singular vectors, from a guess of the right."""
    left = torch.linalg.qr(matrix @ right).Q
    return left, nn.functional.normalize(matrix.T @ left, dim=0)


class LowRankMuon(Optimizer):
    """It works on one matrix at a time, in place, and overwrites the gradients that it is given.

    The recipe's optimizer must be Muon, with no weight decay, noise or average.
    """

    def __init__(self, model: nn.Module, recipe: Recipe) -> None:
        if recipe.optimizer != "muon" or recipe.weight_decay or recipe.noise or recipe.average:
            raise ValueError("low-rank Muon takes a Muon recipe with no decay, noise or average")
        super().__init__(model, recipe)
        self.first = len(self.groups[None])  #: the index of the first parameter that is not Adam's
        for index, matrix in enumerate(self.parameters[self.first :]):
            rank = min(RANK, *matrix.shape)
            self.state[f"right{index}"] = matrix.new_empty(matrix.shape[1], rank).normal_()

    @torch.no_grad()
    def step(self, gradients: tuple[Tensor, ...], share: Tensor) -> None:
        recipe, first, scale = self.recipe, self.first, 1.0
        self.state["count"].add_(1)
        if recipe.clip:
            scale = min(recipe.clip / (nn.utils.get_total_norm(gradients).item() + 1e-6), 1)
        sizes = [matrix.numel() for matrix in self.parameters[first:]]
        adam_mean, *means = self.state["mean"].split([self.sizes[0], *sizes])
        joined = torch.cat([gradient.flatten() for gradient in gradients[:first]]) * scale
        changes = self._adam(joined, adam_mean).split([p.numel() for p in self.groups[None]])
        for weight, change in zip(self.groups[None], changes, strict=True):
            weight.sub_(change.view_as(weight), alpha=share.item() * recipe.rate)
        matrices = zip(self.parameters[first:], gradients[first:], means, strict=True)
        for index, (weight, gradient, flat_mean) in enumerate(matrices):
            mean = flat_mean.view_as(weight).lerp_(gradient.mul_(scale), 1 - MOMENTUM)
            guess = self.state[f"right{index}"]
            left, right = leading_directions(gradient.lerp_(mean, MOMENTUM), guess)
            guess.copy_(right)
            rate = share.item() * recipe.muon_rate * max(len(left) / len(right), 1) ** 0.5
            weight.addmm_(left, right.T, alpha=-rate)
