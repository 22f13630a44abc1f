"""The fused CPU kernel: a batch of traces forward and backward in O(T d²), with no padding.

A, B and C are stacked into one matrix per symbol, so a step is one product that gives the next
state and both sets of scores. Traces need not move in lockstep. The kernel always advances the
traces that wait on the most popular symbol, so that they share one pass over its matrix.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy import uint64

from dfst_lib.grid.table import MAX_SYMBOLS, MOVES
from dfst_lib.kernels.product import Floats, Offsets, aligned_zeros, padded, product
from dfst_lib.model.dfst import DFST

BLOCK = 48  # steps handled at a time, so that their rows stay in the fastest cache

# An unsigned index saves the test for a negative one, which matters in the loops over steps.
kernel = njit(cache=True, nogil=True, _nrt=False, error_model="numpy")


def offsets(shape: int | tuple[int, ...]) -> Offsets:
    return np.zeros(shape, dtype=np.int64)


class Stack(NamedTuple):
    """Weights as the kernels read them."""

    matrices: Floats  #: [read, from, to | write | move | zeros up to whole vectors]
    h0: Floats  #: padded with zeros, too

    @classmethod
    def of(cls, model: DFST) -> "Stack":
        """A float32 copy of a network's weights."""
        symbols, outputs, hidden = (stacked := model.stacked().float()).shape
        stack = cls(aligned_zeros(symbols, hidden, padded(outputs)), aligned_zeros(padded(hidden)))
        stack.matrices[:, :, :outputs] = stacked.mT.numpy(force=True)
        stack.h0[:hidden] = model.h0.float().numpy(force=True)
        return stack


class Tape(NamedTuple):
    """Memory for one batch. Its first rows are the traces' starts; each later row is a step."""

    values: Floats  #: [row, next state | scores]
    adjoints: Floats  #: the loss's gradient with respect to `values`
    transposed: Floats  #: [read, to | write | move, from]
    is_score: Floats  #: `BLOCK` rows with 1 in the scores' columns
    rows: Offsets  #: each row's offset in `values`
    sources: Offsets  #: the offset of the row that holds the step's incoming state
    steps: Offsets  #: the step's index in the data
    groups: Offsets  #: [group, (first row, symbol)], for steps that run together
    waiting: Offsets  #: [symbol, slot, (step, end of its trace, source)]
    counts: Offsets  #: per symbol
    by_symbol: Offsets  #: [(row, source), symbol, slot]
    ramps: Offsets  #: multiples of 1, of the width of `values` and of that of `transposed`
    size: Offsets  #: (traces, rows, groups) of the batch in hand

    @classmethod
    def allocate(cls, symbols: int, hidden: int, traces: int, steps: int) -> "Tape":
        """Room for this many traces, with this many steps in all."""
        outputs, rows = hidden + symbols + len(MOVES), traces + steps
        width = padded(outputs)
        is_score = aligned_zeros(BLOCK, width)
        is_score[:, hidden:outputs] = 1
        return cls(
            aligned_zeros(rows, width),
            aligned_zeros(rows, width),
            aligned_zeros(symbols, outputs, padded(hidden)),
            is_score,
            np.arange(rows, dtype=np.int64) * width,
            sources=offsets(rows),
            steps=offsets(rows),
            groups=offsets((rows + 1, 2)),
            waiting=offsets((symbols, traces, 3)),
            counts=offsets(symbols),
            by_symbol=offsets((2, symbols, BLOCK)),
            ramps=np.outer([1, width, padded(hidden)], np.arange(outputs)).astype(np.int64),
            size=offsets(3),
        )


@kernel
def most_popular(counts: Offsets) -> int:
    """The first symbol with the highest count, found without a branch to mispredict."""
    best = 0
    for symbol in range(len(counts)):
        best = max(best, (counts[symbol] + 1) * MAX_SYMBOLS - 1 - symbol)
    return ~best % MAX_SYMBOLS


@kernel
def plan(tape: Tape, reads: np.ndarray, starts: Offsets, ends: Offsets) -> None:
    """Order the steps of the traces `reads[starts[i]:ends[i]]` into groups of one symbol each."""
    waiting, counts = tape.waiting, tape.counts
    counts[:] = 0
    for trace in range(len(starts)):
        if starts[trace] < ends[trace]:
            symbol = reads[starts[trace]]
            entry = waiting[symbol, counts[symbol]]
            entry[0], entry[1], entry[2] = starts[trace], ends[trace], tape.rows[trace]
            counts[symbol] += 1
    row, group = len(starts), 0
    while True:
        symbol = uint64(most_popular(counts))
        count, queue = counts[symbol], waiting[symbol]
        tape.groups[uint64(group), 0], tape.groups[uint64(group), 1] = row, symbol
        if count == 0:
            break
        counts[symbol] = 0  # traces that read it again refill slots that are already done
        for slot in range(count):
            step, end = queue[slot, 0], queue[slot, 1]
            tape.steps[uint64(row)], tape.sources[uint64(row)] = step, queue[slot, 2]
            if step + 1 < end:
                following = reads[uint64(step + 1)]
                entry = waiting[following, uint64(counts[following])]
                counts[following] += 1
                entry[0], entry[1], entry[2] = step + 1, end, tape.rows[uint64(row)]
            row += 1
        group += 1
    tape.size[0], tape.size[1], tape.size[2] = len(starts), row, group


