"""Train the small model: the base on all the examples; then, with it frozen, the adapters.

Each lesson is a stage that is kept on disk, so jobs that need one model share its training.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dfst_lib.files import file_digest
from dfst_studies.caef.data import examples
from dfst_studies.caef.driver import Query
from dfst_studies.caef.layout import PROMPT, encode_query, lay_out
from dfst_studies.caef.model import SmallModel, joined, load_model, on_base, save_model
from dfst_studies.caef.plans import Json, Lesson, LongPlan, ModelPlan
from dfst_studies.caef.scoring import cell_runs, margins, tally
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.loop import fit
from dfst_studies.neural.storage import shared_stage, shipped_stage

WEIGHTS, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"
VALIDATION_DIGITS, VALIDATION_QUERIES = 20, 200  # for each long adapter
OPEN_ROWS = 8  # that an example may be fitted into
COMMAND_WEIGHT = 4.0  # a command holds all of a step's arithmetic; the rest is copying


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
) -> Outcome:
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
) -> Outcome:
    """Train the base, and return the history.

    `mixture` names the adapters whose examples it gets, as "x+y". `options` go to `fit`.
    """
    return _teach(model, mixture, lesson, device, **options)


def train_adapters(
    model: SmallModel, lesson: Lesson, device: str = "cpu", **options: Any
) -> Outcome:
    """Train all the adapters at once, each on its own examples alone, and return the history."""
    return _teach(model, None, lesson, device, **options)


def _base(folder: Path, plan: ModelPlan, device: str) -> tuple[SmallModel, list[Outcome]]:
    """The base after its lessons, and the history of each."""
    shape = replace(plan.shape, rank=1, adapters=("unused",))
    torch.manual_seed(plan.base[-1].seed)
    model, histories = SmallModel(shape), list[Outcome]()
    if earlier := plan.base[:-1]:
        model, histories = _base(folder, replace(plan, base=earlier), device)

    def make(place: Path) -> Outcome:
        runs = cell_runs(plan.watch, "validation") if plan.watch else None
        history = train_base(
            model,
            plan.mixture,
            plan.base[-1],
            device,
            checkpoint=place / CHECKPOINT,
            watch=runs and (lambda _: tally(partial(margins, model, adapted=False), runs)),
        )
        save_model(model, place / WEIGHTS)
        return history

    config = replace(plan, shape=shape).to_json() | {"adapters": None}
    place, history = shared_stage(folder, "base", config, make)
    return load_model(place / WEIGHTS), [*histories, history]


def trained(folder: Path, plan: Json, device: str = "cpu") -> tuple[Path, Outcome]:
    """The weights file of a `ModelPlan`'s model, and how it was trained. It is made only once."""

    def make(place: Path) -> Outcome:
        planned = ModelPlan.from_json(plan)
        base, base_history = _base(folder, planned, device)
        torch.manual_seed(planned.adapters.seed)
        model = SmallModel(planned.shape)
        model.load_state_dict(base.base_weights(), strict=False)
        history = train_adapters(model, planned.adapters, device, checkpoint=place / CHECKPOINT)
        return {
            "weights": save_model(model, place / WEIGHTS),
            "parameters": model.sizes(),
            "base": base_history,
            "adapters": history,
        }

    place, outcome = shared_stage(folder, "model", plan, make)
    return place / WEIGHTS, outcome


def scored_model(folder: Path, plan: Json, device: str = "cpu") -> tuple[Path, Outcome]:
    """As `trained`, but the shipped model will do, if it is the planned one."""
    recorded_as = {"plan": plan, "long": None}
    return shipped_stage(folder, "caef", plan, recorded_as) or trained(folder, plan, device)


def _long_adapter(
    folder: Path, base: Path, adapter: str, rank: int, lessons: list[Lesson], device: str
) -> tuple[SmallModel, list[Outcome]]:
    """The base in a file with one new adapter after its lessons, and the history of each."""
    if earlier := lessons[:-1]:
        model, histories = _long_adapter(folder, base, adapter, rank, earlier, device)
    else:
        model, histories = on_base(load_model(base), (adapter,), rank), []

    def validate(_: int) -> Outcome:
        queries = islice(examples(adapter, VALIDATION_DIGITS, "validation"), VALIDATION_QUERIES)
        found = margins(model, list(queries))
        right, least = int((found > 0).sum()), round(float(found.min()), 2)
        return {"queries": len(found), "right": right, "least_margin": least}

    def make(place: Path) -> Outcome:
        checkpoint = place / CHECKPOINT
        history = train_adapters(model, lessons[-1], device, checkpoint=checkpoint, watch=validate)
        save_model(model, place / WEIGHTS)
        return history

    config = {"base": file_digest(base), "adapter": adapter, "rank": rank}
    config |= {"lessons": list(map(asdict, lessons))}
    place, history = shared_stage(folder, "adapter", config, make)
    return load_model(place / WEIGHTS), [*histories, history]


def long_model(folder: Path, plan: Json, long: Json, device: str = "cpu") -> tuple[Path, Outcome]:
    """The weights file of a `LongPlan`'s adapters on the planned base, and their histories."""

    def make(place: Path) -> Outcome:
        base, planned = scored_model(folder, plan, device)[0], LongPlan.from_json(long)
        taught = {
            adapter: _long_adapter(folder, base, adapter, planned.rank, lessons, device)
            for adapter, lessons in planned.lessons.items()
        }
        model = joined([model for model, _ in taught.values()])
        return {
            "weights": save_model(model, place / WEIGHTS),
            "parameters": model.sizes(),
            "adapters": {adapter: histories for adapter, (_, histories) in taught.items()},
        }

    place, outcome = shared_stage(folder, "long", {"plan": plan, "long": long}, make)
    return place / WEIGHTS, outcome


def scored_long_model(
    folder: Path, plan: Json, long: Json, device: str = "cpu"
) -> tuple[Path, Outcome]:
    """As `long_model`, but the shipped adapters will do, if they are the planned ones."""
    config = {"plan": plan, "long": long}
    shipped = shipped_stage(folder, "caef", config, config, "long")
    return shipped or long_model(folder, plan, long, device)
