"""How often does the fast recipe end in a proof? With other bases, other widths and controls."""

from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import torch

from dfst_lib.api.sources import task_dataset
from dfst_lib.errors import DFSTError
from dfst_lib.exact.crystallize import NotCrystalline, extract_table
from dfst_lib.exact.prove import prove_table
from dfst_lib.grid.run import run_table
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.model.dfst import DFST
from dfst_lib.tasks import get_task
from dfst_studies.dfst.runs import Run, job_for, seeded
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Outcome

TEST_DIGITS = {"add2": 2000, "add10": 1000, "mult2": 250, "mult10": 120}
OTHER_BASES = ("add3", "add16", "mult3")
#: Each is a task, a width and a number of seeds.
WIDTHS = (("add10", 40, 3), ("add10", 80, 2), ("mult2", 64, 3), ("mult2", 128, 2))


def untrained_control(_: Path, task: str, seed: int, start: str) -> Outcome:
    """Crystallise a network that has learned nothing: as training starts it, or a random one."""
    chosen = get_task(task)
    data = task_dataset(chosen, seed=seed)
    model = DFST(data.symbols, len(chosen.table.states) + 1, seed)
    if start == "random":
        noise = torch.randn(model.A.shape, generator=torch.Generator().manual_seed(seed))
        model.A.data = noise / model.hidden**0.5
    try:
        with one_fast_thread():
            table = extract_table(model, data.traces, require_fit=False).table
    except NotCrystalline:
        return {"verdict": "no table"}
    rng, right = np.random.default_rng(seed), 0
    for text in (chosen.sample(rng, 10) for _ in range(100)):
        with suppress(DFSTError):
            right += chosen.read_answer(
                run_table(table, text, chosen.step_limit(text))
            ) == chosen.answer(text)
    verdict = prove_table(table, chosen).verdict
    return {"verdict": verdict, "states": len(table.states), "right_of_100_at_10_digits": right}


def jobs(profile: str) -> list[Job[Run]]:
    if profile == "quick":
        return seeded("exactness", "fast", 2, "add2", steps=3000, test_digits=20)
    found = []
    for task, digits in TEST_DIGITS.items():
        found += seeded("exactness", "fast", 10, task, test_digits=digits)
    for task in OTHER_BASES:
        found += seeded("exactness", "fast", 3, task, eval_digits=40)
    for task, hidden, seeds in WIDTHS:
        found += seeded("exactness", f"width{hidden}", seeds, task, hidden=hidden, eval_digits=40)
    for task, start, seed in product(("add2", "add10"), ("identity", "random"), range(3)):
        run = Run(task, f"untrained-{start}", seed)
        found.append(job_for("exactness", run, untrained_control, start=start))
    return found
