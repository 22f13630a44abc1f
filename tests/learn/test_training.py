from collections import Counter, deque

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from dfst_lib import BadInput, get_task, traces
from dfst_lib.kernels.fused import Stack
from dfst_lib.learn.data import covering_inputs, expert_traces, operand_lengths
from dfst_lib.learn.gradients import torch_backprop
from dfst_lib.learn.optimizers import Adam, Soap
from dfst_lib.learn.planning import new_trainer
from dfst_lib.learn.rounds import Diverged, rates
from dfst_studies.dfst.bench import busy_model

TASK, DATA = get_task("add2"), traces("add2")


def trainer(**settings):
    return new_trainer(TASK, DATA, **settings)


def finish(trainer, snapshot=None):
    return deque(trainer.run(snapshot), maxlen=1)[0]


def test_the_fused_loss_and_gradient_match_autograd():
    fused, picks = trainer(), np.array([0, 5, 5, 19, 7])
    weights, gradient = fused.optimizer.weights, fused.optimizer.gradient
    for tensor, values in zip(weights, Stack.of(busy_model(DATA.symbols, 12)), strict=True):
        tensor.copy_(torch.from_numpy(values))
    fused.backprop(np.arange(8))  # what it leaves on the tape must not matter
    wanted = [torch.zeros_like(tensor) for tensor in gradient]
    assert fused.backprop(picks) == pytest.approx(
        torch_backprop(DATA, weights, wanted, "loop")(picks), rel=1e-5
    )
    assert_close(gradient, wanted)


@pytest.mark.parametrize("kind", [Adam, Soap])
def test_compiled_optimisers_match_their_torch_form(kind):
    config, results = trainer().config, []
    for compiled in (True, False):
        torch.manual_seed(0)
        weights, gradient = ([torch.zeros(4, 12, 32), torch.zeros(16)] for _ in range(2))
        optimizer = kind(weights, gradient, config, compiled)
        for step in range(1, 40):
            gradient[0].zero_()[:, :, :21].normal_().mul_(100 if step == 25 else 1)
            gradient[1].normal_()
            optimizer.step(step, 0.01)
        results.append(weights)
    assert results[0][0].abs().max() > 0.01
    assert_close(*results, atol=1e-4, rtol=0)


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize(("recipe", "spread"), [("paper", 1e-7), ("authors", 0.03)])
def test_adam_is_torchs_adam(recipe, spread, compiled):
    torch.manual_seed(0)
    weights, gradient = ([torch.zeros(4, 12, 32), torch.zeros(16)] for _ in range(2))
    ours = Adam(weights, gradient, trainer(recipe=recipe).config, compiled)
    theirs = torch.optim.Adam(parameters := [w.clone() for w in weights], lr=0.01)
    for step in range(20):
        for parameter, tensor in zip(parameters, gradient, strict=True):
            # Small enough for epsilon to count, or else on both sides of the clipping.
            parameter.grad = tensor.normal_(std=spread * 4 ** (step % 3 - 1)).clone()
        if recipe == "authors":
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        ours.step(step, 0.01)
        theirs.step()
    assert_close(weights, parameters)


def test_the_authors_recipe():
    found = rates(trainer(recipe="authors").config, np.array([24_999, 49_999, 499_999]))
    assert found == pytest.approx([0.005, 0.01, 1e-7], rel=1e-3)
    task, data = get_task("add10"), traces("add10", sampler="random")
    authors = new_trainer(task, data, recipe="authors")
    assert authors.start.model(data.symbols).h0.tolist() == [1] * 20
    drawn = [data.inputs[index] for index in authors.batches(np.arange(300)).ravel()]
    pairs = Counter(tuple(map(len, text.split("+"))) for text in drawn)
    assert [*pairs.values()] == pytest.approx([len(drawn) / 9] * 9, rel=0.1)


@pytest.mark.parametrize("name", ["add2", "add16", "mult2", "mult10"])
def test_a_trace_tells_the_lengths_of_its_operands(name):
    data, operator = traces(name, samples=30), get_task(name).operator
    wanted = [tuple(map(len, text.split(operator))) for text in data.inputs]
    assert [*map(operand_lengths, data.traces)] == wanted


def test_the_papers_recipe():
    config = new_trainer(get_task("mult10"), DATA, recipe="paper").config
    assert (config.optimizer, config.steps, config.batch) == ("adam", 3_000_000, 32)
    found = rates(config, np.array([0, 1_500_000, 2_999_999]))
    assert found == pytest.approx([1e-3, 5e-4, 0])


@pytest.mark.parametrize("recipe", ["fast", "long", "settled", "paper", "authors"])
def test_each_recipe_learns_and_repeats_from_any_snapshot(recipe):
    snapshots = list(trainer(recipe=recipe, steps=8000).run())
    assert snapshots[-1].losses[-1][1] < snapshots[0].losses[0][1] / 10
    for start in (None, snapshots[77]):
        again = finish(trainer(recipe=recipe, steps=8000), start)
        assert_close(again.tensors, snapshots[-1].tensors, rtol=0, atol=0)
    other = finish(trainer(recipe=recipe, steps=8000, seed=1))
    assert not torch.equal(other.tensors["matrices"], again.tensors["matrices"])


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_training_through_the_torch_scan(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    scanning = trainer(steps=250, device=device)
    optimizer = scanning.optimizer
    scanning.backprop = torch_backprop(DATA, optimizer.weights, optimizer.gradient, "scan")
    optimizer.compiled = False
    losses = finish(scanning).losses
    assert losses[-1][1] < losses[0][1] / 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("method", ["scan", "triton"])
def test_a_gpu_trains_as_the_cpu_does(method, monkeypatch):
    monkeypatch.setenv("DFST_GPU_METHOD", method)
    cpu, gpu = (finish(trainer(recipe="paper", steps=50, device=d)) for d in ("cpu", "cuda"))
    assert_close(gpu.tensors["matrices"], cpu.tensors["matrices"], rtol=0, atol=1e-3)


def test_a_diverging_run_backs_off_or_stops():
    rescued = finish(trainer(steps=2000, rate=0.5))
    assert rescued.backoffs and rescued.step == 2000 and rescued.losses[-1][1] < 0.2
    with pytest.raises(Diverged, match="try a lower rate"):
        finish(trainer(steps=2000, rate=1000, recipe="paper"))


@pytest.mark.parametrize(
    "setting", [{"steps": 0}, {"seed": True}, {"seed": "1,2"}, {"batch": 1.5}, {"recipe": "slow"}]
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(BadInput, match=next(iter(setting))):
        trainer(**setting)


def test_coverage_and_covers():
    coverage = expert_traces(TASK.table, ["0+0"]).coverage
    assert TASK.table.rules["add 1", "1"] in coverage.missing and 0 < coverage.fired < 33
    cover = covering_inputs(TASK.table, DATA.inputs)
    assert len(cover) < 5 and not expert_traces(TASK.table, cover).coverage.missing
    assert len(traces("add2", max_digits=1).traces) == 4  # all that there are
