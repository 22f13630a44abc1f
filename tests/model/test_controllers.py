"""Each controller's kernel against the plain loop over its `step`."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

from dfst_lib import get_task, table_to_dfst, traces
from dfst_lib.kernels.runners import runner_for
from dfst_lib.model.controller import unroll
from dfst_lib.model.registry import CONTROLLERS, new_network
from dfst_lib.model.runner import Runner

SYMBOLS = get_task("add2").table.symbols
LENGTHS = st.lists(st.integers(1, 9), min_size=1, max_size=4)


def random_network(name, hidden, seed=0):
    network = new_network(CONTROLLERS[name], SYMBOLS, hidden, seed)
    torch.manual_seed(seed)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.2)
    return network


@pytest.mark.parametrize("name", ["softmax", "rnn", "gru"])
@pytest.mark.parametrize("jitter", [0, 0.1])
@settings(max_examples=8)
@given(hidden=st.sampled_from([1, 5, 16, 21]), lengths=LENGTHS, seed=st.integers(0, 99))
def test_a_kernel_has_the_values_and_gradients_of_the_loop(name, jitter, hidden, lengths, seed):
    network, found = random_network(name, hidden, seed), []
    reads, noise = torch.randint(4, (sum(lengths),)), jitter * torch.rand(sum(lengths), hidden)
    weights = list(network.parameters())
    assert type(runner_for(network)) is not Runner
    for runner in (runner_for(network), Runner(network)):
        step = runner.unroll(network.start(len(lengths)), reads, torch.tensor(lengths), noise)
        loss = sum(part.square().sum() for part in step)
        found.append([*step, *torch.autograd.grad(loss, weights, materialize_grads=True)])
    assert_close(*found, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", CONTROLLERS)
def test_every_way_to_score_traces_agrees(name):
    network, data = random_network(name, 7), traces("add2", samples=5)
    fast = runner_for(network).states_and_scores(data.steps[0], data.lengths)
    assert_close(fast, Runner(network).states_and_scores(data.steps[0], data.lengths))
    (reads, _, _), lengths = data.padded(np.arange(5))
    within = torch.arange(reads.shape[1]) < lengths[:, None]
    scores = torch.cat(network(reads, lengths), dim=-1).detach()
    assert_close(scores[within].numpy(), fast[1])
    assert not scores[~within].any()


@pytest.mark.parametrize(("name", "kind"), [("rnn", torch.nn.RNN), ("gru", torch.nn.GRU)])
@torch.no_grad()
def test_the_cells_are_torchs(name, kind):
    ours, theirs = CONTROLLERS[name](SYMBOLS, 16), kind(4, 16)
    ours.matrix.copy_(theirs.weight_hh_l0)
    ours.bias.copy_(theirs.bias_hh_l0)
    ours.embed.copy_(theirs.weight_ih_l0.T + theirs.bias_ih_l0)
    reads = torch.arange(12) % 4
    states, _, _ = unroll(ours, ours.start(1), reads, torch.tensor([12]))
    assert_close(states, theirs(torch.eye(4)[reads])[0])


@pytest.mark.parametrize("noise", [0, 0.02, 0.05, 0.3])
def test_the_loop_follows_an_expert_as_far_as_the_kernel_does(noise):
    network, data = table_to_dfst(get_task("add2").table), traces("add2")
    torch.manual_seed(0)
    network.A.data += noise * torch.randn_like(network.A)
    logs = data.padded(np.arange(20))[0].permute(1, 0, 2).byte().contiguous().numpy()
    fast, slow = (
        runner.follower(20).follow(logs, data.lengths).tolist()
        for runner in (runner_for(network), Runner(network))
    )
    assert fast == slow and (noise or fast == data.lengths.tolist())
    assert noise < 0.3 or fast != data.lengths.tolist()


def test_the_loop_works_on_the_grid_as_the_kernel_does():
    network = table_to_dfst(get_task("add2").table)
    fast, slow = (runner.alone("10111+1101") for runner in (runner_for(network), Runner(network)))
    assert fast.record(999) == slow.record(999) and str(slow.grid) == "100100"


def test_the_run_that_compiles_a_kernel_gets_the_same_weights_as_later_ones(tmp_path):
    words = "train add2 --controller rnn --steps 150 --eval-digits 1 --no-prove --out"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    for out in ("first", "second"):
        command = [sys.executable, "-m", "dfst_lib", *words.split(), out]
        subprocess.run(command, env=environment, check=True)
    assert (
        Path("first/model.safetensors").read_bytes()
        == Path("second/model.safetensors").read_bytes()
    )
