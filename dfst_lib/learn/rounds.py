"""What all trainers share. Training goes in rounds of steps, and can resume after any round."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.grid.table import MOVES
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.learn.config import TrainConfig, checked
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.recipes import SETTLING_RATE, SETTLING_START
from dfst_lib.model.controller import Controller
from dfst_lib.model.registry import new_network

MAX_BACKOFFS = 6
MAX_BATCH_FLOATS = 2**28


class Diverged(DFSTError):
    """Training blew up again and again, even at a much lower rate."""


@dataclass(frozen=True)
class Snapshot:
    """Training between two rounds: all that is needed to go on from there."""

    controller: type[Controller]
    hidden: int
    tensors: dict[str, Tensor]  #: the weights, and the optimiser's state
    step: int = 0
    losses: tuple[tuple[int, float], ...] = ()  #: (step, typical loss) after each round
    backoffs: tuple[int, ...] = ()  #: the steps from which the rate was halved

    def model(self, symbols: str) -> Controller:
        """The network as it stands."""
        network = new_network(self.controller, symbols, self.hidden)
        if "matrices" in self.tensors:  # the linear DFST trains in the layout of a `Stack`
            sizes = [self.hidden, len(symbols), len(MOVES)]
            A, B, C = self.tensors["matrices"][:, :, : sum(sizes)].mT.split(sizes, dim=1)
            network.load_state_dict({"A": A, "B": B, "C": C, "h0": self.tensors["h0"][: sizes[0]]})
        else:
            network.load_state_dict({n: self.tensors[f"weights.{n}"] for n in network.state_dict()})
        return network


def rates(config: TrainConfig, steps: np.ndarray) -> np.ndarray:
    """The learning rate at each of `steps` within a cycle."""
    done = steps / config.steps
    if config.schedule == "cosine":
        return config.rate * (1 + np.cos(np.pi * done)) / 2
    decayed = np.maximum(done - config.hold, 0) / (1 - config.hold)
    straight = config.schedule == "linear"
    left = 1 - (1 - config.floor) * decayed if straight else config.floor**decayed
    return config.rate * np.minimum((steps + 1) / config.warm_up, 1) * left


def settling_rates(config: TrainConfig, steps: np.ndarray) -> np.ndarray:
    """The usual schedule, shortened; then a warm-up to a lower peak, and a second decay."""
    usual = replace(config, steps=max(int(SETTLING_START * config.steps), 1))
    late = np.maximum(steps / config.steps - SETTLING_START, 0) / (1 - SETTLING_START)
    again = np.minimum(100 * late, 1) * SETTLING_RATE ** (1 - late) * config.floor**late
    return np.where(late > 0, config.rate * again, rates(usual, steps.clip(max=usual.steps - 1)))


def require_device(device: str) -> None:
    """Refuse any device but "cpu" and "cuda", and "cuda" on a machine that has none."""
    if checked("device", device) == "cuda" and not torch.cuda.is_available():
        raise BadInput("the device cuda was asked for, but torch finds no CUDA device")


class BaseTrainer(ABC):
    """Fits a network to traces, and sees nothing else of the expert.

    A subclass sets the attributes below, and says how to take the steps of one round.
    """

    state: Mapping[str, Tensor]  #: all that changes in training, and only ever in place
    start: Snapshot  #: before the first step
    round_steps: int
    schedule = staticmethod(rates)

    def __init__(self, config: TrainConfig, data: Dataset, kind: type[Controller]) -> None:
        require_device(config.device)
        self.config, self.data, self.kind = config, data, kind
        self.by_length = np.argsort(data.lengths, kind="stable")
        longest = int(data.lengths.max())
        if config.batch * longest * (config.hidden + len(data.symbols)) > MAX_BATCH_FLOATS:
            raise BadInput(
                f"a batch of {config.batch} traces of up to {longest:,} steps at width "
                f"{config.hidden} is past the memory limit; use shorter traces"
            )

    @abstractmethod
    def _take_steps(self, steps: np.ndarray, schedule: np.ndarray) -> float | None:
        """Update `state` once a step, at its rate. Return the loss, or None if it blew up."""

    def _copy_of_state(self) -> dict[str, Tensor]:
        return {name: t.to("cpu", copy=True).contiguous() for name, t in self.state.items()}

    def _share_let_in(self, steps: np.ndarray) -> np.ndarray:
        """The curriculum: at each step, what share of the traces, shortest first, may be drawn."""
        return np.clip((steps + 1) / max(self.config.curriculum * self.config.steps, 1), 0.1, 1)

    def _round(self, before: Snapshot) -> Snapshot | None:
        """The snapshot a round later, or None if training diverged."""
        for name, tensor in self.state.items():
            tensor.copy_(before.tensors[name])
        left = self.config.steps - before.step % self.config.steps  # in this cycle
        steps = before.step + np.arange(min(self.round_steps, left))
        schedule = self.schedule(self.config, steps % self.config.steps)
        loss = self._take_steps(steps, schedule / 2 ** len(before.backoffs))
        tensors, step = self._copy_of_state(), before.step + len(steps)
        if loss is None or not all(tensor.isfinite().all() for tensor in tensors.values()):
            return None
        return replace(before, step=step, tensors=tensors, losses=(*before.losses, (step, loss)))

    def run(
        self, snapshot: Snapshot | None = None, good: Callable[[Controller], bool] = lambda _: True
    ) -> Iterator[Snapshot]:
        """Yield a snapshot after each round, until a cycle ends with a network that is `good`.

        A round that diverges is redone at half the rate.
        """
        snapshot, steps = snapshot or self.start, self.config.steps
        while snapshot.step < self.config.cycles * steps:
            cycle_has_ended = snapshot.step and snapshot.step % steps == 0
            if cycle_has_ended and good(snapshot.model(self.data.symbols)):
                return
            with one_fast_thread():
                after = self._round(snapshot)
            if after is None and len(snapshot.backoffs) == MAX_BACKOFFS:
                raise Diverged(
                    f"training diverged after step {snapshot.step:,}, even at 1/{2**MAX_BACKOFFS} "
                    f"of the rate {self.config.rate:g}; try a lower rate or another seed"
                )
            snapshot = after or replace(snapshot, backoffs=(*snapshot.backoffs, snapshot.step))
            yield snapshot

    def trained(self) -> Controller:
        """Train for one cycle from the start, keeping nothing but the network."""
        return deque(self.run(), maxlen=1)[0].model(self.data.symbols)
