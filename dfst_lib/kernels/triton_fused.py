"""The GPU's forms of `fused.py` and `stepping.py`, in Triton, on the same stacked weights.

One program walks one trace. Its vector is a step's whole output, `[next state | write | move]`;
the matrix is read as zero past the state's rows, so the scores never feed the next step. Each
step's matrix is fetched during the step before, as the walk is bound by latency.

Importing this module needs the `gpu` extra. With TRITON_INTERPRET=1 it runs on the CPU.
"""

from typing import Any

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from dfst_lib.grid.table import MOVES
from dfst_lib.kernels.clear_win import SAFE_EXPONENT
from dfst_lib.kernels.fused import Stack
from dfst_lib.kernels.product import Offsets


def _shape(matrices: Tensor) -> dict[str, int]:
    symbols, hidden, width = matrices.shape
    block = triton.next_power_of_2(width)
    sizes = {"SYMBOLS": symbols, "HIDDEN": hidden, "WIDTH": width, "BLOCK": block}
    return sizes | {"OUTPUTS": hidden + symbols + len(MOVES), "num_warps": max(block**2 >> 11, 1)}


@triton.jit
def _matrix(
    matrices: "Any", symbol: "Any", HIDDEN: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr
) -> "Any":
    rows, columns = tl.arange(0, BLOCK)[:, None], tl.arange(0, BLOCK)[None, :]
    entries = matrices + (symbol.to(tl.int32) * HIDDEN + rows) * WIDTH + columns
    return tl.load(entries, mask=(rows < HIDDEN) & (columns < WIDTH), other=0.0)


