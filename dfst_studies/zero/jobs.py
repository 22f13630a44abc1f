"""What the zero study's jobs do: read English, learn arithmetic, and tune a rate."""

from dataclasses import asdict, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypedDict

from dfst_lib.learn.rounds import Diverged
from dfst_studies.harness.job import Config
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.neural.storage import ModelFile, shared_stage, shipped_stage, stage_folder
from dfst_studies.zero.data import PUBLISHED, Run
from dfst_studies.zero.english import english
from dfst_studies.zero.gpt2 import TRIMMED, TrimmedGPT2, published_gpt2
from dfst_studies.zero.model import HubModel, LanguageModel, Transformer
from dfst_studies.zero.pretraining import arithmetic_perplexity, english_perplexity, pretrain
from dfst_studies.zero.train import learn, score

STUDY = "zero"
WEIGHTS, CHECKPOINT = "pretrained.safetensors", "checkpoint.safetensors"
MODEL_FILE = ModelFile(STUDY, lambda _: Transformer(), half=True)


class Settings(TypedDict, total=False):
    """How to train, on English or on arithmetic, as a record holds it."""

    recipe: Config  #: the fields of a `Recipe`
    batch: int
    corpus: str  #: for English: the text's name
    rounds: int  #: for arithmetic: this and the rest are as in `learn`
    late: int
    group: int


def adjusted(settings: Settings, steps: int, factor: float = 1) -> Settings:
    """The settings with this many steps, a warm-up in proportion, and rates times `factor`."""
    rates = {k: factor * v for k, v in settings["recipe"].items() if k.endswith("rate")}
    length = {"steps": steps, "warm_up": steps // 20}
    return settings | {"recipe": {**settings["recipe"], **rates, **length}}


def _start(
    folder: Path,
    network: str | None,
    run: Run,
    reading: Settings,
    device: str,
    data: str | None,
    use_shipped: bool = True,
) -> tuple[LanguageModel, Outcome]:
    """A run's model before any arithmetic, and the outcome of its pretraining.

    `reading` says how to pretrain the 4-layer model. All runs share one pretraining of each kind.
    """
    kind = run.pretraining
    if network == TRIMMED:
        return published_gpt2(folder) if kind == PUBLISHED else (TrimmedGPT2(run.seed), {})
    if network is not None:
        return HubModel(network), {}
    if kind == "none":
        return Transformer(run.seed), {}
    named = {"network": network, "pretraining": kind}
    config = {**named, **reading}

    def make(stage: Path) -> Outcome:
        model, text = Transformer().to(device), english(reading["corpus"], data, kind == "filtered")
        recipe, saved = Recipe(**reading["recipe"]), stage / CHECKPOINT
        outcome = pretrain(model, text.train, recipe, reading["batch"], device, saved)
        outcome["weights"] = MODEL_FILE.save(stage / WEIGHTS, model, config)
        saved.unlink(missing_ok=True)
        return outcome

    recorded_as = {**named, "reading": reading}
    if use_shipped and (found := shipped_stage(folder, STUDY, config, recorded_as, kind)):
        return MODEL_FILE.load(found[0]), found[1]
    stage, outcome = shared_stage(folder, kind, config, make)
    return MODEL_FILE.load(stage / WEIGHTS), outcome


def read_english(
    folder: Path,
    network: str | None,
    pretraining: str,
    reading: Settings,
    most: int,
    device: str = "cpu",
    data: str | None = None,
) -> Outcome:
    """A job: pretrain, and measure the model before any training on arithmetic."""
    run = Run(pretraining=pretraining)
    model, outcome = _start(folder, network, run, reading, device, data, use_shipped=False)
    perplexity = {"arithmetic": arithmetic_perplexity(model.to(device), most, device)}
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
    reading: Settings,
    recipe: Config,
    device: str = "cpu",
    data: str | None = None,
    **options: Any,
) -> Outcome:
    """A job: a fresh run for each digit, number of examples and pretraining.

    `options` go to `learn`. Each run is saved as it ends, so a stopped job resumes with the next.
    """

    def described(run: Run) -> Config:
        return {"run": asdict(run), "settings": [network, reading, recipe, options, device]}

    def train(run: Run, stage: Path) -> Outcome:
        model, origin = _start(folder, network, run, reading, device, data)
        saved = stage / CHECKPOINT
        early = stage_folder(folder, "early", described(replace(run, examples=0))) / CHECKPOINT
        found = learn(run, model.to(device), Recipe(**recipe), device, saved, early, **options)
        saved.unlink(missing_ok=True)
        return {**found, "start": origin.get("weights")}

    runs = [Run(base, *chosen, seed) for chosen in product(digits, examples, pretrainings)]
    return {"runs": [shared_stage(folder, "run", described(r), partial(train, r))[1] for r in runs]}


def tune(
    folder: Path,
    pretraining: str,
    training: Settings,
    lengths: list[int],
    factors: list[float],
    seed: int = 100,
    enough: float = 0.99,
    **options: Any,
) -> Outcome:
    """A job: choose how long and how fast to train after one pretraining.

    It tries each multiple of the rate for the first of `lengths`. If the best scores under
    `enough`, it gets the longer ones in turn. Only validation problems count, which have no 0.
    """
    options |= {"base": 10, "digits": [0], "examples": [0], "pretrainings": [pretraining]}
    trials = []
    for steps in lengths:
        for factor in factors:
            settings = {**adjusted(training, steps, factor), **options}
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
