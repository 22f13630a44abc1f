"""Tasks that the paper does not try, each tested on inputs a hundred times longer."""

from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from dfst_lib.api.solving import Solver
from dfst_lib.errors import DFSTError
from dfst_lib.learn.generalisation import find_mistake
from dfst_lib.storage.run_folder import EXACT
from dfst_lib.storage.saved_model import SavedModel, load_model
from dfst_lib.tasks import Task, get_task
from dfst_studies.dfst.runs import Run, job_for, seeded, train_and_test
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Outcome

TEST_SIZES = {"sub10": 400, "sort10": 800, "search2": 800, "maze": 201}
CORRECTIONS = 200
#: The tasks that are also learned and proved on every walk, with no grammar; and their seeds.
EVERY_WALK = {"search2": 5, "maze": 5, "add2": 3, "add10": 3, "mult2": 3, "mult10": 1}


def count_right(model: SavedModel, task: Task, inputs: list[str]) -> int:
    """On how many inputs the model, running alone, gives the task's independent answer."""
    solver, right = Solver(model, task), 0
    for text in inputs:
        with suppress(DFSTError):
            solver.answer(text)  # raises if the answer is wrong
            right += 1
    return right


def train_and_solve(folder: Path, task: str, size: int, count: int, **options: Any) -> Outcome:
    outcome, chosen = dict(train_and_test(folder, task, **options)), get_task(task)
    rng = np.random.default_rng([0, 3])
    inputs = [chosen.sample(rng, size) for _ in range(count)]
    # Following the expert is the same test as running alone, and stops at the first wrong step.
    network = load_model(folder).network
    outcome["network_right"] = sum(not find_mistake(network, chosen, [text], 1) for text in inputs)
    has_table = "exact" in outcome
    outcome["exact_right"] = (
        count_right(load_model(folder / EXACT), chosen, inputs) if has_table else 0
    )
    return outcome


def jobs(profile: str) -> list[Job[Run]]:
    def solving(run: Run, **config: int) -> Job[Run]:
        return job_for("own", run, train_and_solve, **config)

    if profile == "quick":
        return [solving(Run("search2", "fast", 0), steps=3000, size=50, count=10)]
    found = []
    for (task, size), seed in product(TEST_SIZES.items(), range(5)):
        found.append(solving(Run(task, "fast", seed), size=size, count=200))
        if get_task(task).walk_grammar is None:
            asking = Run(task, "corrected", seed)
            found.append(solving(asking, size=size, count=200, corrections=CORRECTIONS))
    for task, seeds in EVERY_WALK.items():
        found += seeded("own", "walks", seeds, task, every_walk=True, eval_digits=11)
    return found
