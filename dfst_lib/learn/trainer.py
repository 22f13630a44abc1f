"""The trainers: one for the linear DFST, one for any other network, and its softmax variant."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dfst_lib.errors import BadInput
from dfst_lib.kernels.fused import Stack
from dfst_lib.kernels.runners import runner_for
from dfst_lib.learn.config import ControllerConfig, LinearConfig, SoftmaxConfig
from dfst_lib.learn.data import Dataset, shares_by_lengths
from dfst_lib.learn.gradients import fastest_backprop
from dfst_lib.learn.module_optimizer import ModuleOptimizer
from dfst_lib.learn.optimizers import OPTIMIZERS
from dfst_lib.learn.recipes import SETTLING_START
from dfst_lib.learn.regrowth import regrow
from dfst_lib.learn.rounds import BaseTrainer, Snapshot, settling_rates
from dfst_lib.learn.settling import add_settling
from dfst_lib.model.controller import Controller
from dfst_lib.model.dfst import DFST
from dfst_lib.model.registry import new_network
from dfst_lib.model.softmax import SoftmaxDFST
from dfst_lib.user_code import blaming

DIVERGED = 1.0  # a loss of zero scores is at most 1/3


class Trainer(BaseTrainer):
    """Fits a linear DFST by the paper's loss: the squared error against one-hot actions."""

    config: LinearConfig

    def __init__(self, config: LinearConfig, data: Dataset, kind: type[DFST] = DFST) -> None:
        super().__init__(config, data, kind)
        if config.settling:
            self.schedule = settling_rates
        self.shares = shares_by_lengths(data.traces) if config.draw == "lengths" else None
        start = Stack.of(kind(data.symbols, config.hidden, config.seed))
        if config.start == "ones":
            start.h0[: config.hidden] = 1
        weights = [torch.tensor(array, device=config.device) for array in start]
        gradient = [torch.zeros_like(tensor) for tensor in weights]
        self.backprop = fastest_backprop(data, weights, gradient, config.batch)
        self.optimizer = OPTIMIZERS[config.optimizer](weights, gradient, config, weights[0].is_cpu)
        self.state = self.optimizer.state
        self.start = Snapshot(kind, config.hidden, self._copy_of_state())
        self.round_steps = min(max(config.steps // 200, 10), 2000)

    def batches(self, steps: np.ndarray) -> np.ndarray:
        """For each step, the indices of some traces, drawn with replacement."""
        config, share = self.config, self._share_let_in(steps)
        draws = np.random.default_rng([config.seed, 1, steps[0]]).random((len(steps), config.batch))
        if self.shares is not None:
            return np.searchsorted(self.shares.cumsum()[:-1], draws, side="right")
        return self.by_length[(draws * share[:, None] * len(self.by_length)).astype(np.int64)]

    def _take_steps(self, steps: np.ndarray, schedule: np.ndarray) -> float | None:
        config, losses, batches = self.config, [], self.batches(steps)
        matrices, gradients = self.optimizer.weights[0], self.optimizer.gradient[0]
        for step, rate, picks in zip(steps.tolist(), schedule.tolist(), batches, strict=True):
            losses.append(self.backprop(picks))
            if config.settling and step % config.steps > SETTLING_START * config.steps:
                symbol = step % len(matrices)
                add_settling(matrices[symbol], gradients[symbol], config.settling)
            self.optimizer.step(step, rate)
        found = np.array([*map(float, losses)])  # the round's one wait for a GPU
        if not np.isfinite(found).all() or np.median(found[-50:]) > DIVERGED:
            return None
        return float(np.median(found))


class ControllerTrainer(BaseTrainer):
    """Fits any controller by autograd, on the cross-entropy of its two actions."""

    config: ControllerConfig

    def __init__(self, config: ControllerConfig, data: Dataset, kind: type[Controller]) -> None:
        super().__init__(config, data, kind)
        self.model = new_network(kind, data.symbols, config.hidden, config.seed).to(config.device)
        if not any(weights.requires_grad for weights in self.model.parameters()):
            raise BadInput(f"{kind.__name__} has no parameters to train")
        self.runner = runner_for(self.model)
        self.traces = np.split(data.steps.astype(np.int64), data.starts[1:], axis=1)
        rates = config.rate, config.rate if config.optimizer == "muon" else None
        betas = config.momentum, 0.95
        self.optimizer = ModuleOptimizer(self.model, *rates, betas, config.weight_decay)
        self.state = {
            **{f"weights.{name}": t for name, t in self.model.state_dict().items()},
            **{f"optimizer.{name}": t for name, t in self.optimizer.state.items()},
            "random": torch.Generator().manual_seed(config.seed).get_state(),
        }
        self.start = Snapshot(kind, config.hidden, self._copy_of_state())
        self.round_steps = min(math.ceil(config.steps / 10), 600)
        with blaming(kind.__name__), torch.random.fork_rng(devices=[]):
            self._gradient(self.loss(self.by_length[:2]))  # so that a fault shows before training

    def loss(self, picks: np.ndarray, hardening: float = 0.0) -> Tensor:
        """On the traces with these indices. `hardening` weighs how far states are from one-hot."""
        reads, writes, moves = torch.from_numpy(np.hstack([self.traces[pick] for pick in picks]))
        starts, noise = self.model.start(len(picks)).to(self.config.device), None
        if jitter := self.config.jitter:
            noise = torch.empty(len(reads), starts.shape[1]).uniform_(-jitter, jitter).to(starts)
        states, write, move = self.runner.unroll(
            starts, reads, torch.from_numpy(self.data.lengths[picks]), noise
        )
        # With the classes first, torch's softmax vectorises over the steps.
        loss = cross_entropy(write.T[None], writes[None].to(write.device))
        loss = loss + cross_entropy(move.T[None], moves[None].to(move.device))
        return loss + hardening * (1 - states.square().sum(1)).mean() if hardening else loss

    def _begin_cycle(self, finished: int, rng: np.random.Generator) -> bool:
        """After so many cycles, draw new weights if that is due. Return whether it was."""
        if not self.config.restart or finished % self.config.restart:
            return False
        for name, tensor in self.state.items():
            tensor.copy_(self.start.tensors[name])
        seed = int(rng.integers(2**32))
        fresh = new_network(self.kind, self.data.symbols, self.config.hidden, seed)
        self.model.load_state_dict(fresh.state_dict())
        return True

    def _gradient(self, loss: Tensor) -> tuple[Tensor, ...]:
        return torch.autograd.grad(loss, self.optimizer.parameters, materialize_grads=True)

    def _take_steps(self, steps: np.ndarray, schedule: np.ndarray) -> float | None:
        config, total = self.config, torch.zeros((), device=self.config.device)
        rng = np.random.default_rng([config.seed, steps[0]])
        if steps[0] and steps[0] % config.steps == 0:
            self._begin_cycle(steps[0] // config.steps, rng)
        let_in = np.ceil(self._share_let_in(steps) * len(self.traces)).astype(np.int64)
        shares = torch.tensor(schedule / config.rate).float()
        self.model.train()
        with torch.random.fork_rng(devices=[]):
            torch.set_rng_state(self.state["random"])
            for step, count, share in zip(steps, let_in, shares, strict=True):
                picks = rng.permutation(np.sort(self.by_length[:count]))[: config.batch]
                decaying = step % config.steps >= config.hold * config.steps
                loss = self.loss(picks, config.hardening * decaying)
                self.optimizer.step(self._gradient(loss), share)
                total += loss.detach()
            self.state["random"].copy_(torch.get_rng_state())
        return mean if math.isfinite(mean := total.item() / len(steps)) else None


class SoftmaxTrainer(ControllerTrainer):
    """As for any controller, but between two cycles it can put unused units to work."""

    config: SoftmaxConfig
    model: SoftmaxDFST

    @torch.no_grad()
    def _begin_cycle(self, finished: int, rng: np.random.Generator) -> bool:
        if not (restarted := super()._begin_cycle(finished, rng)) and self.config.regrow:
            picks = rng.permutation(len(self.traces))[: self.config.regrow]
            picks = picks[self.data.lengths[picks] > 1]
            reads = torch.from_numpy(np.hstack([self.traces[pick][0, :-1] for pick in picks]))
            lengths = torch.from_numpy(self.data.lengths[picks] - 1)  # a last state does no work
            regrow(self.model, self.runner.unroll(self.model.start(len(picks)), reads, lengths)[0])
        return restarted
