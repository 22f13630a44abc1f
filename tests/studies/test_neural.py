"""The blocks, optimisers and training loop that the studies share."""

from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn.functional import cross_entropy

from dfst_lib import BadInput, DFSTError
from dfst_lib.kernels.orthogonal import _newton_schulz, orthogonalised
from dfst_studies.neural import loop
from dfst_studies.neural.blocks import Decoder, attend, rotary_angles, rotated
from dfst_studies.neural.optimizer import Optimizer, Recipe
from dfst_studies.neural.storage import save_weights, shared_stage
from dfst_studies.neural.weights_file import load_weights

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


class Echo(nn.Module):
    """Learns to say the token before."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embed, self.decoder, self.head = (
            nn.Embedding(5, 16),
            Decoder(16, 1, 2),
            nn.Linear(16, 5),
        )

    def loss(self, tokens):
        angles = rotary_angles(torch.arange(tokens.shape[1], device=tokens.device), 4, base=10)
        logits = self.head(self.decoder(self.embed(tokens), angles))
        return cross_entropy(logits[:, 1:].mT, tokens[:, :-1])


def train(recipe, device="cpu", **options):
    def batches(step, rng):
        return [rng.integers(5, size=(16, 5 + step % 2))]

    model = Echo().to(device)
    return model, loop.fit(model, model.loss, batches, recipe, device=device, rounds=5, **options)


@pytest.mark.parametrize("causal", [False, True])
def test_attention_by_hand_is_torchs(causal):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 2, 6, 8)
    allowed = (torch.rand(6, 6) < 0.5) | torch.eye(6, dtype=torch.bool)
    for mask in (None, allowed):
        built_in = attend(query, key, value, mask, causal)
        by_hand = attend(query.clone().requires_grad_(), key, value, mask, causal)
        torch.testing.assert_close(by_hand, built_in)


def test_rotary_logits_depend_only_on_the_distance():
    query, key = torch.randn(2, 8)

    def logit(first, second):
        angles = rotary_angles(torch.tensor([first, second]), 4)
        return rotated(query, angles[0]) @ rotated(key, angles[1])

    torch.testing.assert_close(logit(2, 5), logit(12, 15), atol=1e-4, rtol=0)
    assert not torch.isclose(logit(2, 5), logit(2, 6))


@torch.no_grad()
def test_decoding_with_a_cache_is_one_pass():
    decoder, x = Decoder(16, 2, 2), torch.randn(3, 7, 16)
    angles, caches = rotary_angles(torch.arange(7), 4), [[], []]
    parts = [decoder(x[:, a:b], angles[a:b], caches=caches) for a, b in [(0, 4), (4, 5), (5, 7)]]
    torch.testing.assert_close(torch.cat(parts, 1), decoder(x, angles), atol=1e-5, rtol=0)


def test_adamw_is_torchs():
    ours, theirs = nn.Linear(4, 3, bias=False), nn.Linear(4, 3, bias=False)
    theirs.load_state_dict(ours.state_dict())
    optimizer = Optimizer(ours, Recipe(5, 0.1, weight_decay=0.3, clip=0))
    reference = torch.optim.AdamW(theirs.parameters(), 0.1, (0.9, 0.95), weight_decay=0.3)
    for gradient in torch.randn(5, 3, 4):
        optimizer.step((gradient,), torch.ones(()))
        theirs.weight.grad = gradient
        reference.step()
    torch.testing.assert_close(ours.weight, theirs.weight)


@pytest.mark.parametrize("shape", [(2, 8, 24), (2, 24, 8)])
def test_muon_evens_out_singular_values(shape):
    torch.manual_seed(0)
    values = torch.linalg.svdvals(orthogonalised(100 * torch.randn(shape)))
    assert values.min() > 0.6 and values.max() < 1.25


@pytest.mark.parametrize("rank", [32, 4])
def test_muons_shortcut_for_wide_matrices_is_the_plain_iteration(rank):
    torch.manual_seed(0)
    wide = torch.randn(3, 32, rank) @ torch.randn(3, rank, 96)
    plain = _newton_schulz(wide.double() / wide.norm(dim=(1, 2), keepdim=True)).float()
    torch.testing.assert_close(orthogonalised(wide), plain, atol=1e-3, rtol=0)
    torch.testing.assert_close(orthogonalised(wide.mT).mT, plain, atol=1e-3, rtol=0)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("optimizer", ["adamw", "adam-atan2", "muon"])
def test_each_optimizer_learns(optimizer, device):
    recipe = Recipe(200, 0.01, optimizer, warm_up=10, weight_decay=0.01, average=0.9, noise=1e-4)
    _, history = train(recipe, device)
    assert history.losses[-1][1] < 0.1 * history.losses[0][1]


@needs_gpu
def test_replayed_steps_are_ordinary_steps():
    recipe = Recipe(30, 0.003, warm_up=10)
    models = [train(recipe, "cuda", mixed=False, replay=replay)[0] for replay in (True, False)]
    torch.testing.assert_close(*(model.state_dict() for model in models), atol=1e-4, rtol=0)


def test_an_interrupted_run_ends_as_an_unbroken_one(tmp_path, monkeypatch):
    def interrupt(step):
        if step == 12:
            raise KeyboardInterrupt
        return {}

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", -1)
    recipe, path = Recipe(20, 0.01, "muon", average=0.9, noise=0.01), tmp_path / "checkpoint"
    with pytest.raises(KeyboardInterrupt):
        train(recipe, checkpoint=path, watch=interrupt)
    resumed, history = train(recipe, checkpoint=path, watch=lambda _: {"again": True})
    assert ["again" in point for point in history.curve] == [False, False, True, True, True]
    torch.testing.assert_close(resumed.state_dict(), train(recipe)[0].state_dict(), atol=0, rtol=0)
    with pytest.raises(BadInput, match="not a checkpoint of this run"):
        train(replace(recipe, optimizer="adamw"), checkpoint=path)


def test_a_run_stops_when_it_diverges():
    with pytest.raises(DFSTError, match="diverged"):
        train(Recipe(20, 1e38, warm_up=0))


def test_a_shared_stage_is_made_once_for_each_config(tmp_path):
    made = []

    def make(folder):
        made.append(folder)
        return {"count": len(made)}

    found = [shared_stage(tmp_path / job, "s", {"n": n}, make)[1] for job, n in ["a1", "b1", "c2"]]
    assert found == [{"count": 1}, {"count": 1}, {"count": 2}]


def test_weights_come_back_and_other_files_are_refused(tmp_path):
    path, tensors = tmp_path / "model.safetensors", {"w": torch.eye(2)}
    save_weights(path, "toy", tensors, {"width": 2})
    found, config = load_weights(path, "toy")
    assert config == {"width": 2} and found["w"].equal(tensors["w"])
    with pytest.raises(BadInput, match="holds a toy model"):
        load_weights(path, "other")
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(BadInput, match="damaged"):
        load_weights(path, "toy")
