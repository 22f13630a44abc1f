"""The jobs of the comparison: tune each learner on validation inputs, then test three seeds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from dfst_lib.exact.prove import prove_table
from dfst_lib.learn.generalisation import random_inputs
from dfst_lib.tasks import Task, get_task
from dfst_studies.baselines.learners import GATED, learn, settings_of
from dfst_studies.baselines.scoring import GATE, LENGTHS, Curves, Learned, curves
from dfst_studies.baselines.settings import GRIDS, PAPER, QUICK, REPEATS, TASKS
from dfst_studies.harness.job import Config, Job
from dfst_studies.harness.records import Outcome, Record, Records

STUDY, SEEDS = "baselines", 3
TUNING_SEED = 100  # and those after it; a seed also decides the training data
CAPS = {"add2": 400, "add10": 400, "mult2": 120}
TUNING_CAP = 120
AT_TRAINING_LENGTH = 1000  # validation inputs that show if a learner has learned at all


class Place(NamedTuple):
    """A job's place in the study: a trial of one setting, or the test of one seed."""

    task: str
    learner: str
    stage: Literal["trial", "seed"]


class Measured(TypedDict):
    """What one run found. The first five fields are those of `Learned`."""

    samples: int
    digits: int
    parameters: int
    seconds: float
    losses: list[list[float]]
    at_training_length: float  #: its accuracy there, on validation inputs
    curves: Curves
    missed: NotRequired[list[dict[str, float]]]  #: "steps", "share" and "seconds" of false starts
    traces_fitted: NotRequired[int]  #: for a recurrent network
    states: NotRequired[int]  #: this and the rest are for a table
    verdict: NotRequired[str]
    reason: NotRequired[str]


def _share_learned(learned: Learned, task: Task) -> float:
    inputs = Counter(random_inputs(task, learned.digits, "validation", AT_TRAINING_LENGTH))
    return int(learned.judge(list(inputs)) @ list(inputs.values())) / AT_TRAINING_LENGTH


def measure(
    folder: Path,
    task: str,
    learner: str,
    seed: int,
    cap: int,
    settings: Config,
    split: str = "test",
    doublings: int = 2,
    device: str = "cpu",
) -> Measured:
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
        settings = {**settings, "steps": 2 * settings["steps"]}
    outcome: Measured = {
        "samples": learned.samples,
        "digits": learned.digits,
        "parameters": learned.parameters,
        "seconds": round(learned.seconds, 3),
        "losses": learned.losses,
        "at_training_length": share,
        "curves": curves(learned.judge, problem, cap, split),
    }
    if learned.traces_fitted is not None:
        outcome["traces_fitted"] = learned.traces_fitted
    if missed:
        outcome["missed"] = missed
    if learned.table:
        outcome["states"] = len(learned.table.states)
    if learned.table and split == "test":
        verdict = prove_table(learned.table, problem)
        outcome |= {"verdict": verdict.verdict, "reason": verdict.reason}
    return outcome


def tune(folder: Path, seeds: Sequence[int], cap: int, **job: Any) -> Outcome:
    """A setting's score is its accuracy on random validation inputs, averaged over the lengths."""
    job |= {"cap": cap, "split": "validation", "doublings": 0}
    runs = [measure(folder, seed=seed, **job) for seed in seeds]
    shares = (sum(right / total for _, right, total in run["curves"]["random"]) for run in runs)
    return {"score": round(mean(shares) / sum(n <= cap for n in LENGTHS), 4), "runs": runs}


def _job(place: Place, number: int, changes: Config, device: str, **more: object) -> Job[Place]:
    task, learner, stage = place
    config = {"task": task, "learner": learner, **more, "settings": settings_of(learner, **changes)}
    where = {"device": device} if learner in GATED else {}
    function = tune if stage == "trial" else measure
    return Job(STUDY, f"{task}-{learner}-{stage}{number}", function, config, where, place)


def _trials(task: str, learner: str, device: str = "cpu") -> list[Job[Place]]:
    seeds = [TUNING_SEED + repeat for repeat in range(REPEATS.get((task, learner), 1))]
    return [
        _job(Place(task, learner, "trial"), number, changes, device, seeds=seeds, cap=TUNING_CAP)
        for number, changes in enumerate(GRIDS[task, learner])
    ]


def _tests(
    chosen: Mapping[tuple[str, str], Config], seeds: int, cap: int, device: str, **more: int
) -> list[Job[Place]]:
    found = []
    for seed, ((task, learner), changes) in product(range(seeds), chosen.items()):
        config = {"seed": seed, "cap": min(CAPS[task], cap), **more}
        found.append(_job(Place(task, learner, "seed"), seed, changes, device, **config))
    return found


def chosen_settings(records: Records) -> dict[tuple[str, str], Config]:
    """The settings to test, for the DFST and for each learner whose trials have all run.

    The trial with the highest score wins; in a tie, the smallest model, and then the first.
    """

    def rank(trial: Record) -> tuple[float, int]:
        return -trial["outcome"]["score"], sum(r["parameters"] for r in trial["outcome"]["runs"])

    chosen: dict[tuple[str, str], Config] = {p: {} for p in product(TASKS, ("dfst", "crystal"))}
    for pair, grid in GRIDS.items():
        trials = records.of(_trials(*pair))
        if len(trials) == len(grid) and trials.outcomes:
            chosen[pair] = min((t for t in trials if t["outcome"]), key=rank)["config"]["settings"]
    return chosen


def jobs(profile: str, device: str = "cpu", results: Path | None = None) -> list[Job[Place]]:
    """`paper` sets the DFST paper's recipe against the Neural GPU without later improvements.

    `full` tests the settings that won the trials in `results`, by default those behind the book.
    """
    if profile == "quick":
        return _tests(QUICK, 1, 20, device, doublings=0)
    if profile == "paper":
        return _tests(PAPER, SEEDS, LENGTHS[-1], device)
    trials = [job for pair in GRIDS for job in _trials(*pair, device)]
    chosen = chosen_settings(Records.read(STUDY, results))
    return trials + _tests(chosen, SEEDS, LENGTHS[-1], device)
