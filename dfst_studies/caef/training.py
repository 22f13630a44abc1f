"""Train the small model: the base on all the examples; then, with it frozen, the adapters."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.caef.driver import Query
from dfst_studies.caef.examples import examples
from dfst_studies.caef.layout import lay_out
from dfst_studies.caef.model import SmallModel
from dfst_studies.caef.scoring import margins
from dfst_studies.caef.tokens import PROMPT, encode_query
from dfst_studies.neural.loop import fit

OPEN_ROWS = 8  # that an example may be fitted into
COMMAND_WEIGHT = 4.0  # a command holds all of a step's arithmetic; the rest is copying


@dataclass(frozen=True)
class Lesson:
    """One stage of training. Rows and candidates are counted for each adapter."""

    steps: int
    batch: int  #: rows a step
    rows: int  #: in the training set
    digits: int = 10  #: of the longest operand
    length: int = 176  #: tokens a row
    #: If not 0, each round's training set is the hardest of so many fresh examples.
    candidates: int = 0
    rounds: int = 20
    optimizer: str = "muon"
    rate: float = 0.006
    muon_rate: float = 0.015
    weight_decay: float = 0.02
    hold: float = 0.3
    floor: float = 0.0
    seed: int = 0

    def recipe(self) -> Recipe:
        shared = ("optimizer", "muon_rate", "weight_decay", "hold", "floor")
        settings = {name: getattr(self, name) for name in shared}
        return Recipe(self.steps, self.rate, warm_up=min(100, self.steps // 10), **settings)


def packed(queries: Iterable[Query], lesson: Lesson) -> tuple[np.ndarray, int]:
    """Rows of the first queries laid end to end, and how many they hold."""
    rows, count = [b""] * lesson.rows, 0
    unfilled = list(range(min(OPEN_ROWS, lesson.rows)))
    for query in queries:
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


def hardest_first(model: SmallModel, queries: list[Query], adapted: bool) -> Iterator[Query]:
    """A long answer needs every query right, so the rare failures are worth seeking out."""
    return cycle(queries[index] for index in margins(model, queries, adapted).argsort())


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
    data = torch.zeros(len(sources), lesson.rows, lesson.length, dtype=torch.uint8, device=device)

    def fill(seed: int | str) -> int:
        streams = [examples(source, lesson.digits, seed) for source in sources]
        if lesson.candidates:
            drawn = (list(islice(stream, lesson.candidates)) for stream in streams)
            streams = [hardest_first(model, queries, adapting) for queries in drawn]
        rows, counts = zip(*(packed(stream, lesson) for stream in streams), strict=True)
        data.copy_(torch.from_numpy(np.stack(rows)))
        return sum(counts)

    def batches(step: int, rng: np.random.Generator) -> list[np.ndarray]:
        if lesson.candidates and step % -(-lesson.steps // lesson.rounds) == 0:
            fill(f"{lesson.seed} {step}")
        return [rng.integers(lesson.rows, size=lesson.batch)]

    def loss(chosen: Tensor) -> Tensor:
        model.activate(slice(None) if adapting else None)
        return reply_loss(model, data[:, chosen].flatten(0, 1).long())

    count = lesson.candidates * lesson.rounds * len(sources) or fill(lesson.seed)
    options |= {"seed": lesson.seed, "device": device, "rounds": lesson.rounds}
    history = fit(model.to(device), loss, batches, lesson.recipe(), **options)
    tokens = lesson.steps * lesson.batch * lesson.length * len(sources)
    return asdict(history) | {"examples": count, "tokens": tokens, "device": device}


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
