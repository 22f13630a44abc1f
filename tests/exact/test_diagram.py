from xml.etree import ElementTree

from dfst_book.diagram import StateDiagrams
from dfst_lib import AgentTable, get_task


def texts(table):
    svg, _ = StateDiagrams({"title": table})._repr_svg_()
    return [text.text.strip() for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


def test_a_users_task_is_drawn_with_no_program_installed(root, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    table = get_task(f"{root}/examples/reverse.py:Reverse").table
    assert {*table.states, "abc→", "a/#→"} <= set(texts(table))
    assert capfd.readouterr().err == ""


def test_names_stay_text():
    first, second = '<b>"x"</b>\\N', "a&amp;b's\\"
    table = AgentTable([(first, "<", ">", "R", second), (second, "\\", '"', "L", first)])
    assert sorted(texts(table)) == sorted(["title", first, second, "</>→", '\\/"←'])
