"""What the jobs of our network do."""

from dataclasses import asdict
from pathlib import Path
from typing import TypedDict

import numpy as np

from dfst_studies.harness.job import Config
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.storage import save_weights, shared_stage
from dfst_studies.serrm.sudoku.data import TRAINING, Puzzles, generate
from dfst_studies.serrm.sudoku.extreme import split_extreme
from dfst_studies.serrm.sudoku.ours.train import Practice, train
from dfst_studies.serrm.sudoku.ours.weights import KIND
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
            "digest": save_weights(stage / WEIGHTS, KIND, network.state_dict(), {}),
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
