"""The functions behind the transformers' jobs. `network` names a Hugging Face model, if any."""

from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import torch

from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.neural.stages import shared_stage, shipped_stage
from dfst_studies.neural.weights import load_weights, save_weights
from dfst_studies.zero.arithmetic import learn, score
from dfst_studies.zero.corpus import english
from dfst_studies.zero.hub import HubModel
from dfst_studies.zero.model import LanguageModel, Transformer
from dfst_studies.zero.pretraining import arithmetic_perplexity, english_perplexity, pretrain
from dfst_studies.zero.problems import PUBLISHED, Run

KIND, WEIGHTS, CHECKPOINT = "zero", "pretrained.safetensors", "checkpoint.safetensors"
Config = dict[str, Any]


def build(network: str | None, pretraining: str, seed: int) -> LanguageModel:
    if network is None:
        return Transformer(seed)
    return HubModel(network, None if pretraining == PUBLISHED else seed)


@torch.no_grad()
def restore(model: LanguageModel, path: Path) -> LanguageModel:
    tensors, _ = load_weights(path, KIND)
    for name, weight in model.named_parameters():
        weight.copy_(tensors[name])
    return model


def _pretrained(
    folder: Path,
    network: str | None,
    kind: str,
    reading: Config,
    device: str,
    data: str | None,
    reuse: bool,
) -> tuple[Path, Config]:
    """The weights that every run with this pretraining starts from, and how they were made.

    With `reuse`, the shipped weights stand in for a recorded pretraining that was done elsewhere.
    """
    config = {"network": network, "pretraining": kind, **reading}
    recorded_as = {"network": network, "pretraining": kind, "reading": reading}
    if reuse and (shipped := shipped_stage(folder, KIND, config, recorded_as, kind)):
        return shipped

    def make(stage: Path) -> Config:
        model = build(network, kind, 0).to(device)
        text = english(reading["corpus"], data, kind == "filtered").train
        recipe = Recipe(**reading["recipe"])
        outcome = pretrain(model, text, recipe, reading["batch"], device, stage / CHECKPOINT)
        weights = dict(model.named_parameters())
        outcome["weights"] = save_weights(stage / WEIGHTS, KIND, weights, config, half=True)
        (stage / CHECKPOINT).unlink(missing_ok=True)
        return outcome

    stage, outcome = shared_stage(folder, kind, config, make)
    return stage / WEIGHTS, outcome


def _start(
    folder: Path,
    network: str | None,
    run: Run,
    reading: Config,
    device: str,
    data: str | None,
    reuse: bool = True,
) -> tuple[LanguageModel, Config]:
    """A run's model before any arithmetic, and the outcome of its pretraining."""
    if run.pretraining in ("none", PUBLISHED):
        return build(network, run.pretraining, run.seed).to(device), {}
    path, outcome = _pretrained(folder, network, run.pretraining, reading, device, data, reuse)
    return restore(build(network, run.pretraining, run.seed), path).to(device), outcome


def read_english(
    folder: Path,
    network: str | None,
    pretraining: str,
    reading: Config,
    most: int,
    device: str = "cpu",
    data: str | None = None,
) -> Config:
    """Pretrain, and test the model with no training on arithmetic at all."""
    run = Run(pretraining=pretraining)
    model, outcome = _start(folder, network, run, reading, device, data, reuse=False)
    perplexity = {"arithmetic": arithmetic_perplexity(model, most, device)}
    for name in ("filtered", "unfiltered"):
        text = english(reading["corpus"], data, name == "filtered").held_out
        perplexity[name] = english_perplexity(model, text, 50 * most, device)
    return outcome | {
        "parameters": sum(weight.numel() for weight in model.parameters()),
        "perplexity": perplexity,
        "score": score(run, model, device, most),
    }


def learn_arithmetic(
    folder: Path,
    network: str | None,
    base: int,
    digits: list[int | None],
    examples: list[int],
    pretrainings: list[str],
    seed: int,
    reading: Config,
    recipe: Config,
    device: str = "cpu",
    data: str | None = None,
    **options: int,
) -> Config:
    """A fresh run for each digit, number of examples and pretraining. `options` are `learn`'s.

    On a GPU small transformers train all at once. Otherwise each run is kept as it ends.
    """

    def train(runs: list[Run], place: Path) -> list[Config]:
        models, origins = zip(
            *(_start(folder, network, run, reading, device, data) for run in runs), strict=True
        )
        saved = place / CHECKPOINT
        found = learn(runs, models, Recipe(**recipe), device=device, checkpoint=saved, **options)
        saved.unlink(missing_ok=True)
        return [f | {"start": o.get("weights")} for f, o in zip(found, origins, strict=True)]

    def alone(run: Run) -> Config:
        config = [network, reading, recipe, options, device]
        stage = {"run": asdict(run), "settings": config}
        return shared_stage(folder, "run", stage, lambda place: train([run], place)[0])[1]

    runs = [Run(base, *chosen, seed) for chosen in product(digits, examples, pretrainings)]
    together = device == "cuda" and network is None
    return {"runs": train(runs, folder) if together else [*map(alone, runs)]}
