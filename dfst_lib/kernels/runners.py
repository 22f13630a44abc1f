"""A runner for each built-in network, which uses kernels in place of the plain loop."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

from dfst_lib.grid.run import Run
from dfst_lib.grid.table import MOVES
from dfst_lib.kernels import cells, fused
from dfst_lib.kernels.gpu import ScanFollower, gpu_method
from dfst_lib.kernels.packed import PackedTraces
from dfst_lib.kernels.product import Floats, padded
from dfst_lib.kernels.softmax_stepping import SoftmaxRun
from dfst_lib.kernels.stepping import Follower, NetworkRun
from dfst_lib.kernels.traced import TracedRunner
from dfst_lib.model.controller import Controller, State, Step, defining_class
from dfst_lib.model.dfst import DFST
from dfst_lib.model.recurrent import GRU, RNN
from dfst_lib.model.runner import Follows, Runner
from dfst_lib.model.softmax import SoftmaxDFST

BLOCK = 8192  # steps that `hidden_states` handles at a time


class LinearRunner(Runner):
    """The fused kernels, on a float32 copy of the weights."""

    model: DFST
    threads_help = True

    def __init__(self, model: DFST) -> None:
        self.model, self.weights = model, fused.Stack.of(model)

    def alone(self, text: str) -> Run:
        return NetworkRun(self.model, text)

    def follower(self, runs: int, device: str = "cpu") -> Follows:
        if device == "cpu":
            return Follower(self.weights, runs)
        if gpu_method(len(self.model.symbols), self.model.hidden) == "scan":
            return ScanFollower(self.weights, runs)
        from dfst_lib.kernels import triton_fused

        return triton_fused.Follower(self.weights, runs)

    def states_and_scores(
        self, reads: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        symbols, hidden, traces = len(self.model.symbols), self.model.hidden, len(lengths)
        tape, ends = fused.Tape.allocate(symbols, hidden, traces, len(reads)), lengths.cumsum()
        fused.plan(tape, reads, ends - lengths, ends)
        fused.forward(tape, self.weights)
        rows = traces + np.argsort(tape.steps[traces:])
        states = tape.values[tape.sources[rows] // tape.values.shape[1], :hidden]
        return states, tape.values[rows, hidden : hidden + symbols + len(MOVES)]


class CellRunner(Runner):
    """`cells.unroll` for an RNN or a GRU; it needs float32 weights on the CPU."""

    model: RNN

    def unroll(
        self, starts: State, reads: Tensor, lengths: Tensor, noise: Tensor | None = None
    ) -> Step:
        if not starts.is_cpu or starts.dtype != torch.float32:
            return super().unroll(starts, reads, lengths, noise)
        hidden, (cell, weights) = self.model.hidden, self._cell()
        noise = torch.zeros(len(reads), hidden) if noise is None else noise
        arrays = reads.contiguous().numpy(), lengths.numpy()
        states = cells.unroll(cell, weights, self._wide(starts), self._wide(noise), *arrays)
        scores = self._scores(states := states[:, :hidden], starts, *arrays)
        return states, scores[:, : -len(MOVES)], scores[:, -len(MOVES) :]

    def _wide(self, tensor: Tensor, axis: int = -1, value: float = 0.0) -> Tensor:
        """The kernel takes whole vectors, so each gate along `axis` gets idle units."""
        if not (extra := padded(self.model.hidden) - self.model.hidden):
            return tensor
        gates = tensor.movedim(axis, -1).unflatten(-1, (-1, self.model.hidden))
        return pad(gates, (0, extra), value=value).flatten(-2).movedim(-1, axis)

    def _cell(self) -> tuple[int, cells.Weights]:
        model, wide = self.model, self._wide
        weights = cells.Weights(
            wide(wide(model.matrix), 0)[None], wide(model.bias), wide(model.embed)
        )
        return cells.GRU if isinstance(model, GRU) else cells.RNN, weights

    def _scores(self, states: State, starts: State, reads: NDArray, lengths: NDArray) -> Tensor:
        """From the state after each step."""
        return self.model.head(states)


class SoftmaxRunner(CellRunner):
    """`cells.unroll` for a softmax DFST, and a kernel for running it alone."""

    model: SoftmaxDFST  # type: ignore[assignment]

    def alone(self, text: str) -> Run:
        return SoftmaxRun(self.model, text)

    def _cell(self) -> tuple[int, cells.Weights]:
        model, wide = self.model, self._wide
        zeros = torch.zeros(len(model.symbols), model.hidden)
        matrices = wide(wide(model.GAIN * model.A.unflatten(0, zeros.shape)), 1)
        return cells.SOFTMAX, cells.Weights(matrices, wide(zeros[0], value=-1e30), wide(zeros))

    def _scores(self, states: State, starts: State, reads: NDArray, lengths: NDArray) -> Tensor:
        """From the state before each step. Steps are grouped by symbol, to share its matrix."""
        before = np.arange(len(reads)) - 1
        before[lengths.cumsum() - lengths] = len(reads) + np.arange(len(starts))
        order, heads = reads.argsort(kind="stable"), self.model.GAIN * self.model.head
        groups = torch.cat([states, starts]).index_select(0, torch.from_numpy(before[order]))
        pairs = zip(
            groups.split(np.bincount(reads, minlength=len(heads)).tolist()), heads, strict=True
        )
        scores = torch.cat([group @ head for group, head in pairs])
        return scores.index_select(0, torch.from_numpy(order.argsort()))


RUNNERS: dict[type[Controller], type[Runner]] = {
    DFST: LinearRunner,
    SoftmaxDFST: SoftmaxRunner,
    RNN: CellRunner,
    GRU: CellRunner,
}


def runner_for(model: Controller) -> Runner:
    """The kernels for the network's `start` and `step`, if there are any; else a traced one."""
    return RUNNERS.get(defining_class(model), TracedRunner)(model)


class Block(NamedTuple):
    """The steps of some whole traces, in order."""

    states: Floats  #: the state before each step, scaled to length 1
    steps: NDArray[np.uint8]  #: [(read, write, move), step]
    lasts: NDArray[np.int64]  #: each trace's last step
    wrong: int  #: how many actions the network gets wrong


def hidden_states(model: Controller, data: PackedTraces) -> Iterator[Block]:
    """What the network does on the traces, a block at a time so that memory stays small."""
    runner, symbols = runner_for(model), len(model.symbols)
    count = max(BLOCK // int(data.lengths.max()), 1)
    for first in range(0, len(data.traces), count):
        lengths, start = data.lengths[first : first + count], data.starts[first]
        reads, writes, moves = steps = data.steps[:, start : start + lengths.sum()]
        states, scores = runner.states_and_scores(reads, lengths)
        wrong = (scores[:, :symbols].argmax(1) != writes) | (scores[:, symbols:].argmax(1) != moves)
        states[~states.any(axis=1)] = 1  # many networks start at zero, which has no direction
        with np.errstate(all="ignore"):
            unit = states / np.linalg.norm(states, axis=1, keepdims=True)
        if not np.isfinite(unit).all():  # asking is far quicker than mending
            unit = np.nan_to_num(unit, posinf=0, neginf=0)
        yield Block(unit, steps, lengths.cumsum() - 1, int(wrong.sum()))


def count_wrong_steps(model: Controller, data: PackedTraces) -> int:
    """At how many steps of the traces the network's action is not the one shown."""
    return sum(block.wrong for block in hidden_states(model, data))
