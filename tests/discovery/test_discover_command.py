"""`dfst discover`, as a user meets it."""

import _thread
import json
from pathlib import Path

import numpy as np
import pytest

import dfst_lib
from dfst_lib.discovery import search
from dfst_lib.discovery.examples import read_examples
from dfst_lib.tasks.columns import Columns

FLIPS = {f"{n:03b}": f"{7 - n:03b}" for n in range(8)} | {"0": "1", "1": "0", "01101": "10010"}
NOISE = {f"{n:b}": f"{code:b}" for n, code in enumerate(np.random.default_rng(0).permutation(200))}


@pytest.fixture(autouse=True)
def few_second_opinions(monkeypatch):
    monkeypatch.setattr(search, "SECOND_OPINIONS", 2)


def saved(pairs, header="input,output"):
    Path("pairs.csv").write_text("\n".join([header, *map(",".join, pairs)]), encoding="utf-8")
    return "pairs.csv"


def test_a_task_gives_a_proved_table_and_a_folder_that_is_a_model(dfst):
    status, out, _ = dfst("discover", "coladd2", "--out", "adder", "--json")
    report = json.loads(out)
    assert (status, report["verdict"], report["proof"]["verdict"]) == (0, "proved", "proved")
    assert report["held_back"] == len(read_examples("adder/held_back.csv")) > 10 * report["fitted"]
    assert dfst("check", "adder").out.startswith("valid")
    assert dfst("solve", "0110/1011", "--model", "adder").out == "10001\n"
    assert dfst("play", "adder", "0110/1011", "--out", "adder.html").status == 0
    assert dfst("prove", "adder/table.csv", "--task", "coladd2").status == 0
    assert dfst_lib.load_model("adder").table == dfst_lib.read_table("adder/table.csv")
    assert dfst("discover", "coladd2", "--out", "adder").refused("already holds")


def test_a_file_with_no_task_is_only_tested_and_solves_with_the_blanks_skipped(dfst):
    pairs = [(f"{n:b}", f"{n:b}".replace("0", "") or "_") for n in range(200)]
    status, out, _ = dfst("discover", saved(pairs), "--out", "ones", "--train")
    assert status == 0 and "held back" in out and "not proved: that needs a task" in out
    for model in ("ones", "ones/network"):
        assert dfst("solve", "1001000110", "--model", model).out == "1111\n"
    parts = [read_examples(f"ones/{name}.csv").pairs for name in ("fitted", "held_back")]
    assert sorted(parts[0] + parts[1]) == sorted(read_examples("pairs.csv").pairs)


def test_examples_that_leave_a_case_out_are_refuted_by_their_task():
    no_overflow = {f"{n:0{w}b}": f"{n + 1:0{w}b}" for w in range(1, 7) for n in range(0, 2**w, 2)}
    result = dfst_lib.discover(no_overflow, task="inc2")
    assert (result.verdict, result.found) == ("refuted", False)
    assert result.proof.input.endswith("1") and "to the examples" in str(result)
    assert "to the examples" in result._repr_html_()


def test_only_sample_and_answer_reach_the_search():
    class Flip(Columns):
        def answer(self, text):
            return text.translate(str.maketrans("01", "10"))

        def expert(self):
            raise AssertionError

        parse = hard_inputs = shortest_inputs = expert

    assert dfst_lib.discover(Flip()).verdict == "tested"


def test_the_chain_goes_on_to_a_network_with_proved_weights():
    result = dfst_lib.discover("gray", "gray", train=True)
    assert (result.verdict, result.training.verdict.verdict) == ("proved", "proved")
    assert dfst_lib.check("gray/network").startswith("valid")
    assert dfst_lib.solve("0110", model="gray/network") == "0101"


def test_when_time_runs_out_the_best_table_is_kept(dfst):
    status, out, _ = dfst(
        "discover", saved(NOISE.items()), "--out", "no", "--seconds", 0.2, "--train"
    )
    assert status == 1 and out.startswith("not found in")
    assert dfst_lib.read_table("no/table.csv").rules and not Path("no/network").exists()


def test_ctrl_c_keeps_the_best_table(monkeypatch):
    waiting = search.wait
    monkeypatch.setattr(
        search, "wait", lambda *a, **k: _thread.interrupt_main() or waiting(*a, **k)
    )
    result = dfst_lib.discover(NOISE, "stopped")
    assert result.verdict == "not found" and "stopped after" in str(result)
    assert dfst_lib.read_table("stopped/table.csv") == result.table


@pytest.mark.parametrize(
    ("more", "options", "words"),
    [
        ([("0", "0")], [], ["line 13", "contradict", "'0'"]),
        ([("11", "")], [], ["line 13", "output is missing"]),
        ([("11",)], [], ["line 13", "cut off"]),
        ([("11", "0/0")], [], ["line 13", "blanks skipped"]),
        ([("1 1", "00")], [], ["line 13", "space"]),
        ([("1" * 2001, "0")], [], ["line 13", "limit"]),
        ([], ["--task", "inc2"], ["'1' gives '0'", "inc2 says '10'"]),
        ([], ["--task", "add2"], ["no specification"]),
        ([], ["--seconds", "nan"], ["seconds"]),
        ([], ["--states", "0"], ["states"]),
        ([], ["--seed", "-1"], ["seed"]),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(dfst, more, options, words):
    path = saved([*FLIPS.items(), *more])
    assert dfst("discover", path, "--out", "out", *options).refused(*words)
    assert not Path("out").exists()


def test_other_faults_are_named(dfst):
    assert dfst("discover", saved([("1", "0")] * 9)).refused("1 different", "holds")
    assert dfst("discover", saved(FLIPS.items(), "input,result")).refused("no column output")
    assert dfst("discover", "missing.csv").refused("cannot read missing.csv")
    assert dfst("discover", "colad2").refused("unknown task")
    Path(saved(FLIPS.items())).rename("fitted.csv")
    assert dfst("discover", "fitted.csv", "--out", ".").refused("already exists")
    with pytest.raises(dfst_lib.BadInput, match="two strings"):
        dfst_lib.discover({n: n + 1 for n in range(9)})


def test_a_spreadsheets_file_reads_like_a_clean_one():
    clean = read_examples(saved(FLIPS.items())).pairs
    lines = ["Flips", "", "Note;Output; Input", *(f'x;"{b}"; {a}' for a, b in FLIPS.items()), ";;"]
    Path("excel.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    assert read_examples("excel.csv").pairs == clean and ("001", "110") in clean
