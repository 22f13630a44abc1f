"""Tables, traces and inputs, clean and as people save them."""

import gzip
import json
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib import (
    AgentTable,
    BadInput,
    DFSTWarning,
    Trace,
    files,
    get_task,
    read_table,
    read_traces,
    write_table,
    write_traces,
)
from dfst_lib.grid.inputs import parse_input, read_inputs
from dfst_lib.grid.trace import check_consistent

TABLE = "state,read,write,move,next_state\ngo,0,1,R,go\ngo,λ,λ,S,end\n"
TRACES = '{"read": "0λ", "write": "1λ", "move": "RS"}\n{"read": "λ", "write": "λ", "move": "S"}\n'
INPUTS = "01\n1/0\n"


def read_bits(path):
    return [*read_inputs(path, "λ01", partial(parse_input, symbols="λ01")).values()]


def saved(content, name="file"):
    (path := Path(name)).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    ("reader", "text"), [(read_table, TABLE), (read_traces, TRACES), (read_bits, INPUTS)]
)
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", "  \n\n"),
        lambda text: text.rstrip().replace("λ", "_"),
        lambda text: "# my agent\n" + text,
    ],
)
def test_every_reader_takes_the_common_forms(reader, text, resave):
    assert reader(saved(resave(text))) == reader(saved(text))


def test_a_file_is_unzipped_by_its_suffix():
    assert read_table(saved(gzip.compress(TABLE.encode()), "t.csv.gz")) == read_table(saved(TABLE))


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        "Flip the bits,,,,\n,,,,\n" + TABLE + ",,,,\n",
        "Move,Next State,STATE,Read,Write,note\nright,go,go,0,1,flip\ns,end,go,_,_,\n",
        ',"state","read","write","move","next_state"\n0,"go","0","1","R","go"\n1,go,λ,λ,S,end\n',
    ],
)
def test_tables_from_spreadsheets(text):
    assert read_table(saved(text)) == AgentTable(
        [("go", "0", "1", "R", "go"), ("go", "λ", "λ", "S", "end")]
    )


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_table, TABLE + "go,0,0,L,go\n", "line 4: .* already has a rule .* line 2"),
        (read_table, TABLE + "\ngo,1,0,Q,go\n", "line 5: unknown move 'Q'"),
        (read_table, TABLE + "go,1,0", "line 4: the line is cut off"),
        (read_table, TABLE + "go,1,0,L,", "line 4: a rule needs"),
        (read_table, TABLE + "go,10,0,L,go", "line 4: '10' is not a symbol"),
        (read_table, TABLE.replace("move", "way"), "line 1: the header has no column move"),
        (read_table, "go,0,1,R,go\n", "no header"),
        (read_table, TABLE.encode("cp1253"), "line 3: not UTF-8"),
        (read_traces, TRACES[:-9], "line 2: the line is cut off"),
        (read_traces, TRACES.replace("RS", "RQ"), "line 1: unknown move 'Q'"),
        (read_traces, TRACES.replace("RS", "R"), "line 1: .* 2, 2 and 1 steps"),
        (read_traces, TRACES.replace("{", '{"format_version": 2, '), "format_version 2"),
        (read_traces, "", "no traces"),
        (read_table, f"```\n{TABLE}```", "line 5: .*'```'"),
        (read_traces, f"```\n{TRACES}```", "line 4: .*'```'"),
        (read_bits, "01\n1 0\n", "line 2: '1 0' has a space"),
        (read_bits, "01\n012\n", "line 2: '012' has '2' at position 3"),
        (read_bits, "21\n01\n", "line 1"),
        (read_bits, "01\nnot a title\n", "line 2"),
    ],
)
def test_a_bad_line_is_reported_by_number(reader, text, message):
    with pytest.raises(BadInput, match=message):
        reader(saved(text))


def test_a_misspelt_state_is_pointed_out():
    with pytest.warns(DFSTWarning, match="line 4: the state 'Go' has no rules"):
        read_table(saved(TABLE + "go,1,0,R,Go"))


def test_traces_as_one_json_list():
    indented = json.dumps([*map(json.loads, TRACES.splitlines())], indent=2)
    assert read_traces(saved(indented)) == read_traces(saved(TRACES))


def test_a_title_above_inputs_is_skipped_aloud():
    with pytest.warns(DFSTWarning, match="line 1: took 'Inputs' for a title"):
        assert read_bits(saved('Inputs,\n"01",\n10;\n')) == ["01", "10"]


def test_a_file_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(BadInput, match="larger than the limit"):
        read_traces(saved(gzip.compress(b" " * 10**6), "file.gz"))


def test_round_trips():
    awkward = AgentTable([('a,"b"', ",", '"', "R", "é;"), ("é;", ";", "_", "S", "é;")])
    for table in (get_task("mult16").table, awkward):
        write_table(table, "table.csv")
        assert read_table("table.csv") == table
    write_traces(traces := [Trace('"λ<', "\\&λ", "UDS")], "traces.jsonl")
    assert read_traces("traces.jsonl") == traces
    write_traces(2 * traces, "traces.json")
    assert [Trace(**item) for item in json.loads(Path("traces.json").read_bytes())] == 2 * traces


@given(
    st.data(), st.sampled_from([(read_table, TABLE), (read_traces, TRACES), (read_bits, INPUTS)])
)
@pytest.mark.filterwarnings("ignore::dfst_lib.DFSTWarning")
def test_damage_gives_a_clear_error_or_a_result(tmp_path_factory, data, case):
    reader, text = case
    start = data.draw(st.integers(0, len(text)))
    noise = data.draw(st.binary(max_size=4) | st.text('",;{}[]\n\0λ', max_size=4).map(str.encode))
    path = tmp_path_factory.mktemp("fuzz") / "file"
    path.write_bytes(
        text[:start].encode() + noise + text[start + data.draw(st.integers(0, 9)) :].encode()
    )
    with suppress(BadInput):
        assert reader(path)


def test_contradicting_traces_are_named():
    traces = [Trace("011", "011", "RRS"), Trace("1", "1", "S"), Trace("00", "00", "RS")]
    check_consistent(traces)
    with pytest.raises(BadInput, match="traces 1 and 4 contradict each other at step 2"):
        check_consistent([*traces, Trace("010", "000", "RRS")])
    with pytest.raises(BadInput, match="trace 1 goes on after step 1"):
        check_consistent([Trace("00", "00", "SS")])
