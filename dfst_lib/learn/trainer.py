"""The training loop. It works in rounds, each a pure function of the snapshot before it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.kernels.gpu import gpu_method
from dfst_lib.learn.config import TrainConfig
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.gradients import fused_backprop, torch_backprop, triton_backprop
from dfst_lib.learn.optimizers import OPTIMIZERS
from dfst_lib.model.dfst import DFST

ROUNDS, LONGEST_ROUND = 200, 2000
WARM_UP = 100
DIVERGED = 1.0  # a loss of zero scores is at most 1/3
MAX_BACKOFFS = 6
MAX_BATCH_FLOATS = 2**28


class Diverged(DFSTError):
    """Training blew up again and again, even at a much lower rate."""


@dataclass(frozen=True)
class Snapshot:
    """Training between two rounds: all that is needed to go on from there."""

    step: int
    tensors: dict[str, Tensor]
    losses: tuple[tuple[int, float], ...] = ()  #: (step, mean loss) after each round
    backoffs: tuple[int, ...] = ()  #: the steps from which the rate was halved

    def model(self, symbols: str) -> DFST:
        return DFST.from_stack(symbols, self.tensors["matrices"], self.tensors["h0"])


def rates(config: TrainConfig, steps: np.ndarray) -> np.ndarray:
    """The learning rate at each of `steps`. Every cycle has the same schedule."""
    steps = steps % config.steps
    done = steps / config.steps
    if config.schedule == "cosine":
        return config.rate * (1 + np.cos(np.pi * done)) / 2
    decayed = np.maximum(done - config.hold, 0) / (1 - config.hold)
    return config.rate * np.minimum((steps + 1) / WARM_UP, 1) * config.floor**decayed


@contextmanager
def one_fast_thread() -> Iterator[None]:
    """One thread, so that sums have one order; and no denormals, which some CPUs crawl through."""
    threads, flushing = torch.get_num_threads(), np.float32(2e-38) / np.float32(8) == 0
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(bool(flushing))


def require_device(device: str) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        raise BadInput("the device cuda was asked for, but torch finds no CUDA device")


class Trainer:
    """Fits a DFST to traces. It sees nothing else of the expert."""

    def __init__(self, config: TrainConfig, data: Dataset, method: str | None = None) -> None:
        """`method` forces autograd through one of `DFST.forward`'s methods."""
        require_device(config.device)
        self.config, self.data = config, data
        longest = int(data.lengths.max())
        if config.batch * longest * (config.hidden + len(data.symbols)) > MAX_BATCH_FLOATS:
            raise BadInput(
                f"a batch of {config.batch} traces of up to {longest:,} steps at width "
                f"{config.hidden} is past the memory limit; use shorter traces"
            )
        start = DFST(data.symbols, config.hidden, config.seed).to_stack()
        weights = [torch.tensor(array, device=config.device) for array in start]
        gradient = [torch.zeros_like(tensor) for tensor in weights]
        compiled = config.device == "cpu" and method is None
        if compiled:
            self.backprop = fused_backprop(data, weights, gradient, config.batch)
        elif method is None and gpu_method(len(data.symbols), config.hidden) == "triton":
            self.backprop = triton_backprop(data, weights, gradient)
        else:
            self.backprop = torch_backprop(data, weights, gradient, method)
        self.optimizer = OPTIMIZERS[config.optimizer](weights, gradient, config, compiled)
        self.by_length = np.argsort(data.lengths, kind="stable")
        self.start = Snapshot(0, self._tensors())

    def _tensors(self) -> dict[str, Tensor]:
        return {name: t.to("cpu", copy=True) for name, t in self.optimizer.state.items()}

    def batches(self, steps: np.ndarray) -> np.ndarray:
        """Traces drawn with replacement; during the curriculum, from the shortest ones only."""
        config = self.config
        draws = np.random.default_rng([config.seed, 1, steps[0]]).random((len(steps), config.batch))
        share = np.clip((steps + 1) / max(config.curriculum * config.steps, 1), 0.1, 1)
        return self.by_length[(draws * share[:, None] * len(self.by_length)).astype(np.int64)]

    def _round(self, before: Snapshot) -> Snapshot | None:
        """The snapshot a round later, or None if training diverged."""
        for name, tensor in self.optimizer.state.items():
            tensor.copy_(before.tensors[name])
        count = min(max(self.config.steps // ROUNDS, 10), LONGEST_ROUND)
        left = self.config.steps - before.step % self.config.steps  # in this cycle
        steps = before.step + np.arange(min(count, left))
        schedule = rates(self.config, steps) / 2 ** len(before.backoffs)
        losses = []
        for step, rate, picks in zip(
            steps.tolist(), schedule.tolist(), self.batches(steps), strict=True
        ):
            losses.append(self.backprop(picks))
            if not math.isfinite(losses[-1]):
                return None
            self.optimizer.step(step, rate)
        tensors = self._tensors()
        if np.median(losses[-50:]) > DIVERGED or not all(
            t.isfinite().all() for t in tensors.values()
        ):
            return None
        entry = step + 1, float(np.median(losses))
        return Snapshot(step + 1, tensors, (*before.losses, entry), before.backoffs)

    def run(self, snapshot: Snapshot | None = None, cycle: int = 1) -> Iterator[Snapshot]:
        """Yield a snapshot after each round, up to the end of that cycle.

        A round that diverges is redone at half the rate.
        """
        snapshot = snapshot or self.start
        while snapshot.step < cycle * self.config.steps:
            with one_fast_thread():
                after = self._round(snapshot)
            if after is None and len(snapshot.backoffs) == MAX_BACKOFFS:
                raise Diverged(
                    f"training diverged after step {snapshot.step:,}, even at 1/{2**MAX_BACKOFFS} "
                    f"of the rate {self.config.rate:g}; try a lower rate or another seed"
                )
            snapshot = after or replace(snapshot, backoffs=(*snapshot.backoffs, snapshot.step))
            yield snapshot
