"""Turing machines, wherever the command takes a table."""

import json
from pathlib import Path

import pytest

from dfst_lib import get_task, load_model, read_machine, run_machine, table_to_dfst, write_table
from dfst_lib.storage.run_folder import write_config
from dfst_lib.storage.saved_model import write_network
from dfst_studies.dfst.machines import GALLERY, gallery_cases, random_cases, table_agrees

BEAVER = "1RB1LB_1LA0LC_1RZ1LD_1RD0RA"


def test_run_shows_the_tape_and_the_decision(dfst):
    assert dfst("run", GALLERY["increment"], "1011").out == "1100\n"
    assert dfst("run", GALLERY["palindrome"], "abba").out.endswith("\naccepted\n")
    assert dfst("run", GALLERY["palindrome"], "abb").out.endswith("\nrejected\n")
    found = json.loads(dfst("run", BEAVER, "--json").out)
    assert (found["output"].count("1"), found["steps"]) == (13, 107)


def test_a_machine_that_never_halts_stops_at_the_limit(dfst):
    for more in [], ["--universal"]:
        outcome = dfst("run", "1RA1RA", "--max-steps", 50, *more)
        assert outcome.status == 1 and "the limit of 50 steps" in outcome.err
        assert outcome.out == "1" * 50 + "\n" and "state 'A'" in outcome.err
    Path("t.csv").write_text("state,read,write,move,next_state\nq,_,1,D,q")
    assert dfst("run", "t.csv", "--max-steps", 3)[:2] == (1, "1\n1\n1\n")


def test_run_says_where_it_stopped(dfst):
    assert dfst("run", GALLERY["add"], "11+1").err == "stopped in the state 'done', at step 19\n"
    status, out, err = dfst("run", GALLERY["add"], "11 + 1")  # its tape would pass for an answer
    assert (status, out) == (1, "")
    assert "stopped in the state 'cross', short of its final state 'done'" in err


@pytest.mark.parametrize("more", [[], ["--universal"]])
def test_a_symbol_that_no_rule_reads_is_refused_or_rejected(dfst, more):
    assert dfst("run", GALLERY["increment"], "1021", *more).refused("'2' at position 3")
    assert dfst("run", GALLERY["three"], "1021", *more)[:2] == (0, "1021\nrejected\n")


@pytest.mark.parametrize("text", ["a∕b", "a‗b", "∕/‗_␣ƛ"])
def test_a_symbol_that_looks_like_another_stays_itself(dfst, text):
    Path("keep.tm").write_text("0 _ _ * halt\n0 * * r 0")
    assert dfst("run", "keep.tm", text).out == text + "\n"


def test_a_file_is_not_written_under_another_formats_name(dfst):
    assert dfst("convert", BEAVER, "--out", "x.dot").refused("x.dot", ".csv")
    assert dfst("play", BEAVER, "0", "--out", "x.gif").refused("x.gif", ".html")
    assert not list(Path().iterdir())


def test_solve_and_run_agree_on_a_learned_machine(dfst):
    Path("m.tm").write_text("0 1 1 r 0\n0 _ _ r 1\n1 1 x r 1")
    Path("inputs.txt").write_text("1\n1 1\n11 11\n")
    dfst("train", "--agent", "m.tm", "--inputs", "inputs.txt", "--out", "r", "--steps", 2000)
    for model in "r", "r/exact":
        assert dfst("solve", "1 1", "--model", model)[:2] == (0, "1_x\n")
        assert dfst("run", "m.tm", "1 1", "--model", model)[:2] == (0, "1_x\n")
    Path("r/exact/machine.txt").unlink()  # a run folder need not have it
    assert dfst("solve", "1 1", "--model", "r/exact").refused("write _")
    assert dfst("solve", "1_1", "--model", "r/exact").out == "1λx\n"


@pytest.mark.parametrize(
    ("machine", "copy", "more"),
    [
        ("0 1 0 r halt", "0 1 1 r halt", []),
        ("0 1 1 r halt-reject\n0 0 0 r halt-accept", "0 1 1 r halt-accept", []),
        ("0 1 1 r halt-accept", "0 1 1 r halt-reject", []),
        ("0 1 0 r halt", None, ["--universal"]),
    ],
)
def test_the_machine_checks_a_network_that_runs_in_its_place(dfst, changed, machine, copy, more):
    Path("m.tm").write_text(machine)
    if copy:
        Path("copy.tm").write_text(copy)
        table = read_machine("copy.tm").table()
    else:  # a universal agent that misreads the digit to write
        table = changed(get_task("universal").table, ("read rule", "0", "0", "R", "write 1"))
    write_network(Path("model"), table_to_dfst(table))
    write_config(Path("model"), None, table.symbols)
    status, out, err = dfst("run", "m.tm", "1", "--model", "model", *more)
    assert (status, out) == (1, "") and err.startswith("error: wrong: ")


def test_convert_and_play(dfst):
    assert dfst("convert", GALLERY["increment"], "--out", "t.csv").status == 0
    assert dfst("run", "t.csv", "1011").out == "1100\n"
    assert dfst("convert", GALLERY["increment"], "--out", "t.csv").refused("t.csv")
    assert dfst("play", GALLERY["increment"], "1011", "--out", "page.html").status == 0
    assert "dfst-player" in Path("page.html").read_text(encoding="utf-8")


def test_a_machine_is_proved_or_refuted_against_a_task(dfst):
    table = get_task("sort10").table
    number = {state: index for index, state in enumerate(table.states)}
    lines = [
        f"{number[r.state]} {r.read} {r.write} {'*' if r.move == 'S' else r.move.lower()} "
        f"{'halt' if r.halts else number[r.next_state]}".replace("λ", "_")
        for r in table.rows
    ]
    Path("sort.tm").write_text("\n".join(lines))
    assert dfst("prove", "sort.tm", "--task", "sort10").out.startswith("proved")
    assert dfst("check", "sort.certificate.json").status == 0
    assert dfst("prove", GALLERY["increment"], "--task", "add2").status == 1


def test_from_a_machine_to_a_proved_network_in_one_command(dfst):
    machine = GALLERY["palindrome"]
    inputs = machine.with_suffix(".inputs")
    out = dfst("train", "--agent", machine, "--inputs", inputs, "--out", "r")
    assert "extra walks by the expert: the table acts as the agent expert on every" in out.out
    for text, word in ("ab" * 40 + "ba" * 40, "accepted"), ("ab" * 80, "rejected"):
        assert dfst("run", machine, text, "--model", "r/exact").out.endswith(f"\n{word}\n")
        assert dfst("solve", text, "--model", "r/exact").out.endswith(f"\n{word}\n")


@pytest.mark.parametrize("name", GALLERY)
def test_the_universal_network_gives_what_the_machine_does(name):
    text = GALLERY[name].with_suffix(".inputs").read_text(encoding="utf-8").split()[-1]
    machine = read_machine(GALLERY[name])
    assert run_machine(machine, text, universal=True) == machine.run(text)


def test_the_universal_network_runs_programs_larger_than_any_it_saw():
    table, cases = load_model("universal").table, [*random_cases(5), next(gallery_cases())]
    assert all(table_agrees(table, case) for case in cases)
    assert not table_agrees(table, cases[0]._replace(outcome=cases[1].outcome))


def test_the_universal_network_refuses_an_agent_that_leaves_its_row(dfst):
    write_table(get_task("add2").table, "add.csv")
    assert dfst("run", "add.csv", "1+1", "--universal").refused("leaves its row")
