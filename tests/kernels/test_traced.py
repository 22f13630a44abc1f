"""A user's step, traced into a program, against the plain loop; and the steps left to that loop."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close

from dfst_lib import Controller
from dfst_lib.kernels import traced
from dfst_lib.kernels.runners import runner_for
from dfst_lib.model.runner import Runner
from dfst_studies.dfst.networks import LSTM, StateSpace

SYMBOLS, WIDTH = "λ01", 6


class Custom(Controller):
    """Its next state is `update(self, state, embedded symbol, symbol)`."""

    def __init__(self, update):
        super().__init__(SYMBOLS, WIDTH)
        self.update, self.scale = update, 1.0
        self.embed, self.head = nn.Embedding(3, WIDTH), nn.Linear(WIDTH, 8)
        self.first, self.matrices = nn.Parameter(torch.rand(WIDTH)), nn.Embedding(3, WIDTH**2)
        self.cell, self.norm = nn.GRUCell(WIDTH, WIDTH), nn.LayerNorm(WIDTH)
        self.register_buffer("count", torch.zeros(()))

    def start(self, batch):
        return self.first.expand(batch, -1)

    def step(self, state, read):
        state = self.update(self, state, self.embed(read), read)
        return state, *self.head(state).split([3, 5], 1)


def by_a_matrix_for_each_symbol(net, h, x, read):
    matrices = net.matrices(read).unflatten(1, (WIDTH, WIDTH))
    h = F.normalize((matrices @ h[:, :, None])[..., 0])
    return torch.einsum("bi,bij->bj", h, matrices).softmax(1) + (matrices * h[:, None]).mean(1)


def in_place(net, h, x, read):
    x += h.flip(1).roll(2, 1)
    out = h.new_zeros(len(h), WIDTH)
    out[:, :3], out[:, 3:] = x[:, ::2].tanh(), F.one_hot(read, 3) * h[:, 1::2]
    return torch.cat([out[:, :4], net.first[:1].expand(len(h), 1), read[:, None].float()], 1)


def by_many_functions(net, h, x, read):
    h = F.softplus(h) - F.silu(x - h) + (h + x).relu() / (1 + h * h).sqrt()
    h = torch.lerp(-h, (2 + h.sigmoid()).log(), x.sigmoid()) + (1 - h).clamp(net.first - 1, x + 3)
    return F.hardtanh(h / 4) * h.square().add(1).rsqrt() + h.exp().add(1).reciprocal()


def results(runner, jitter=0.0):
    generator, lengths = torch.Generator().manual_seed(0), torch.tensor([1, 7, 3])
    reads, starts = torch.randint(3, (11,), generator=generator), runner.model.start(3)
    noise = jitter * torch.randn(11, starts.shape[1], generator=generator)
    torch.manual_seed(0)
    found = torch.cat(runner.unroll(starts, reads, lengths, noise if jitter else None), 1)
    errors, weights = torch.randn(found.shape, generator=generator), [*runner.model.parameters()]
    return found, torch.autograd.grad(found, weights, errors, materialize_grads=True)


def assert_as_the_loop(runner, jitter=0.0):
    wanted = results(Runner(runner.model), jitter)
    assert_close(results(runner, jitter), wanted, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize(
    "build",
    [
        lambda: LSTM(SYMBOLS, 20),
        lambda: StateSpace(SYMBOLS, 16),
        lambda: Custom(lambda net, h, x, read: net.norm(net.cell(x, h))),
        lambda: Custom(by_a_matrix_for_each_symbol),
        lambda: Custom(in_place),
        lambda: Custom(by_many_functions),
    ],
)
def test_the_program_gives_the_loops_values_and_gradients(build):
    torch.manual_seed(0)
    runner = runner_for(network := build())
    traced.TracedStep(network, network.start(1).shape[1])  # which says why, if it cannot be made
    for jitter in (0.0, 0.3):
        assert_as_the_loop(runner, jitter)
        for weights in network.parameters():  # as training does
            weights.data *= 0.9
    assert runner.traced()


class StraightThrough(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.tanh()

    @staticmethod
    def backward(ctx, errors):
        return errors


def counting(net, h, x, read):
    net.count.add_(1)
    return (h + x).tanh()


@pytest.mark.parametrize(
    "update",
    [
        lambda net, h, x, read: h + F.dropout(x, 0.5),
        lambda net, h, x, read: (h + x).sin(),
        lambda net, h, x, read: h + x if h.isfinite().all() else h,
        lambda net, h, x, read: h.detach() + x,
        lambda net, h, x, read: StraightThrough.apply(h + x),
        lambda net, h, x, read: h + x - h.mean(0),
        counting,
    ],
)
def test_a_step_that_no_program_matches_is_run_by_the_loop(update):
    runner = runner_for(Custom(update))
    assert_as_the_loop(runner)
    assert runner.traced() is None


def test_a_change_that_the_trace_cannot_see_is_noticed():
    runner = runner_for(network := Custom(lambda net, h, x, read: (net.scale * h + x).tanh()))
    for _ in range(traced.FIRST_CHECKS):
        results(runner)
    assert runner.traced()
    network.scale, runner.batches = 0.5, traced.CHECK_EVERY - 1
    assert_as_the_loop(runner)


def test_a_wide_network_is_left_to_torch():
    assert runner_for(LSTM(SYMBOLS, 300)).traced() is None
