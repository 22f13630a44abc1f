"""What the jobs of the paper's network do: train a model, and score it on one set of puzzles."""

from functools import cache
from pathlib import Path
from typing import NotRequired, TypedDict

from dfst_studies.harness.job import Config
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.storage import shared_stage, shipped_stage
from dfst_studies.serrm.sudoku import scoring
from dfst_studies.serrm.sudoku.data import Amounts, Puzzles, blanked, generate, pattern, public
from dfst_studies.serrm.sudoku.model import Network
from dfst_studies.serrm.sudoku.train import SudokuPlan, learn
from dfst_studies.serrm.train import CHECKPOINT, WEIGHTS, doubling, summary

_pool = cache(Amounts.pool)


class ModelConfig(TypedDict):
    """All that decides a trained model."""

    plan: Config  #: the fields of a `SudokuPlan`
    amounts: Config  #: the fields of `Amounts`
    seed: int
    base: NotRequired["ModelConfig"]  #: the model from whose weights it starts


class SetConfig(TypedDict):
    """A set of puzzles: a public one, solved grids with a share of blanks, or minimal puzzles."""

    side: int
    count: int
    public: NotRequired[str]
    share: NotRequired[float]
    stream: NotRequired[int]  #: of random numbers: `VALIDATION` or `TEST`


def puzzles_of(config: SetConfig, data: str | None = None) -> Puzzles:
    """Make the set, or read it from the folder `data`."""
    side, count = config["side"], config["count"]
    if "public" in config:
        return public(data or "", config["public"], count)
    if "share" in config:
        seed = [config["stream"], side, round(100 * config["share"])]
        return blanked(side, count, config["share"], seed)
    return generate(side, count, [config["stream"], side])


def trained(folder: Path, model: ModelConfig, device: str) -> tuple[Path, Outcome]:
    """A model's file, and the outcome of its training, which is done once on each machine."""

    def make(stage: Path) -> Outcome:
        start, earlier = None, {}
        if "base" in model:
            weights, earlier["base"] = trained(folder, model["base"], device)
            start = Network.load(weights).model
        plan, pool = SudokuPlan.from_json(model["plan"]), _pool(Amounts(**model["amounts"]))
        network, history = learn(
            plan, pool, model["seed"], device, start, checkpoint=stage / CHECKPOINT
        )
        digest = network.save(stage / WEIGHTS)
        return {"digest": digest, **summary(network.model, history), **earlier}

    stage, outcome = shared_stage(folder, "model", model, make)
    return stage / WEIGHTS, outcome


def train_job(folder: Path, model: ModelConfig, device: str) -> Outcome:
    """Train a model."""
    return trained(folder, model, device)[1]


class Scored(TypedDict):
    """The outcome of a `scoring_job`."""

    digest: str  #: of the model's file
    count: int  #: the puzzles, less any that the model trained on
    steps: list[int]
    scores: list[scoring.Score]  #: after each of `steps`
    baselines: dict[str, scoring.Score]


def scoring_job(
    folder: Path,
    model: ModelConfig,
    puzzles: SetConfig,
    most_steps: int,
    device: str,
    data: str | None = None,
) -> Scored:
    """One model on one set, after 1, 2, 4, ... steps."""
    shipped = shipped_stage(folder, "sudoku", model, {"model": model})
    weights, training = shipped or trained(folder, model, device)
    kept, steps = puzzles_of(puzzles, data), doubling(most_steps)
    if puzzles["side"] == 9:
        kept = kept.without({*map(pattern, _pool(Amounts(**model["amounts"])).grids)})
    return {
        "digest": training["digest"],
        "count": len(kept.grids),
        "steps": steps,
        "scores": scoring.network_scores(Network.load(weights, device), kept, steps),
        "baselines": scoring.baselines(kept),
    }