@kernel
def forward(tape: Tape, weights: Stack) -> None:
    """Fill `tape.values` for the planned batch."""
    outputs, hidden = tape.transposed.shape[1], weights.matrices.shape[1]
    for trace in range(tape.size[0]):
        for unit in range(hidden):
            tape.values[trace, unit] = weights.h0[unit]
    units, lines = tape.ramps[0, :hidden], tape.ramps[1]
    for group in range(tape.size[2]):
        first, last = tape.groups[group, 0], tape.groups[group + 1, 0]
        matrix = weights.matrices[tape.groups[group, 1]]
        rows, sources = tape.rows[first:last], tape.sources[first:last]
        product(tape.values, rows, tape.values, sources, units, matrix, lines, outputs, False)


@njit(cache=True, nogil=True, _nrt=False, fastmath={"reassoc"})  # regrouping lets a sum vectorise
def squared_norm(values: Floats) -> float:
    flat, total = values.reshape(-1), np.float32(0)
    for index in range(len(flat)):
        total += flat[index] * flat[index]
    return float(total)


@kernel
def squared_error(tape: Tape, hidden: int, writes: np.ndarray, moves: np.ndarray) -> float:
    """The mean squared error against one-hot actions. Its gradient goes to `tape.adjoints`."""
    symbols, outputs = tape.transposed.shape[:2]
    traces, rows = tape.size[0], tape.size[1]
    scale, total = np.float32(2 / ((rows - traces) * (outputs - hidden))), 0.0
    tape.adjoints[:traces].reshape(-1)[:] = 0
    is_score = tape.is_score.reshape(-1)
    for first in range(traces, rows, BLOCK):  # whole rows make one long loop, which vectorises
        last = min(first + BLOCK, rows)
        values, errors = tape.values[first:last].reshape(-1), tape.adjoints[first:last].reshape(-1)
        for index in range(len(errors)):
            errors[index] = values[index] * is_score[index] * scale
        for row in range(uint64(first), uint64(last)):
            step = uint64(tape.steps[row])
            for score in (uint64(hidden + writes[step]), uint64(hidden + symbols + moves[step])):
                tape.adjoints[row, score] = (tape.values[row, score] - np.float32(1)) * scale
        total += squared_norm(errors)
    return total / (2 * float(scale))


@kernel
def _add_gradient(tape: Tape, gradient: Stack, symbol: int, count: int) -> None:
    """Add the outer products of the `count` steps that have gathered under `symbol`."""
    out = gradient.matrices[symbol]
    outputs, hidden = tape.transposed.shape[1], len(out)
    rows, sources = tape.by_symbol[0, symbol, :count], tape.by_symbol[1, symbol, :count]
    lines, units = tape.ramps[1, :hidden], tape.ramps[0]
    product(out, lines, tape.values, units, sources, tape.adjoints, rows, outputs, True)


@kernel
def backward(tape: Tape, weights: Stack, gradient: Stack) -> None:
    """Given the scores' adjoints, and zeros for the states', write the weights' gradient."""
    symbols, outputs = tape.transposed.shape[:2]
    hidden, adjoints = weights.matrices.shape[1], tape.adjoints
    for symbol in range(symbols):
        for output in range(outputs):
            for unit in range(hidden):
                tape.transposed[symbol, output, unit] = weights.matrices[symbol, unit, output]
    gradient.matrices.reshape(-1)[:] = 0
    tape.counts[:] = 0
    units, lines = tape.ramps[0], tape.ramps[2]
    for group in range(tape.size[2] - 1, -1, -1):
        first, last = tape.groups[group, 0], tape.groups[group + 1, 0]
        symbol = tape.groups[group, 1]
        rows, sources = tape.rows[first:last], tape.sources[first:last]
        # The padding of `transposed` is zero, so adding leaves the scores' adjoints as they are.
        matrix = tape.transposed[symbol]
        product(adjoints, sources, adjoints, rows, units, matrix, lines, hidden, True)
        count = tape.counts[symbol]
        for index in range(len(rows)):
            tape.by_symbol[0, symbol, uint64(count)] = rows[index]
            tape.by_symbol[1, symbol, uint64(count)] = sources[index]
            count += 1
            if count == BLOCK:
                _add_gradient(tape, gradient, symbol, count)
                count = 0
        tape.counts[symbol] = count
    for symbol in range(symbols):
        _add_gradient(tape, gradient, symbol, tape.counts[symbol])
    gradient.h0[:] = 0
    for trace in range(tape.size[0]):
        for unit in range(hidden):
            gradient.h0[unit] += adjoints[trace, unit]


@kernel
def loss_and_gradient(
    tape: Tape, weights: Stack, gradient: Stack, steps: np.ndarray, starts: Offsets, ends: Offsets
) -> float:
    """One training pass over the traces `steps[(read, write, move), starts[i]:ends[i]]`."""
    plan(tape, steps[0], starts, ends)
    forward(tape, weights)
    loss = squared_error(tape, weights.matrices.shape[1], steps[1], steps[2])
    backward(tape, weights, gradient)
    return loss
