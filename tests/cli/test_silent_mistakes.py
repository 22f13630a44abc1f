"""Inputs that could be misread are refused or warned of, and work that ends early says why."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import dfst_lib

TO_UNARY = '''
from dfst_lib import AgentTable, Task

class Countdown(Task):
    """Counts a binary number down to zero, in steps that grow with its value."""
    name, train_size, samples, eval_size = "countdown", 4, 20, 40

    def expert(self):
        return AgentTable([
            ("end", "0", "0", "R", "end"), ("end", "1", "1", "R", "end"),
            ("end", "λ", "λ", "L", "take"), ("take", "0", "1", "L", "take"),
            ("take", "1", "0", "R", "end"), ("take", "λ", "λ", "S", "take"),
        ])

    def sample(self, rng, size):
        return "1" + "".join(rng.choice(["0", "1"], size - 1))

    def answer(self, text):
        return "1" * len(text)
'''


def test_numbered_lines_are_not_read_as_longer_numbers(dfst):
    Path("sums.tsv").write_text("1\t12+30\n2\t5+5\n")
    status, out, err = dfst("solve", "--file", "sums.tsv")
    assert (status, out) == (0, "42\n10\n") and "line numbers" in err


def test_another_first_column_is_refused(dfst):
    Path("sums.tsv").write_text("17\t12+30\n4\t5+5\n")
    assert dfst("solve", "--file", "sums.tsv").refused("line 1", "tab")


@pytest.mark.parametrize(
    ("words", "out", "warns"),
    [
        (["10 9 8", "--task", "sort10"], "0189", True),
        (["3 1 2", "--task", "sort10"], "123", False),
        (["1 12+30"], "142", True),
        (["1 000 + 2"], "1002", False),
        (["1010 1100 + 1", "--base", 2], "10101101", False),
    ],
)
def test_dropping_white_space_warns_if_it_could_change_the_meaning(dfst, words, out, warns):
    result = dfst("solve", *words)
    assert result.out.strip() == out and ("white space is dropped" in result.err) == warns


@pytest.mark.parametrize("command", [["solve"], ["play", "--out", "page.html"]])
def test_a_model_cannot_answer_for_another_task(dfst, command):
    model = ["--model", "add2-exact"] if command == ["solve"] else ["add2-exact"]
    assert dfst(*command, *model, "1+1", "--task", "add10").refused("add2", "add10")


def test_the_test_ends_where_the_expert_meets_its_step_limit(dfst):
    Path("slow.py").write_text(TO_UNARY, encoding="utf-8")
    status, out, _ = dfst("train", "slow.py:Countdown", "--out", "run", "--steps", 1500)
    assert status == 0 and "the expert met its step limit" in out and "step_limit" in out
    status, _, err = dfst("eval", "run")
    assert status == 0 and "step_limit" in err


def test_a_trace_past_the_limit_is_refused(dfst):
    steps = 1_000_001
    trace = {"read": "1" * steps, "write": "1" * steps, "move": "R" * (steps - 1) + "S"}
    Path("long.jsonl").write_text(json.dumps(trace))
    assert dfst("train", "--traces", "long.jsonl").refused("1,000,001", "limit")


@pytest.mark.parametrize(
    "text", ['{"input": "1+1", "output": "10"}\n', "input,output\n1+1,10\n", '[["1+1", "10"]]']
)
def test_inputs_and_outputs_alone_are_told_how_to_make_traces(dfst, text):
    Path("pairs.txt").write_text(text)
    assert dfst("train", "--traces", "pairs.txt").refused("learns from traces", "dfst traces")


@pytest.mark.parametrize("state", ["=1+1", "+x", "@a", "-1", "'=1", "''=1", "'a"])
def test_a_state_stays_text_in_a_spreadsheet_and_reads_back(state):
    table = dfst_lib.AgentTable([(state, "+", "=", "S", state)])
    dfst_lib.write_table(table, "table.csv")
    assert Path("table.csv").read_text(encoding="utf-8").splitlines()[1][0] not in "=+-@"
    assert dfst_lib.read_table("table.csv").rows == table.rows


def test_a_proved_table_answers_without_torch_or_numba():
    code = (
        "import sys; from dfst_lib.cli import main; main(['solve', '1+1']); "
        "print(sorted({'torch', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["2", "[]"]
