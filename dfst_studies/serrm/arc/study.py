"""`dfst reproduce arc`: train on one generation of ARC, and score its evaluation tasks."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dfst_studies.harness.job import Config, Job
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.serrm.arc.data import (
    LARGEST,
    PADDING,
    SIDE,
    SYMBOLS,
    Tasks,
    made_tasks,
    read_set,
    set_path,
)
from dfst_studies.serrm.arc.train import (
    Scores,
    Solver,
    Split,
    as_tests,
    copied,
    learn,
    score,
    split,
)
from dfst_studies.serrm.model import Architecture
from dfst_studies.serrm.needs import runnable
from dfst_studies.serrm.train import CHECKPOINT, GridPlan, Supervision, paper_plan, summary

#: Each generation's training and evaluation sets. They must not be mixed: most of the first's
#: evaluation tasks are among the second's training tasks.
GENERATIONS = {"agi-1": ("training", "evaluation"), "agi-2": ("training2", "evaluation2")}
EXTRA = "concept"  # ConceptARC, which both generations also train on
SMALL_SIDE, HELD = 10, 40  # the canvas of our runs, and their number of validation tasks

PAPER_SHAPE = Architecture(symbols=SYMBOLS)
#: 100,000 passes over ARC-AGI-1's 3,985 training pairs
PAPER_RECIPE = Recipe(1_465_000, 5e-4, weight_decay=0.1, hold=0, cosine=True, floor=0.1)
PAPER = paper_plan(PAPER_SHAPE, PAPER_RECIPE, batch=272, ignore=PADDING)

BRIEF = GridPlan(
    replace(
        PAPER_SHAPE,
        width=32,
        heads=2,
        symbol_heads=1,
        head_width=16,
        inner=64,
        rounds=1,
        cycles=1,
        rotary_base=10,
    ),
    Recipe(3000, 0.003, "muon", 0.008, weight_decay=0.02, warm_up=30, hold=0.2),
    Supervision(2, 0.3, 0.5, stablemax=False, ignore=PADDING, task_rate=0.15, task_decay=0.1),
    batch=8,
    gain=0.3,
    test_steps=2,
)
SMALL = replace(
    BRIEF.with_steps(6000),
    shape=replace(BRIEF.shape, width=64, heads=4, inner=128, cycles=2),
    supervision=replace(BRIEF.supervision, task_rate=0.08),
    batch=32,
)
FULL = {"brief": BRIEF, "small": SMALL}

QUICK = replace(
    BRIEF,
    recipe=Recipe(300, 0.01, "muon", 0.02, warm_up=30),
    supervision=replace(BRIEF.supervision, task_rate=0.1, task_decay=0.3),
    batch=16,
)
QUICK_TASKS = 8

#: What the chapter trains under each profile, and the largest canvas that it takes.
LIVE = {"quick": (QUICK, SMALL_SIDE), "full": (BRIEF, SMALL_SIDE), "paper": (PAPER, LARGEST)}


def scores(solver: Solver, tasks: Tasks) -> dict[str, Scores]:
    """Score the model, copying the input, and the model on a demonstration that it has seen."""
    shown = as_tests(tasks)
    return {
        "model": score(tasks, solver.guesses(tasks)),
        "copy": score(tasks, copied(tasks)),
        "demonstration": score(shown, solver.guesses(shown)),
    }


def _run(folder: Path, plan: Config, tasks: Split, side: int, seed: int, device: str) -> Outcome:
    options = {"checkpoint": folder / CHECKPOINT, "rounds": 5}
    solver, history = learn(GridPlan.from_json(plan), tasks, side, seed, device, **options)
    parts = {"validation": tasks.validation, "test": tasks.test}
    return {
        **summary(solver.model, history),
        "tasks": {name: len(part) for name, part in tasks._asdict().items()},
        "training_pairs": len([*tasks.pairs()]),
        **{name: scores(solver, part) for name, part in parts.items() if part},
    }


def public_job(
    folder: Path, generation: str, side: int, held: int, tested: int | None, data: str, **run: Any
) -> Outcome:
    """Train on one generation, and score its first `tested` evaluation tasks, or all if None."""
    training, test = (read_set(data, name) for name in GENERATIONS[generation])
    answered = {name: task for name, task in test.items() if task.answers}
    tasks = split(training, answered, side, held, read_set(data, EXTRA))
    tasks = tasks._replace(test=dict([*tasks.test.items()][:tested]))
    return _run(folder, tasks=tasks, side=side, **run)


def made_job(folder: Path, count: int, seed: int, **run: Any) -> Outcome:
    """Train on our generated tasks, and score them."""
    tasks = Split({}, {}, made_tasks(count, seed))
    return _run(folder, tasks=tasks, side=SIDE, seed=seed, **run)


def cost_job(folder: Path, plan: Config, side: int, updates: int) -> Outcome:
    """Time a few updates on a CPU. The time depends on the canvas, and not on the tasks."""
    tasks = Split({}, {}, made_tasks(4))
    _, history = learn(GridPlan.from_json(plan).with_steps(updates), tasks, side)
    return {"seconds_per_update": round(history.seconds / updates, 3)}


class Place(NamedTuple):
    """A job's place in the study."""

    kind: Literal["train", "cost", "trial"]
    size: str = ""  #: a key of `FULL`, or else the profile
    generation: str = ""


def every_job(profile: str, device: str = "cpu", data: str | None = None) -> Iterator[Job[Place]]:
    """A profile's jobs, whether or not they can run with this device and data."""
    where = {"device": device, "data": data}

    def both(place: Place, plan: GridPlan, **sizes: int | None) -> Iterator[Job[Place]]:
        for generation in GENERATIONS:
            config = {"plan": asdict(plan), "generation": generation, **sizes, "seed": 0}
            name, fields = place.size or place.kind, place._replace(generation=generation)
            yield Job("arc", f"{name}-{generation}", public_job, config, where, fields)

    if profile == "quick":
        quick = {"plan": asdict(QUICK), "count": QUICK_TASKS, "seed": 0}
        yield Job("arc", "quick", made_job, quick, {"device": device}, Place("train", "quick"))
    elif profile == "paper":
        yield from both(Place("train", "paper"), PAPER, side=LARGEST, held=0, tested=None)
    else:
        timed = {"plan": asdict(SMALL), "side": SMALL_SIDE, "updates": 3}
        yield Job("arc", "cost-small", cost_job, timed, fields=Place("cost", "small"))
        for size, plan in FULL.items():
            yield from both(Place("train", size), plan, side=SMALL_SIDE, held=HELD, tested=None)
        trial = replace(PAPER, batch=8, test_steps=1).with_steps(5)
        yield from both(Place("trial"), trial, side=LARGEST, held=0, tested=1)


def jobs(profile: str, device: str = "cpu", data: str | None = None) -> list[Job[Place]]:
    """A profile's jobs. It warns of those that are left out for want of data or a GPU."""
    if Path(data).exists() if data else profile == "paper":  # it may be on a cluster's workers
        for name in (*GENERATIONS["agi-1"], EXTRA):
            set_path(data, name)
    return runnable([*every_job(profile, device, data)], device, data)
