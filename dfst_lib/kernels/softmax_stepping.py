"""A softmax DFST alone on the grid, in one kernel. `model.runner` has its plain reference.

Proofs cover this arithmetic, so keep it within what `exact.network_checker` assumes.
"""

import numpy as np

from dfst_lib.grid.run import COLUMN_STEP, ROW_STEP, Log, Run, Status
from dfst_lib.grid.table import MOVES, STAY
from dfst_lib.kernels.product import Floats, aligned_zeros, padded, product
from dfst_lib.kernels.vectorised import ZERO, exp, vectorised
from dfst_lib.model.softmax import SoftmaxDFST


class SoftmaxRun(Run):
    """A softmax DFST that chooses every action by itself."""

    def __init__(self, model: SoftmaxDFST, text: str) -> None:
        super().__init__(text, model.symbols)
        stacked = model.stacked().float().numpy(force=True)
        self.matrices = aligned_zeros(*stacked.shape[:2], padded(stacked.shape[2]))
        self.matrices[..., : stacked.shape[2]] = stacked
        self.state = model.start(1)[0].float().numpy(force=True).copy()
        self.slice_steps = 2**31 // self.matrices[0].size
        if not np.abs(stacked).max() < 1e30:  # the kernel takes every sum to be finite
            self.status = Status.STUCK

    def _walk(self, budget: int, log: Log) -> tuple[int, int]:
        return _walk(self.matrices, self.state, self.grid.cells, self.grid.head, budget, log)

    def why_stuck(self) -> str:
        return "the network has no action, as its weights are huge or not finite"


@vectorised
def _softmax(logits: Floats, state: Floats) -> None:
    top, total = logits[0], ZERO
    for unit in range(len(state)):
        top = max(top, logits[unit])
    for unit in range(len(state)):
        state[unit] = exp(logits[unit] - top)
        total += state[unit]
    for unit in range(len(state)):
        state[unit] /= total


@vectorised
def _argmax(outputs: Floats, start: int, count: int) -> int:
    best = 0
    for index in range(count):
        best = index if outputs[start + index] > outputs[start + best] else best
    return best


@vectorised
def _walk(
    matrices: Floats,
    state: Floats,
    cells: np.ndarray,
    head: np.ndarray,
    budget: int,
    log: np.ndarray,
) -> tuple[int, int]:
    symbols, hidden, width = matrices.shape
    outputs, units = np.empty(width, np.float32), np.arange(hidden)
    first, lines = units[:1], units * width
    row, column, steps, status = head[0], head[1], 0, Status.RUNNING.value
    while steps < budget and 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]:
        read = cells[row, column]
        product(outputs, first, state, first, units, matrices[read], lines, width, False)
        _softmax(outputs, state)
        write = _argmax(outputs, hidden, symbols)
        move = _argmax(outputs, hidden + symbols, len(MOVES))
        if log.shape[1]:
            log[0, steps], log[1, steps], log[2, steps] = read, write, move
        cells[row, column] = write
        row, column, steps = row + ROW_STEP[move], column + COLUMN_STEP[move], steps + 1
        if move == STAY and write == read:
            status = Status.HALTED.value
            break
    head[0], head[1] = row, column
    return steps, status
