"""`dfst reproduce maze`: train on generated mazes, or under the `paper` profile on Maze-Hard."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dfst_lib.records.sweep import Job
from dfst_studies.neural.stages import shared_stage
from dfst_studies.serrm.maze import profiles
from dfst_studies.serrm.maze.loader import DOWNLOAD, hard_path, maze_hard
from dfst_studies.serrm.maze.mazes import Mazes, generate, score, unseen
from dfst_studies.serrm.maze.profiles import Amounts
from dfst_studies.serrm.maze.solver import learn, load_model, save_model
from dfst_studies.serrm.model import SERRM
from dfst_studies.serrm.plan import Plan, leave_out, summary
from dfst_studies.serrm.training import predict

WEIGHTS, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"
Json = dict[str, Any]


def generated(amounts: Amounts, seed: int = 0) -> tuple[Mazes, Mazes, Mazes]:
    """Training, validation and test mazes. No two of the parts share a maze's walls."""
    test = generate(amounts.test, amounts.size, part="test")
    validation = unseen(generate(amounts.validation, amounts.size, part="validation"), test)
    return (
        unseen(generate(amounts.training, amounts.size, seed), validation, test),
        validation,
        test,
    )


def by_steps(model: SERRM, mazes: Mazes, most: int) -> Json:
    """The scores after 1, 2, 4, ... steps."""
    steps = [2**power for power in range(most.bit_length())]
    answers = predict(model, mazes.questions, steps)
    scores = {str(n): score(mazes, found) for n, found in zip(steps, answers, strict=True)}
    return {"moves": round(float(mazes.moves.mean()), 1), "steps": scores}


def trained(folder: Path, plan: Json, amounts: Json, seed: int, device: str) -> tuple[Path, Json]:
    """The model's file and the story of its training, which is done once on each machine."""

    def make(stage: Path) -> Json:
        training, validation, _ = generated(Amounts(**amounts), seed)
        options = {"checkpoint": stage / CHECKPOINT, "rounds": 6}
        model, history = learn(Plan.of(plan), training, validation, seed, device, **options)
        outcome = {"digest": save_model(stage / WEIGHTS, model), **summary(model, history)}
        return outcome | {"validation": by_steps(model, validation, 2 * plan["test_steps"])}

    config = {"plan": plan, "amounts": amounts, "seed": seed}
    stage, outcome = shared_stage(folder, "model", config, make)
    return stage / WEIGHTS, outcome


def generated_job(folder: Path, plan: Json, amounts: Json, seed: int, device: str) -> Json:
    """Train, then test at the trained size and at others."""
    weights, outcome = trained(folder, plan, amounts, seed, device)
    model, sets = load_model(weights).to(device), Amounts(**amounts)
    counts = {sets.size: sets.test} | dict.fromkeys(sets.other_sizes, sets.other_test)
    tests = {size: generate(count, size, part="test") for size, count in counts.items()}
    most = 2 * plan["test_steps"]
    return outcome | {"sizes": {str(n): by_steps(model, test, most) for n, test in tests.items()}}


def transfer_job(folder: Path, tested: int, steps: int, data: str, **run: Any) -> Json:
    """The same model on the first of Maze-Hard's test mazes, with no further training."""
    test = maze_hard(data, "test").part(slice(tested))
    weights, outcome = trained(folder, **run)
    model = load_model(weights).to(run["device"])
    return {"digest": outcome["digest"], **by_steps(model, test, steps)}


def hard_job(folder: Path, plan: Json, tested: int, seed: int, device: str, data: str) -> Json:
    """Train on Maze-Hard, and test on the first `tested` of its test mazes."""
    settings, test = Plan.of(plan), maze_hard(data, "test").part(slice(tested))
    training = maze_hard(data, "train")
    model, history = learn(settings, training, None, seed, device, checkpoint=folder / CHECKPOINT)
    outcome = {"digest": save_model(folder / WEIGHTS, model), **summary(model, history)}
    return outcome | by_steps(model, test, settings.test_steps)


def cost_job(folder: Path, plan: Json, size: int, updates: int) -> Json:
    """CPU seconds for one update, from a few."""
    _, history = learn(Plan.of(plan).lasting(updates), generate(100, size), None)
    return {"seconds_per_update": round(history.seconds / updates, 3)}


def jobs(profile: str, device: str = "cpu", data: str | None = None) -> list[Job]:
    where = {"device": device}
    public = where | {"data": data}
    if profile == "quick":
        quick = {"plan": asdict(profiles.QUICK), "amounts": profiles.QUICK_AMOUNTS._asdict()}
        return [Job("maze", "quick", generated_job, quick | {"seed": 0}, where)]
    if Path(data).exists() if data else profile == "paper":  # it may be on a cluster's workers
        for part in ("train", "test"):
            hard_path(data, part)
    if profile == "paper":
        paper = {"plan": asdict(profiles.PAPER), "tested": 1000, "seed": 0}
        return [Job("maze", "paper", hard_job, paper, public)]
    found = []
    for name, (plan, amounts) in profiles.FULL.items():
        config = {"plan": asdict(plan), "amounts": amounts._asdict(), "seed": 0}
        found.append(Job("maze", name, generated_job, config, where))
        if data:
            transfer = config | profiles.ON_HARD
            found.append(Job("maze", f"{name}-on-hard", transfer_job, transfer, public))
        if plan.batch > profiles.SMALL.batch:
            timed = {"plan": asdict(plan), "size": amounts.size, "updates": 3}
            found.append(Job("maze", f"cost-{name}", cost_job, timed))
    if not data:
        leave_out(f"the jobs on Maze-Hard: {DOWNLOAD}")
    elif device == "cuda":
        trial = replace(profiles.PAPER, batch=8).lasting(10)
        config = {"plan": asdict(trial), "tested": 2, "seed": 0}
        found.append(Job("maze", "paper-trial", hard_job, config, public))
    else:
        leave_out("the job paper-trial, which needs --device cuda")
    return found
