"""`dfst reproduce arc`: train on one generation of ARC, and score its evaluation tasks."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dfst_lib.records.sweep import Job
from dfst_studies.serrm.arc import made, profiles
from dfst_studies.serrm.arc.profiles import EXTRA, GENERATIONS, HELD, SMALL_SIDE
from dfst_studies.serrm.arc.scoring import Guesses, cells_right, copied, ranks
from dfst_studies.serrm.arc.solver import Solver, Split, as_tests, learn, split
from dfst_studies.serrm.arc.tasks import DOWNLOAD, LARGEST, Tasks, read_set, set_path
from dfst_studies.serrm.plan import Plan, leave_out, summary

Json = dict[str, Any]


def scores(solver: Solver, tasks: Tasks) -> Json:
    """Of the model, of copying the input, and of the model on a demonstration that it has seen."""

    def scored(tasks: Tasks, guesses: Guesses) -> Json:
        return {"ranks": ranks(tasks, guesses), "cells": cells_right(tasks, guesses)}

    shown = as_tests(tasks)
    return {
        "model": scored(tasks, solver.guesses(tasks)),
        "copy": scored(tasks, copied(tasks)),
        "demonstration": scored(shown, solver.guesses(shown)),
    }


def _run(folder: Path, plan: Json, tasks: Split, side: int, seed: int, device: str) -> Json:
    options = {"checkpoint": folder / "checkpoint.safetensors", "rounds": 5}
    solver, history = learn(Plan.of(plan), tasks, side, seed, device, **options)
    parts = {"validation": tasks.validation, "test": tasks.test}
    return {
        **summary(solver.model, history),
        "tasks": {name: len(part) for name, part in tasks._asdict().items()},
        "training_pairs": len([*tasks.pairs()]),
        **{name: scores(solver, part) for name, part in parts.items() if part},
    }


def public_job(
    folder: Path, generation: str, side: int, held: int, tested: int | None, data: str, **run: Any
) -> Json:
    """`tested`, if not None, cuts the evaluation set short."""
    training, test = (read_set(data, name) for name in GENERATIONS[generation])
    answered = {name: task for name, task in test.items() if task.answers}
    tasks = split(training, answered, side, held, read_set(data, EXTRA))
    tasks = tasks._replace(test=dict([*tasks.test.items()][:tested]))
    return _run(folder, tasks=tasks, side=side, **run)


def made_job(folder: Path, count: int, seed: int, **run: Any) -> Json:
    tasks = Split({}, {}, made.made_tasks(count, seed))
    return _run(folder, tasks=tasks, side=made.SIDE, seed=seed, **run)


def cost_job(folder: Path, plan: Json, side: int, updates: int) -> Json:
    """CPU seconds for one update, from a few. They depend on the canvas, and not on the tasks."""
    _, history = learn(Plan.of(plan).lasting(updates), Split({}, {}, made.made_tasks(4)), side)
    return {"seconds_per_update": round(history.seconds / updates, 3)}


def jobs(profile: str, device: str = "cpu", data: str | None = None) -> list[Job]:
    def public(
        kind: str, generation: str, plan: Plan, side: int, held: int = 0, tested: int | None = None
    ) -> Job:
        name = f"{kind}-{generation}"
        config = {"plan": asdict(plan), "generation": generation, "side": side, "held": held}
        where = {"device": device, "data": data}
        return Job("arc", name, public_job, config | {"tested": tested, "seed": 0}, where)

    if profile == "quick":
        quick = {"plan": asdict(profiles.QUICK), "count": profiles.QUICK_TASKS, "seed": 0}
        return [Job("arc", "quick", made_job, quick, {"device": device})]
    if Path(data).exists() if data else profile == "paper":  # it may be on a cluster's workers
        for name in (*GENERATIONS["agi-1"], EXTRA):
            set_path(data, name)
    if profile == "paper":
        return [public("paper", name, profiles.PAPER, LARGEST) for name in GENERATIONS]
    timed = {"plan": asdict(profiles.SMALL), "side": SMALL_SIDE, "updates": 3}
    found = [Job("arc", "cost-small", cost_job, timed)]
    if not data:
        leave_out(f"every job on real tasks: {DOWNLOAD}")
        return found
    for size, plan in profiles.FULL.items():
        found += [public(size, name, plan, SMALL_SIDE, HELD) for name in GENERATIONS]
    if device == "cuda":
        trial = replace(profiles.PAPER, batch=8, test_steps=1).lasting(5)
        found += [public("trial", name, trial, LARGEST, tested=1) for name in GENERATIONS]
    else:
        leave_out("the jobs trial-*, which need --device cuda")
    return found
