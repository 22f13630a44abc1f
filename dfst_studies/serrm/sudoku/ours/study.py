"""The jobs `ours-*` of `dfst reproduce sudoku`."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.harness.shipping import Shipment
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.serrm.needs import without
from dfst_studies.serrm.sudoku.data import TEST
from dfst_studies.serrm.sudoku.extreme import extreme_path
from dfst_studies.serrm.sudoku.jobs import SetConfig
from dfst_studies.serrm.sudoku.ours.jobs import (
    Training,
    scoring_job,
    speed_job,
    train_job,
)
from dfst_studies.serrm.sudoku.ours.search import Settings
from dfst_studies.serrm.sudoku.ours.train import Practice
from dfst_studies.serrm.sudoku.ours.weights import SHIPPED
from dfst_studies.serrm.sudoku.solve import SECONDS


class Part(NamedTuple):
    """A job's place in the study."""

    kind: Literal["train", "score", "speed"]
    method: str = "network"
    puzzles: str = ""  #: the set that it scores


def _training(steps: int, muon_rate: float, generated: int, extreme: bool) -> Training:
    recipe = Recipe(steps, 0.004, "muon", muon_rate=muon_rate, weight_decay=0.01, hold=0.2)
    return Training(plan=Practice(recipe).to_json(), generated=generated, extreme=extreme, seed=0)


FULL, QUICK = _training(17_000, 0.012, 800, True), _training(200, 0.02, 50, False)


SETS = {
    "4x4": SetConfig(side=4, count=288, public="4x4 Black-Phoenix"),
    "top1465": SetConfig(side=9, count=1465, public="9x9 top1465"),
    "forum": SetConfig(side=9, count=400, public="9x9 forum hardest 1905"),
    "goomii17": SetConfig(side=16, count=500, public="16x16 goomii17"),
    "25x25": SetConfig(side=25, count=30, share=0.5, stream=TEST),
}
QUICK_SETS = {"4x4": SetConfig(side=4, count=5, stream=TEST)}
#: Each method's most steps for a puzzle. The network has only the command's time limit.
MOST_STEPS = {"network": 10**9, "no-guesses": 32, "singles": 10_000, "classical": 100_000}


def _scorings(profile: str) -> Iterator[tuple[str, str, SetConfig, int]]:
    """A method, a set's name, the set, and the most steps."""
    if profile == "quick":
        for method, name in product([*MOST_STEPS, "no-alarm"], QUICK_SETS):
            yield method, name, QUICK_SETS[name], 32
        return
    for (method, most), name in product(MOST_STEPS.items(), SETS):
        yield method, name, SETS[name], most
    yield "no-alarm", "top1465", SETS["top1465"], 100


def every_job(profile: str, data: str | None = None) -> Iterator[Job[Part]]:
    """The jobs of "quick" or "full", whether or not they can run."""
    training, where = (FULL, {"data": data}) if profile == "full" else (QUICK, {})

    def job(part: Part, function: Callable[..., Outcome], **config: object) -> Job[Part]:
        name = f"{part.method}-{part.puzzles}" if part.kind == "score" else part.kind
        return Job(
            "sudoku", f"ours-{name}", function, {"training": training, **config}, where, part
        )

    yield job(Part("train"), train_job)
    for method, name, puzzles, most in _scorings(profile):
        limits = {"settings": asdict(Settings()), "most_steps": most, "seconds": SECONDS}
        yield job(
            Part("score", method, name), scoring_job, method=method, puzzles=puzzles, **limits
        )
    timed = [SETS[name] for name in ("top1465", "goomii17", "25x25")]
    sets, rounds = (timed, 9) if profile == "full" else ([*QUICK_SETS.values()], 1)
    yield job(Part("speed"), speed_job, sets=[each | {"count": 1} for each in sets], rounds=rounds)


def jobs(profile: str, data: str | None = None) -> list[Job[Part]]:
    """A profile's jobs. It warns if `data` lacks the training puzzles."""
    found = [] if profile == "paper" else [*every_job(profile, data)]
    if data and Path(data).exists() and not (path := extreme_path(data)).exists():
        return without(found, lambda job: job.fields.kind == "train", f"your own copy of {path}")
    return found


def shipments() -> list[Shipment]:
    """The package's `ours`."""
    records = Records.read("sudoku").of(every_job("full"), kind="train")
    return [Shipment(record, record["outcome"]["digest"], SHIPPED) for record in records]
