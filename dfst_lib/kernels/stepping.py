"""Run a linear DFST without storing its states: alone on the grid, or along an expert's runs."""

import numpy as np

from dfst_lib.grid.run import COLUMN_STEP, ROW_STEP, Log, Run, Status
from dfst_lib.grid.table import MOVES, STAY
from dfst_lib.kernels.clear_win import SAFE_EXPONENT, clear_win
from dfst_lib.kernels.fused import Stack, kernel, most_popular
from dfst_lib.kernels.product import Floats, Offsets, aligned_zeros, product
from dfst_lib.model.dfst import DFST


@kernel
def _act(values: Floats, start: int, hidden: int, symbols: int) -> tuple[int, int]:
    """The (write, move) in a row of `values`, or -1s if the row is all zero or is not finite.

    A state whose size is not safe is scaled to near 1. The factor is a power of two, which rounds
    nothing, and all later scores are scaled alike, so no argmax changes.
    """
    state, scores = values[start : start + hidden], values[start + hidden :]
    bits, largest = state.view(np.int32), 0  # without the sign, bits order as sizes do
    for unit in range(hidden):
        largest = max(largest, bits[unit] & 0x7FFFFFFF)
    exponent = (largest >> 23) - 127
    if largest and abs(exponent) >= SAFE_EXPONENT:
        for unit in range(hidden):
            state[unit] *= 2.0**-exponent
    write, move, total = 0, symbols, 0.0
    for index in range(symbols + len(MOVES)):
        total += abs(scores[index])
        if index < symbols:
            write = index if scores[index] > scores[write] else write
        else:
            move = index if scores[index] > scores[move] else move
    if exponent == 128 or not total < np.inf or (total == 0 and largest == 0):
        return -1, -1
    return write, move - symbols


def _start(weights: Stack, traces: int) -> tuple[Floats, Offsets]:
    """Two rows for each trace, which take turns to hold its state; and the kernels' offsets."""
    _, hidden, width = weights.matrices.shape
    values = aligned_zeros(traces, 2, width)
    values[:, 0, :hidden] = weights.h0[:hidden]
    return values.reshape(-1), np.outer([1, width], np.arange(hidden)).astype(np.int64)


class NetworkRun(Run):
    """A network that chooses every action by itself."""

    def __init__(self, model: DFST, text: str) -> None:
        super().__init__(text, model.symbols)
        self.weights = Stack.of(model)
        self.values, self.ramps = _start(self.weights, 1)
        self.rows = np.array([0, len(self.values) // 2], dtype=np.int64)  # (state, spare)
        self.slice_steps = 2**31 // self.weights.matrices[0].size

    def _walk(self, budget: int, log: Log) -> tuple[int, int]:
        grid, matrices = self.grid, self.weights.matrices
        return _walk_network(
            matrices, self.values, self.rows, self.ramps, grid.cells, grid.head, budget, log
        )

    def why_stuck(self) -> str:
        return "the network has no action, as its scores are all zero or not finite"


@kernel
def _walk_network(
    matrices: Floats,
    values: Floats,
    rows: Offsets,
    ramps: Offsets,
    cells: np.ndarray,
    head: np.ndarray,
    budget: int,
    log: np.ndarray,
) -> tuple[int, int]:
    symbols, hidden, width = matrices.shape
    row, column, steps, status = head[0], head[1], 0, Status.RUNNING.value
    while steps < budget and 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]:
        read = cells[row, column]
        product(values, rows[1:], values, rows, ramps[0], matrices[read], ramps[1], width, False)
        rows[0], rows[1] = rows[1], rows[0]
        write, move = _act(values, rows[0], hidden, symbols)
        if write < 0:
            status = Status.STUCK.value
            break
        if log.shape[1]:
            log[0, steps], log[1, steps], log[2, steps] = read, write, move
        cells[row, column] = write
        row, column, steps = row + ROW_STEP[move], column + COLUMN_STEP[move], steps + 1
        if move == STAY and write == read:
            status = Status.HALTED.value
            break
    head[0], head[1] = row, column
    return steps, status


class Follower:
    """The kernel for `model.runner.Follows`."""

    def __init__(self, weights: Stack, traces: int) -> None:
        self.matrices = weights.matrices
        self.values, self.ramps = _start(weights, traces)
        self.rows = np.arange(traces, dtype=np.int64) * (len(self.values) // traces)
        self.waiting = np.zeros((len(self.matrices), traces), dtype=np.int64)
        self.counts = np.zeros(len(self.matrices), dtype=np.int64)

    def follow(self, logs: np.ndarray, lengths: Offsets) -> Offsets:
        right, scratch = np.zeros_like(lengths), np.zeros((3, len(lengths)), dtype=np.int64)
        state = self.values, self.rows, self.ramps, self.waiting, self.counts
        _follow(self.matrices, *state, scratch, logs, lengths, right)
        return right


@kernel
def _follow(
    matrices: Floats,
    values: Floats,
    rows: Offsets,
    ramps: Offsets,
    waiting: Offsets,
    counts: Offsets,
    scratch: Offsets,
    logs: np.ndarray,
    lengths: Offsets,
    right: Offsets,
) -> None:
    symbols, hidden, width = matrices.shape
    traces, sources, targets = scratch[0], scratch[1], scratch[2]
    for trace in range(len(lengths)):
        if lengths[trace]:
            symbol = logs[trace, 0, 0]
            waiting[symbol, counts[symbol]] = trace
            counts[symbol] += 1
    while True:
        symbol = most_popular(counts)
        count, counts[symbol] = counts[symbol], 0
        if count == 0:
            return
        for slot in range(count):
            trace = traces[slot] = waiting[symbol, slot]
            sources[slot] = rows[trace]
            targets[slot] = rows[trace] = (4 * trace + 1) * width - rows[trace]  # its other row
        matrix = matrices[symbol]
        product(values, targets[:count], values, sources, ramps[0], matrix, ramps[1], width, False)
        for slot in range(count):
            trace, step = traces[slot], right[traces[slot]]
            row, write, move = targets[slot], logs[trace, 1, step], logs[trace, 2, step]
            clear = clear_win(values, row, hidden, symbols, write, move)
            if clear or _act(values, row, hidden, symbols) == (write, move):
                right[trace] = step + 1
                if step + 1 < lengths[trace]:
                    following = logs[trace, 0, step + 1]
                    waiting[following, counts[following]] = trace
                    counts[following] += 1
