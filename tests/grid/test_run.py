import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib import AgentTable, Trace, get_task, trace_table
from dfst_lib.grid import plane
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.run import MissingRule, StepLimit, TableRun, run_table


def reference_trace(table, text, limit):
    rules = [
        rule for rule, _ in zip(rules_fired(table, cells_of(text)), range(limit), strict=False)
    ]
    return Trace(*("".join(rule[field] for rule in rules) for field in (1, 2, 3)))


@given(st.integers(0, 2**32), st.text("01_/", min_size=1, max_size=30))
def test_random_agents_run_as_the_reference_does(seed, text):
    rng = np.random.default_rng(seed)
    rules = [
        (state, read, rng.choice(list("λ01")), rng.choice(list("UDLRLRS")), rng.integers(4))
        for state in range(4)
        for read in "λ01"
        if rng.random() < 0.95
    ]
    table = AgentTable(rules, "0λ1")  # the blank need not come first
    assert TableRun(table, text).record(500) == reference_trace(table, text, 500)


@pytest.mark.parametrize(("name", "size"), [("add10", 200), ("mult2", 90)])
def test_skipping_along_sweeps_changes_no_step(name, size):
    task = get_task(name)
    text = task.sample(np.random.default_rng(0), size)
    wanted = reference_trace(task.table, text, 10**6)
    assert trace_table(task.table, text) == wanted
    skipping, logging = TableRun(task.table, text), TableRun(task.table, text)
    while count := skipping.advance(777):  # budgets end inside sweeps
        assert logging.record(777).steps == count
        assert (skipping.grid.head == logging.grid.head).all()
    assert skipping.steps == wanted.steps
    assert task.read_answer(str(skipping.grid)) == task.answer(text)


@pytest.mark.parametrize("length", [16, 17, 143, 144, 400])
@pytest.mark.parametrize("move", "LR")
def test_a_sweep_logs_and_fires_only_what_it_crosses(move, length):
    rules = [("go", symbol, symbol, "R", "go") for symbol in "ab"] + [("go", "λ", "λ", "L", "back")]
    rules += [("back", symbol, symbol, "L", "back") for symbol in "abc"]
    table = AgentTable([*rules, ("back", "λ", "λ", "S", "back")])
    text = "a" * length + "b" if move == "R" else "b" + "a" * length  # b lies far along one sweep
    run = TableRun(table, text)
    assert run.trace() == reference_trace(table, text, 1000)
    assert [rule.read for rule in table.rules_where(~run.fired)] == ["c"]


@pytest.mark.parametrize("move", "UDLR")
def test_the_grid_is_unbounded(move):
    rules = [(n, "λ", "1", move, n + 1) for n in range(100)] + [(100, "λ", "λ", "S", 100)]
    assert run_table(AgentTable(rules), "_") == ("\n" if move in "UD" else "").join("1" * 100)


def test_a_stay_that_writes_does_not_halt():
    table = AgentTable([("a", "0", "1", "S", "b"), ("b", "1", "1", "S", "a")])
    assert trace_table(table, "0") == Trace("01", "11", "SS")


def test_a_missing_rule_is_named():
    with pytest.raises(MissingRule, match="step 2: state 'b' has no rule for 'λ'"):
        run_table(AgentTable([("a", "0", "0", "R", "b")]), "0")


def test_agents_that_never_halt_meet_a_limit(monkeypatch):
    shuttle = AgentTable([("a", "λ", "λ", "R", "b"), ("b", "λ", "λ", "L", "a")])
    with pytest.raises(StepLimit, match="100,000,000 steps"):
        run_table(shuttle, "_")
    with pytest.raises(StepLimit, match="1,000,000 steps"):
        trace_table(shuttle, "_")
    monkeypatch.setattr(plane, "MAX_CELLS", 10**6)
    diagonal = AgentTable([("a", "λ", "1", "R", "b"), ("b", "λ", "1", "D", "a")])
    with pytest.raises(plane.GridTooLarge, match="1,000,000 cells"):
        run_table(diagonal, "_")


def test_grids_and_tasks_import_no_torch():
    code = "import sys, dfst_lib.grid.run, dfst_lib.tasks; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
