import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib import AgentTable, dfst_to_table, get_task, load_model, table_to_dfst, trace_table
from dfst_lib.grid.run import MissingRule, TableRun
from dfst_lib.grid.table import MOVES, encode
from dfst_lib.kernels.stepping import NetworkRun
from dfst_lib.learn.generalisation import find_mistake
from dfst_studies.dfst.bench import busy_model
from dfst_studies.dfst.costs import follow_in_torch


@given(st.integers(0, 2**32), st.text("01_/", min_size=1, max_size=20))
def test_any_table_becomes_a_network_that_acts_alike(seed, text):
    rng = np.random.default_rng(seed)
    keys = [(state, read) for state in range(5) for read in "λ01" if rng.random() < 0.9]
    rules = [
        (*key, rng.choice(list("λ01")), rng.choice(list("UDLRLRS")), rng.integers(6))
        for key in keys
    ]
    model = table_to_dfst(table := AgentTable(rules, "λ01"))
    runs = TableRun(table, text), NetworkRun(model, text), TableRun(dfst_to_table(model), text)
    assert len({(run.record(300), run.status) for run in runs}) == 1


@pytest.mark.parametrize(
    ("name", "size"), [("add2", 300), ("add10", 300), ("mult2", 90), ("mult10", 70)]
)
def test_a_shipped_table_runs_as_its_matrices_do(name, size):
    saved = load_model(f"{name}-exact")
    text = saved.task.sample(np.random.default_rng(0), size)
    table, matrices = TableRun(saved.table, text), NetworkRun(saved.network, text)
    assert str(table.finish(10**7)) == str(matrices.finish(10**7))
    assert table.steps == matrices.steps


def test_a_network_is_one_hot_only_if_exactly_so():
    for name, index, value in [
        ("A", (1, 0, 0), 1 - 1e-7),
        ("B", (1, 0, 0), 1),
        ("h0", 1, 1),
        ("C", 1, 0),
    ]:
        model = table_to_dfst(get_task("add2").table)
        getattr(model, name).data[index] = value
        assert dfst_to_table(model) is None


@pytest.mark.parametrize("seed", range(5))
def test_running_alone_takes_the_argmax_of_the_torch_scores(seed):
    model = busy_model("λab", 5 + 9 * seed)
    model.C.data[:, MOVES.index("S")] = 0
    trace = NetworkRun(model, "abba").record(60)
    actions = [*zip(encode(trace.write, "λab"), encode(trace.move, MOVES), strict=True)]
    assert follow_in_torch(model, encode(trace.read, "λab").tolist()) == actions


@pytest.mark.parametrize("factor", [1e-9, 0.3, 3.0, 1e9])
def test_a_state_that_would_overflow_or_underflow_keeps_its_argmax(factor):
    task = get_task("add10")
    model, text = table_to_dfst(task.table), task.sample(np.random.default_rng(0), 30)
    model.A.data *= factor
    assert NetworkRun(model, text).record(10**4) == trace_table(task.table, text)
    assert find_mistake(model, task, [text, "1+1"]) is None


@pytest.mark.parametrize("value", [0, torch.nan, torch.inf])
def test_a_dead_network_is_stuck_and_is_never_right(value):
    task = get_task("add2")
    model = table_to_dfst(task.table)
    model.h0.data[:] = value
    with pytest.raises(MissingRule, match="no action"):
        NetworkRun(model, "1+1").finish(100)
    assert find_mistake(model, task, ["1+1"]).step == 0
