import math

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from dfst_lib import BadInput, get_task, traces, train
from dfst_lib.learn.planning import new_trainer
from dfst_lib.learn.rounds import rates, settling_rates
from dfst_lib.learn.settling import add_settling, unrest

TASK, DATA = get_task("add2"), traces("add2")


@pytest.mark.parametrize(
    ("A", "squared_change"),
    [
        ([[0, 0, 0], [1, 0, 0], [0, 1, 1]], 0),  # two states on the way to one that stays
        ([[1, 0], [1, 1]], 1),  # a counter
        ([[0, 1], [1, 0]], 4),  # a parity
    ],
)
def test_only_a_state_that_keeps_changing_is_penalised(A, squared_change):
    assert unrest(torch.tensor(A).float()).item() == pytest.approx(math.log1p(squared_change))


def test_the_gradient_reaches_the_transitions_alone_and_survives_an_overflow():
    torch.manual_seed(0)
    matrix, gradient = torch.eye(4, 16) + 0.02 * torch.randn(4, 16), torch.ones(4, 16)
    A = matrix[:, :4].T.clone().requires_grad_()
    (0.5 * unrest(A)).backward()
    add_settling(matrix, gradient, 0.5)
    assert_close(gradient, 1 + torch.cat([A.grad.T, torch.zeros(4, 12)], dim=1))
    add_settling(1000 * matrix, gradient, 0.5)
    assert gradient.isfinite().all()


def test_settled_follows_longs_schedule_and_then_decays_again_from_a_lower_peak():
    long, settled = (new_trainer(TASK, DATA, recipe=r).config for r in ("long", "settled"))
    first, last = np.split(settling_rates(settled, np.arange(settled.steps)), [long.steps])
    assert first.tolist() == rates(long, np.arange(long.steps)).tolist()
    assert 0.9 < last.max() / (long.rate / 6) < 1  # it decays a little while it warms up
    assert last[-1] == pytest.approx(first[-1], rel=0.01)


def test_the_penalty_acts_in_the_last_quarter_and_brings_the_state_to_rest():
    def snapshots(weight):
        trainer = new_trainer(TASK, DATA, steps=6000, settling=weight)
        return {s.step: s.model(DATA.symbols).A for s in trainer.run()}

    faint, strong = snapshots(1e-30), snapshots(0.01)
    assert torch.equal(faint[4500], strong[4500])
    assert sum(map(unrest, strong[6000])) < sum(map(unrest, faint[6000])) / 100


@pytest.mark.parametrize("setting", [{"recipe": "settled"}, {"settling": 0.1}])
def test_other_controllers_refuse_it(setting):
    with pytest.raises(BadInput, match=r"recipe is for the linear DFST|has no settling"):
        train("add2", controller="softmax", **setting)
