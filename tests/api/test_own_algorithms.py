"""The three ways in, each to a crystallised model that solves and plays."""

import json
import shutil
from pathlib import Path

import pytest

from dfst_lib import get_task, load_model, prove, solve, train


@pytest.fixture
def examples(root):
    return Path(shutil.copytree(root / "examples", "examples"))


def solves_and_plays(dfst, folder, problem, answer):
    assert dfst("solve", problem, "--model", f"{folder}/exact")[:2] == (0, answer + "\n")
    assert dfst("play", folder, problem[-4:], "--out", "page.html").status == 0
    assert "learner" in Path("page.html").read_text()
    return True


def test_a_task_in_a_file(dfst, examples, monkeypatch):
    trained = dfst("train", examples / "reverse.py:Reverse", "--out", "run", "--steps", 8000)
    assert "\nproved: " in trained.out
    monkeypatch.chdir(examples)  # the run remembers where the file is
    assert solves_and_plays(dfst, "../run", "aabc" * 100, "cbaa" * 100)
    assert dfst("check", "../run/exact").status == 0
    assert json.loads(dfst("eval", "../run", "--eval-digits", 6, "--json").out)["robust"] == 6
    Path("reverse.py").rename("moved.py")
    assert dfst("solve", "ab", "--model", "../run/exact").refused("--task")
    assert (
        dfst("solve", "ab", "--model", "../run/exact", "--task", "moved.py:Reverse").out == "ba\n"
    )


def test_a_table_and_inputs(dfst, examples):
    source = "--agent", examples / "increment.csv", "--inputs", examples / "increment.txt"
    assert "crystallised" in dfst("train", *source, "--out", "run", "--steps", 4000).out
    assert 1 <= len(dfst("cover", *source).out.split()) <= 3
    shutil.rmtree(examples)  # the run keeps its own copy
    assert solves_and_plays(dfst, "run", "1" * 300, "1" + "0" * 300)
    assert dfst("eval", "run").refused("no task that makes longer inputs")


def test_traces_alone(dfst):
    assert "33 of 33 rules" in dfst("traces", "add2", "--out", "traces.jsonl").out
    trained = dfst("train", "--traces", "traces.jsonl", "--out", "run", "--steps", 8000)
    assert "trying a width" in trained.err and "crystallised" in trained.out
    assert load_model("run").task is None and "proved" not in trained.out
    assert solves_and_plays(dfst, "run", "1" * 200 + "+1", "1" + "0" * 200)
    assert dfst("prove", "run/exact").refused("--task")
    assert dfst("prove", "run/exact", "--task", "add2").status == 0
    assert dfst("check", "run/exact").status == 0


def test_gaps_and_contradictions_are_reported_before_training(dfst, examples):
    Path("few.txt").write_text("0\n10\n")
    trained = dfst(
        "train", "--agent", examples / "increment.csv", "--inputs", "few.txt", "--steps", 10
    )
    assert "never exercised" in trained.err and "(carry, 1)" in trained.err
    assert trained.status == 1 and "not crystallised: the network is undertrained" in trained.out
    lines = [{"read": "ab", "write": "ab", "move": move} for move in ("RS", "RS", "LS")]
    Path("clash.jsonl").write_text("\n".join(map(json.dumps, lines)))
    assert dfst("train", "--traces", "clash.jsonl", "--out", "run").refused("2 and 3", "step 1")
    assert not Path("run").exists()


def test_corrections_are_counted_and_only_made_on_request(dfst, examples):
    # No input has a 2, so on any CPU the learned table lacks this rule.
    Path("more.csv").write_text((examples / "increment.csv").read_text() + "carry,2,0,L,rewind\n")
    source = {"agent": "more.csv", "inputs": examples / "increment.txt", "steps": 4000}
    plain = train(**source).verdict
    assert (plain.verdict, plain.corrections) == ("unknown", 0)
    asked = train(**source, out="run", corrections=50).verdict
    assert asked.verdict == "proved" and 0 < asked.corrections < 50
    assert f"proved after {asked.corrections} correction" in dfst("prove", "run/exact").out


def test_resuming_a_finished_run_loses_nothing():
    first = train("search2", "run", steps=6000, eval_digits=5, corrections=50).verdict
    again = train(out="run", resume=True, eval_digits=2)
    assert (again.verdict.verdict, again.verdict.corrections) == ("proved", first.corrections)
    assert again.model.tested_digits == 5


def test_inputs_that_the_expert_fails_too_refute_nothing(examples, changed):
    Path("lax.py").write_text(
        (examples / "reverse.py").read_text().replace("def parse", "def unused")
    )
    task = get_task("lax.py:Reverse")
    detour = [("clean", letter, letter, "U", "rest") for letter in "abc"]
    assert (
        prove(changed(task.table, *detour, ("rest", "λ", "λ", "S", "rest")), task).verdict
        == "unknown"
    )


def test_a_run_folder_brings_no_code_with_it(dfst, run_copy):
    (run_copy / "task.py").write_text("open('ran', 'w')\nclass Mine: ...")
    for folder in (run_copy, run_copy / "exact"):
        config = {"format_version": 1, "task": f"{run_copy}/task.py:Mine", "symbols": "λ+01"}
        (folder / "config.json").write_text(json.dumps(config))
        assert dfst("solve", "1+1", "--model", folder).refused("inside the run folder")
    assert not Path("ran").exists()


def test_a_task_object_needs_no_file(examples):
    task = get_task(f"{examples}/reverse.py:Reverse")
    task.source = None  # as if its class were defined in a notebook
    run = train(task, steps=8000)
    assert run.verdict.verdict == "proved" and solve("abcc", model=run.exact.folder) == "ccba"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("class Reverse", "class Other", "has no class Reverse; it has: Other"),
        ("(Task)", "", "not a subclass"),
        ("def answer", "def reply", "abstract method"),
        ("text[::-1]", "1 / 0", "ZeroDivisionError"),
        ("text[::-1]", "text[::-1] if len(text) > 1 else 1 / 0", "task.py, line"),
        ("def answer(", "def answer", "SyntaxError"),
        ('"S")', '"X")', "unknown move 'X'"),
        ("text[::-1]", "text", "expert of Reverse is wrong"),
        ("CARRY+", "CARRY+ (", "walk grammar, line"),
    ],
)
def test_a_mistake_in_the_users_file_is_named(dfst, examples, old, new, message):
    Path("task.py").write_text((examples / "reverse.py").read_text().replace(old, new))
    assert dfst("train", "task.py:Reverse", "--out", "run").refused(message)
    assert not Path("run").exists()
