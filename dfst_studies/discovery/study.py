"""How often, and how soon, is an algorithm discovered from examples? And by rivals, at equal time?

Every job has one core, and a limit in CPU-seconds. A search that ends in time is the same under any
limit, so the `paper` profile, with ten minutes for every job, can only add to what `full` finds.
"""

import shutil
import time
from itertools import product
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple, NotRequired, TypedDict

import numpy as np

from dfst_lib.api.discovery import discover
from dfst_lib.discovery.examples import draw_examples
from dfst_lib.discovery.search import STATES, is_right, search
from dfst_lib.exact.prove_function import prove_function
from dfst_lib.grid.table import AgentTable
from dfst_lib.tasks import Task, get_task
from dfst_studies.discovery.untouched import UNTOUCHED
from dfst_studies.harness.job import Job

STUDY = "discovery"
SEEDS = range(20, 30)
TEST_INPUTS, TEST_SIZE = 1000, 1000
EASY = "inc2", "inc10", "colsub2", "triple2", "third2", "parity", "gray", "sortbits"
#: For each task, its limit in CPU-seconds. The search was tuned on seeds below 20 and from 1,000
#: up, and never on the `UNTOUCHED` tasks.
LIMITS = {
    **dict.fromkeys(("coladd2", "coladd3", *EASY), 10),
    **dict.fromkeys(UNTOUCHED, 60),
    **dict.fromkeys(("coladd10", "duplicate", "colsum2", "reverse", "palindrome"), 600),
    "add2": 180,
}
#: For each learner: its class, and its states in each row.
LEARNERS = {
    "annealing": ("dfst_lib.discovery.attempt:Attempt", STATES),
    "soft": ("dfst_studies.discovery.soft:SoftTable", 8),
    "reinforce": ("dfst_studies.discovery.reinforce:Reinforce", 4),
}
RIVAL_TASKS = "gray", "parity", "inc2", "coladd2"


class Trial(NamedTuple):
    """What a job is about. The learner "chain" is the whole of `discover --train`."""

    task: str
    learner: str
    seed: int


class Searched(TypedDict):
    """The outcome of one search. Only a table that fits every example is tested and kept."""

    found: bool  #: whether it is also right on every one of the fresh inputs
    search_seconds: float
    right: NotRequired[int]  #: of the fresh inputs
    verdict: NotRequired[str]  #: of the proof, if the task has a specification
    states: NotRequired[int]
    table: NotRequired[str]  #: the rules, with `;` between them


def task_named(name: str) -> Task:
    return UNTOUCHED[name]() if name in UNTOUCHED else get_task(name)


def table_of(outcome: Searched) -> AgentTable:
    """The table that a record keeps."""
    return AgentTable(rule.split() for rule in outcome["table"].split(";"))


def count_right(table: AgentTable, task: Task, seed: int) -> int:
    """Of fresh inputs, half with sizes that are even on a log scale and half on a linear one."""
    rng, half = np.random.default_rng([seed, 1]), TEST_INPUTS // 2
    sizes = *TEST_SIZE ** rng.random(half), *rng.integers(1, TEST_SIZE + 1, half)
    inputs = (task.sample(rng, int(size)) for size in sizes)
    return sum(is_right(table, text, task.answer(text)) for text in inputs)


def search_and_test(_: Path, task: str, learner: str, seed: int, seconds: float) -> Searched:
    chosen, (kind, states) = task_named(task), LEARNERS[learner]
    examples, clock = draw_examples(chosen, seed), time.process_time
    found = search(examples, seconds, seed, states, 1, clock, learner=resolve_name(kind))
    outcome = Searched(found=False, search_seconds=round(found.seconds, 3))
    if found.complete:
        table = found.table
        outcome["right"] = count_right(table, chosen, seed)
        outcome["found"] = outcome["right"] == TEST_INPUTS
        if chosen.specification() is not None:
            outcome["verdict"] = prove_function(table, chosen).verdict
        outcome["states"] = len(table.states)
        outcome["table"] = ";".join(map(" ".join, table.rows))
    return outcome


def whole_chain(folder: Path, task: str, seed: int) -> dict[str, object]:
    """From a task's pairs to a softmax DFST with proved weights."""
    shutil.rmtree(folder, ignore_errors=True)  # what an interrupted job left
    started = time.process_time()
    result = discover(task, folder, seed=seed, train=True, jobs=1)
    weights = result.training and result.training.verdict
    return {
        "verdict": result.verdict,
        "network": weights.verdict if weights else "none",
        "chain_seconds": round(time.process_time() - started, 1),
    }


def job_for(task: str, learner: str, seed: int, seconds: float = 0) -> Job[Trial]:
    trial = Trial(task, learner, seed)
    name = f"{task}-{learner}-seed{seed}"
    if learner == "chain":
        return Job(STUDY, name, whole_chain, {"task": task, "seed": seed}, fields=trial)
    return Job(STUDY, name, search_and_test, trial._asdict() | {"seconds": seconds}, fields=trial)


def jobs(profile: str) -> list[Job[Trial]]:
    if profile == "quick":
        return [job_for(task, "annealing", 0, 30) for task in ("inc2", "coladd2")]
    trials = [*product(RIVAL_TASKS, ("soft", "reinforce")), *product(LIMITS, ["annealing"])]
    return [job_for("coladd2", "chain", SEEDS[0])] + [
        job_for(task, learner, seed, 600 if profile == "paper" else LIMITS[task])
        for (task, learner), seed in product(trials, SEEDS)
    ]