@triton.jit
def _train(
    matrices: "Any",
    h0: "Any",
    steps: "Any",
    total: "Any",
    plan: "Any",
    states: "Any",
    adjoints: "Any",
    ends: "Any",
    scale: "Any",
    SYMBOLS: tl.constexpr,
    HIDDEN: tl.constexpr,
    OUTPUTS: tl.constexpr,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """Fill `states` and `adjoints`, and the trace's row of `ends`: h0's gradient, then loss."""
    trace, lanes = tl.program_id(0), tl.arange(0, BLOCK)
    is_state, is_score = lanes < HIDDEN, (lanes >= HIDDEN) & (lanes < OUTPUTS)
    reads, length = steps + tl.load(plan + 3 * trace), tl.load(plan + 3 * trace + 1)
    row = tl.load(plan + 3 * trace + 2)
    vector, loss = tl.load(h0 + lanes, mask=is_state, other=0.0), tl.zeros([BLOCK], tl.float32)
    step, read, following = length * 0, tl.load(reads), tl.load(reads + tl.minimum(1, length - 1))
    matrix = _matrix(matrices, read, HIDDEN, WIDTH, BLOCK)
    while step < length:
        ahead = _matrix(matrices, following, HIDDEN, WIDTH, BLOCK)
        later = tl.load(reads + tl.minimum(step + 2, length - 1))
        write = tl.load(reads + total + step).to(tl.int32) + HIDDEN
        move = tl.load(reads + 2 * total + step).to(tl.int32) + HIDDEN + SYMBOLS
        tl.store(states + ((row + step) * SYMBOLS + read) * HIDDEN + lanes, vector, mask=is_state)
        vector = tl.sum(matrix * vector[:, None], axis=0)
        error = tl.where(is_score, vector - ((lanes == write) | (lanes == move)).to(tl.float32), 0)
        tl.store(adjoints + (row + step) * WIDTH + lanes, 2 * scale * error, mask=lanes < WIDTH)
        loss += error * error
        matrix, read, following, step = ahead, following, later, step + 1
    tl.debug_barrier()  # other threads read those errors back
    carried, step = tl.zeros([BLOCK], tl.float32), length - 1
    following = tl.load(reads + tl.maximum(step - 1, 0))
    own = tl.load(adjoints + (row + step) * WIDTH + lanes, mask=is_score, other=0.0)
    while step >= 0:
        ahead = _matrix(matrices, following, HIDDEN, WIDTH, BLOCK)
        following = tl.load(reads + tl.maximum(step - 2, 0))
        before = adjoints + (row + tl.maximum(step - 1, 0)) * WIDTH + lanes
        next_own = tl.load(before, mask=is_score, other=0.0)
        tl.store(adjoints + (row + step) * WIDTH + lanes, carried, mask=is_state)
        carried = tl.sum(matrix * (carried + own)[None, :], axis=1)
        matrix, own, step = ahead, next_own, step - 1
    end = tl.where(lanes == BLOCK - 1, scale * tl.sum(loss), carried)
    tl.store(ends + trace * BLOCK + lanes, end)


def loss_and_gradient(
    weights: list[Tensor], gradient: list[Tensor], steps: Tensor, starts: Offsets, lengths: Offsets
) -> Tensor:
    """As `fused.loss_and_gradient`, for traces of at least one step in the uint8 `steps[3, :]`."""
    shape, (symbols, hidden, width) = _shape(matrices := weights[0]), matrices.shape
    count = int(lengths.sum())
    plan = torch.from_numpy(np.stack([starts, lengths, lengths.cumsum() - lengths], axis=1))
    # A state lies in the slot of the symbol that is read, so one product gives every gradient.
    states, adjoints = matrices.new_zeros(count, symbols * hidden), matrices.new_empty(count, width)
    ends, scale = matrices.new_empty(len(plan), shape["BLOCK"]), 1 / count / (symbols + len(MOVES))
    data = steps, steps.shape[1], plan.to(matrices.device, non_blocking=True)
    _train[(len(plan),)](*weights, *data, states, adjoints, ends, scale, **shape)
    torch.mm(states.T, adjoints, out=gradient[0].view(-1, width))
    summed = ends.sum(0)
    gradient[1][:hidden] = summed[:hidden]
    return summed[-1]


@triton.jit
def _follow(
    matrices: "Any",
    vectors: "Any",
    logs: "Any",
    stretch: "Any",
    lengths: "Any",
    SAFE: tl.constexpr,
    SYMBOLS: tl.constexpr,
    HIDDEN: tl.constexpr,
    OUTPUTS: tl.constexpr,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """Cut this trace's length down to its first wrong step. Actions are as in `stepping._act`."""
    trace, lanes = tl.program_id(0), tl.arange(0, BLOCK)
    is_state, is_write = lanes < HIDDEN, (lanes >= HIDDEN) & (lanes < HIDDEN + SYMBOLS)
    is_move = (lanes >= HIDDEN + SYMBOLS) & (lanes < OUTPUTS)
    reads, length = logs + 3 * stretch * trace, tl.load(lengths + trace)
    vector, step = tl.load(vectors + trace * BLOCK + lanes), length * 0
    matrix = _matrix(matrices, tl.load(reads, mask=length > 0, other=0), HIDDEN, WIDTH, BLOCK)
    while step < length:
        ahead = _matrix(
            matrices, tl.load(reads + tl.minimum(step + 1, length - 1)), HIDDEN, WIDTH, BLOCK
        )
        write = tl.load(reads + stretch + step).to(tl.int32) + HIDDEN
        move = tl.load(reads + 2 * stretch + step).to(tl.int32) + HIDDEN + SYMBOLS
        out = tl.sum(matrix * vector[:, None], axis=0)
        bits = out.to(tl.int32, bitcast=True) & 0x7FFFFFFF  # these order as sizes do, NaN last
        largest, overall = tl.max(tl.where(is_state, bits, 0)), tl.max(bits)
        right = (overall > 0) & (overall < 0x7F800000)
        right &= tl.argmax(tl.where(is_write, out, -float("inf")), 0) == write
        right &= tl.argmax(tl.where(is_move, out, -float("inf")), 0) == move
        exponent = tl.minimum((largest >> 23) - 127, 126)
        exponent = tl.where(tl.abs(exponent) >= SAFE, exponent, 0)
        factor = ((127 - exponent) << 23).to(tl.float32, bitcast=True)
        vector = tl.where(is_state, out * factor, 0)
        matrix, length, step = ahead, tl.where(right, length, step), step + 1
    tl.store(vectors + trace * BLOCK + lanes, vector)
    tl.store(lengths + trace, length)


class Follower:
    """As `stepping.Follower`."""

    def __init__(self, weights: Stack, traces: int, device: str = "cuda") -> None:
        self.matrices = torch.tensor(weights.matrices, device=device)
        self.shape = _shape(self.matrices)
        self.vectors = self.matrices.new_zeros(traces, self.shape["BLOCK"])
        self.vectors[:, : len(weights.h0)] = torch.tensor(weights.h0)

    def follow(self, logs: np.ndarray, lengths: Offsets) -> Offsets:
        steps, right = (torch.tensor(a, device=self.matrices.device) for a in (logs, lengths))
        arguments = self.matrices, self.vectors, steps, logs.shape[2], right, SAFE_EXPONENT
        _follow[(len(lengths),)](*arguments, **self.shape)
        return right.cpu().numpy()
