"""`dfst reproduce maze`: train on generated mazes, or under the `paper` profile on Maze-Hard."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dfst_studies.harness.job import Config, Job
from dfst_studies.harness.records import Outcome, Record, Records
from dfst_studies.harness.shipping import Shipment
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.neural.storage import shared_stage
from dfst_studies.serrm.maze.data import (
    SYMBOLS,
    Mazes,
    Scores,
    generate,
    hard_path,
    maze_hard,
    score,
    unseen,
)
from dfst_studies.serrm.maze.train import SHIPPED, learn, load_model, save_model
from dfst_studies.serrm.model import SERRM, Architecture
from dfst_studies.serrm.needs import runnable
from dfst_studies.serrm.train import (
    CHECKPOINT,
    WEIGHTS,
    GridPlan,
    Supervision,
    doubling,
    paper_plan,
    predict,
    summary,
)


class Amounts(NamedTuple):
    """How many mazes of which size are generated."""

    size: int
    training: int
    validation: int
    test: int
    other_sizes: tuple[int, ...] = ()
    other_test: int = 100  #: test mazes at each of the other sizes


PAPER_SHAPE = Architecture(symbols=len(SYMBOLS), equivariant=False)
#: 10,000 passes over 1,000 mazes
PAPER = paper_plan(PAPER_SHAPE, Recipe(156_250, 5e-4, weight_decay=1, hold=1), batch=64)

SMALL = GridPlan(
    replace(
        PAPER_SHAPE,
        width=32,
        symbol_heads=1,
        head_width=8,
        inner=64,
        rounds=1,
        cycles=4,
        rotary_base=10,
    ),
    Recipe(9000, 0.002, "muon", 0.005, weight_decay=0.02, warm_up=30, hold=0.2),
    Supervision(4, 0.05, stop_solved=0.5, stablemax=False),
    batch=8,
    gain=0.1,
    test_steps=4,
)
LARGER = replace(
    SMALL.with_steps(5000),
    shape=replace(SMALL.shape, width=48, head_width=16, inner=96),
    supervision=replace(SMALL.supervision, steps=6),
    batch=32,
    test_steps=8,
)
#: Rotary heads must find a cell's neighbours, so they get more and faster frequencies.
ROTARY = replace(SMALL, shape=replace(SMALL.shape, head_width=16, rotary_base=4))
AT_6 = Amounts(6, 100_000, 100, 500, (8,))
AT_8 = Amounts(8, 100_000, 100, 500, (6, 10, 12))
AT_12 = Amounts(12, 200_000, 100, 500, (8, 16, 20))
FULL = {
    "serrm-6": (ROTARY, AT_6),
    "serrm-8": (ROTARY, AT_8),
    "neighbours-8": (replace(SMALL, neighbours=True), AT_8),
    "neighbours-12": (replace(LARGER, neighbours=True), AT_12),
}
#: How the models that were trained on smaller mazes are tried on Maze-Hard's test set.
SMALLEST_ON_HARD = 8  # models that trained on smaller mazes are not tried on Maze-Hard
ON_HARD = {"tested": 100, "steps": 16}
TARGET = 0.85  # of valid shortest paths, for a size to count as learned

QUICK = replace(SMALL.with_steps(250), neighbours=True)
QUICK_AMOUNTS = Amounts(6, 5000, 20, 50)

#: What the chapter trains under each profile.
LIVE = {
    "quick": (QUICK, QUICK_AMOUNTS),
    "full": FULL["neighbours-8"],
    "paper": (PAPER, Amounts(30, 1000, 20, 1000)),
}


def generated(amounts: Amounts, seed: int = 0) -> tuple[Mazes, Mazes, Mazes]:
    """Training, validation and test mazes. No two of the parts share a maze's walls."""
    test = generate(amounts.test, amounts.size, part="test")
    validation = unseen(generate(amounts.validation, amounts.size, part="validation"), test)
    training = unseen(generate(amounts.training, amounts.size, seed), validation, test)
    return training, validation, test


def by_steps(model: SERRM, mazes: Mazes, most: int) -> Outcome:
    """The scores after 1, 2, 4, ... steps."""
    steps = doubling(most)
    answers = predict(model, mazes.questions, steps)
    scores = {str(n): score(mazes, found) for n, found in zip(steps, answers, strict=True)}
    return {"moves": round(float(mazes.moves.mean()), 1), "steps": scores}


def trained(
    folder: Path, plan: Config, amounts: Config, seed: int, device: str
) -> tuple[Path, Outcome]:
    """Train once on each machine. Return the model's file, and the outcome of its training."""

    def make(stage: Path) -> Outcome:
        training, validation, _ = generated(Amounts(**amounts), seed)
        settings, saved = GridPlan.from_json(plan), stage / CHECKPOINT
        model, history = learn(
            settings, training, validation, seed, device, checkpoint=saved, rounds=6
        )
        outcome = {"digest": save_model(stage / WEIGHTS, model), **summary(model, history)}
        return outcome | {"validation": by_steps(model, validation, 2 * plan["test_steps"])}

    config = {"plan": plan, "amounts": amounts, "seed": seed}
    stage, outcome = shared_stage(folder, "model", config, make)
    return stage / WEIGHTS, outcome


