"""`dfst reproduce sudoku`: train on 9×9 puzzles alone, and test at all four sizes."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dfst_lib.errors import BadInput, excerpt
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import PUBLISHED, Records
from dfst_studies.harness.shipping import Shipment
from dfst_studies.serrm.needs import runnable
from dfst_studies.serrm.sudoku import plans
from dfst_studies.serrm.sudoku.data import PUBLIC, TEST, VALIDATION, Amounts, public_path
from dfst_studies.serrm.sudoku.jobs import ModelConfig, SetConfig, scoring_job, train_job
from dfst_studies.serrm.sudoku.model import SHIPPED
from dfst_studies.serrm.sudoku.ours import study as ours
from dfst_studies.serrm.sudoku.train import SudokuPlan

SEEDS = 0, 3, 4  #: Spread was tuned on the first stage of seed 0, and with a look at seeds 1 and 2
SHARES = 20, 30, 40, 50, 60, 70  #: the points of each curve: the percentage of blank cells
#: Test-time steps by side. A step at 25×25 takes fifty times as long as one at 9×9.
STEPS = {4: 128, 9: 128, 16: 8, 25: 8}


class Place(NamedTuple):
    """A job's place in the study."""

    kind: Literal["train", "score"]
    model: str
    seed: int = 0
    puzzles: str = ""  #: the set that it scores


SHIPPED_JOB = Place("train", "serrm")


def curve_point(side: int, percent: int) -> str:
    """The name of the set of grids with so many percent of blanks."""
    return f"{side}x{side}-{percent}"


def _curve(side: int, count: int, stream: int, percents: tuple[int, ...]) -> dict[str, SetConfig]:
    return {
        curve_point(side, percent): SetConfig(
            side=side, count=count, share=percent / 100, stream=stream
        )
        for percent in percents
    }


def _sets(count: int, per_point: int) -> dict[str, SetConfig]:
    """The test sets, with so many puzzles up to 9×9, and at each point of the two curves."""
    small = {
        "4x4": SetConfig(side=4, count=count, public="4x4 Black-Phoenix"),
        "minimal": SetConfig(side=9, count=min(count, 100), stream=TEST),
        "top1465": SetConfig(side=9, count=count, public="9x9 top1465"),
    }
    return small | _curve(16, per_point, TEST, SHARES) | _curve(25, per_point, TEST, SHARES)


_VALIDATION_SETS = {
    "4x4": SetConfig(side=4, count=200, stream=VALIDATION),
    **_curve(16, 6, VALIDATION, (40,)),
    **_curve(25, 3, VALIDATION, (30,)),
}


def _config(amounts: Amounts, seed: int, *stages: SudokuPlan) -> ModelConfig:
    config = ModelConfig(plan=stages[-1].to_json(), amounts=asdict(amounts), seed=seed)
    return {**config, "base": _config(amounts, seed, *stages[:-1])} if stages[1:] else config


def _model_jobs(
    name: str, model: ModelConfig, sets: dict[str, SetConfig], device: str, data: str | None
) -> Iterator[Job[Place]]:
    label, place = f"{name}-seed{model['seed']}", Place("train", name, model["seed"])
    yield Job("sudoku", f"{label}-train", train_job, {"model": model}, {"device": device}, place)
    for puzzles, chosen in sets.items():
        if chosen["side"] <= 9 or model["plan"]["architecture"]["equivariant"]:
            config = {"model": model, "puzzles": chosen, "most_steps": STEPS[chosen["side"]]}
            where = {"device": device} | ({"data": data} if "public" in chosen else {})
            scoring = place._replace(kind="score", puzzles=puzzles)
            yield Job("sudoku", f"{label}-{puzzles}", scoring_job, config, where, scoring)


def _full_models() -> Iterator[tuple[str, ModelConfig, dict[str, SetConfig]]]:
    """Each model of the full profile: its name, how it trains, and the sets that score it."""
    amounts, first, sets = plans.AMOUNTS["full"], plans.FIRST_STAGE, _sets(300, 30)
    for seed in SEEDS:
        yield "serrm", _config(amounts, seed, first, plans.SPREAD_STAGE), sets
    yield "no-spread", _config(amounts, 0, first), sets
    yield "vanilla", _config(amounts, 0, plans.VANILLA), sets
    for name, plan in plans.ABLATION.items():
        yield f"ablation-{name}", _config(amounts, 0, first, plan), _VALIDATION_SETS


def every_job(profile: str, device: str = "cpu", data: str | None = None) -> Iterator[Job[Place]]:
    """A profile's jobs for the paper's network and its rival, whether or not they can run."""
    if profile == "full":
        models = [*_full_models()]
    else:
        sets = _sets(1_000, 100) if profile == "paper" else _sets(10, 1)
        one_stage, amounts = plans.ONE_STAGE[profile], plans.AMOUNTS[profile]
        models = [(name, _config(amounts, 0, plan), sets) for name, plan in one_stage.items()]
    for model in models:
        yield from _model_jobs(*model, device, data)


def chosen(profile: str, model: str, steps: int | None = None) -> tuple[SudokuPlan, Amounts]:
    """The plan and the data with which a notebook trains one model, for `steps` updates."""
    known = plans.ONE_STAGE[profile]
    if model not in list(known):
        raise BadInput(f"model must be one of {', '.join(known)}, not {excerpt(model)}")
    return plans.shortened(known[model], steps) if steps else known[model], plans.AMOUNTS[profile]


def jobs(profile: str, device: str = "cpu", data: str | None = None) -> list[Job[Any]]:
    """A profile's jobs. It warns of those that are left out for want of data."""
    found = runnable([*every_job(profile, device, data), *ours.jobs(profile, data)], device, data)
    if data and Path(data).exists():  # if not, it is on a cluster's workers
        for name in PUBLIC:
            public_path(data, name)
    return found


def shipments() -> list[Shipment]:
    """The package's two models. The weights of the others are kept beside their records."""
    records, found = Records.read("sudoku"), ours.shipments()
    for job in every_job("full"):
        if job.fields.kind == "train" and (record := records.get(job)):
            target = job.path(PUBLISHED).with_suffix(".safetensors")
            target = SHIPPED / "serrm.safetensors" if job.fields == SHIPPED_JOB else target
            found.append(Shipment(record, record["outcome"]["digest"], target))
    return found
