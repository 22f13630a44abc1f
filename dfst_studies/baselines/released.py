"""The networks of the first release's baselines, for programs that import them.

Nothing else uses them: the study trains the library's controllers, which have the same weights.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from dfst_lib.grid.table import MOVES
from dfst_lib.kernels.cells import CELLS, GRU, SOFTMAX, Weights, unroll
from dfst_lib.kernels.product import Offsets
from dfst_studies.baselines.controllers import Settings


class Recurrent(nn.Module):
    """A tanh RNN or a GRU, as torch defines them, on one-hot symbols; and a linear head."""

    def __init__(self, cell: int, symbols: int, hidden: int) -> None:
        super().__init__()
        self.cell, gates, bound = cell, hidden * (3 if cell == GRU else 1), hidden**-0.5
        self.matrix = nn.Parameter(torch.empty(gates, hidden).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(gates))
        self.embed = nn.Parameter(torch.empty(symbols, gates).uniform_(-1, 1))
        self.head, self.start = nn.Linear(hidden, symbols + len(MOVES)), torch.zeros(hidden)

    def weights(self) -> Weights:
        return Weights(self.matrix[None], self.bias, self.embed)

    def scores(self, states: Tensor, starts: Tensor, reads: Offsets, lengths: Offsets) -> Tensor:
        return self.head(states)


class SoftmaxDFST(nn.Module):
    """A DFST whose next state is softmax(A[x] h), and so stays a distribution over states."""

    GAIN = 4.0  # weights of ordinary size must be able to make a sharp choice

    def __init__(self, symbols: int, hidden: int) -> None:
        super().__init__()
        self.cell, self.symbols, self.start = SOFTMAX, symbols, torch.eye(hidden)[0]
        self.A = nn.Parameter(0.25 * torch.randn(symbols * hidden, hidden))
        self.A.data += torch.eye(hidden).repeat(symbols, 1) * math.log(hidden) / self.GAIN
        self.head = nn.Parameter(torch.zeros(symbols, hidden, symbols + len(MOVES)))

    def weights(self) -> Weights:
        none = torch.zeros(self.symbols, len(self.start))
        return Weights(self.GAIN * self.A.unflatten(0, none.shape), none[0], none)

    def scores(self, states: Tensor, starts: Tensor, reads: Offsets, lengths: Offsets) -> Tensor:
        """From the state before each step, by the matrix of the symbol that is read."""
        before = np.arange(len(reads)) - 1
        before[lengths.cumsum() - lengths] = len(reads) + np.arange(len(starts))
        order, counts = reads.argsort(kind="stable"), np.bincount(reads, minlength=self.symbols)
        parts = torch.cat([states, starts]).index_select(0, torch.from_numpy(before[order]))
        pairs = zip(parts.split(counts.tolist()), (self.GAIN * self.head).unbind(), strict=True)
        scores = torch.cat([part @ matrix for part, matrix in pairs])
        return scores.index_select(0, torch.from_numpy(order.argsort()))


Controller = Recurrent | SoftmaxDFST


def build(chosen: Settings, symbols: int) -> Controller:
    if chosen.cell == "softmax":
        return SoftmaxDFST(symbols, chosen.hidden)
    return Recurrent(CELLS.index(chosen.cell), symbols, chosen.hidden)


def act(
    model: Controller, starts: Tensor, reads: Offsets, lengths: Offsets, jitter: float = 0.0
) -> tuple[Tensor, Tensor, Tensor]:
    """For traces that lie end to end: each step's write scores, move scores and next state."""
    noise = torch.zeros(len(reads), starts.shape[1])
    if jitter:
        noise.uniform_(-jitter, jitter)
    states = unroll(model.cell, model.weights(), starts, noise, reads, lengths)
    scores = model.scores(states, starts, reads, lengths)
    return scores[:, : -len(MOVES)], scores[:, -len(MOVES) :], states


class ControllerFollower:
    """A controller that follows several of the expert's runs, a stretch at a time."""

    def __init__(self, model: Controller, runs: int) -> None:
        self.model, self.states = model, model.start.repeat(runs, 1)

    @torch.no_grad()
    def follow(self, logs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        right = np.zeros_like(lengths)
        for run in np.flatnonzero(lengths):
            reads, writes, moves = logs[run, :, : lengths[run]].astype(np.int64)
            write, move, states = act(self.model, self.states[[run]], reads, lengths[[run]])
            agreed = (write.numpy().argmax(1) == writes) & (move.numpy().argmax(1) == moves)
            right[run], self.states[run] = agreed.cumprod().sum(), states[-1]
        return right
