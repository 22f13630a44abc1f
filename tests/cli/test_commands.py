import json
import re
import subprocess
import sys
from pathlib import Path

import gmpy2
import numpy as np
import pytest
import torch

import dfst_lib
from dfst_lib import get_task, write_table
from dfst_lib.api import proving


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        (["123+456"], "579"),
        ([" 007 + 5 = "], "12"),
        (["12", "x", "34"], "408"),
        (["12*34"], "408"),
        (["12×0"], "0"),
        (["101+11", "--base", 2], "1000"),
        (["101x11", "--base", 2], "1111"),
        (["99+1", "--model", "add10"], "100"),
        (["11*11", "--model", "mult2"], "1001"),
        (["52-7", "--task", "sub10"], "45"),
        (["3141", "--model", "sort10-exact"], "1134"),
    ],
)
def test_solve_prints_just_the_answer(dfst, words, answer):
    assert dfst("solve", *words) == (0, answer + "\n", "")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["solve", "102+11", "--base", 2], "'2'"),
        (["solve", "12+"], "empty operand"),
        (["solve", "-3+4"], "minus sign"),
        (["solve", "5-3"], "minus sign"),
        (["solve", "1.5+2"], "'.'"),
        (["solve", "1+2+3"], "two numbers"),
        (["solve", "12"], "two numbers"),
        (["solve"], "give either"),
        (["solve", "1+1", "--bass", 2], "--bass"),
        (["solve", "1+1", "--base", 17], "from 2 to 16"),
        (["solve", "1+1", "--base", 7], "dfst train add7"),
        (["solve", "1+1", "--base", 2, "--model", "add10"], "not in base 2"),
        (["solve", "1x1", "--model", "add10"], "'x'"),
        (["solve", "1+1", "--model", "nowhere"], "neither a run folder"),
        (["solve", "1+" + "1" * 200_001], "limit of 200,000"),
        (["solve", "1x" + "1" * 8001], "limit of 8,000"),
        (["solve", "1x" + "1" * 2001, "--model", "mult10"], "limit of 2,000"),
        (["solve", "--file", "nowhere.txt"], "cannot read"),
        (["train", "add17"], "unknown task"),
        (["train"], "one thing to learn from"),
        (["train", "add2", "--steps", 0], "steps"),
        (["train", "add2", "--steps", "many"], "--steps"),
        (["train", "add2", "--recipe", "slow"], "recipe"),
        (["train", "add2", "--resume"], "--out"),
        (["train", "add2", "--eval-digits", 0], "eval_digits"),
        (["train", "mult10", "--max-digits", 1000], "limit"),
        (["train", "--agent", "table.csv"], "--inputs"),
        (["traces", "add2", "--out", "traces.csv"], ".jsonl"),
        (["eval", "add2", "--eval-digits", 10**9], "eval_digits"),
        (["prove", "add10"], "crystallize"),
        (["check", "add10"], "add10-exact"),
        (["train", "--resume", "--out", "typo"], "no run to resume"),
        (["check", "nowhere.json"], "cannot read"),
        (["bench", "--task", "div10"], "unknown task"),
        (["reproduce", "everything"], "unknown study"),
        (["frobnicate"], "No such command"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(dfst, words, cause):
    outcome = dfst(*words)
    assert outcome.refused(cause) and len(outcome.err.splitlines()) == 1
    assert not list(Path().iterdir())


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu(dfst):
    assert dfst("train", "add2", "--device", "cuda").refused("no CUDA device")


def test_a_file_of_long_problems_against_gmpy2(dfst):
    rng = np.random.default_rng(0)
    a, b = ("".join(rng.choice(list("0123456789"), 20_000)) for _ in range(2))
    Path("sums.txt").write_text(f"{a}+{b}\r\n\r\n{a[:700]} * {b[:900]}\r\n", encoding="utf-8-sig")
    wanted = gmpy2.mpz(a, 10) + gmpy2.mpz(b, 10), gmpy2.mpz(a[:700], 10) * gmpy2.mpz(b[:900], 10)
    assert dfst("solve", "--file", "sums.txt").out.split() == [str(n) for n in wanted]
    Path("sums.txt").write_text("1+1\n\n1+a\n")
    assert dfst("solve", "--file", "sums.txt").refused("line 3")


def test_a_network_answers_alone(dfst, add2_run, monkeypatch):
    monkeypatch.setattr(dfst_lib.grid.run.TableRun, "_walk", None)
    assert dfst("solve", "1011+110", "--model", add2_run.folder) == (0, "10001\n", "")
    stopped = dfst("solve", "1+1", "--model", add2_run.folder, "--max-steps", 9)
    assert stopped.status == 1 and "did not halt within 9 steps" in stopped.err


def test_run_prints_the_final_grid(dfst):
    write_table(get_task("mult10").table, "table.csv")
    assert dfst("run", "table.csv", "12 * 34")[:2] == (0, "0408\n")
    assert dfst("run", "table.csv", "12+34").refused("'+'")
    assert dfst("run", "table.csv", "12").status == 1


def test_crystallize_prove_check(dfst, run_copy):
    (run_copy / "config.json").write_text('{"format_version": 1, "task": null, "symbols": "λ+01"}')
    assert dfst("crystallize", run_copy, "--out", "exact").status == 0
    Path("exact/table.csv").write_text("the weights are what is proved")
    proved = dfst("prove", "exact", "--task", "add2", "--json")
    assert (proved.status, json.loads(proved.out)["verdict"]) == (0, "proved")
    Path("exact/table.csv").unlink()
    assert dfst("check", "exact/certificate.json").status == 0
    assert dfst("check", "exact/certificate.json", "--task", "add3").status == 1


def test_prove_has_an_exit_status_for_each_verdict(dfst, changed):
    expert = get_task("add2").table
    detour = [("halt", digit, digit, "U", "rest") for digit in "01"] + [
        ("rest", "λ", "λ", "S", "rest")
    ]
    tables = {
        "proved": expert,
        "refuted": changed(expert, without=[("carry", "λ")]),
        "unknown": changed(expert, *detour),
    }
    for status, (verdict, table) in zip((0, 1, 3), tables.items(), strict=True):
        write_table(table, "table.csv")
        outcome = dfst("prove", "table.csv", "--task", "add2", "--json")
        result = json.loads(outcome.out)
        assert (outcome.status, result["verdict"]) == (status, verdict)
        assert dfst("check", "table.certificate.json").status == min(status, 1)  # it goes stale
        assert (bool(result["input"]), bool(result["walk"])) == (status == 1, status == 3)


@pytest.mark.parametrize(
    ("words", "status", "said"),
    [
        (["add2", "--steps", 4000], 0, "proved"),
        (["add2", "--steps", 4000, "--max-digits", 1], 1, "refuted"),
        (["add2", "--steps", 10], 1, "not crystallised"),
        (["add2", "--steps", 10, "--no-prove"], 0, "first mistake"),
    ],
)
def test_train_fails_when_its_model_is_seen_to_be_wrong(dfst, words, status, said):
    outcome = dfst("train", *words, "--eval-digits", 3, "--out", "run")
    assert outcome.status == status and f"\n{said}" in outcome.out
    assert dfst_lib.load_model("run").network.hidden


def test_train_does_not_fail_on_an_unknown_verdict(dfst, run_copy, monkeypatch):
    monkeypatch.setattr(proving, "prove", lambda *_: dfst_lib.Verdict("unknown", "a walk"))
    outcome = dfst("train", "--out", run_copy, "--resume", "--eval-digits", 3)
    assert outcome.status == 0 and "unknown: a walk" in outcome.out


def test_train_and_eval_say_which_inputs_they_tried_and_where_they_first_failed(dfst):
    words = "--steps", 4000, "--max-digits", 1, "--out", "run", "--no-prove"
    trained, tested = dfst("train", "add2", *words).out, dfst("eval", "run").out
    assert "no mistake up to length 1 on the validation inputs; dfst eval draws others" in trained
    for report in (trained, tested):
        assert re.search(r"\nfirst mistake: step \d+ on '[01]{2}\+[01]{2}', at length 2\n", report)


@pytest.mark.parametrize("command", [["traces", "--out", "new.jsonl"], ["cover"], ["train"]])
def test_a_size_is_refused_for_inputs_that_come_from_a_file(dfst, command):
    write_table(get_task("add2").table, "table.csv")
    Path("inputs.txt").write_text("1+1\n")
    source = "--agent", "table.csv", "--inputs", "inputs.txt"
    assert dfst(*command, *source, "--max-digits", 2).refused("max_digits has no meaning")


def test_eval_and_bench_print_json(dfst):
    result = json.loads(dfst("eval", "add10", "--eval-digits", 25, "--json").out)
    assert (result["robust"], result["probabilistic"]) == (25, 25)
    times = json.loads(dfst("bench", "--task", "add2", "--json").out)["add2"]
    assert all(times[f"{method}_ms"] > 0 for method in ("fused", "loop", "scan"))


def test_help_imports_nothing_heavy():
    code = "import sys, dfst_lib.cli as c; c.main(['--help']); assert 'numpy' not in sys.modules"
    assert "crystallize" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_every_export_resolves_without_jupyter():
    code = (
        "import sys; from dfst_lib import *; assert not {'IPython', 'pydantic'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
