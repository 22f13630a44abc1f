"""What the Sudoku study's jobs do: train a model, choose its corrections, and score it.

A model's config has its `plan`, `amounts` and `seed`. With a `base`, which is another such config,
it starts from that model's weights. With `extreme`, it also trains on Sudoku-Extreme. Its
`scrambled` and `spread`, if it has them, are those of `learn`.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from dfst_studies.harness.records import Outcome
from dfst_studies.neural.storage import shared_stage, shipped_stage
from dfst_studies.serrm.sudoku.data import (
    PUBLIC,
    Amounts,
    pattern,
    public,
    side_of,
    stored_corpus,
)
from dfst_studies.serrm.sudoku.extreme import with_extreme
from dfst_studies.serrm.sudoku.guessing import baselines
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.train import STEPS, SudokuPlan, calibrate, describe, learn, score
from dfst_studies.serrm.train import CHECKPOINT, WEIGHTS, doubling, summary

Config = dict[str, Any]


def _learned(folder: Path, config: Config, device: str, data: str | None) -> tuple[Path, Outcome]:
    def make(stage: Path) -> Outcome:
        corpus, more = stored_corpus(folder, Amounts(**config["amounts"])), dict[str, Any]()
        options: dict[str, Any] = {"checkpoint": stage / CHECKPOINT}
        if config.get("extreme"):
            corpus, more["extreme"] = with_extreme(corpus, data or "")
        options |= {name: config[name] for name in ("scrambled", "spread") if name in config}
        if base := config.get("base"):
            found = shipped_stage(folder, "sudoku", base, base)
            weights, more["base"] = found or _learned(folder, base, device, data)
            options |= {"start": Network.load(weights).model, "watch": None}
        plan = SudokuPlan.from_json(config["plan"])
        network, history = learn(plan, corpus, config["seed"], device, **options)
        network.save(stage / WEIGHTS)
        more["training_puzzles"] = len(corpus.training.grids)
        return summary(network.model, history) | more

    stage, outcome = shared_stage(folder, "learned", config, make)
    return stage / WEIGHTS, outcome


def trained(
    folder: Path, config: Config, device: str, data: str | None = None
) -> tuple[Path, Outcome]:
    """The file of a model with its corrections for each size, and the outcome of its training."""

    def make(stage: Path) -> Outcome:
        weights, training = _learned(folder, config, device, data)
        network = Network.load(weights, device)
        for side, puzzles in stored_corpus(folder, Amounts(**config["amounts"])).validation.items():
            if side != 9 and network.model.shape.equivariant:
                network.adjustments[side] = calibrate(network.model, puzzles)
        adjustments = {side: asdict(adjust) for side, adjust in network.adjustments.items()}
        return {"digest": network.save(stage / WEIGHTS), "adjustments": adjustments, **training}

    stage, outcome = shared_stage(folder, "model", config, make)
    return stage / WEIGHTS, outcome


def train_job(folder: Path, device: str, data: str | None = None, **config: Any) -> Outcome:
    return trained(folder, config, device, data)[1]


def validation_job(folder: Path, device: str, data: str | None = None, **config: Any) -> Outcome:
    """One model, with none of our corrections, on the validation puzzles of each size."""
    weights, training = _learned(folder, config, device, data)
    network, corpus = (
        Network.load(weights, device),
        stored_corpus(folder, Amounts(**config["amounts"])),
    )
    scores = {
        side: {"plain": score(network, puzzles, [STEPS])} | describe(puzzles)
        for side, puzzles in corpus.validation.items()
    }
    return training | {"validation": scores}


def scoring_job(
    folder: Path,
    puzzles: str,
    count: int,
    most_steps: int,
    settle: float,
    device: str,
    data: str | None = None,
    **config: Any,
) -> Outcome:
    """One model on one set: "plain" as it was trained, and "adjusted" with our corrections."""
    shipped = shipped_stage(folder, "sudoku", config, config)
    weights, training = shipped or trained(folder, config, device, data)
    corpus = stored_corpus(folder, Amounts(**config["amounts"]))
    if puzzles not in PUBLIC:
        sample = kept = corpus.test[puzzles].take(slice(count))
    else:
        used = (corpus.training, *corpus.validation.values())
        sample = public(data or "", puzzles, count)
        kept = sample.without({pattern(grid) for part in used for grid in part.grids})
    found = {"digest": training["digest"], "seen": len(sample.grids) - len(kept.grids)}
    network, steps = Network.load(weights, device), doubling(most_steps)
    if side_of(puzzles) in network.adjustments:
        found["adjusted"] = score(network, kept, steps, settle)
    ours = network.model.shape.grouped or config["plan"]["hint"]
    if not (ours and "adjusted" in found):
        found["plain"] = score(Network(network.model), kept, steps, settle)
    return found | describe(kept)


def guessing_job(_: Path, sets: dict[str, int], data: str) -> Outcome:
    """What the rules give with no learning, on so many puzzles of each public set."""
    return {name: baselines(public(data, name, count)) for name, count in sets.items()}


def job_name(scale: str, model: str, puzzles: str) -> str:
    source = "public" if puzzles in PUBLIC else "generated"
    return f"{scale}-{model}-{source}-{puzzles.replace(' ', '-').lower()}"
