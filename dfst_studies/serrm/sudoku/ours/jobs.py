"""What the jobs of our network do."""

from dataclasses import asdict
from pathlib import Path
from typing import TypedDict

import numpy as np

from dfst_lib.kernels.threads import one_fast_thread
from dfst_studies.harness.job import Config
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.storage import load_weights, save_weights, shared_stage, shipped_stage
from dfst_studies.serrm.sudoku.data import TRAINING, Puzzles, generate
from dfst_studies.serrm.sudoku.extreme import split_extreme
from dfst_studies.serrm.sudoku.jobs import SetConfig, puzzles_of
from dfst_studies.serrm.sudoku.ours import scoring, weights
from dfst_studies.serrm.sudoku.ours.network import Deducer
from dfst_studies.serrm.sudoku.ours.search import Settings
from dfst_studies.serrm.sudoku.ours.train import Practice, train
from dfst_studies.serrm.train import CHECKPOINT, WEIGHTS


class Training(TypedDict):
    """All that decides a trained network."""

    plan: Config  #: the fields of a `Practice`
    generated: int  #: how many minimal puzzles it trains on
    extreme: bool  #: whether it trains on Sudoku-Extreme too
    seed: int


def trained(folder: Path, training: Training, data: str | None) -> tuple[Path, Outcome]:
    """The network's file, and the outcome of its training, which is done once on each machine."""

    def make(stage: Path) -> Outcome:
        puzzles, removed = generate(9, training["generated"], TRAINING), 0
        if training["extreme"]:
            extreme, _, removed = split_extreme(data or "")
            puzzles = Puzzles(*map(np.concatenate, zip(puzzles, extreme, strict=True)))
        plan = Practice.from_json(training["plan"])
        network, history = train(puzzles, plan, training["seed"], stage / CHECKPOINT)
        return {
            "digest": save_weights(stage / WEIGHTS, weights.KIND, network.state_dict(), {}),
            "parameters": sum(weight.numel() for weight in network.parameters()),
            "puzzles": len(puzzles.grids),
            "removed": removed,
            **asdict(history),
        }

    stage, outcome = shared_stage(folder, "ours", training, make)
    return stage / WEIGHTS, outcome


def train_job(folder: Path, training: Training, data: str | None = None) -> Outcome:
    """Train the network."""
    return trained(folder, training, data)[1]


def _weights(folder: Path, training: Training, data: str | None) -> tuple[Path, Outcome]:
    """As `trained`, but a fresh checkout uses the shipped weights."""
    shipped = shipped_stage(folder, "sudoku", training, {"training": training}, "ours")
    return shipped or trained(folder, training, data)


class Scored(TypedDict):
    """The outcome of a `scoring_job`."""

    digest: str  #: of the network's file
    count: int
    solved: int
    curve: dict[str, list[float]]  #: each field of `scoring.Effort`, puzzle by puzzle


def scoring_job(
    folder: Path,
    training: Training,
    method: str,
    puzzles: SetConfig,
    settings: Config,
    most_steps: int,
    seconds: float,
    data: str | None = None,
) -> Scored:
    """One method on one set, with these limits for each puzzle."""
    path, outcome = _weights(folder, training, data)
    grids = puzzles_of(puzzles, data).grids
    network, how = weights.load(path), Settings(**settings)
    scoring.solver(method, network, how, 1, seconds)(grids[0])  # compile before any timing
    efforts = [*map(scoring.solver(method, network, how, most_steps, seconds), grids)]
    return {
        "digest": outcome["digest"],
        "count": len(efforts),
        "solved": sum(effort.solved for effort in efforts),
        "curve": {key: [getattr(e, key) for e in efforts] for key in scoring.Effort._fields},
    }


def speed_job(
    folder: Path, training: Training, sets: list[SetConfig], rounds: int, data: str | None = None
) -> Outcome:
    """The time of a cycle, compiled and in eager torch, on the first puzzle of each set."""
    network = Deducer()
    network.load_state_dict(load_weights(_weights(folder, training, data)[0], weights.KIND)[0])
    grids = [puzzles_of(each, data).grids[0] for each in sets]
    with one_fast_thread():
        return {str(len(grid)): scoring.cycle_times(network, grid, rounds) for grid in grids}
