"""Inputs in doubt are refused, wrong answers are caught, and work that ends early says why."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import dfst_lib
from dfst_lib.storage.run_folder import write_config
from dfst_lib.storage.saved_model import write_network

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


@pytest.mark.parametrize(
    "text",
    [
        "17\t12+30\n4\t5+5\n",
        "1  40+2\n",
        "1 400+2\n2 300+5\n",
        "11 400+2\n12 300+5\n",
        "12 plus 5\n1+1\n",
        "abc+def\n1+1\n",
    ],
)
def test_a_line_whose_meaning_is_in_doubt_is_refused(dfst, text):
    Path("sums.txt").write_text(text)
    assert dfst("solve", "--file", "sums.txt").refused("line 1")


@pytest.mark.parametrize("words", [["10 9 8", "--task", "sort10"], ["1 12+30"], ["1  400+2"]])
def test_a_space_that_may_divide_two_numbers_is_refused(dfst, words):
    assert dfst("solve", *words).refused("space")


def test_spaces_that_leave_no_doubt_are_dropped(dfst):
    assert dfst("solve", "3 1 2", "--task", "sort10") == (0, "123\n", "")
    assert dfst("solve", "1010 1100 + 1", "--base", 2) == (0, "10101101\n", "")
    Path("sums.txt").write_text("1 000 000 + 1\n2\u00a0500 + 1\n", encoding="utf-8")
    assert dfst("solve", "--file", "sums.txt") == (0, "1000001\n2501\n", "")


@pytest.mark.parametrize("agent", ["increment.csv", "machines/copy.tm"])
def test_numbered_training_inputs_are_refused(dfst, root, agent):
    Path("inputs.txt").write_text("0  10\n1  11\n")
    source = "--agent", root / "examples" / agent, "--inputs", "inputs.txt"
    assert dfst("train", *source).refused("numbered")


def store(table, task, scale=1):
    """A run folder for a table. With another scale, it acts the same but is not one-hot."""
    network = dfst_lib.table_to_dfst(table)
    network.h0.data *= scale
    write_network(Path("model"), network)
    write_config(Path("model"), task, table.symbols)
    return "model"


@pytest.fixture
def bad_adder(changed):
    return changed(dfst_lib.get_task("add10").table, ("carry", "8", "7", "D", "unmark"))


@pytest.mark.parametrize("scale", [1, 2], ids=["table", "network"])
def test_a_wrong_answer_is_reported_as_wrong(dfst, bad_adder, scale):
    model = store(bad_adder, "add10", scale)
    status, out, err = dfst("solve", "85+7", "--model", model)
    assert (status, out) == (1, "") and "answers '72', but the right answer is '92'" in err
    with pytest.raises(dfst_lib.DFSTError, match="wrong"):
        dfst_lib.solve("85+7", model=model)
    Path("sums.txt").write_text("1+1\n85+7\n2+2\n")
    status, out, err = dfst("solve", "--file", "sums.txt", "--model", model)
    assert (status, out) == (1, "2\nfailed\n4\n") and "line 2: wrong" in err


def test_a_model_with_no_task_is_checked_by_one_that_is_named(dfst, bad_adder):
    status, out, err = dfst("solve", "85+7", "--model", store(bad_adder, None))
    assert (status, out) == (0, "72\n") and "nothing checks" in err
    assert dfst("solve", "85+7", "--model", "model", "--task", "add10")[:2] == (1, "")


def test_a_proof_for_one_task_vouches_for_no_other(dfst):
    status, _, err = dfst("solve", "5+5", "--model", "add10-exact", "--task", "add6")
    assert status == 1 and "answers '10', but the right answer is '14'" in err


def test_weights_that_are_changed_after_loading_are_the_ones_that_run():
    saved = dfst_lib.load_model("add2-exact")
    saved.network.C.data.zero_()
    with pytest.raises(dfst_lib.DFSTError):
        dfst_lib.solve("1+1", model=saved)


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
