"""`dfst caef solve`, with the shipped model, decoding freely."""

import subprocess
import sys
from pathlib import Path

import pytest

from dfst_lib import DFSTError, solve_caef
from dfst_studies.caef.model import Shape, SmallModel, save_model
from dfst_studies.caef.reader import read_problem, read_problems
from dfst_studies.caef.solve import SHIPPED, SHIPPED_LONG

#: The shipped model's replies to this are well formed, but its answer is 200.
MISSED = "100*47090001020003"


@pytest.mark.parametrize(
    ("problem", "answer"),
    [
        ("85+7", "92"),
        ("0+0", "0"),
        ("9" * 20 + "+1", "1" + "0" * 20),
        ("1000-999", "1"),
        ("7-7", "0"),
        ("12 x 3", "36"),
        ("12*0", "0"),
        ("0//5", "0"),
        ("45//15", "3"),
        ("100>99", "True"),
        ("31<31", "False"),
        ("007==7", "True"),
        ("Could you tell me what 85 − 7 is?", "78"),
        ("Q: What is 98 plus 45? A:", "143"),
        ("1234*5678", "7006652"),
        ("0*102", "0"),
        ("100100//1001", "100"),
        ("7//1234", "0"),
        ("1 000 000 + 1", "1000001"),
    ],
)
def test_answers(dfst, problem, answer):
    assert dfst("caef", "solve", problem) == (0, answer + "\n", "")


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("5//0", "division by zero"),
        ("5-7", "negative difference"),
        ("-5+7", "negative operand"),
        ("what is -5+7", "negative operand"),
        ("- 5+7", "negative operand"),
        ("What is - 5 + 3?", "negative operand"),
        ("What is minus 5 + 3?", "negative operand"),
        ("5+3 - x", "joined"),
        ("2*3 squared", "'squared'"),
        ("half of (4+6)", "'half'"),
        ("0x10", "hexadecimal"),
        ("5*(-7)", "negative operand"),
        ("5/2", "unknown operator '/'"),
        ("5**2", "unknown operator"),
        ("5>=2", "unknown operator"),
        ("5 over 2", "unknown operator"),
        ("5 times minus 2", "negative operand"),
        ("5 divided by 0", "division by zero"),
        ("5*3!", "factorial"),
        ("(5*3) !", "factorial"),
        ("What is 5*3!", "factorial"),
        ("Compute 5*3! for me", "factorial"),
        ("not 3>4", "'not'"),
        ("!(3>4)", "'!'"),
        ("Is it false that 3>4?", "'false'"),
        ("What is 3+4, doubled?", "'doubled'"),
        ("What is the first digit of 8 + 12?", "'first'"),
        ("Is 3+4 even?", "'even'"),
        ("Round 3+4 down to tens", "'round'"),
        ("What is the product of 3+4?", "'product'"),
        ("What do I add to 3+4?", "'add'"),
        ("What isn't 3+4?", "isn't"),
        ("Is 3+4 the answer?", "yes or no"),
        ("3 + 4 i", "'i'"),
        ("Compute 3+4!", "factorial"),
        ("7 divided by 2", "remainder"),
        ("1  40+2", "white space"),
        ("1 40+2", "white space"),
        ("1\t400+2", "white space"),
        ("1 0000+2", "white space"),
        ("①40+2", "'①'"),
        ("3≮4", "unknown operator"),
        ("3+4 and a half", "'and'"),
        ("3+4 in binary", "'in'"),
        ("one third of 8+1", "'one'"),
        ("5 2", "no operator"),
        ("1+2+3", "two numbers"),
        ("hello", "two numbers"),
        ("1.5+2", "whole numbers"),
        (".5+2", "joined"),
        ("sqrt(4+5)", "joined"),
        ("2+3x", "joined"),
        ("2+3²", "'²'"),
        ("50+10%", "'%'"),
        ("1" * 301 + "+1", "300 digits"),
        ("1" * 20_000, "too long"),
        ("so " * 60 + "1+1", "100 characters"),
    ],
)
def test_refusals(dfst, problem, cause):
    assert dfst("caef", "solve", problem).refused(cause)


def test_a_problem_loses_only_spaces_case_and_leading_zeros():
    assert read_problem("Solve: ０85 ×\u00a0007 = ?").sentence == "solve:85*7=?"


@pytest.mark.parametrize(
    "wording",
    [
        "What’s {}?",
        "How much is {}?",
        "What does {} equal?",
        "I need to know what {} comes to.",
        "Hi, can you help me with {}? Thank you!",
        "What is the sum of {}?",
        "Evaluate the following expression: ({})",
        "Question: {} Answer:",
    ],
)
def test_plain_wordings(wording):
    assert read_problem(wording.format("8 + 12"))[1:] == (8, "+", 12)


@pytest.mark.parametrize(
    ("words", "sign"),
    [("plus", "+"), ("Minus", "-"), ("times", "*"), ("multiplied by", "*"), ("divided  by", "//")],
)
def test_an_operator_in_words_becomes_its_sign(words, sign):
    assert read_problem(f"What is 98 {words} 7?").sentence == f"whatis98{sign}7?"


