"""Recurrent networks in the DFST's place: they read the same traces and choose the same actions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot

from dfst_lib.errors import BadInput
from dfst_lib.grid.table import MOVES
from dfst_lib.studies.baselines.examples import dfst_traces
from dfst_lib.studies.baselines.scoring import Learned, follower_judge
from dfst_lib.studies.neural.loop import fit
from dfst_lib.studies.neural.optimizer import Recipe
from dfst_lib.tasks.base import Task

CELLS = ("rnn", "gru", "softmax")
PAST_END = -1


@dataclass(frozen=True)
class Settings:
    cell: str = "gru"
    hidden: int = 64
    optimizer: str = "muon"
    rate: float = 0.02
    weight_decay: float = 0.1
    noise: float = 0.0  #: on the gradient
    steps: int = 600
    batch: int = 256  #: every trace, if there are no more

    def __post_init__(self) -> None:
        if self.cell not in CELLS:
            raise BadInput(f"cell must be one of {', '.join(CELLS)}, not {self.cell!r}")


class Recurrent(nn.Module):
    """Torch's tanh RNN or GRU on one-hot symbols, and a linear head."""

    def __init__(self, cell: str, symbols: int, hidden: int) -> None:
        super().__init__()
        self.core = (nn.GRU if cell == "gru" else nn.RNN)(symbols, hidden)
        self.head = nn.Linear(hidden, symbols + len(MOVES))

    def forward(self, reads: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """From `[time, trace]`, the scores of the writes then the moves, and the last state."""
        states, last = self.core(one_hot(reads, self.core.input_size).float(), state)
        return self.head(states), last


class SoftmaxDFST(nn.Module):
    """A DFST whose next state is softmax(A[x] h), and so stays a distribution over states."""

    GAIN = 4.0  # weights of ordinary size must be able to make a sharp choice

    def __init__(self, symbols: int, hidden: int) -> None:
        super().__init__()
        self.symbols = symbols
        self.A = nn.Parameter(0.25 * torch.randn(symbols * hidden, hidden))
        self.A.data += torch.eye(hidden).repeat(symbols, 1) * np.log(hidden) / self.GAIN
        self.head = nn.Parameter(torch.zeros(symbols * (symbols + len(MOVES)), hidden))

    def _times(self, matrices: Tensor, states: Tensor, reads: Tensor) -> Tensor:
        """Each state times the matrix of the symbol that it reads."""
        every = (states @ matrices.T).unflatten(-1, (self.symbols, -1))
        index = reads[..., None, None].expand(*reads.shape, 1, every.shape[-1])
        return every.gather(-2, index).squeeze(-2)

    def forward(self, reads: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        if state is None:
            state = one_hot(torch.zeros_like(reads[0]), self.A.shape[1]).float()
        A, states = self.GAIN * self.A, [state]
        for read in reads:
            states.append(self._times(A, states[-1], read).softmax(-1))
        return self._times(self.GAIN * self.head, torch.stack(states[:-1]), reads), states[-1]


class ControllerFollower:
    """A controller that follows several of the expert's runs, a stretch at a time."""

    def __init__(self, model: nn.Module) -> None:
        self.model, self.state = model, None

    @torch.inference_mode()
    def follow(self, logs: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        reads, writes, moves = torch.from_numpy(logs[..., : lengths.max()]).long().permute(1, 2, 0)
        scores, self.state = self.model(reads, self.state)
        write, move = scores[..., : -len(MOVES)].argmax(-1), scores[..., -len(MOVES) :].argmax(-1)
        return np.minimum(((write == writes) & (move == moves)).cumprod(0).sum(0).numpy(), lengths)


def build(chosen: Settings, symbols: int) -> nn.Module:
    if chosen.cell == "softmax":
        return SoftmaxDFST(symbols, chosen.hidden)
    return Recurrent(chosen.cell, symbols, chosen.hidden)


def learn(
    task: Task, chosen: Settings, seed: int, device: str = "cpu", checkpoint: Path | None = None
) -> Learned:
    """Train on `device`. The test is one long chain of tiny steps, so it runs on the CPU."""
    data = dfst_traces(task.name, seed)
    steps, lengths = data.padded(everyone := np.arange(len(data.traces)))
    steps[1:, torch.arange(steps.shape[2]) >= lengths[:, None]] = PAST_END
    steps = steps.mT.contiguous().to(device)
    torch.manual_seed(seed)
    model = build(chosen, len(data.symbols)).to(device)

    def batches(_: int, rng: np.random.Generator) -> tuple[np.ndarray]:
        return (rng.permutation(everyone)[: chosen.batch],)

    def loss(rows: Tensor) -> Tensor:
        reads, writes, moves = steps[:, :, rows]
        write, move = model(reads)[0].flatten(0, 1).split([len(data.symbols), len(MOVES)], -1)
        error = cross_entropy(write, writes.flatten(), ignore_index=PAST_END)
        return error + cross_entropy(move, moves.flatten(), ignore_index=PAST_END)

    rate, decay = chosen.rate, chosen.weight_decay
    recipe = Recipe(
        chosen.steps,
        rate,
        chosen.optimizer,
        rate,
        weight_decay=decay,
        warm_up=30,
        noise=chosen.noise,
    )
    run = fit(
        model,
        loss,
        batches,
        recipe,
        seed=seed,
        device=device,
        rounds=10,
        checkpoint=checkpoint,
        mixed=False,
    )
    model.cpu()
    judge = follower_judge(lambda _: ControllerFollower(model), task)
    size = sum(p.numel() for p in model.parameters())
    notes = {"traces_fitted": int(judge(data.inputs).sum())}
    return Learned(
        judge, len(everyone), task.train_size, size, run.seconds, run.losses, notes=notes
    )