def generated_job(folder: Path, plan: Config, amounts: Config, seed: int, device: str) -> Outcome:
    """Train, then test at the trained size and at others."""
    weights, outcome = trained(folder, plan, amounts, seed, device)
    model, sets = load_model(weights).to(device), Amounts(**amounts)
    counts = {sets.size: sets.test} | dict.fromkeys(sets.other_sizes, sets.other_test)
    tests = {size: generate(count, size, part="test") for size, count in counts.items()}
    most = 2 * plan["test_steps"]
    return outcome | {"sizes": {str(n): by_steps(model, test, most) for n, test in tests.items()}}


def transfer_job(folder: Path, tested: int, steps: int, data: str, **run: Any) -> Outcome:
    """The same model on the first of Maze-Hard's test mazes, with no further training."""
    test = maze_hard(data, "test").part(slice(tested))
    weights, outcome = trained(folder, **run)
    model = load_model(weights).to(run["device"])
    return {"digest": outcome["digest"], **by_steps(model, test, steps)}


def hard_job(folder: Path, plan: Config, tested: int, seed: int, device: str, data: str) -> Outcome:
    """Train on Maze-Hard, and test on the first `tested` of its test mazes."""
    settings, test = GridPlan.from_json(plan), maze_hard(data, "test").part(slice(tested))
    training = maze_hard(data, "train")
    model, history = learn(settings, training, None, seed, device, checkpoint=folder / CHECKPOINT)
    outcome = {"digest": save_model(folder / WEIGHTS, model), **summary(model, history)}
    return outcome | by_steps(model, test, settings.test_steps)


def cost_job(folder: Path, plan: Config, size: int, updates: int) -> Outcome:
    """Time a few updates on a CPU, to estimate what a run on a GPU would take there."""
    _, history = learn(GridPlan.from_json(plan).with_steps(updates), generate(100, size), None)
    return {"seconds_per_update": round(history.seconds / updates, 3)}


class Place(NamedTuple):
    """A job's place in the study."""

    kind: Literal["train", "transfer", "cost", "trial"]
    model: str = ""  #: a key of `FULL`


def every_job(profile: str, device: str = "cpu", data: str | None = None) -> Iterator[Job[Place]]:
    """A profile's jobs, whether or not they can run with this device and data."""
    here, public = {"device": device}, {"device": device, "data": data}
    if profile == "paper":
        paper = {"plan": asdict(PAPER), "tested": 1000, "seed": 0}
        yield Job("maze", "paper", hard_job, paper, public, Place("train"))
        return
    for name, (plan, amounts) in (FULL if profile == "full" else {"quick": LIVE["quick"]}).items():
        config = {"plan": asdict(plan), "amounts": amounts._asdict(), "seed": 0}
        yield Job("maze", name, generated_job, config, here, Place("train", name))
        if profile == "full" and amounts.size >= SMALLEST_ON_HARD:
            place = Place("transfer", name)
            yield Job("maze", f"{name}-on-hard", transfer_job, config | ON_HARD, public, place)
        if plan.batch > SMALL.batch:
            timed = {"plan": asdict(plan), "size": amounts.size, "updates": 3}
            yield Job("maze", f"cost-{name}", cost_job, timed, fields=Place("cost", name))
    if profile == "full":
        trial = {"plan": asdict(replace(PAPER, batch=8).with_steps(10)), "tested": 2, "seed": 0}
        yield Job("maze", "paper-trial", hard_job, trial, public, Place("trial"))


def jobs(profile: str, device: str = "cpu", data: str | None = None) -> list[Job[Place]]:
    """A profile's jobs. It warns of those that are left out for want of data or a GPU."""
    if Path(data).exists() if data else profile == "paper":  # it may be on a cluster's workers
        for part in ("train", "test"):
            hard_path(data, part)
    return runnable([*every_job(profile, device, data)], device, data)


def recorded(place: Place, records: Records) -> Record | None:
    """The record of a job of the `full` profile, unless it failed or has not run."""
    return next((r for r in records.of(every_job("full"), **place._asdict()) if r["outcome"]), None)


def share(scores: Scores, kind: Literal["valid", "exact"] = "valid") -> float:
    """The share of mazes whose answer is of this kind."""
    return scores[kind] / scores["mazes"]


class Run(NamedTuple):
    """A model of `FULL`, and the record of its training."""

    model: str
    record: Record

    @property
    def size(self) -> int:
        """Of the mazes that it trained on."""
        return self.record["config"]["amounts"]["size"]

    @property
    def steps(self) -> str:
        """The number of test-time steps that did best on the validation mazes."""
        scores = self.record["outcome"]["validation"]["steps"]
        return max(scores, key=lambda steps: scores[steps]["valid"])

    @property
    def validation(self) -> Scores:
        return self.record["outcome"]["validation"]["steps"][self.steps]

    @property
    def test(self) -> Scores:
        return self.record["outcome"]["sizes"][str(self.size)]["steps"][self.steps]


def runs(records: Records) -> list[Run]:
    """The finished runs of the `full` profile."""
    return [Run(name, found) for name in FULL if (found := recorded(Place("train", name), records))]


def best(records: Records) -> Run:
    """The run that learned the largest size, or else scored best. Only validation mazes count."""
    shares = [(run, share(run.validation)) for run in runs(records)]
    return max(shares, key=lambda pair: (pair[0].size * (pair[1] >= TARGET), pair[1]))[0]


def shipments() -> list[Shipment]:
    """The best of the recorded models that a CPU trained, which a reader can train again."""
    record = best(Records(r for r in Records.read("maze") if r.get("device") != "cuda")).record
    return [Shipment(record, record["outcome"]["digest"], SHIPPED)]
