"""Train the small model: the base on all the examples; then, with it frozen, the adapters.

Each lesson is a stage that is kept on disk, so jobs that need one model share its training.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TypedDict, cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dfst_lib.files import file_digest
from dfst_studies.caef.data import examples
from dfst_studies.caef.driver import Query
from dfst_studies.caef.layout import lay_out
from dfst_studies.caef.model import SmallModel, joined, load_model, on_base, save_model
from dfst_studies.caef.plans import Lesson, LongPlan, ModelPlan
from dfst_studies.caef.scoring import cell_runs, margins, tally
from dfst_studies.caef.tokens import encode_query, padded
from dfst_studies.harness.job import Config
from dfst_studies.neural.loop import fit
from dfst_studies.neural.storage import shared_stage, shipped_stage

WEIGHTS, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"
VALIDATION_DIGITS, VALIDATION_QUERIES = 20, 200  # for each long adapter
OPEN_ROWS = 8  # an example goes into the first of the last so many rows that has room
COMMAND_WEIGHT = 4.0  # a command holds all of a step's arithmetic; the rest is copying


class Taught(TypedDict):
    """The `History` of one lesson, and how much it read."""

    step: int
    seconds: float
    losses: list[list[float]]
    curve: list[Any]  #: validation scores after each round: for the base, each is a `Tally`
    examples: int
    tokens: int
    device: str


class Trained(TypedDict):
    """How the model of a `ModelPlan` was trained."""

    weights: str  #: the digest of its file
    parameters: dict[str, int]  #: as `SmallModel.sizes`
    base: list[Taught]
    adapters: Taught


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
    return padded(rows, lesson.length), count


def hardest_first(model: SmallModel, queries: list[Query], adapted: bool) -> Iterator[Query]:
    """The queries in order of their margins, over and over. A long answer needs all kinds right."""
    return cycle(queries[index] for index in margins(model, queries, adapted).argsort())


def reply_loss(model: SmallModel, tokens: Tensor) -> Tensor:
    """A weighted mean over the replies' tokens."""
    layout = lay_out(tokens)
    logits, targets = model(tokens, layout).flatten(0, 1), tokens.roll(-1, 1).flatten()
    losses = cross_entropy(logits.float(), targets, reduction="none")
    weights = layout.scored * torch.where(layout.command, COMMAND_WEIGHT, 1.0)
    return (losses * weights.flatten()).sum() / weights.sum()


def teach(
    model: SmallModel, lesson: Lesson, mixture: str | None, device: str = "cpu", **options: Any
) -> Taught:
    """Train the base on the examples of the adapters in `mixture`, such as "add+router".

    With no mixture, train each adapter on its own examples instead. `options` go to `fit`.
    """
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
    return cast(Taught, asdict(history) | {"examples": count, "tokens": tokens, "device": device})


def _stage(
    folder: Path, name: str, config: Config, model: SmallModel, train: Callable[..., Taught]
) -> tuple[SmallModel, Taught]:
    """The model after `train`, and its history; both from disk, if another job made them."""

    def make(place: Path) -> Taught:
        history = train(checkpoint=place / CHECKPOINT)
        save_model(model, place / WEIGHTS)
        return history

    place, history = shared_stage(folder, name, config, make)
    return load_model(place / WEIGHTS), history


def _base(folder: Path, plan: ModelPlan, device: str) -> tuple[SmallModel, list[Taught]]:
    """The base after its lessons, and the history of each."""
    shape = replace(plan.shape, rank=1, adapters=("unused",))
    torch.manual_seed(plan.base[0].seed)
    model, histories = SmallModel(shape), []
    runs = cell_runs(plan.watch, "validation") if plan.watch else None
    watch = runs and (lambda _: tally(partial(margins, model, adapted=False), runs))
    for done, lesson in enumerate(plan.base, start=1):
        config = {**replace(plan, shape=shape, base=plan.base[:done]).to_json(), "adapters": None}
        train = partial(teach, model, lesson, plan.mixture, device, watch=watch)
        model, history = _stage(folder, "base", config, model, train)
        histories.append(history)
    return model, histories


def trained(folder: Path, plan: ModelPlan, device: str = "cpu") -> tuple[Path, Trained]:
    """The weights file of the planned model, and how it was trained. It is made only once."""

    def make(place: Path) -> Trained:
        base, base_history = _base(folder, plan, device)
        torch.manual_seed(plan.adapters.seed)
        model = SmallModel(plan.shape)
        model.load_state_dict(base.base_weights(), strict=False)
        history = teach(model, plan.adapters, None, device, checkpoint=place / CHECKPOINT)
        weights, sizes = save_model(model, place / WEIGHTS), model.sizes()
        return {"weights": weights, "parameters": sizes, "base": base_history, "adapters": history}

    place, outcome = shared_stage(folder, "model", plan.to_json(), make)
    return place / WEIGHTS, outcome


def scored_model(folder: Path, plan: ModelPlan, device: str = "cpu") -> Path:
    """The file to score: the shipped one if this plan made it, and else a newly trained one."""
    config = plan.to_json()
    shipped = shipped_stage(folder, "caef", config, {"plan": config, "long": None})
    return (shipped or trained(folder, plan, device))[0]


def _long_adapter(
    folder: Path, base: Path, adapter: str, plan: LongPlan, device: str
) -> tuple[SmallModel, list[Taught]]:
    """The base with one new adapter after its lessons, and the history of each."""
    model, histories = on_base(load_model(base), (adapter,), plan.rank), []
    config = {"base": file_digest(base), "adapter": adapter, "rank": plan.rank}

    def validate(_: int) -> dict[str, float]:
        queries = islice(examples(adapter, VALIDATION_DIGITS, "validation"), VALIDATION_QUERIES)
        found = margins(model, list(queries))
        right, least = int((found > 0).sum()), round(float(found.min()), 2)
        return {"queries": len(found), "right": right, "least_margin": least}

    for done, lesson in enumerate(plan.lessons[adapter], start=1):
        so_far = {"lessons": list(map(asdict, plan.lessons[adapter][:done]))}
        train = partial(teach, model, lesson, None, device, watch=validate)
        model, history = _stage(folder, "adapter", config | so_far, model, train)
        histories.append(history)
    return model, histories


def long_model(
    folder: Path, plan: ModelPlan, long: LongPlan, device: str = "cpu", shipped: bool = False
) -> tuple[Path, Mapping[str, object]]:
    """The weights file of the long adapters on the planned base, and how they were trained.

    With `shipped`, the shipped file will do, if it was made by these plans.
    """
    config = {"plan": plan.to_json(), "long": long.to_json()}
    if shipped and (found := shipped_stage(folder, "caef", config, config, "long")):
        return found

    def make(place: Path) -> Mapping[str, object]:
        base = scored_model(folder, plan, device)
        taught = {name: _long_adapter(folder, base, name, long, device) for name in long.lessons}
        model = joined([model for model, _ in taught.values()])
        return {
            "weights": save_model(model, place / WEIGHTS),
            "parameters": model.sizes(),
            "adapters": {adapter: histories for adapter, (_, histories) in taught.items()},
        }

    place, outcome = shared_stage(folder, "long", config, make)
    return place / WEIGHTS, outcome
