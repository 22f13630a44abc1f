"""The states of an RNN, a GRU or a softmax DFST along some traces, and their gradients.

At each step a cell has `mixed = matrix @ state + bias`, and `given`, the row of the symbol read.
The softmax has a matrix for each symbol; the others share one. Traces lie end to end, unpadded.
The plain reference is each network's `step`, in `model`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from jaxtyping import Float
from numba import njit
from torch import Tensor

from dfst_lib.kernels.product import Floats, Offsets, product
from dfst_lib.kernels.vectorised import ONE, ZERO, exp, sigmoid, tanh, vectorised

RNN, GRU, SOFTMAX = range(3)
# Unless a step is inlined, it rounds differently when freshly compiled than when read from a cache.
inlined: Callable[[Any], Any] = njit(fastmath=True, error_model="numpy", forceinline=True)


class Weights(NamedTuple):
    """A GRU's gates stand side by side, in torch's order: reset, keep, fresh."""

    matrices: Float[Tensor, "#symbol gates state"]
    bias: Float[Tensor, " gates"]
    given: Float[Tensor, "symbol gates"]


@inlined
def _step(
    cell: int, mixed: Floats, given: Floats, state: Floats, out: Floats, kept: Floats
) -> None:
    """Add the next state to `out`, and leave in `kept` what `_step_back` needs."""
    size = len(state)
    if cell == RNN:
        for unit in range(size):
            kept[unit] = tanh(mixed[unit] + given[unit])
            out[unit] += kept[unit]
    elif cell == GRU:
        for gate in range(2 * size):
            kept[gate] = sigmoid(mixed[gate] + given[gate])
        keep, fresh = kept[size:], kept[2 * size :]
        mixed, given = mixed[2 * size :], given[2 * size :]
        for unit in range(size):
            fresh[unit] = tanh(given[unit] + kept[unit] * mixed[unit])
        for unit in range(size):
            out[unit] += fresh[unit] + keep[unit] * (state[unit] - fresh[unit])
    else:
        top, total = np.float32(-1e30), ZERO
        for unit in range(size):
            top = max(top, mixed[unit] + given[unit])
        for unit in range(size):
            kept[unit] = exp(mixed[unit] + given[unit] - top)
            total += kept[unit]
        for unit in range(size):
            kept[unit] /= total
            out[unit] += kept[unit]


@inlined
def _step_back(
    cell: int, adjoint: Floats, state: Floats, kept: Floats, mixed: Floats, given: Floats
) -> None:
    """Turn `mixed` into its adjoint, add that of `given`, and leave in `adjoint` the part that
    passes straight to the state before."""
    size = len(state)
    if cell == GRU:
        keep, fresh = kept[size:], kept[2 * size :]
        to_keep, to_fresh, given_fresh = mixed[size:], mixed[2 * size :], given[2 * size :]
        for unit in range(size):
            to_keep[unit] = (
                adjoint[unit] * (state[unit] - fresh[unit]) * keep[unit] * (ONE - keep[unit])
            )
        for unit in range(size):
            inner = adjoint[unit] * (ONE - keep[unit]) * (ONE - fresh[unit] * fresh[unit])
            mixed[unit] = inner * to_fresh[unit] * kept[unit] * (ONE - kept[unit])
            to_fresh[unit] = inner
        for unit in range(size):
            given_fresh[unit] += to_fresh[unit]
            to_fresh[unit] *= kept[unit]
        for unit in range(size):
            adjoint[unit] *= keep[unit]
        size *= 2
    else:
        mean = ZERO
        for unit in range(size):
            mean += adjoint[unit] * kept[unit]
        for unit in range(size):
            value, back = kept[unit], adjoint[unit]
            mixed[unit] = back * (ONE - value * value) if cell == RNN else value * (back - mean)
        adjoint[:] = 0
    for gate in range(size):
        given[gate] += mixed[gate]


@vectorised
def _forward(
    cell: int,
    weights: tuple[Floats, ...],
    starts: Floats,
    after: Floats,
    reads: Offsets,
    lengths: Offsets,
) -> tuple[Floats, Floats, Floats]:
    matrices, bias, given = weights
    (gates, size), steps = matrices.shape[1:], len(reads)
    transposed = np.ascontiguousarray(matrices.transpose(0, 2, 1))
    before, units = np.empty_like(after), np.arange(size)
    mixed, kept = np.empty((steps, gates), np.float32), np.empty((steps, gates), np.float32)
    first, lines, step = units[:1], units * gates, 0
    for trace, length in enumerate(lengths):
        state = starts[trace]
        for _ in range(length):
            read, row = reads[step], mixed[step]
            for unit in range(size):
                before[step, unit] = state[unit]
            for gate in range(gates):
                row[gate] = bias[gate]
            matrix = transposed[read if cell == SOFTMAX else 0]
            product(row, first, state, first, units, matrix, lines, gates, True)
            _step(cell, row, given[read], state, after[step], kept[step])
            state, step = after[step], step + 1
    return before, mixed, kept


@vectorised
def _backward(
    cell: int,
    weights: tuple[Floats, ...],
    tape: tuple[Floats, ...],
    errors: Floats,
    reads: Offsets,
    lengths: Offsets,
) -> tuple[Floats, Floats, Floats]:
    matrices, (before, mixed, kept) = weights[0], tape
    (gates, size), step = matrices.shape[1:], len(reads)
    to_matrices, to_given = np.empty_like(matrices), np.zeros_like(weights[2])
    units = np.arange(gates)
    first, lines = units[:1], units * size
    for length in lengths[::-1]:
        adjoint = np.zeros(size, np.float32)
        for _ in range(length):
            step -= 1
            for unit in range(size):
                adjoint[unit] += errors[step, unit]
            read, row = reads[step], mixed[step]
            _step_back(cell, adjoint, before[step], kept[step], row, to_given[read])
            matrix = matrices[read if cell == SOFTMAX else 0]
            product(adjoint, first, row, first, units, matrix, lines, size, True)
    for index in range(len(matrices)):
        rows = np.flatnonzero(reads % len(matrices) == index)
        product(
            to_matrices[index], lines, mixed, units, rows * gates, before, rows * size, size, False
        )
    return to_matrices, mixed.sum(0), to_given


class _Unroll(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        *tensors, cell, starts, noise, reads, lengths = arguments
        weights, after = tuple(t.detach().contiguous().numpy() for t in tensors), noise.clone()
        tape = _forward(cell, weights, starts.contiguous().numpy(), after.numpy(), reads, lengths)
        ctx.kept = (cell, weights, tape), (reads, lengths)
        return after

    @staticmethod
    def backward(ctx: Any, *errors: Tensor) -> tuple[Tensor | None, ...]:
        gradients = _backward(*ctx.kept[0], errors[0].contiguous().numpy(), *ctx.kept[1])
        del ctx.kept  # the kernel has used up the tape
        return *map(torch.from_numpy, gradients), *[None] * 5


def unroll(
    cell: int, weights: Weights, starts: Tensor, noise: Tensor, reads: Offsets, lengths: Offsets
) -> Float[Tensor, "step state"]:
    """The state after each step, from each trace's row of `starts`, with `noise` added.

    The state's size must be a multiple of `product.LANES`. Only the weights get a gradient.
    """
    return _Unroll.apply(*weights, cell, starts, noise, reads, lengths)
