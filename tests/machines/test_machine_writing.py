"""What `convert` writes for other simulators reads back as a machine that does the same."""

from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib import AgentTable, BadInput, convert, get_task, read_machine, run, write_table
from dfst_lib.machines.jflap import read_jflap
from dfst_lib.machines.machine import ANY, Action, Machine, Unfinished
from dfst_lib.machines.writing import jflap_text, machine_of, yaml_text
from dfst_lib.machines.yaml_format import read_yaml
from dfst_studies.dfst.machines import GALLERY

SUFFIXES = pytest.mark.parametrize("suffix", [".yaml", ".jff"])
#: Names and symbols that YAML, XML or a verdict could take for something else.
STATES = ["0", "no", "null", "a: <b>&", "accept", "halt", "back to 0"]
SYMBOLS = "0,'\"<&#:-"


def assert_alike(copy, machine, text, suffix):
    wanted, found = machine.run(text, 100_000), copy.run(text, 100_000)
    assert found.output.replace(copy.blank, machine.blank).strip(machine.blank) == wanted.output
    if suffix == ".yaml" or wanted.accepted is not None:  # JFLAP always gives a verdict
        assert found.accepted is wanted.accepted


@SUFFIXES
@pytest.mark.parametrize("name", GALLERY)
def test_a_machine_and_its_table_come_back(name, suffix):
    machine = read_machine(GALLERY[name])
    inputs = GALLERY[name].with_suffix(".inputs").read_text(encoding="utf-8").split()[-6:]
    convert(machine, "table.csv", symbols := "".join(inputs))
    convert(machine, direct := f"direct{suffix}", symbols)
    convert("table.csv", by_table := f"by_table{suffix}")
    for text in inputs:
        assert_alike(read_machine(direct), machine, text, suffix)
        assert_alike(read_machine(by_table), machine, text.replace(machine.blank, "_"), suffix)


@st.composite
def machines(draw):
    *working, first_end, second_end = draw(st.permutations(STATES))[:5]
    ends, symbols = [first_end, second_end], ["_", *draw(st.permutations(SYMBOLS))[:2]]
    actions = st.builds(Action, *map(st.sampled_from, ([*symbols, ANY], "LRS", working * 2 + ends)))
    rows = st.fixed_dictionaries(dict.fromkeys([*symbols[1:], ANY], actions))
    accepting = draw(st.sampled_from([None, frozenset(ends[:1])]))
    machine = Machine({state: draw(rows) for state in working}, working[0], "_", accepting)
    return machine, draw(st.text(symbols[1:], max_size=5))


@given(machines())
def test_any_machine_comes_back(case):
    machine, text = case
    try:
        machine.run(text, 200)
    except Unfinished:
        return
    for source in machine, machine_of(machine.table()):
        if source is not machine and machine.accepting and not source.accepting:
            continue  # a table that can never accept does not show that it is an acceptor
        assert_alike(read_yaml(written := yaml_text(source)), machine, text, ".yaml")
        assert_alike(read_jflap(jflap_text(source)), machine, text, ".jff")
        rows = filter(None, yaml.safe_load(written)["table"].values())
        keys = {key for row in rows for instruction in row.values() for key in instruction}
        assert keys <= {"write", "L", "R"}  # turingmachine.io has no move that stays


@SUFFIXES
def test_a_learned_model_opens_as_a_machine(dfst, suffix):
    assert dfst("convert", "sort10-exact", "--out", out := f"sort{suffix}").out.startswith(out)
    assert run(out, "31415926") == "11234569"
    assert dfst("convert", out, "--out", "back.csv").status == 0
    assert run("back.csv", "9080") == "0089"


@SUFFIXES
def test_a_table_that_leaves_its_row_is_refused(dfst, suffix):
    write_table(get_task("add2").table, "add.csv")
    assert dfst("convert", "add.csv", "--out", f"add{suffix}").refused("'mark' leaves its row")
    above = AgentTable([("p", "1", "1", "U", "q"), ("q", "_", "1", "D", "p")])
    with pytest.raises(BadInput, match="leaves its row"):
        convert(above, f"add{suffix}")
    assert not Path(f"add{suffix}").exists()


@pytest.mark.parametrize(("state", "symbol"), [("q", "~"), ("q", "!"), ("q", "□"), ("q\a", "1")])
def test_what_jflap_would_misread_is_refused(state, symbol):
    table = AgentTable([(state, symbol, "_", "R", state), (state, "_", symbol, "R", "end")])
    with pytest.raises(BadInput, match=r"JFLAP|XML"):
        convert(table, "m.jff")
    convert(table, "m.yaml")
    assert run("m.yaml", symbol * 2) == symbol
