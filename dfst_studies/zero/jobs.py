"""What the zero study's jobs do: read English, learn arithmetic, and tune a rate."""

from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

import torch

from dfst_lib.learn.module_optimizer import Recipe
from dfst_lib.learn.rounds import Diverged
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.storage import (
    load_weights,
    save_weights,
    shared_stage,
    shipped_stage,
    stage_folder,
)
from dfst_studies.zero.data import PUBLISHED, Run
from dfst_studies.zero.english import english
from dfst_studies.zero.gpt2 import TRIMMED, TrimmedGPT2, published_gpt2
from dfst_studies.zero.model import HubModel, LanguageModel, Transformer
from dfst_studies.zero.train import (
    arithmetic_perplexity,
    english_perplexity,
    learn,
    pretrain,
    score,
)

STUDY = "zero"
WEIGHTS, CHECKPOINT = "pretrained.safetensors", "checkpoint.safetensors"
TUNING_SEED, TUNED_ENOUGH = 100, 0.99

Config = dict[str, Any]  #: settings as a job's record holds them


def with_steps(settings: Config, steps: int, **changes: int) -> Config:
    """The settings with this many steps, a warm-up in proportion, and any other `changes`."""
    recipe = settings["recipe"] | {"steps": steps, "warm_up": steps // 20}
    return settings | {"recipe": recipe, **changes}


def with_rate(settings: Config, factor: float) -> Config:
    """The settings with their learning rates multiplied by `factor`."""
    rates = {k: factor * v for k, v in settings["recipe"].items() if k.endswith("rate")}
    return settings | {"recipe": settings["recipe"] | rates}


def build(network: str | None, pretraining: str, seed: int) -> LanguageModel:
    """The Hugging Face model called `network`, or the small transformer if that is None."""
    if network is None:
        return Transformer(seed)
    return HubModel(network, None if pretraining == PUBLISHED else seed)


@torch.no_grad()
def restore(model: LanguageModel, path: Path) -> LanguageModel:
    """Load pretrained weights into the model, and return it."""
    tensors, _ = load_weights(path, STUDY)
    for name, weight in model.named_parameters():
        weight.copy_(tensors[name])
    return model


def _start(
    folder: Path,
    network: str | None,
    run: Run,
    reading: Config,
    device: str,
    data: str | None,
    use_shipped: bool = True,
) -> tuple[LanguageModel, Outcome]:
    """A run's model before any arithmetic, and the outcome of its pretraining.

    `reading` says how to pretrain. All runs share one pretraining of each kind.
    """
    kind = run.pretraining
    if network == TRIMMED:
        model, origin = published_gpt2(folder) if kind == PUBLISHED else (TrimmedGPT2(run.seed), {})
        return model.to(device), origin
    if kind in ("none", PUBLISHED):
        return build(network, kind, run.seed).to(device), {}
    named = {"network": network, "pretraining": kind}
    config = named | reading

    def make(stage: Path) -> Outcome:
        model = build(network, kind, 0).to(device)
        text = english(reading["corpus"], data, kind == "filtered").train
        recipe = Recipe(**reading["recipe"])
        outcome = pretrain(model, text, recipe, reading["batch"], device, stage / CHECKPOINT)
        weights = dict(model.named_parameters())
        outcome["weights"] = save_weights(stage / WEIGHTS, STUDY, weights, config, half=True)
        (stage / CHECKPOINT).unlink(missing_ok=True)
        return outcome

    recorded_as = named | {"reading": reading}
    if use_shipped and (found := shipped_stage(folder, STUDY, config, recorded_as, kind)):
        path, outcome = found
    else:
        stage, outcome = shared_stage(folder, kind, config, make)
        path = stage / WEIGHTS
    return restore(build(network, kind, run.seed), path).to(device), outcome


def read_english(
    folder: Path,
    network: str | None,
    pretraining: str,
    reading: Config,
    most: int,
    device: str = "cpu",
    data: str | None = None,
) -> Outcome:
    """A job: pretrain, and measure the model before any training on arithmetic."""
    run = Run(pretraining=pretraining)
    model, outcome = _start(folder, network, run, reading, device, data, use_shipped=False)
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
    **options: Any,
) -> Outcome:
    """A job: a fresh run for each digit, number of examples and pretraining.

    `options` go to `learn`. On a GPU small transformers train together. Otherwise each run is saved
    as it ends, so that a stopped job resumes with the next.
    """

    def described(run: Run) -> Config:
        return {"run": asdict(run), "settings": [network, reading, recipe, options, device]}

    def train(runs: list[Run], place: Path) -> list[Outcome]:
        models, origins = zip(
            *(_start(folder, network, run, reading, device, data) for run in runs), strict=True
        )
        saved = place / CHECKPOINT
        early = stage_folder(folder, "early", described(replace(runs[0], examples=0))) / CHECKPOINT
        kept: Config = {"checkpoint": saved, "early_checkpoint": early if len(runs) == 1 else None}
        found = learn(runs, models, Recipe(**recipe), device=device, **kept, **options)
        saved.unlink(missing_ok=True)
        return [f | {"start": o.get("weights")} for f, o in zip(found, origins, strict=True)]

    def alone(run: Run) -> Outcome:
        return shared_stage(folder, "run", described(run), lambda place: train([run], place)[0])[1]

    runs = [Run(base, *chosen, seed) for chosen in product(digits, examples, pretrainings)]
    together = device == "cuda" and network is None
    return {"runs": train(runs, folder) if together else [*map(alone, runs)]}


def tune(
    folder: Path,
    pretraining: str,
    training: Config,
    lengths: list[int],
    factors: list[float],
    seed: int = TUNING_SEED,
    enough: float = TUNED_ENOUGH,
    **options: Any,
) -> Outcome:
    """A job: choose how long and how fast to train after one pretraining.

    It takes the best multiple of the rate at the first of `lengths`, and then goes through the
    longer ones until that reaches `enough`. It looks only at validation problems, with no zero.
    """
    run: Config = {"base": 10, "digits": [0], "examples": [0], "pretrainings": [pretraining]}
    trials = []
    for steps in lengths:
        for factor in factors:
            settings = with_rate(with_steps(training, steps), factor) | run | options
            try:
                score = learn_arithmetic(folder, seed=seed, **settings)["runs"][0]
            except Diverged:
                score = {"validation": 0.0}
            trials.append({"steps": steps, "factor": factor, "validation": score["validation"]})
        best = max(trials, key=lambda trial: trial["validation"])
        if best["validation"] >= enough:
            break
        factors = [best["factor"]]
    return {"trials": trials, "chosen": best}