def test_a_wrong_answer_is_an_error():
    replies = []
    with pytest.raises(DFSTError, match="200, is wrong; it should be 4709000102000300") as raised:
        solve_caef(MISSED, watch=replies.append)
    assert replies[-1].reply == f"{MISSED}=200" and raised.value.exit_status == 1


def test_a_failed_line_of_a_file_loses_no_other(dfst):
    Path("sums").write_text(f"1+1\n{MISSED}\n{'9' * 100}*{'8' * 100}\n2+2\n")
    outcome = dfst("caef", "solve", "--file", "sums")
    assert outcome[:2] == (1, "2\nfailed\nfailed\n4\n")
    assert "line 2: the model's answer, 200, is wrong" in outcome.err
    assert "line 3: this needs more than the budget" in outcome.err


@pytest.mark.parametrize(
    ("options", "composer"),
    [
        ((), "longmul"),
        (("--method", "paper"), "mul"),
        (("--model", SHIPPED), "mul"),
        (("--model", SHIPPED, "--method", "long"), "longmul"),
        (("--model", SHIPPED_LONG, "--method", "long"), "longmul"),
    ],
)
def test_which_method_multiplies(dfst, options, composer):
    outcome = dfst("caef", "solve", "7*2", "--trace", *options)
    assert outcome.out == "14\n" and outcome.err.splitlines()[2].split()[0] == composer


@pytest.mark.parametrize(
    "words",
    [
        ("85+7", "--max-queries", 6),
        ("123456*654321", "--method", "paper"),
        ("9" * 100 + "*120", "--method", "paper"),
        ("9" * 100 + "*" + "8" * 100,),
        ("9" * 100 + "//" + "8" * 50,),
    ],
)
def test_the_budget(dfst, words):
    outcome = dfst("caef", "solve", *words)
    assert (outcome.status, outcome.out) == (1, "") and "budget" in outcome.err


def test_an_untrained_model_gives_an_error_and_no_answer(dfst):
    save_model(SmallModel(Shape()), Path("untrained"))
    outcome = dfst("caef", "solve", "85+7", "--model", "untrained")
    assert (outcome.status, outcome.out) == (1, "") and "malformed" in outcome.err


def test_bad_models_and_options(dfst):
    save_model(SmallModel(Shape(adapters=("add",))), Path("part"))
    Path("text").write_text("1+1")
    assert dfst("caef", "solve", "1+1", "--model", "part").refused("no adapter named router")
    assert dfst("caef", "solve", "1+1", "--model", "text").refused("damaged")
    assert dfst("caef", "solve", "1+1", "--model", "none").refused("no model file")
    assert dfst("caef", "solve", "1+1", "--model", ".").refused("adapters.json")
    assert dfst("caef", "solve", "1+1", "--max-queries", 0).refused("at least 1")
    assert dfst("caef", "solve", "1+1", "--file", "text").refused("either")
    assert dfst("caef", "solve", "1+1", "--method", "fast").refused("long", "paper")
    assert dfst("caef", "solve", "1+1", "--model", SHIPPED_LONG).refused("--method long")
    assert dfst("caef", "solve", "1+1", "--budget").refused("no such option")


def test_a_file_as_people_save_it(dfst):
    Path("sums").write_text('My sums\r\n# easy\r\n"85+7",,\r\n\r\nIs 3 < 4?\r\n', "utf-16")
    outcome = dfst("caef", "solve", "--file", "sums")
    assert outcome[:2] == (0, "92\nTrue\n") and "title" in outcome.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1+1\n\n4//0", "line 3"),
        ("What is 4//0?\n1+1", "line 1"),
        ("\n", "no problems"),
        ("What is seven plus two?\n1+1", "line 1"),
        ("1  40+2\n2  7+1", "white space"),
        ("1\t40+2", "white space"),
        ("1 400+2", "line number"),
        ("1 400 000+2\n2 300 000+5", "line number"),
    ],
)
def test_a_bad_file_is_refused_before_any_answer(dfst, text, cause):
    Path("sums").write_text(text)
    assert dfst("caef", "solve", "--file", "sums").refused(cause)


def test_a_file_may_group_its_digits():
    Path("sums").write_text("1 000 000 + 1\n2 000 + 1\n12 345 678 + 1\n")
    assert [problem.a for problem in read_problems("sums").values()] == [10**6, 2000, 12345678]


def test_the_trace_goes_to_standard_error(dfst):
    outcome, seen = dfst("caef", "solve", "85+7", "--trace"), []
    assert solve_caef("85+7", watch=seen.append) + "\n" == outcome.out
    assert len(seen) == 7 and all(query.reply in outcome.err for query in seen)


def test_solving_needs_no_extra_no_torch_and_no_expert():
    code = "import sys; sys.modules['scipy'] = None; "  # as if missing; numba uses it where it can
    code += "import dfst_lib; dfst_lib.solve_caef('2*1'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "transformers", "peft", "dfst_studies.caef.machines"} & set(loaded)
