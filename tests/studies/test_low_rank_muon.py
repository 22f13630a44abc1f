"""Low-rank Muon against its plain references: an exact SVD, and the ordinary optimizer."""

from copy import deepcopy

import pytest
import torch
from torch import nn

from dfst_studies.neural.low_rank import MOMENTUM, RANK, LowRankMuon
from dfst_studies.neural.optimizer import Optimizer, Recipe

RECIPE = Recipe(10, 0.01, "muon", muon_rate=0.1)


def last_change(optimizer_class, layer, gradients):
    """How the last step moves a linear layer, whose matrix has these gradients in turn."""
    optimizer = optimizer_class(layer, RECIPE)
    for gradient in gradients:
        before = deepcopy(layer.state_dict())
        loss = (layer(torch.eye(layer.in_features)[None]) * gradient.T).sum()
        optimizer.step(torch.autograd.grad(loss, optimizer.parameters), torch.tensor(0.5))
    return {name: weight - before[name] for name, weight in layer.state_dict().items()}


@pytest.mark.parametrize(("inputs", "outputs", "scale"), [(48, 192, 2), (96, 48, 1), (8, 8, 1)])
def test_a_steady_gradient_moves_a_matrix_along_its_leading_directions(inputs, outputs, scale):
    torch.manual_seed(inputs)
    left, values, right = torch.linalg.svd(torch.randn(outputs, inputs), full_matrices=False)
    values[RANK:] /= 10
    gradients = [left * values @ right] * 200
    layer = nn.Linear(inputs, outputs)
    ours = last_change(LowRankMuon, deepcopy(layer), gradients)
    exact = -0.5 * RECIPE.muon_rate * scale * left[:, :RANK] @ right[:RANK]
    torch.testing.assert_close(ours["weight"], exact, atol=1e-4, rtol=0)
    torch.testing.assert_close(ours["bias"], last_change(Optimizer, layer, gradients)["bias"])


def test_the_momentum_of_a_matrix_within_the_rank_is_exact():
    torch.manual_seed(0)
    layer, gradients = nn.Linear(20, 6), torch.randn(5, 6, 20)
    optimizer = LowRankMuon(layer, Recipe(10, 0.01, "muon", muon_rate=0.1, clip=0))
    plain = torch.zeros(6, 20)
    for gradient in gradients:
        loss = (layer(torch.eye(20)) * gradient.T).sum()
        optimizer.step(torch.autograd.grad(loss, optimizer.parameters), torch.tensor(1.0))
        plain = MOMENTUM * plain + gradient
    torch.testing.assert_close(optimizer.state["left0"] @ optimizer.state["right0"].T, plain)


def test_a_recipe_that_it_would_not_follow_is_refused():
    with pytest.raises(ValueError, match="no decay"):
        LowRankMuon(nn.Linear(2, 2), Recipe(1, 0.1, "muon", weight_decay=0.1))
