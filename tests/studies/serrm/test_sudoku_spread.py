from dataclasses import replace

import numpy as np
import pytest
import torch

from dfst_studies.serrm.sudoku import plans, train
from dfst_studies.serrm.sudoku.data import Amounts, generate
from dfst_studies.serrm.sudoku.model import build
from dfst_studies.serrm.sudoku.solve import is_valid
from dfst_studies.serrm.sudoku.spread import Spread, SpreadSlots
from dfst_studies.serrm.train import Step, Supervision

SHAPE = replace(plans.FIRST_STAGE.architecture, width=8, inner=8, cycles=1)


@pytest.mark.parametrize("nearness", [True, False])
def test_the_first_places_of_a_batch_get_puzzles_whose_boxes_are_moved(monkeypatch, nearness):
    monkeypatch.setattr(train, "train", lambda _, batches, *__, **___: batches(0, None))
    plan = replace(plans.SPREAD_STAGE, batch=40, spread=Spread(30, nearness=nearness))
    _, batch = train.learn(plan, Amounts(4, 8, 0.5).pool())
    grids, solutions = (part.numpy() for part in batch)
    valid = [*map(is_valid, solutions, grids)]
    assert sum(valid[:30]) < 10 and all(valid[30:])
    assert (np.sort([solutions, solutions.swapaxes(1, 2)]) == np.arange(1, 10)).all()
    assert ((grids == 0) | (grids == solutions)).all()
    shifts = [*np.ndindex(3, 3)]
    restored = [any(is_valid(np.roll(s, by, (0, 1)), 0 * s) for by in shifts) for s in solutions]
    assert all(restored) == nearness


def steps_seen(spread, count):
    """What the model is given at each step, in three slots that keep a puzzle for two steps."""
    torch.manual_seed(0)
    model, grids, seen = build(SHAPE), torch.ones(3, 9, 9, dtype=torch.long), []
    usual = model.embed(grids).flatten(1).norm(dim=1)

    def step(state, embedded, size, lines, sharpness):
        seen.append((embedded.flatten(1).norm(dim=1) / usual, lines.clone(), sharpness))
        return Step(state, torch.zeros(3, 9, 9, 10))

    model.step, slots = step, SpreadSlots(model, Supervision(steps=2, stop=0), grids, spread)
    for _ in range(count):
        slots(grids, grids)
    return [torch.stack(part).detach() for part in zip(*seen, strict=True)]


def test_each_puzzle_draws_its_own_size_and_keeps_it():
    factors, lines, sharpness = steps_seen(Spread(2), 40)
    sides = (10 * factors**2 - 1).round()
    assert {*sides[:, :2].flatten().tolist()} == {4, 16, 25} and (sides[:, 2] == 9).all()
    torch.testing.assert_close(sharpness, 1 / factors)
    assert (lines.diff() > 0).all() and lines.min() == 0 and lines.max() == 24
    assert (lines < sides.clamp(min=9)[..., None, None]).all()
    assert torch.equal(lines[::2], lines[1::2]) and torch.equal(sides[::2], sides[1::2])
    assert len(lines[::2, 0].unique(dim=0)) > 10


@pytest.mark.parametrize("part", range(3))
def test_a_part_of_spread_can_be_left_out(part):
    name = ("embedding", "coordinates", "flattening")[part]
    found = steps_seen(Spread(3, sides=(25,), **{name: False}), 1)
    usual = torch.tensor(1.0), torch.arange(9.0), torch.tensor(1.0)
    assert [*map(torch.allclose, found, usual)] == [index == part for index in range(3)]


def test_each_grid_has_its_own_lines_and_sharpness():
    model, grids = build(SHAPE), torch.tensor(generate(9, 2, 0).grids)

    def logits(*more):
        embedded = model.embed(grids)
        return model.step(model.start(embedded), embedded, grids.shape[1:], *more).logits

    lines = torch.stack([torch.arange(9.0), 3 * torch.arange(9.0) + 1])[:, None].repeat(1, 2, 1)
    plain, mixed = logits(), logits(lines, torch.tensor([1.0, 0.5]))
    model.spacing = 3
    for block in model.blocks:
        block.symbols.qkv.weight.detach()[: SHAPE.head_width] *= 0.5
    assert not torch.allclose(plain[1], logits()[1], atol=1e-2)
    torch.testing.assert_close(mixed, torch.stack([plain[0], logits()[1]]), atol=1e-4, rtol=0)
