"""A small decoder that writes a sum, lowest digit first: at once, or after a scratchpad.

With digits lowest first, 85 + 07 is `^58+70=290$`. The scratchpad first gives each column's two
digits, its result and its carry: `^58+70=57218090#290$`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from dfst_lib.errors import BadInput
from dfst_lib.learn.accuracy import Marks
from dfst_lib.tasks.arithmetic import Arithmetic
from dfst_studies.baselines import examples
from dfst_studies.baselines.scoring import Learned
from dfst_studies.neural.blocks import Decoder, linear, rotary_angles
from dfst_studies.neural.loop import fit
from dfst_studies.neural.optimizer import Recipe

MARKS = "^+=#$"
ROLES = 8  # a mark, the two operands, the scratchpad's four slots, the answer
#: The last two tell each token its column and its role, which builds the alignment of digits in.
POSITIONS = ("none", "rotary", "coupled", "coupled rotary")
GIVEN = -1  # the target where the next token is not the model's to write
TOKENS = 2**16  # scored at a time


@dataclass(frozen=True)
class Settings:
    scratchpad: bool = False
    positions: str = "coupled"
    reach: int = 24  #: "coupled" learns so many columns, by shifting each example at random
    digits: int = 8
    samples: int = 20_000
    width: int = 64
    layers: int = 1
    heads: int = 4
    rate: float = 0.02  #: Muon's
    weight_decay: float = 0.1
    steps: int = 900
    batch: int = 32

    def __post_init__(self) -> None:
        if self.positions not in POSITIONS:
            raise BadInput(
                f"positions must be one of {', '.join(POSITIONS)}, not {self.positions!r}"
            )
        if self.positions != "coupled" and self.reach != Settings.reach:
            raise BadInput(f"only coupled positions have a reach, and these are {self.positions}")
        if self.positions == "coupled" and self.reach < self.digits + 2:
            raise BadInput(f"reach must be at least {self.digits + 2}, not {self.reach}")


class Written(NamedTuple):
    """Sums of one length, each field as `[example, token]`."""

    tokens: np.ndarray
    columns: np.ndarray
    roles: np.ndarray
    targets: np.ndarray


def written(task: Arithmetic, pairs: examples.Pairs, scratchpad: bool) -> Written:
    """The sums as the model sees them, in the format of this module's docstring."""
    (count, _, length), (digits, carries) = pairs.shape, examples.worked(task, pairs)
    places = np.arange(1, length + 1)

    def mark(sign: str, column: int = 0) -> tuple[np.ndarray, int, int]:
        return np.full((count, 1), task.base + MARKS.index(sign)), column, 0

    parts: list[tuple[np.ndarray, ArrayLike, ArrayLike]] = [mark("^"), (pairs[:, 0], places, 1)]
    parts += [mark("+", length + 1), (pairs[:, 1], places, 2), mark("=")]
    if scratchpad:
        slots = np.stack([pairs[:, 0], pairs[:, 1], digits[:, :length], carries[:, :length]], -1)
        parts += [(slots.reshape(count, -1), places.repeat(4), np.tile([3, 4, 5, 6], length))]
        parts.append(mark("#"))
    parts += [(digits[:, : length + 1], np.arange(1, length + 2), 7), mark("$")]
    tokens, columns, roles = (
        np.hstack([np.broadcast_to(part[field], np.shape(part[0])) for part in parts]).astype(
            np.int16
        )
        for field in range(3)
    )
    targets = tokens[:, 1:].copy()
    targets[:, : 2 * length + 2] = GIVEN
    return Written(tokens[:, :-1], columns[:, :-1], roles[:, :-1], targets)


class Transformer(nn.Module):
    def __init__(self, base: int, settings: Settings) -> None:
        super().__init__()
        self.settings, width = settings, settings.width
        self.embed = nn.Embedding(base + len(MARKS), width)
        if "coupled" in settings.positions:
            self.embed_role = nn.Embedding(ROLES, width)
        if settings.positions == "coupled":
            self.embed_column = nn.Embedding(settings.reach, width)
        self.decoder = Decoder(width, settings.layers, settings.heads)
        self.head = linear(width, base + len(MARKS))

    def forward(self, tokens: Tensor, columns: Tensor, roles: Tensor) -> Tensor:
        """The scores of the token after each."""
        chosen, x, angles = self.settings, self.embed(tokens), None
        pairs = chosen.width // chosen.heads // 2
        if "coupled" in chosen.positions:
            x = x + self.embed_role(roles)
        if chosen.positions == "coupled":
            x = x + self.embed_column(columns.clamp(max=chosen.reach - 1))
        elif chosen.positions == "coupled rotary":
            angles = rotary_angles(columns[:, None], pairs)
        elif chosen.positions == "rotary":
            angles = rotary_angles(torch.arange(tokens.shape[1], device=tokens.device), pairs)
        return self.head(self.decoder(x, angles))


@torch.no_grad()
def marks(model: Transformer, task: Arithmetic, texts: Sequence[str]) -> Marks:
    """Whether greedy decoding writes exactly the right output, scratchpad included.

    That is so if each right token is the likeliest after those before it, so one pass tells.
    """
    sums = written(task, examples.pairs_of(task, texts), model.settings.scratchpad)
    fields, right = torch.from_numpy(np.stack(sums)).to(model.head.weight.device).long(), []
    for *given, targets in fields.split(max(TOKENS // fields.shape[2], 1), dim=1):
        right.append(((model(*given).argmax(-1) == targets) | (targets == GIVEN)).all(dim=1))
    return torch.cat(right).cpu().numpy()


def learn(task: Arithmetic, chosen: Settings, seed: int, device: str, checkpoint: Path) -> Learned:
    if task.family != "add":
        raise BadInput(f"the Transformer baseline only adds, so it cannot learn {task.name}")
    groups = examples.training_pairs(task, chosen.samples, chosen.digits, seed)
    sums = (np.stack(written(task, pairs, chosen.scratchpad)) for pairs in groups)
    data = [torch.from_numpy(fields).to(device) for fields in sums]
    torch.manual_seed(seed)
    model = Transformer(task.base, chosen).to(device)

    def batches(_: int, rng: np.random.Generator) -> tuple[Tensor, np.ndarray]:
        length = examples.draw_length(rng, chosen.digits)
        rows = torch.from_numpy(rng.integers(len(groups[0]), size=chosen.batch))
        room = chosen.reach - length - 1 if chosen.positions == "coupled" else 1
        shifts = rng.integers(room, size=chosen.batch)
        shifts[::16] = 0  # as in a test
        return data[length - 1][:, rows.to(device, non_blocking=True)], shifts

    def loss(batch: Tensor, shifts: Tensor) -> Tensor:
        tokens, columns, roles, targets = batch.long()
        scores = model(tokens, columns + shifts[:, None], roles)
        return cross_entropy(scores.flatten(0, 1), targets.flatten(), ignore_index=GIVEN)

    recipe = Recipe(
        chosen.steps, chosen.rate, "muon", chosen.rate, weight_decay=chosen.weight_decay, warm_up=30
    )
    run = fit(
        model, loss, batches, recipe, seed=seed, device=device, rounds=10, checkpoint=checkpoint
    )
    judge, size = partial(marks, model, task), sum(p.numel() for p in model.parameters())
    samples = examples.count_distinct(groups)
    return Learned(judge, samples, chosen.digits, size, run.seconds, run.losses)
