"""The jobs `ours-*` of `dfst reproduce sudoku`."""

from typing import Literal, NamedTuple

from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Records
from dfst_studies.harness.shipping import Shipment
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.serrm.sudoku.ours.jobs import Training, train_job
from dfst_studies.serrm.sudoku.ours.train import Practice
from dfst_studies.serrm.sudoku.ours.weights import SHIPPED


class Part(NamedTuple):
    """A job's place in the study."""

    kind: Literal["train", "score", "speed"]
    method: str = "network"
    puzzles: str = ""  #: the set that it scores


def _training(steps: int, muon_rate: float, generated: int, extreme: bool) -> Training:
    recipe = Recipe(steps, 0.004, "muon", muon_rate=muon_rate, weight_decay=0.01, hold=0.2)
    return Training(plan=Practice(recipe).to_json(), generated=generated, extreme=extreme, seed=0)


FULL, QUICK = _training(17_000, 0.012, 800, True), _training(200, 0.02, 50, False)


def jobs(profile: str, data: str | None = None) -> list[Job[Part]]:
    """A profile's jobs, whether or not they can run. The paper has no such network."""
    if profile == "paper":
        return []
    training, where = (FULL, {"data": data}) if profile == "full" else (QUICK, {})
    return [Job("sudoku", "ours-train", train_job, {"training": training}, where, Part("train"))]


def shipments() -> list[Shipment]:
    """The package's `ours`."""
    records = Records.read("sudoku").of(jobs("full"), kind="train")
    return [Shipment(record, record["outcome"]["digest"], SHIPPED) for record in records]
