"""Train a network on mazes, keep it in a file, and let it answer."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from dfst_lib.files import PathLike
from dfst_studies.harness.job import Config
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.loop import History
from dfst_studies.neural.storage import ModelFile
from dfst_studies.serrm.maze.data import Mazes, score
from dfst_studies.serrm.model import SERRM, Architecture
from dfst_studies.serrm.train import GridPlan, predict
from dfst_studies.serrm.variants import Neighbours

SHIPPED = Path(__file__).with_name("pretrained") / "model.safetensors"


def learn(
    plan: GridPlan,
    training: Mazes,
    validation: Mazes | None,
    seed: int = 0,
    device: str = "cpu",
    **options: Any,
) -> tuple[SERRM, History]:
    """Train a new network. `options` go to `fit`; the history's curve scores `validation`."""
    model = plan.model(seed)

    def batches(step: int, rng: np.random.Generator) -> Mazes:
        return training.part(rng.integers(len(training.answers), size=plan.batch))

    def validate(step: int) -> Outcome:
        if validation is None:
            return {}
        return score(validation, solve(model, validation.questions, plan.test_steps))

    return model, plan.train(model, batches, device, seed=seed, watch=validate, **options)


def solve(model: SERRM, questions: np.ndarray, steps: int = 16) -> np.ndarray:
    """The network's likeliest symbol for each cell after so many steps. No search runs."""
    return predict(model, questions, [steps])[0]


def _untrained(config: Config) -> SERRM:
    return (Neighbours if config["neighbours"] else SERRM)(Architecture(**config["shape"]))


MODEL_FILE = ModelFile("maze", _untrained)


def save_model(path: Path, model: SERRM) -> str:
    """Write the model's file, and return its digest."""
    config = {"shape": asdict(model.shape), "neighbours": isinstance(model, Neighbours)}
    return MODEL_FILE.save(path, model, config)


def load_model(path: PathLike = SHIPPED) -> SERRM:
    """Open a model's file, by default the shipped one. Raises `BadInput` if it is damaged."""
    return MODEL_FILE.load(path)
