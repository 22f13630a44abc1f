"""Low-rank Muon against its plain references: an exact SVD, and the ordinary optimizer."""

from copy import deepcopy

import pytest
import torch
from torch import nn

from dfst_lib.learn.module_optimizer import Optimizer, Recipe
from dfst_studies.neural.low_rank import RANK, LowRankMuon

RECIPE = Recipe(10, 0.01, "muon", muon_rate=0.1)


def last_change(optimizer_class, model, gradients, steps):
    optimizer = optimizer_class(model, RECIPE)
    for _ in range(steps):
        before = deepcopy(model.state_dict())
        optimizer.step([gradients[p.ndim].clone() for p in optimizer.parameters], torch.tensor(0.5))
    return {name: weight - before[name] for name, weight in model.state_dict().items()}


@pytest.mark.parametrize(("inputs", "outputs", "scale"), [(48, 192, 2), (96, 48, 1), (8, 8, 1)])
def test_a_steady_gradient_moves_a_matrix_along_its_leading_directions(inputs, outputs, scale):
    torch.manual_seed(inputs)
    left, values, right = torch.linalg.svd(torch.randn(outputs, inputs), full_matrices=False)
    values = 0.8 ** torch.arange(len(values))
    gradients = {1: torch.randn(outputs), 2: left * values @ right}
    model = nn.Linear(inputs, outputs)
    ours = last_change(LowRankMuon, deepcopy(model), gradients, 60)
    exact = -0.5 * RECIPE.muon_rate * scale * left[:, :RANK] @ right[:RANK]
    torch.testing.assert_close(ours["weight"], exact, atol=1e-4, rtol=0)
    torch.testing.assert_close(ours["bias"], last_change(Optimizer, model, gradients, 60)["bias"])


def test_a_recipe_that_it_would_not_follow_is_refused():
    with pytest.raises(ValueError, match="no decay"):
        LowRankMuon(nn.Linear(2, 2), Recipe(1, 0.1, "muon", weight_decay=0.1))
