from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from dfst_lib.errors import BadInput
from dfst_studies.neural.blocks import attend
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.serrm import train as training
from dfst_studies.serrm.model import SERRM, Architecture, SymbolAttention, attend_by_sums
from dfst_studies.serrm.train import Slots, Supervision, log_stablemax, predict, train
from dfst_studies.serrm.variants import Vanilla

TINY = Architecture(6, 2, width=16, heads=3, head_width=8, inner=16, rounds=2, cycles=1, prefix=2)


def made(shape=TINY, kind=SERRM):
    torch.manual_seed(0)
    return kind(shape).eval()


def last_logits(model, grids, symbols=0):
    return [*model.unroll(grids, 2, symbols=symbols)][-1].detach()


def commutes(model, order, size=(4, 4)):
    """Whether renaming the ordinary symbols of the input renames the output."""
    names = torch.tensor([0, 1, *order])
    grids = torch.randint(len(names), (2, *size), generator=torch.Generator().manual_seed(0))
    before, after = (last_logits(model, g, len(names)) for g in (grids, names[grids]))
    assert before.shape == (2, *size, len(names)) and before[..., 2:].std(-1).min() > 1e-4
    return torch.allclose(after[..., names], before, atol=1e-4)


@settings(max_examples=15)
@given(
    st.integers(3, 8).flatmap(lambda count: st.permutations(range(2, 2 + count))),
    st.tuples(st.integers(2, 5), st.integers(2, 5)),
)
def test_permuting_symbols_permutes_the_output(order, size):
    assert commutes(made(), order, size)


def test_the_model_for_mazes_and_the_baseline_are_not_equivariant():
    assert not commutes(made(replace(TINY, equivariant=False)), [3, 4, 5, 2])
    assert not commutes(made(kind=Vanilla), [3, 4, 5, 2])


def test_the_special_symbols_are_not_interchangeable():
    zeros = torch.zeros(1, 2, 2, dtype=torch.long)
    before, after = last_logits(made(), zeros), last_logits(made(), zeros + 1)
    assert not torch.allclose(before[..., 0], after[..., 1], atol=1e-3)


def test_one_set_of_weights_takes_every_size():
    model = made(replace(TINY, rounds=1, blocks=1))
    for side in (4, 9, 16, 25):
        grids = np.ones((1, side, side), np.uint8)
        assert predict(model, grids, [1], symbols=side + 2).shape == (1, 1, side, side)


@pytest.mark.parametrize("kind", [SERRM, Vanilla])
def test_without_equivariance_new_symbols_are_refused(kind):
    with pytest.raises(BadInput, match="knows 6 symbols, not 7"):
        made(replace(TINY, equivariant=False), kind).embed(torch.zeros(1, 2, 2), symbols=7)


def test_only_the_held_symbol_is_embedded():
    model = made(replace(TINY, prefix=0))
    embedded = model.embed(torch.tensor([[[1, 4, 5]]]))[0]
    assert embedded.any(-1).nonzero().tolist() == [[1, 0], [4, 1], [5, 2]]
    assert torch.equal(embedded[4, 1], embedded[5, 2])
    assert torch.allclose(embedded[1, 0], model.embedding[1] * 6**0.5)


def test_half_of_the_pairs_turn_with_the_row_and_the_prefix_with_nothing():
    angles = made(replace(TINY, head_width=64)).angles(torch.Size([3, 5]))
    speeds = 10_000 ** (-4 * torch.arange(16) / 64)
    assert torch.allclose(angles[2 * 5 + 3], torch.cat([2 * speeds, 3 * speeds]))
    assert angles.shape == (17, 32) and not angles[15:].any()


def test_attention_over_symbols_is_plain_attention():
    layer, z = SymbolAttention(16, 2, 4), torch.randn(2, 3, 5, 16)
    plain = torch.stack([layer(z[:, :, cell]) for cell in range(5)], 2)
    assert torch.allclose(layer.over_symbols(z), plain, atol=1e-5)
    qkv = torch.randn(3, 4, 2, 5, 8)
    assert torch.allclose(attend_by_sums(*qkv), attend(*qkv), atol=1e-5)


def test_only_the_last_cycles_have_gradients():
    model, graded = made(replace(TINY, rounds=3, cycles=2)), []
    model.blocks[0].register_forward_hook(lambda _, __, z: graded.append(z.requires_grad))
    next(model.unroll(torch.zeros(1, 2, 2), 1))
    assert graded == [False] * 4 + [True] * 2


