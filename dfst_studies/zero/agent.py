"""The same question for a DFST: keep 0 out of its traces of addition, then let a few back in."""

import warnings
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dfst_lib.api.exactness import crystallize
from dfst_lib.api.proving import prove
from dfst_lib.api.training import train
from dfst_lib.errors import DFSTError, DFSTWarning
from dfst_lib.grid.run import TableRun
from dfst_lib.learn.data import (
    CANDIDATES,
    Coverage,
    covering_inputs,
    expert_traces,
    training_inputs,
)
from dfst_lib.learn.generalisation import find_mistake
from dfst_lib.learn.recipes import TUNED
from dfst_lib.tasks import get_task
from dfst_lib.tasks.user import TableTask
from dfst_studies.dfst.own import count_right
from dfst_studies.harness.records import Outcome

TASK, TEST_DIGITS, TESTS = "add10", 5, 200
#: Which sums with 0 are added: any, or first the few that between them use every rule with 0.
Picking = Literal["random", "chosen"]


def _run_expert(text: str) -> tuple[bool, NDArray[np.bool_]]:
    """Whether the expert reads or writes a 0, as it does on `5+5`; and which rules fire."""
    trace = (run := TableRun(get_task(TASK).table, text)).trace()
    return "0" in trace.read + trace.write, run.fired.ravel()


class Inputs(NamedTuple):
    """Sums to train on. A rule *fires* when the expert uses it."""

    clean: list[str]  #: without 0; together they fire every rule that needs no 0
    chosen: list[str]  #: with 0, picked greedily until every other rule has fired
    random: list[str]  #: with 0, in random order


@cache
def inputs(seed: int) -> Inputs:
    """The sums that this seed may train on."""
    task = get_task(TASK)
    pool = np.array(training_inputs(task, CANDIDATES, task.train_size, seed, "random"))
    zero, fired = map(np.array, zip(*map(_run_expert, pool.tolist()), strict=True))
    clean, held = pool[~zero].tolist(), pool[zero].tolist()
    clean = [*dict.fromkeys(covering_inputs(task.table, clean) + clean)][: task.samples]
    unseen, chosen = fired[zero][:, ~fired[~zero].any(axis=0)], []
    while unseen.any():
        chosen.append(held[best := int(unseen.sum(axis=1).argmax())])
        unseen = unseen[:, ~unseen[best]]
    return Inputs(clean, chosen, np.random.default_rng([seed, 4]).permutation(held).tolist())


def coverage(sums: list[str]) -> Coverage:
    """Which of the expert's rules these sums show."""
    found = expert_traces(get_task(TASK).table, sums).coverage
    assert found is not None  # as there is an expert
    return found


@cache
def _tests() -> dict[str, list[str]]:
    rng = np.random.default_rng([0, 5])
    sums = [get_task(TASK).sample(rng, TEST_DIGITS) for _ in range(20 * TESTS)]
    kinds = {"without": False, "with": True}
    return {k: [s for s in sums if _run_expert(s)[0] == zero][:TESTS] for k, zero in kinds.items()}


def learn_zero(
    folder: Path, picking: Picking, examples: int, seed: int, steps: int | None = None
) -> Outcome:
    """A job: train on the clean traces and `examples` with 0, then test, crystallise and prove."""
    task, found = get_task(TASK), inputs(seed)
    added = [*dict.fromkeys(found.chosen * (picking == "chosen") + found.random)][:examples]
    settings: dict[str, Any] = TUNED[TASK, "fast"] | ({"steps": steps} if steps else {})
    teacher = TableTask(task.table, found.clean + added)
    with warnings.catch_warnings(action="ignore", category=DFSTWarning):
        run = train(teacher, folder, resume=True, prove=False, seed=seed, jobs=1, **settings)
    shown = coverage(teacher.inputs)
    outcome = {
        "traces": [len(found.clean), len(added)],
        "rules_covered": [shown.fired, shown.total],
        "wrong_steps": run.wrong_steps,
        "network_right": {
            kind: sum(not find_mistake(run.model.network, task, [text], 1) for text in sums)
            for kind, sums in _tests().items()
        },
    }
    with TemporaryDirectory() as place:
        try:
            exact = crystallize(run.model, Path(place, "exact"))
        except DFSTError as error:
            return outcome | {"verdict": "no table", "reason": str(error)}
        verdict = prove(exact, task)
    right = {kind: count_right(exact, task, sums) for kind, sums in _tests().items()}
    return outcome | {"exact_right": right, "verdict": verdict.verdict, "reason": verdict.reason}
