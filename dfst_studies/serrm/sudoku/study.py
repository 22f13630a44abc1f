"""`dfst reproduce sudoku`: train each model on 9×9 puzzles, and test it at all four sizes."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from dfst_lib.errors import BadInput, excerpt
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Records
from dfst_studies.harness.shipping import Shipment
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.serrm.model import Architecture
from dfst_studies.serrm.needs import runnable, without
from dfst_studies.serrm.sudoku import costs
from dfst_studies.serrm.sudoku.choices import choice_jobs
from dfst_studies.serrm.sudoku.data import GENERATED, PUBLIC, Amounts, public_path, side_of
from dfst_studies.serrm.sudoku.extreme import extreme_path
from dfst_studies.serrm.sudoku.jobs import Place, scoring_job, train_job
from dfst_studies.serrm.sudoku.model import SHIPPED
from dfst_studies.serrm.sudoku.reading import SIZES
from dfst_studies.serrm.sudoku.train import STEPS, SudokuPlan
from dfst_studies.serrm.train import Supervision


class Scale(NamedTuple):
    """A family of models that get about the same compute, with their data."""

    plans: dict[str, SudokuPlan]
    amounts: Amounts
    most_steps: int  #: at test time
    settle: float = 0.0  #: as for `predict`; it saves most of the cost of testing on a CPU


def _family(serrm: SudokuPlan, grouped: SudokuPlan, vanilla: SudokuPlan) -> dict[str, SudokuPlan]:
    return {
        "serrm": serrm,
        "grouped": grouped,
        "ablated": _reshaped(serrm, equivariant=False),
        "vanilla-augmented": vanilla,
        "vanilla": replace(vanilla, relabel=False),
    }


def _reshaped(plan: SudokuPlan, **changes: Any) -> SudokuPlan:
    return replace(plan, architecture=replace(plan.architecture, **changes))


def shortened(plan: SudokuPlan, steps: int, **changes: Any) -> SudokuPlan:
    """The same plan with fewer updates, a tenth of them warming up."""
    recipe = replace(plan.recipe, steps=steps, warm_up=steps // 10)
    return replace(plan, recipe=recipe, **changes)


_GROUPED = {"grouped": True, "heads": 3, "prefix": 0}
_VANILLA = {"symbol_heads": 0, "equivariant": False}

_PAPER = SudokuPlan(
    Architecture(prefix=4, drop=0.2),
    Recipe(
        steps=10_000 * 1_000 // 272,  # epochs × puzzles / batch
        rate=1e-4,
        optimizer="adam-atan2",
        weight_decay=1.0,
        clip=0,
        warm_up=2_000,
        hold=1.0,
        average=0.999,
    ),
    Supervision(),
    batch=272,
)
PAPER = Scale(
    _family(
        _PAPER,
        _reshaped(_PAPER, **_GROUPED),
        _reshaped(_PAPER, **_VANILLA, width=512, heads=8, inner=1536, prefix=16, drop=0.0),
    ),
    Amounts(1_000, 1_000, 0.0, validation=(200, 300, 32, 8), test=(1_000, 1_000, 500, 100)),
    most_steps=128,
)

_SMALL = SudokuPlan(
    Architecture(
        symbols=10,
        specials=1,
        width=48,
        heads=3,
        symbol_heads=1,
        head_width=16,
        inner=96,
        rounds=1,
        cycles=2,
        rotary_base=10.0,
        prefix=4,
    ),
    # With no decay and Muon at 0.01, the SwiGLU weights more than double and the loss rises again.
    Recipe(9_000, 0.003, "muon", muon_rate=0.006, weight_decay=0.05, hold=0.5),
    Supervision(stop_solved=0.5, stablemax=False),
    batch=8,
)
# With 1D rotary a column is every ninth position, so a head needs a frequency near 2π/9. Heads of
# 64 at base 10 have one. Heads of 32 at base 100 have none, and stay near chance.
_SMALL_VANILLA = replace(
    _reshaped(_SMALL, **_VANILLA, width=96, head_width=64, inner=240, cycles=1),
    recipe=replace(_SMALL.recipe, muon_rate=0.003),
    batch=16,
)
# Chosen on 16×16 validation puzzles. Which of Muon, the second round and dropout helps is unknown.
_SMALL_GROUPED = replace(
    _reshaped(_SMALL, **_GROUPED, rounds=2, drop=0.05),
    recipe=Recipe(5_000, 0.003, "muon", muon_rate=0.005, weight_decay=0.05, hold=0.4),
)
SMALL = Scale(
    _family(_SMALL, _SMALL_GROUPED, _SMALL_VANILLA)
    | {"hinted": replace(_SMALL, recipe=Recipe(3_500, 0.003, hold=0.5), hint=1.0)},
    Amounts(5_000, 6, 0.5, validation=(100, 24, 8, 1), test=(200, 200, 200, 100)),
    most_steps=128,
    settle=0.9,
)

_LARGE = replace(
    _reshaped(_SMALL, width=64, heads=4, symbol_heads=2, inner=128),
    recipe=replace(_SMALL.recipe, steps=11_000, weight_decay=0.02),
    batch=48,
)
_LARGE_VANILLA = replace(
    _reshaped(_SMALL_VANILLA, width=128, inner=320, cycles=2),
    recipe=replace(_LARGE.recipe, muon_rate=0.003),
    batch=77,
)
_LARGE_GROUPED = shortened(_reshaped(_LARGE, **_GROUPED, rounds=2, drop=0.05), 7_000)
LARGE = Scale(
    _family(_LARGE, _LARGE_GROUPED, _LARGE_VANILLA)
    | {"hinted": replace(shortened(_LARGE, 7_000), hint=1.0)},
    Amounts(10_000, 12, 0.5, validation=(200, 200, 64, 16), test=(300, 300, 200, 100)),
    most_steps=128,
)

_TINY = replace(
    _reshaped(_SMALL, width=32, inner=64, head_width=8, cycles=1),
    recipe=Recipe(400, 0.005, warm_up=40, hold=0.3),
    batch=4,
)
QUICK = Scale(
    _family(_TINY, _reshaped(_TINY, **_GROUPED), _reshaped(_TINY, **_VANILLA, width=64, cycles=4))
    | {"hinted": replace(_TINY, hint=1.0)},
    Amounts(500, 4, 0.5, validation=(20, 20, 1, 1), test=(20, 20, 2, 1)),
    most_steps=4,
)
#: Each profile's scales of compute, the least first.
PROFILES = {
    "quick": {"tiny": QUICK},
    "full": {"small": SMALL, "large": LARGE},
    "paper": {"paper": PAPER},
}


def chosen(profile: str, model: str, steps: int | None = None) -> tuple[SudokuPlan, Amounts]:
    """The plan and the data of one model at a profile's smallest scale, with `steps` updates."""
    scale = next(iter(PROFILES[profile].values()))
    if model not in list(scale.plans):
        raise BadInput(f"model must be one of {', '.join(scale.plans)}, not {excerpt(model)}")
    return shortened(scale.plans[model], steps) if steps else scale.plans[model], scale.amounts


