"""Turing machines, wherever the command takes a table."""

import json
from pathlib import Path

import pytest

from dfst_lib import get_task, load_model, read_machine, run_machine, write_table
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
