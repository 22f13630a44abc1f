"""`dfst reproduce arc`: train on one generation of ARC, and score its evaluation tasks."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Outcome
from dfst_studies.serrm.arc.data import (
    DOWNLOAD,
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
    Guesses,
    Solver,
    Split,
    as_tests,
    cells_right,
    copied,
    learn,
    ranks,
    split,
)
from dfst_studies.serrm.model import Architecture
from dfst_studies.serrm.train import (
    CHECKPOINT,
    GridPlan,
    Supervision,
    leave_out,
    paper_plan,
    summary,
)

#: Each generation's training and evaluation sets. They must not be mixed: most of the first's
#: evaluation tasks are among the second's training tasks.
GENERATIONS = {"agi-1": ("training", "evaluation"), "agi-2": ("training2", "evaluation2")}
EXTRA = "concept"
SMALL_SIDE, HELD = 10, 40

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


def scores(solver: Solver, tasks: Tasks) -> Outcome:
    """Score the model, copying the input, and the model on a demonstration that it has seen."""

    def scored(tasks: Tasks, guesses: Guesses) -> Outcome:
        return {"ranks": ranks(tasks, guesses), "cells": cells_right(tasks, guesses)}

    shown = as_tests(tasks)
    return {
        "model": scored(tasks, solver.guesses(tasks)),
        "copy": scored(tasks, copied(tasks)),
        "demonstration": scored(shown, solver.guesses(shown)),
    }


def _run(
    folder: Path, plan: dict[str, Any], tasks: Split, side: int, seed: int, device: str
) -> Outcome:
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
    tasks = Split({}, {}, made_tasks(count, seed))
    return _run(folder, tasks=tasks, side=SIDE, seed=seed, **run)


def cost_job(folder: Path, plan: dict[str, Any], side: int, updates: int) -> Outcome:
    """Time a few updates on a CPU. The time depends on the canvas, and not on the tasks."""
    _, history = learn(
        GridPlan.from_json(plan).with_steps(updates), Split({}, {}, made_tasks(4)), side
    )
    return {"seconds_per_update": round(history.seconds / updates, 3)}


def jobs(profile: str, device: str = "cpu", data: str | None = None) -> list[Job]:
    """A profile's jobs. It warns of those that are left out for want of `data` or a GPU."""

    def public(
        kind: str,
        generation: str,
        plan: GridPlan,
        side: int,
        held: int = 0,
        tested: int | None = None,
    ) -> Job:
        name = f"{kind}-{generation}"
        config = {"plan": asdict(plan), "generation": generation, "side": side, "held": held}
        where = {"device": device, "data": data}
        return Job("arc", name, public_job, config | {"tested": tested, "seed": 0}, where)

    if profile == "quick":
        quick = {"plan": asdict(QUICK), "count": QUICK_TASKS, "seed": 0}
        return [Job("arc", "quick", made_job, quick, {"device": device})]
    if Path(data).exists() if data else profile == "paper":  # it may be on a cluster's workers
        for name in (*GENERATIONS["agi-1"], EXTRA):
            set_path(data, name)
    if profile == "paper":
        return [public("paper", name, PAPER, LARGEST) for name in GENERATIONS]
    timed = {"plan": asdict(SMALL), "side": SMALL_SIDE, "updates": 3}
    found = [Job("arc", "cost-small", cost_job, timed)]
    if not data:
        leave_out(f"every job on real tasks: {DOWNLOAD}")
        return found
    for size, plan in FULL.items():
        found += [public(size, name, plan, SMALL_SIDE, HELD) for name in GENERATIONS]
    if device == "cuda":
        trial = replace(PAPER, batch=8, test_steps=1).with_steps(5)
        found += [public("trial", name, trial, LARGEST, tested=1) for name in GENERATIONS]
    else:
        leave_out("the jobs trial-*, which need --device cuda")
    return found
