"""What the Sudoku study's jobs do: train a model, choose its corrections, and score it."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict, Unpack

from dfst_studies.harness.job import Config, Job
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.storage import shared_stage, shipped_stage
from dfst_studies.serrm.sudoku.data import PUBLIC, Amounts, pattern, public, side_of, stored_corpus
from dfst_studies.serrm.sudoku.extreme import with_extreme
from dfst_studies.serrm.sudoku.guessing import baselines
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.train import STEPS, SudokuPlan, calibrate, describe, learn, score
from dfst_studies.serrm.train import CHECKPOINT, WEIGHTS, doubling, summary


class ModelConfig(TypedDict):
    """All that decides a trained model."""

    plan: Config  #: the fields of a `SudokuPlan`
    amounts: Config  #: the fields of `Amounts`
    seed: int
    base: NotRequired["ModelConfig"]  #: the model from whose weights it starts
    extreme: NotRequired[bool]  #: whether it also trains on Sudoku-Extreme
    scrambled: NotRequired[float]  #: as for `learn`
    spread: NotRequired[int]  #: as for `learn`


class Place(NamedTuple):
    """A job's place in the study."""

    kind: Literal["train", "score", "validate", "guessing", "cost", "trial"]
    group: str = ""  #: a scale, or a recipe with several seeds
    model: str = ""  #: within a scale; or, in the ablation, the choices that were put back
    seed: int | None = None  #: within a recipe
    puzzles: str = ""  #: the set that it scores

    def job(self, function: Callable[..., Outcome], config: Config, **where: Any) -> Job["Place"]:
        """The job at this place, with the name under which it is recorded."""
        last: str = "" if self.kind == "validate" else self.kind
        if self.puzzles:
            last = f"{'public' if self.puzzles in PUBLIC else 'generated'} {self.puzzles.lower()}"
        seed = "" if self.seed is None else f"seed{self.seed}"
        name = "-".join(f"{self.group} {self.model} {seed} {last}".split())
        return Job("sudoku", name, function, config, where, self)


def _learned(
    folder: Path, config: ModelConfig, device: str, data: str | None
) -> tuple[Path, Outcome]:
    """The file of a model with no corrections, and the outcome of its training."""

    def make(stage: Path) -> Outcome:
        corpus, more = stored_corpus(folder, Amounts(**config["amounts"])), dict[str, Any]()
        options: dict[str, Any] = {"checkpoint": stage / CHECKPOINT}
        options |= {"scrambled": config.get("scrambled", 0.0), "spread": config.get("spread", 0)}
        if config.get("extreme"):
            corpus, more["extreme"] = with_extreme(corpus, data or "")
        if base := config.get("base"):
            found = shipped_stage(folder, "sudoku", base, base)
            weights, more["base"] = found or _learned(folder, base, device, data)
            options |= {"start": Network.load(weights).model, "watch": None}
        plan = SudokuPlan.from_json(config["plan"])
        network, history = learn(plan, corpus, config["seed"], device, **options)
        network.save(stage / WEIGHTS)
        more["training_puzzles"] = len(corpus.training.grids)
        return {**summary(network.model, history), **more}

    stage, outcome = shared_stage(folder, "learned", config, make)
    return stage / WEIGHTS, outcome


def trained(
    folder: Path, config: ModelConfig, device: str, data: str | None = None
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


def train_job(
    folder: Path, device: str, data: str | None = None, **config: Unpack[ModelConfig]
) -> Outcome:
    """Train a model, and choose its corrections."""
    return trained(folder, config, device, data)[1]


def validation_job(
    folder: Path, device: str, data: str | None = None, **config: Unpack[ModelConfig]
) -> Outcome:
    """One model, with none of our corrections, on the validation puzzles of each size."""
    weights, training = _learned(folder, config, device, data)
    network = Network.load(weights, device)
    corpus = stored_corpus(folder, Amounts(**config["amounts"]))
    scores = {
        side: {"plain": score(network, puzzles, [STEPS]), **describe(puzzles)}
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
    **config: Unpack[ModelConfig],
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
    return {**found, **describe(kept)}


def guessing_job(_: Path, sets: dict[str, int], data: str) -> Outcome:
    """What the rules give with no learning, on so many puzzles of each public set."""
    return {name: baselines(public(data, name, count)) for name, count in sets.items()}
