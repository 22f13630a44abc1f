"""Train the small model: the base on all the examples; then, with it frozen, the adapters."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dfst_lib.studies.caef.examples import examples
from dfst_lib.studies.caef.layout import lay_out
from dfst_lib.studies.caef.model import SmallModel
from dfst_lib.studies.caef.tokens import PROMPT, encode_query
from dfst_lib.studies.neural.loop import fit
from dfst_lib.studies.neural.optimizer import Recipe

OPEN_ROWS = 8  # that an example may be fitted into
COMMAND_WEIGHT = 4.0  # a command holds all of a step's arithmetic; the rest is copying


@dataclass(frozen=True)
class Lesson:
    """One stage of training. Rows are counted for each adapter."""

    steps: int
    batch: int  #: rows a step
    rows: int  #: in the training set
    digits: int = 10  #: of the longest operand
    length: int = 176  #: tokens a row
    optimizer: str = "muon"
    rate: float = 0.006
    muon_rate: float = 0.015
    weight_decay: float = 0.02
    seed: int = 0

    def recipe(self) -> Recipe:
        rates = self.rate, self.optimizer, self.muon_rate
        warm_up = min(100, self.steps // 10)
        return Recipe(self.steps, *rates, weight_decay=self.weight_decay, warm_up=warm_up, hold=0.3)


def packed(adapter: str, lesson: Lesson) -> tuple[np.ndarray, int]:
    """Rows of examples laid end to end, and how many examples they hold."""
    rows, count = [b""] * lesson.rows, 0
    unfilled = list(range(min(OPEN_ROWS, lesson.rows)))
    for query in examples(adapter, lesson.digits, lesson.seed):
        tokens = encode_query(*query[:3])
        if len(tokens) > lesson.length:
            continue
        row = next((r for r in unfilled if len(rows[r]) + len(tokens) <= lesson.length), None)
        if row is None:
            if (row := unfilled[-1] + 1) == lesson.rows:
                break
            unfilled = [*unfilled[1:], row]
        rows[row], count = rows[row] + tokens, count + 1
    joined = bytearray().join(row.ljust(lesson.length, bytes([PROMPT])) for row in rows)
    return np.frombuffer(joined, np.uint8).reshape(lesson.rows, -1), count


def reply_loss(model: SmallModel, tokens: Tensor) -> Tensor:
    """A weighted mean over the replies' tokens."""
    layout = lay_out(tokens)
    logits, targets = model(tokens, layout).flatten(0, 1), tokens.roll(-1, 1).flatten()
    losses = cross_entropy(logits.float(), targets, reduction="none")
    weights = layout.scored * torch.where(layout.command, COMMAND_WEIGHT, 1.0)
    return (losses * weights.flatten()).sum() / weights.sum()


def _teach(
    model: SmallModel, mixture: str | None, lesson: Lesson, device: str, **options: Any
) -> dict[str, Any]:
    adapting, sources = mixture is None, model.shape.adapters if mixture is None else [mixture]
    for name, parameter in model.named_parameters():
        parameter.requires_grad_(("lora" in name) == adapting)
    rows, counts = zip(*(packed(source, lesson) for source in sources), strict=True)
    data = torch.from_numpy(np.stack(rows)).to(device)

    def loss(chosen: Tensor) -> Tensor:
        model.activate(slice(None) if adapting else None)
        return reply_loss(model, data[:, chosen].flatten(0, 1).long())

    history = fit(
        model.to(device),
        loss,
        lambda _, rng: [rng.integers(lesson.rows, size=lesson.batch)],
        lesson.recipe(),
        seed=lesson.seed,
        device=device,
        **options,
    )
    tokens = lesson.steps * lesson.batch * lesson.length * len(sources)
    return asdict(history) | {"examples": sum(counts), "tokens": tokens}


def train_base(
    model: SmallModel, mixture: str, lesson: Lesson, device: str = "cpu", **options: Any
) -> dict[str, Any]:
    """`mixture` names the adapters whose examples it gets, as "x+y". `options` go to `fit`."""
    return _teach(model, mixture, lesson, device, **options)


def train_adapters(
    model: SmallModel, lesson: Lesson, device: str = "cpu", **options: Any
) -> dict[str, Any]:
    """All at once, each on its own examples alone."""
    return _teach(model, None, lesson, device, **options)
