"""The GPU's methods against the CPU's: on a GPU if there is one, and in Triton's interpreter."""

import os
import subprocess
import sys
from functools import cache

import numpy as np
import pytest
import torch

from dfst_lib import BadInput, DFSTWarning, evaluate, get_task, load_model, table_to_dfst
from dfst_lib.kernels import gpu, stepping
from dfst_lib.kernels.fused import Stack
from dfst_lib.learn.data import expert_traces
from dfst_lib.learn.gradients import torch_backprop
from dfst_lib.learn.optimizers import OPTIMIZERS
from dfst_lib.learn.planning import new_trainer
from dfst_studies.dfst.bench import busy_model

pytest.importorskip("triton")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def check_gradient(name, hidden, inputs, device):
    from dfst_lib.kernels.triton_fused import loss_and_gradient

    data, picks = expert_traces(get_task(name).table, inputs), np.arange(len(inputs))[::-1]
    start, found = Stack.of(busy_model(data.symbols, hidden)), []
    batch = torch.tensor(data.steps, device=device), data.starts[picks], data.lengths[picks]
    for where, dtype in ((device, torch.float32), ("cpu", torch.float64)):
        weights = [torch.tensor(array, device=where, dtype=dtype) for array in start]
        gradient = [torch.zeros_like(tensor) for tensor in weights]
        if found:
            loss = torch_backprop(data, weights, gradient, "loop")(picks)
        else:
            loss = loss_and_gradient(weights, gradient, *batch)
        found.append([torch.tensor(float(loss)), *(tensor.float().cpu() for tensor in gradient)])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-6)


def check_following(name, inputs, device, method="triton"):
    """Networks that are right, that overflow or vanish unless rescaled, and that fail."""
    from dfst_lib.kernels import triton_fused

    Follower = triton_fused.Follower if method == "triton" else gpu.ScanFollower
    table, counts = get_task(name).table, []
    data = expert_traces(table, inputs)
    logs = np.ascontiguousarray(data.padded(np.arange(len(inputs)))[0].permute(1, 0, 2), np.uint8)
    for factor, noise in ((1, 0), (1e9, 0), (1e-9, 0), (1, 1), (0, 0), (np.inf, 0)):
        model = table_to_dfst(table)
        model.A.data = (model.A.data + noise * busy_model(table.symbols, model.hidden).A) * factor
        stack, first = Stack.of(model), np.minimum(data.lengths, 9)
        found = []
        for follower in (
            Follower(stack, len(inputs), device),
            stepping.Follower(stack, len(inputs)),
        ):
            right = follower.follow(logs, first)
            rest = (data.lengths - first) * (right == first)
            found.append(right + follower.follow(logs[:, :, 9:].copy(), rest))
        np.testing.assert_array_equal(*found)
        counts.append(found[0].sum())
    assert counts[0] == counts[1] == counts[2] == data.lengths.sum() > counts[3] > counts[4]


def test_in_the_interpreter():
    code = (
        f"import runpy; tests = runpy.run_path({__file__!r}); inputs = ['1+1', '10+0'];"
        "tests['check_gradient']('add2', 12, inputs, 'cpu');"
        "tests['check_following']('add2', inputs, 'cpu')"
    )
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"TRITON_INTERPRET": "1"}, check=True
    )


@needs_gpu
@pytest.mark.parametrize(("name", "hidden"), [("add2", 12), ("add10", 20), ("mult10", 108)])
def test_on_a_gpu(name, hidden):
    task, rng = get_task(name), np.random.default_rng(0)
    inputs = [task.sample_up_to(rng, 4) for _ in range(8)]
    check_gradient(name, hidden, inputs, "cuda")
    check_following(name, inputs, "cuda")
    check_following(name, inputs, "cuda", "scan")


@pytest.mark.parametrize("floats", [1, 20_000, 2**26])
def test_following_by_the_scan(floats, monkeypatch):
    monkeypatch.setattr(gpu, "SCAN_FLOATS", floats)
    check_following("add10", ["1+1", "999+1", "85+7"], "cpu", "scan")


def test_the_method_is_chosen_by_a_variable(monkeypatch):
    for chosen, method in {"": "triton", "triton": "triton", "scan": "scan"}.items():
        monkeypatch.setenv(gpu.VARIABLE, chosen)
        assert (gpu.gpu_method(12, 108), gpu.gpu_method(12, 200)) == (method, "scan")
    monkeypatch.setenv(gpu.VARIABLE, "fast")
    with pytest.raises(BadInput, match="scan or triton"):
        gpu.gpu_method(4, 12)


@needs_gpu
@pytest.mark.parametrize("method", ["scan", "triton"])
def test_a_shipped_network_is_right_on_a_gpu_too(method, monkeypatch):
    monkeypatch.setenv(gpu.VARIABLE, method)
    assert evaluate(load_model("add10"), 60, device="cuda").robust == 60


def test_where_triton_cannot_build_its_driver_the_scan_takes_over_and_says_so_once(monkeypatch):
    import triton.runtime

    class NoCompiler:
        @property
        def active(self):
            raise RuntimeError("Failed to find C compiler")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(triton.runtime, "driver", NoCompiler())
    monkeypatch.setattr(gpu, "_triton_starts", cache(gpu._triton_starts.__wrapped__))
    with pytest.warns(DFSTWarning, match="C compiler") as said:
        assert gpu.gpu_method(4, 12) == gpu.gpu_method(12, 20) == "scan"
    assert len(said) == 1


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_a_training_step_reads_nothing_back_from_the_device(name):
    """Tensors on the meta device have no values, so reading one raises."""
    data = expert_traces(get_task("add2").table, ["1+1", "10+0"])
    start = Stack.of(busy_model(data.symbols, 12))
    weights, gradient = ([torch.tensor(a, device="meta") for a in start] for _ in range(2))
    optimizer = OPTIMIZERS[name](
        weights, gradient, new_trainer(None, data, hidden=12).config, False
    )
    loss = torch_backprop(data, weights, gradient, "scan")(np.arange(2))
    optimizer.step(1, 0.1)
    assert loss.is_meta
