import shutil

import pytest
import torch

import dfst_lib
from dfst_lib import BadInput, DFSTWarning, get_task, hidden_states, load_model
from dfst_lib.model.registry import CONTROLLERS, get_controller, new_network

ADD2 = get_task("add2")


@pytest.mark.filterwarnings("ignore::dfst_lib.DFSTWarning")  # an untrained network may not halt
@pytest.mark.parametrize("name", [*CONTROLLERS, "examples/gru.py:MyGRU"])
def test_the_states_are_those_that_step_gives(name, root):
    kind = get_controller(name if name in CONTROLLERS else f"{root}/{name}")
    network = new_network(kind, ADD2.table.symbols, 6)
    for weights in network.parameters():
        weights.data += 0.1 * torch.randn(weights.shape, generator=torch.manual_seed(0))
    states, steps = hidden_states(network, ["1+1", "10+1"], table=ADD2.table, max_steps=20)
    for _, rows in steps.groupby("trace"):
        state = network.start(1)
        for row in rows.itertuples():
            torch.testing.assert_close(
                torch.tensor(states[row.Index]), state[0], atol=1e-4, rtol=1e-3
            )
            state, *_ = network.step(state, torch.tensor([network.symbols.index(row.read)]))


def test_a_one_hot_state_points_at_its_table_state():
    states, steps = hidden_states("add2-exact", ["1011 + 111", "1+1"])
    names = load_model("add2-exact").table.states
    assert [names[unit] for unit in states.argmax(1)] == steps.table_state.tolist()
    assert steps.agrees.all()
    second = steps[steps.trace == 1]
    assert second.step.tolist() == list(range(len(second)))
    assert "".join(second.move) == dfst_lib.trace_table(ADD2.table, "1+1").move


def test_a_run_is_labelled_by_its_own_table_whether_or_not_that_is_stored(add2_run, run_copy):
    stored = hidden_states(add2_run).steps
    assert set(stored.table_state) == set(add2_run.exact.table.states) and stored.agrees.all()
    assert len(stored) == sum(trace.steps for trace in add2_run.data.traces)
    shutil.rmtree(run_copy / "exact")
    assert hidden_states(run_copy).steps.equals(stored)


def test_steps_that_the_table_does_not_share_are_marked(changed):
    steps = hidden_states("add2", "1+1", table=ADD2.table).steps
    state, read = steps.table_state[5], steps.read[5]
    first = ((steps.table_state == state) & (steps.read == read)).idxmax()
    gap = hidden_states("add2", "1+1", table=changed(ADD2.table, without=[(state, read)])).steps
    assert gap.agrees.tolist() == gap.table_state.notna().tolist() == list(steps.step < first)
    rule = ADD2.table.rules[state, read]._replace(move="S")
    other = hidden_states("add2", "1+1", table=changed(ADD2.table, rule)).steps
    assert not other.agrees[first] and other.table_state.equals(steps.table_state)


def test_an_untrained_network_still_shows_its_states():
    network = new_network(CONTROLLERS["gru"], ADD2.table.symbols, 4)
    with pytest.warns(DFSTWarning, match="no table states"):
        states, steps = hidden_states(network, task="add2")
    assert states.shape == (len(steps), 4) and steps.table_state.isna().all()
    with pytest.raises(BadInput, match="no training traces"):
        hidden_states(network)


def test_a_long_run_is_cut_off_and_a_faulty_input_is_refused():
    with pytest.warns(DFSTWarning, match="after 5 steps"):
        assert len(hidden_states("add2-exact", "101+11", max_steps=5).states) == 5
    with pytest.raises(BadInput, match="base 2"):
        hidden_states("add2-exact", "12+1")
