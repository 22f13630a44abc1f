"""Run any controller by calling its `step`: alone on the grid, or along an expert's traces."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from dfst_lib.grid.run import Log, Run, Status
from dfst_lib.grid.table import MOVES, OFFSETS, STAY
from dfst_lib.model.controller import Controller, State, Step, unroll


class Follows(Protocol):
    """A network that reads along with several of an expert's runs, a stretch at a time."""

    def follow(self, logs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """For each run, how many of its next `lengths[i]` steps the network gets right.

        `logs` is `[run, (read, write, move), step]`. Pass a length of 0 once a run has failed.
        """


@contextmanager
def _inference(model: Controller) -> Iterator[None]:
    """No gradients and no dropout, for the time being."""
    was_training = model.training
    try:
        with torch.no_grad():
            model.eval()
            yield
    finally:
        model.train(was_training)


class Runner:
    """The ways to run a network. `kernels.runners` has faster subclasses for the built-in ones."""

    threads_help = False  #: whether followers gain from running side by side

    def __init__(self, model: Controller) -> None:
        self.model = model

    def unroll(
        self, starts: State, reads: Tensor, lengths: Tensor, noise: Tensor | None = None
    ) -> Step:
        """As `controller.unroll`, with gradients."""
        return unroll(self.model, starts, reads.to(starts.device), lengths, noise)

    def alone(self, text: str) -> Run:
        """The network on the grid, with `text` as its input."""
        return _LoopRun(self.model, text)

    def follower(self, runs: int, device: str = "cpu") -> Follows:
        """A follower of so many runs. Only the linear DFST's kernels are moved to `device`."""
        return _LoopFollower(self, runs)

    def states_and_scores(
        self, reads: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Along traces that lie end to end: the state before each step, and its scores."""
        with _inference(self.model):
            starts = self.model.start(len(lengths))
            after, *scores = self.unroll(starts, torch.tensor(reads).long(), torch.tensor(lengths))
            before = after.roll(1, dims=0)
            before[lengths.cumsum() - lengths] = starts.to(before)
        return before.float().numpy(force=True), torch.cat(scores, 1).float().numpy(force=True)


class _LoopRun(Run):
    def __init__(self, model: Controller, text: str) -> None:
        super().__init__(text, model.symbols)
        with _inference(model):
            self.model, self.state = model, model.start(1)

    def _walk(self, budget: int, log: Log) -> tuple[int, int]:
        cells, head = self.grid.cells, self.grid.head
        symbols = torch.arange(len(self.model.symbols), device=self.state.device).split(1)
        with _inference(self.model):
            for steps in range(budget):
                if not (0 <= head[0] < cells.shape[0] and 0 <= head[1] < cells.shape[1]):
                    return steps, Status.RUNNING
                read = cells[*head]
                self.state, *scores = self.model.step(self.state, symbols[read])
                if not torch.cat(scores, 1).isfinite().all():
                    return steps, Status.STUCK
                write, move = (int(part.argmax()) for part in scores)
                if log.shape[1]:
                    log[:, steps] = read, write, move
                cells[*head] = write
                head += OFFSETS[MOVES[move]]
                if move == STAY and write == read:
                    return steps + 1, Status.HALTED
        return budget, Status.RUNNING

    def why_stuck(self) -> str:
        return "the network has no action, as its scores are not finite"


class _LoopFollower:
    def __init__(self, runner: Runner, runs: int) -> None:
        with _inference(runner.model):
            self.runner, self.states = runner, runner.model.start(runs).detach().clone()

    def follow(self, logs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        right, going = np.zeros_like(lengths), np.flatnonzero(lengths)
        if not len(going):
            return right
        steps = np.hstack([logs[run, :, : lengths[run]] for run in going])
        reads, writes, moves = torch.tensor(steps, device=self.states.device).long()
        counts = torch.tensor(lengths[going])
        with _inference(self.runner.model):
            states, write, move = self.runner.unroll(self.states[going], reads, counts)
        self.states[going] = states[counts.cumsum(0) - 1]
        agreed = (write.argmax(1) == writes) & (move.argmax(1) == moves)
        agreed &= torch.cat([write, move], 1).isfinite().all(1)
        right[going] = [int(run.cumprod(0).sum()) for run in agreed.split(counts.tolist())]
        return right
