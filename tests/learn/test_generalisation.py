import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from dfst_book import training
from dfst_lib import get_task, table_to_dfst, trace_table
from dfst_lib.grid.run import TableRun
from dfst_lib.learn.generalisation import (
    Generalisation,
    Mistake,
    find_mistake,
    length_generalisation,
)

TASK = get_task("add10")


def counting_to(limit, reads, changed):
    """The expert, but its first sweep breaks after `limit` of the symbols `reads` in a row."""
    names = ["start", *(f"count {n}" for n in range(1, limit + 1))]
    rules = [(name, "+", "+", "L", "mark") for name in names]
    for n, name in enumerate(names):
        rules += [
            (name, d, d, "R", names[n + 1] if d in reads else "start")
            for d in TASK.digits
            if n < limit
        ]
    return table_to_dfst(changed(TASK.table, *rules))


@pytest.mark.parametrize("jobs", [1, 3])
def test_robust_counts_repeated_digits_and_probabilistic_does_not(changed, jobs):
    found = length_generalisation(counting_to(12, "7", changed), TASK, 50, jobs=jobs)
    assert found.to_json() == {"robust": 10, "probabilistic": 50, "eval_digits": 50}
    assert found.mistake.input.startswith("7" * 15) and found.mistake.step == 12
    assert found.failed_at == 15
    found = length_generalisation(counting_to(25, TASK.digits, changed), TASK, 50, jobs=jobs)
    assert (found.robust, found.probabilistic) == (20, 20)


def test_a_mistake_late_in_a_run_is_placed_exactly(changed):
    wrong = changed(TASK.table, ("clean", "+", "+", "U", "halt"))
    text = TASK.sample(np.random.default_rng(0), 150)
    mistake = find_mistake(table_to_dfst(wrong), TASK, [text])
    assert mistake.step == trace_table(TASK.table, text).steps - 2


def test_memory_follows_the_grid_and_not_the_trace():
    model, text = table_to_dfst(TASK.table), TASK.sample(np.random.default_rng(0), 1500)
    find_mistake(model, TASK, ["1+1"])
    tracemalloc.start()
    assert find_mistake(model, TASK, [text]) is None
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < TableRun(TASK.table, text).advance(10**9) / 4


@pytest.mark.parametrize(
    ("wrong_steps", "found", "verdict"),
    [
        (0, Generalisation(4, 4, 400, Mistake("1+1", 0)), "generalises"),
        (0, Generalisation(3, 9, 400, Mistake("1+1", 0)), "does not generalise"),
        (0, Generalisation(3, 3, 3, None), "is untested on longer inputs"),
        (1, Generalisation(400, 400, 400, None), "has not learned its training traces"),
    ],
)
def test_a_chapters_verdict_follows_the_live_run(add2_run, wrong_steps, found, verdict):
    run = replace(add2_run, wrong_steps=wrong_steps, generalisation=found)
    assert training.verdict(run) == verdict
