import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.formatters import DisplayFormatter
from pygraphviz import AGraph

from dfst_lib import (
    AgentTable,
    BadInput,
    draw,
    get_task,
    load_model,
    read_machine,
    run_machine,
    write_table,
)
from dfst_lib.grid.run import TableRun


def texts(svg):
    return [
        (text.text or "").strip() for text in ElementTree.fromstring(svg).iterfind(".//{*}text")
    ]


def drawn(dfst, *words):
    """The lines of text in the picture that the command writes."""
    status, _, err = dfst("draw", *words, "--out", out := Path("picture.svg"))
    assert (status, err) == (0, "")
    found = texts(out.read_bytes())
    out.unlink()
    return found


def in_a_notebook(value):
    return DisplayFormatter().format(value)[0]


def test_a_users_task_is_drawn_with_no_program_installed(root, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    table = get_task(f"{root}/examples/reverse.py:Reverse").table
    assert {*table.states, "a,b,c→", "a/#→"} <= set(texts(draw(table).svg()))
    assert capfd.readouterr().err == ""


def test_names_stay_text():
    first, second = '<b>"x"</b>\\N', "a&amp;b's\\"
    rules = [(first, "<", ">", "R", second), (second, "\\", '"', "L", "bell\a")]
    diagram = draw(AgentTable(rules), "names.dot")
    assert {first, second, "bell\ufffd", "</>→", '\\/"←'} <= set(texts(diagram.svg()))
    from_file = AGraph("names.dot").draw(format="svg", prog="dot")
    assert sorted(texts(from_file)) == sorted(texts(diagram.svg()))


def test_rules_that_differ_by_digit_share_an_edge():
    assert {"0–6/3–9↓", "7–9/0–2←", "0–9→"} <= set(texts(draw(get_task("add10").table).svg()))


@given(
    st.dictionaries(st.sampled_from("0123456λa"), st.sampled_from([0, 0, 1, 1, "a"]), min_size=1)
)
def test_an_edges_label_says_exactly_its_rules(changes):
    def written(read, change):
        if change == "a":
            return change
        return str(int(read) + change) if read.isdigit() else read

    def expand(text):
        spans = (part.partition("–") for part in text.split(","))
        return [chr(code) for a, _, b in spans for code in range(ord(a), ord(b or a) + 1)]

    rules = {read: written(read, change) for read, change in changes.items()}
    table = AgentTable(("p", read, write, "R", "q") for read, write in rules.items())
    found = []
    lines = texts(draw(table).svg())
    for phrase in lines[lines.index("q") + 1 :]:
        reads, _, writes = phrase.removesuffix("→").partition("/")
        reads, writes = expand(reads), expand(writes or reads)
        found += zip(reads, writes * (len(reads) // len(writes)), strict=True)
    assert sorted(found) == sorted(rules.items())


def test_states_are_named_only_by_a_proof_of_that_table(dfst, changed):
    named = "add 1 | carry (q8)"
    assert named in drawn(dfst, "add2-exact")
    table = (saved := load_model("add2-exact")).table
    write_table(table, "t.csv")
    assert "q8" in drawn(dfst, "t.csv") and named in drawn(dfst, "t.csv", "--task", "add2")
    shutil.copy(saved.folder / "certificate.json", "t.certificate.json")
    assert named in drawn(dfst, "t.csv")
    write_table(changed(table, ("8", "1", "1", "L", "8")), "t.csv")
    assert "q8" in drawn(dfst, "t.csv")
    assert "no proof pairs them" in dfst("draw", "t.csv", "--task", "add2", "--out", "t.svg").err
    assert "q8" in texts(Path("t.svg").read_bytes())
    Path("t.certificate.json").write_text("{")
    assert "q8" in drawn(dfst, "t.csv")


def test_a_trained_network_is_drawn_as_its_table(dfst, run_copy):
    of_the_run = drawn(dfst, run_copy)
    assert of_the_run == drawn(dfst, run_copy / "exact")
    shutil.rmtree(run_copy / "exact")
    assert sorted(drawn(dfst, run_copy)) == sorted(of_the_run)
    assert (
        any(line.startswith("start") for line in of_the_run) and not (run_copy / "exact").exists()
    )


def test_a_machine_is_drawn_with_its_own_states(dfst, root):
    found = drawn(dfst, root / "examples/machines/increment.yaml")
    assert found[found.index("seek") :] == ["seek", "0,1→", "carry", "1/0←", "λ←", "done", "0,λ/1←"]


def test_a_large_table_is_drawn_whole(dfst):
    found = " ".join(drawn(dfst, "mult10-exact"))
    assert all(f"(q{state})" in found for state in load_model("mult10-exact").table.states)


def test_what_cannot_be_drawn_is_refused(dfst):
    Path("taken.svg").write_text("mine")
    assert dfst("draw", "add2-exact", "--out", "taken.svg").refused("already exists")
    assert dfst("draw", "add2-exact", "--out", "x.png").refused(".svg or .dot")
    assert dfst("draw", "add3", "--out", "x.svg").refused("add3")
    assert [path.name for path in Path().iterdir()] == ["taken.svg"]
    chain = AgentTable((f"<{n}>", "1", "1", "R", f"<{n + 1}>") for n in range(500))
    with pytest.raises(BadInput, match=r"501 states.*\.dot"):
        draw(chain, "x.svg")
    assert len(AGraph(draw(chain).dot()).edges()) == 501
    assert "<td>&lt;0&gt;</td>" in in_a_notebook(chain)["text/html"]


def test_tables_machines_and_models_show_themselves():
    for value, state in [
        (get_task("add2").table, "carry"),
        (read_machine("1RB1LB_1LA1RZ"), "Z"),
        (load_model("add2-exact"), "fetch (q3)"),
        (draw("add2-exact"), "fetch (q3)"),
    ]:
        assert state in texts(in_a_notebook(value)["image/svg+xml"])
    assert list(in_a_notebook(load_model("add2"))) == ["text/plain"]


def test_a_trained_run_shows_its_report_and_verdict(add2_run):
    shown = in_a_notebook(add2_run)
    assert "1,020 parameters" in shown["text/html"] and shown["text/html"].count("proved") == 1
    assert len(shown["text/plain"]) < 200


def test_a_run_shows_its_grid_and_takes_no_step():
    def cells(run):
        page = ElementTree.fromstring(f"<div>{in_a_notebook(run)['text/html']}</div>")
        rows = page.iter("tr")
        marked = [[(c.text or "_") + "*" * ("#fff" in c.get("style")) for c in r] for r in rows]
        return page.findtext("p"), "/".join(map("".join, marked))

    (run := load_model("add10").start("85+47")).advance(14)
    assert cells(run) == cells(run) == ("On '85+47', running after 14 steps.", "85+4/_+*__")
    (run := TableRun(AgentTable([("q", "<", "&", "R", "q")]), "<" * 99)).advance(200)
    caption, row = cells(run)
    assert "stuck after 99 steps: state 'q' has no rule" in caption and "near the head" in caption
    assert row == "&" * 20 + "_*"
    assert "<pre>1111</pre>" in in_a_notebook(run_machine("1RB1LB_1LA1RZ"))["text/html"]
