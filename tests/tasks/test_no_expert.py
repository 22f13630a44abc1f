from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib import BadInput, Task, get_task
from dfst_lib.exact.tabulate import tabulate

SUMS = {
    "coladd": lambda a, b: a + b,
    "colsub": lambda a, b: a - b,
    "colsum": lambda a, b, c: a + b + c,
    "inc": lambda a: a + 1,
    "triple": lambda a: 3 * a,
    "third": lambda a: a // 3,
}


@pytest.mark.parametrize(
    ("name", "text", "answer"),
    [
        ("coladd2", "0110/1011", "10001"),
        ("coladd2", "0010\n0001", "0011"),
        ("coladd16", "FF/01", "100"),
        ("colsub10", "100/001", "099"),
        ("colsum2", "1/1/1", "11"),
        ("inc10", "099", "100"),
        ("triple2", "11", "1001"),
        ("third10", "100", "033"),
        ("parity", "1 0 1 1", "1"),
        ("gray", "0110", "0101"),
        ("sortbits", "1010", "0011"),
        ("reverse", "110", "011"),
        ("duplicate", "01", "0101"),
        ("palindrome", "0110", "1"),
    ],
)
def test_worked_examples(name, text, answer):
    task = get_task(name)
    assert task.answer(task.parse(text)) == answer and not task.has_expert


@pytest.mark.parametrize("family", SUMS)
@given(base=st.sampled_from([2, 3, 10]), size=st.integers(1, 60), seed=st.integers(0, 99))
def test_answers_and_specifications_agree_with_pythons_integers(family, base, size, seed):
    task = get_task(f"{family}{base}")
    for text in (task.sample(np.random.default_rng(seed), size), *[*task.hard_inputs(size)][-2:]):
        wanted = SUMS[family](*(int(row, base) for row in text.split("/")))
        assert task.parse(text) == text and task.size(text) == size
        assert task.answer(text) == np.base_repr(wanted, base).zfill(size)
        assert tabulate(task).answer(text) == task.answer(text)


def test_the_specification_of_subtraction_takes_just_the_tasks_inputs():
    for a, b in product(map("".join, product("012", repeat=3)), repeat=2):
        assert (tabulate(get_task("colsub3")).answer(f"{a}/{b}") is None) == (a < b)


def test_long_samples_are_palindromes_about_half_the_time():
    task, rng = get_task("palindrome"), np.random.default_rng(0)
    assert 80 < [task.answer(task.sample(rng, 40)) for _ in range(200)].count("1") < 120


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("coladd2", "101/11", "2 equally long rows"),
        ("coladd2", "101", "2 equally long rows"),
        ("coladd2", "/", "2 equally long rows"),
        ("coladd2", "12/11", "has '2'"),
        ("colsub2", "01/10", "is negative"),
        ("parity", "1/1", "has '/'"),
    ],
)
def test_what_is_not_an_input(name, text, message):
    with pytest.raises(BadInput, match=message):
        get_task(name).parse(text)


@pytest.mark.parametrize("command", [["train"], ["traces", "--out", "t.jsonl"], ["cover"]])
def test_what_needs_an_expert_points_to_discover(dfst, tmp_path, root, command):
    for task in ("coladd2", f"{root}/examples/negate.py:Negate"):
        assert dfst(*command, task).refused("has no expert", f"dfst discover {task} ")
    assert not list(tmp_path.iterdir())


def test_a_task_with_no_expert_finds_its_symbols_and_reads_the_grid_in_row_order():
    class Shout(Task):
        def sample(self, rng, size):
            return "".join(rng.choice(list("ab"), size))

        def answer(self, text):
            return text.upper()

    assert Shout().grid_symbols == "λABab" and Shout().read_answer("λλA\nBλA") == "ABA"


def test_a_table_solves_plays_and_is_tested_with_no_expert(dfst, root):
    table, task = root / "examples/adder.csv", ("--task", "coladd2")
    assert dfst("solve", "0110/1011", "--model", table, *task) == (0, "10001\n", "")
    assert dfst("play", table, "0110/1011", *task, "--out", "page.html").status == 0
    assert "(RLG): 30 (the test's cap)" in dfst("eval", table, *task, "--eval-digits", 30).out
    assert "(RLG): 0" in dfst("eval", table, "--task", "colsub2").out