#: The sets that are also scored after more than the paper's 16 steps. At 16×16 only Grouped gains.
SCALED = ("9x9 minimal",)
SCALED_IF_GROUPED = ("16x16", "16x16 goomii17")
MOST_STEPS_BEYOND_NINE = 32
#: Each shipped model, and the job that trained it.
SHIPPED_JOBS = {
    "grouped": Place("train", "small", "grouped"),
    "hinted": Place("train", "small", "hinted"),
    "serrm": Place("train", "final", seed=0),
    "serrm-base": Place("train", "small", "serrm"),
    "serrm-spread": Place("train", "spread", seed=1),
}


def _model_jobs(
    name: str, scale: Scale, model: str, device: str, data: str | None
) -> Iterator[Job[Place]]:
    plan = scale.plans[model]
    config = {"plan": asdict(plan), "amounts": asdict(scale.amounts), "seed": 0}
    yield Place("train", name, model).job(train_job, config, device=device)
    scaled = SCALED + SCALED_IF_GROUPED * plan.architecture.grouped
    for puzzles in [*GENERATED, *PUBLIC]:
        side = side_of(puzzles)
        if side <= 9 or plan.architecture.equivariant:
            steps = scale.most_steps if puzzles in scaled else min(STEPS, scale.most_steps)
            steps = min(steps, MOST_STEPS_BEYOND_NINE) if side > 9 else steps
            count = scale.amounts.test[SIZES.index(side)]
            test = {"puzzles": puzzles, "count": count, "most_steps": steps, "settle": scale.settle}
            where = {"device": device} | ({"data": data} if puzzles in PUBLIC else {})
            place = Place("score", name, model, puzzles=puzzles)
            yield place.job(scoring_job, config | test, **where)


def every_job(profile: str, device: str = "cpu", data: str | None = None) -> Iterator[Job[Place]]:
    """A profile's jobs, whether or not they can run with this device and data."""
    for name, scale in PROFILES[profile].items():
        for model in scale.plans:
            yield from _model_jobs(name, scale, model, device, data)
        if profile == "full":
            plans = {model: asdict(plan) for model, plan in scale.plans.items()}
            yield Place("cost", name).job(costs.training_job, {"plans": plans})
    if profile == "full":
        yield from choice_jobs(_SMALL, SMALL.amounts, device, data)
        yield Place("cost", "solving").job(costs.solving_job, {"puzzles": 50})
        trial = {"plan": asdict(shortened(PAPER.plans["serrm"], 48, batch=136)), "seed": 0}
        yield Place("trial", "paper").job(costs.trial_job, trial, device=device)


def jobs(profile: str, device: str = "cpu", data: str | None = None) -> list[Job[Place]]:
    """A profile's jobs. It warns of those that are left out for want of data or a GPU."""
    found = runnable([*every_job(profile, device, data)], device, data)
    if data and Path(data).exists():  # if not, it is on a cluster's workers
        for name in PUBLIC:
            public_path(data, name)
        if not (path := extreme_path(data)).exists():
            return without(found, lambda job: job.config.get("extreme"), f"your own copy of {path}")
    return found


def shipments() -> list[Shipment]:
    """The models that one CPU core trained."""
    records, names = Records.read("sudoku"), {place: name for name, place in SHIPPED_JOBS.items()}
    return [
        Shipment(record, record["outcome"]["digest"], SHIPPED / f"{names[job.fields]}.safetensors")
        for job in every_job("full")
        if job.fields in names and (record := records.get(job))
    ]
