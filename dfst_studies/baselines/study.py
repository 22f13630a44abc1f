"""The jobs of the comparison: tune each learner on validation inputs, then test three seeds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from dfst_lib.exact.prove import prove_table
from dfst_lib.tasks import Task, get_task
from dfst_studies.baselines.learners import GATED, learn, settings_of
from dfst_studies.baselines.scoring import GATE, LENGTHS, Learned, curves, random_inputs
from dfst_studies.baselines.settings import CHOSEN, GRIDS, PAPER, QUICK, REPEATS
from dfst_studies.harness.job import Job

SEEDS = 3
TUNING_SEED = 100  # and those after it; a seed also decides the training data
CAPS = {"add2": 400, "add10": 400, "mult2": 120}
TUNING_CAP = 120
AT_TRAINING_LENGTH = 1000  # validation inputs that show if a learner has learned at all


def _share_learned(learned: Learned, task: Task) -> float:
    inputs = Counter(random_inputs(task, learned.digits, "validation", AT_TRAINING_LENGTH))
    return int(learned.judge(list(inputs)) @ list(inputs.values())) / AT_TRAINING_LENGTH


def measure(
    folder: Path,
    task: str,
    learner: str,
    seed: int,
    cap: int,
    settings: dict[str, Any],
    split: str = "test",
    doublings: int = 2,
    device: str = "cpu",
) -> dict[str, Any]:
    """Train a learner, and score it up to length `cap`. In a test, a table also faces the proof.

    A `GATED` learner that has not learned to add starts again with twice the steps, at most
    `doublings` times. Validation inputs decide that, and the outcome lists each miss.
    """
    problem, missed = get_task(task), []
    for left in range(doublings * (learner in GATED and task.startswith("add")), -1, -1):
        learned = learn(folder / str(left), task, learner, seed, device, **settings)
        if (share := _share_learned(learned, problem)) >= GATE or not left:
            break
        missed.append({"steps": settings["steps"], "share": share, "seconds": learned.seconds})
        settings = settings | {"steps": 2 * settings["steps"]}
    outcome = {
        "samples": learned.samples,
        "digits": learned.digits,
        "parameters": learned.parameters,
        "seconds": round(learned.seconds, 3),
        "losses": learned.losses,
        "at_training_length": share,
        "curves": curves(learned.judge, problem, cap, split),
        **learned.notes,
    }
    if missed:
        outcome["missed"] = missed
    if learned.table:
        outcome["states"] = len(learned.table.states)
    if learned.table and split == "test":
        verdict = prove_table(learned.table, problem)
        outcome |= {"verdict": verdict.verdict, "reason": verdict.reason}
    return outcome


def tune(folder: Path, seeds: Sequence[int], cap: int, **job: Any) -> dict[str, Any]:
    """A setting's score is its accuracy on random validation inputs, averaged over the lengths."""
    job |= {"cap": cap, "split": "validation", "doublings": 0}
    runs = [measure(folder, seed=seed, **job) for seed in seeds]
    shares = (sum(right / total for _, right, total in run["curves"]["random"]) for run in runs)
    return {"score": round(mean(shares) / sum(n <= cap for n in LENGTHS), 4), "runs": runs}


def _job(name: str, function: Any, device: str, changes: dict[str, Any], **config: Any) -> Job:
    task, learner = config["task"], config["learner"]
    config["settings"] = settings_of(learner, **changes)
    where = {"device": device} if learner in GATED else {}
    return Job("baselines", f"{task}-{learner}-{name}", function, config, where)


def _tests(
    chosen: dict[tuple[str, str], Any], seeds: int, cap: int, device: str, **more: int
) -> Iterator[Job]:
    for seed in range(seeds):
        for (task, learner), changes in chosen.items():
            config = {"task": task, "learner": learner, "seed": seed, "cap": min(CAPS[task], cap)}
            yield _job(f"seed{seed}", measure, device, changes, **config, **more)


def _trials(device: str) -> Iterator[Job]:
    for (task, learner), grid in GRIDS.items():
        seeds = [TUNING_SEED + repeat for repeat in range(REPEATS.get((task, learner), 1))]
        for number, changes in enumerate(grid):
            config = {"task": task, "learner": learner, "seeds": seeds, "cap": TUNING_CAP}
            yield _job(f"trial{number}", tune, device, changes, **config)


def jobs(profile: str, device: str = "cpu") -> list[Job]:
    """`paper` sets the DFST paper's recipe against the Neural GPU without later improvements."""
    if profile == "quick":
        return [*_tests(QUICK, 1, 20, device, doublings=0)]
    if profile == "paper":
        return [*_tests(PAPER, SEEDS, LENGTHS[-1], device)]
    return [*_trials(device), *_tests(CHOSEN, SEEDS, LENGTHS[-1], device)]