def test_stablemax():
    logits = torch.tensor([-1.0, 0.0, 1.5], requires_grad=True)
    assert torch.allclose(log_stablemax(logits).exp(), torch.tensor([0.5, 1, 2.5]) / 4)
    assert torch.autograd.grad(log_stablemax(logits)[0], logits)[0].isfinite().all()


def test_a_slot_keeps_its_example_until_its_last_step():
    ones = torch.ones(2, 2, 2, dtype=torch.long)
    slots, held, losses = Slots(made(), Supervision(steps=3, stop=0), ones), [], []
    for offered in (2, 3, 4, 2, 3, 4, 5):
        losses.append(slots(ones * offered, ones * offered).item())
        held.append(slots.grids[0, 0, 0].item())
    assert held == [2] * 6 + [5] and slots.age.tolist() == [1, 1]
    assert losses[0] == losses[3] != losses[1]  # the state began again, and only then


def test_slots_stop_at_the_given_rate():
    ones = torch.ones(2000, 1, 1, dtype=torch.long)
    (slots := Slots(made(), Supervision(stop=0.2), ones))(ones, ones)
    assert 0.17 < (slots.age == 0).float().mean() < 0.23


@pytest.mark.parametrize(("bias", "explore", "stopped"), [(5, 0, 1), (-5, 0, 0), (5, 1, 0)])
def test_the_vanilla_model_halts_itself(bias, explore, stopped):
    model, ones = made(kind=Vanilla), torch.ones(8, 2, 2, dtype=torch.long)
    torch.nn.init.constant_(model.halt_head.bias, bias)
    (slots := Slots(model, Supervision(explore=explore), ones))(ones, ones)
    assert (slots.age == 0).float().mean() == stopped


def test_padding_is_not_scored():
    model, grids, targets = made(), torch.tensor([[[2, 3, 1]]]), torch.tensor([[[4, 0, 0]]])
    wanted = -log_stablemax(next(model.unroll(grids, 1)))[0, 0, 0, 4]
    assert torch.allclose(Slots(model, Supervision(ignore=0), grids)(grids, targets), wanted)


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
        ),
    ],
)
def test_task_embeddings_tell_tasks_apart(device):
    model, tasks, blank = made(replace(TINY, tasks=3)), np.arange(2), np.ones((2, 2, 2), np.uint8)
    targets = blank * np.uint8([2, 5])[:, None, None]
    rule = Supervision(steps=1, task_rate=0.05)
    train(
        model, lambda *_: (blank, targets, tasks), Recipe(60, 0.01, warm_up=1), rule, device=device
    )
    assert (predict(model, blank, [1], tasks)[0] == targets).all()
    assert model.task_table.any(1).tolist() == [True, True, False]


def test_prediction_in_parts_is_prediction_at_once(monkeypatch):
    model, grids = made(), np.random.default_rng(0).integers(6, size=(5, 3, 4))
    monkeypatch.setattr(training, "mixed_precision", lambda _: torch.no_grad())
    monkeypatch.setitem(training.TOKENS_AT_ONCE, "cpu", 150)
    wanted = last_logits(model, torch.tensor(grids))[..., 2:].argmax(-1) + 2
    assert (predict(model, grids, [1, 2], among=slice(2, 6))[1] == wanted.numpy()).all()


def test_a_settled_answer_takes_no_more_steps(monkeypatch):
    """The first grid is sure and steady, the second unsure, and the third keeps changing."""
    model, sizes = made(replace(TINY, prefix=0)), []

    def step(state, embedded, *_):
        sizes.append(len(state))
        held = embedded.any(-1)[..., 0].long().argmax(1)
        answer = torch.where(held == 4, len(sizes) % 2, held)
        logits = torch.eye(6)[answer] * torch.where(held == 3, 1, 9)[:, None]
        return state, logits[:, None, None], None

    monkeypatch.setattr(model, "step", step)
    found = predict(model, np.arange(2, 5).reshape(3, 1, 1), [3, 4], settle=0.9)
    assert found.reshape(2, 3).tolist() == [[2, 3, 1], [2, 3, 0]] and sizes == [3, 3, 2, 2]
