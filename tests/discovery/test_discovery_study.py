"""The study's test, its rivals, and the tables that its records keep."""

import numpy as np
import pytest
import torch
from torch.nn.functional import one_hot

from dfst_book import discovery
from dfst_lib import AgentTable, get_task
from dfst_lib.discovery import kernel
from dfst_lib.discovery.draft import NEXT, STEP, WRITE
from dfst_lib.discovery.examples import Examples
from dfst_lib.discovery.search import is_right, search
from dfst_studies.discovery import soft, study
from dfst_studies.discovery.reinforce import Reinforce

FLIPS = Examples((f"{n:b}"[1:], f"{511 - n:09b}"[10 - n.bit_length() :]) for n in range(2, 256))


def test_a_table_that_fails_only_on_long_inputs_does_not_count_as_found():
    """It keeps the parity and a count of the columns, and has no rule past column 500."""
    rules = [
        rule
        for n in range(500)
        for odd in (0, 1)
        for rule in [
            *((f"{n} {odd}", bit, "_", "R", f"{n + 1} {odd ^ bit}") for bit in (0, 1)),
            (f"{n} {odd}", "_", odd, "R", "end"),
        ]
    ]
    table = AgentTable([*rules, ("end", "_", "_", "S", "end")])
    assert 600 < study.count_right(table, get_task("parity"), seed=0) < 800


def test_a_soft_table_that_is_certain_runs_as_the_draft_does():
    pairs = Examples((f"{a:02b}/{b:02b}", f"{a | b:02b}") for a in range(4) for b in range(4))
    rival = soft.SoftTable(pairs.packed(), 3, 4, seed=0, number=0)
    rules, room, _, bench = problem = rival.rules, rival.room, rival.examples, rival.bench
    assert kernel.anneal(*problem, kernel.Aim(0.06, 0.25, 0.1), len(rules), 10_000)[0] == 0
    grid, outputs = rival.batch(bench.chosen)
    fields = torch.from_numpy(rules).long().view(4, 2, 3, -1)
    move = one_hot((fields[..., STEP] + 1) * 8 + fields[..., NEXT], 24).unflatten(-1, (3, 4, 2))
    write, steps = one_hot(fields[..., WRITE], 3).float(), 10 + 2 * room.linear
    grid, halted = soft.soft_run(grid, write, move.float(), steps)
    assert halted.tolist() == soft.chance_of(grid, outputs).tolist() == [1] * len(outputs)
    assert not soft.chance_of(grid, [3 - output for output in outputs]).any()


@pytest.mark.parametrize("rival", [soft.SoftTable, Reinforce])
def test_a_rival_can_learn(rival):
    found = search(FLIPS, 300, states=2, jobs=1, learner=rival)
    assert found.complete and is_right(found.table, "110100101101", "001011010010")


@pytest.mark.parametrize("name", discovery.TITLES)
def test_every_seed_has_a_record_and_the_tables_that_they_keep_are_right(name):
    task, records = study.task_named(name), discovery.recorded(name)
    assert len(records.outcomes) == len(study.SEEDS)
    inputs = [task.sample(np.random.default_rng(size), size) for size in (1, 3, 50)]
    for outcome in records.outcomes:
        assert outcome["found"] == (outcome.get("right") == study.TEST_INPUTS)
        if outcome["found"]:
            assert all(
                is_right(study.table_of(outcome), text, task.answer(text)) for text in inputs
            )
