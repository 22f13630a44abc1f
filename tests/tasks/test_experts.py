from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfst_lib import BadInput, get_task, trace_table, traces
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.grid.run import TableRun, run_table

OPERATIONS = {"add": int.__add__, "mult": int.__mul__, "sub": int.__sub__}


def check(task, grammar, a, b):
    """The expert against Python's integers, and its walk against the grammar."""
    wanted = OPERATIONS[task.family](int(a, task.base), int(b, task.base))
    if wanted >= 0:
        run = TableRun(task.table, text := a + task.operator + b)
        trace = run.trace()
        assert int(str(run.grid), task.base) == wanted == int(task.answer(text), task.base), text
        assert trace.steps < task.step_limit(text)
        assert grammar.first_uncovered(trace) is None, text
        assert task.family != "mult" or len(str(run.grid)) == len(a) + len(b)


@pytest.mark.parametrize("family", OPERATIONS)
@pytest.mark.parametrize(("base", "longest"), [(2, 6), (3, 4), (10, 2), (16, 1)])
def test_every_short_input(family, base, longest):
    task = get_task(f"{family}{base}")
    numbers = ["".join(n) for k in range(longest) for n in product(task.digits, repeat=k + 1)]
    grammar = WalkGrammar(task.walk_grammar)
    for a, b in product(numbers, repeat=2):
        check(task, grammar, a, b)


@pytest.mark.parametrize("family", OPERATIONS)
@pytest.mark.parametrize("base", range(2, 17))
@given(data=st.data())
def test_long_inputs_in_every_base(family, base, data):
    task = get_task(f"{family}{base}")
    runs = st.tuples(st.sampled_from(task.digits), st.integers(1, 6))  # long carries are common
    number = st.lists(runs, min_size=1, max_size=6).map(lambda rs: "".join(d * n for d, n in rs))
    check(task, WalkGrammar(task.walk_grammar), data.draw(number), data.draw(number))


@pytest.mark.parametrize(
    ("name", "count", "states", "rules"),
    [
        ("add2", 20, 11, 33),
        ("add10", 225, 19, 201),
        ("mult2", 750, 31, 79),
        ("mult10", 10_000, 107, 1035),
    ],
)
def test_the_training_sets_fire_every_rule(name, count, states, rules):
    data = traces(name)
    assert len(get_task(name).table.states) == states
    assert (data.coverage.fired, data.coverage.total, len(set(data.inputs))) == (
        rules,
        rules,
        count,
    )


def test_steps_as_the_description_gives_them():
    trace = trace_table(get_task("add2").table, "1+1")
    assert trace == (
        "1+1λ1+1λ1λλ+1λλ+λ10+λ+λλ+1",
        "1+1+1+1λλλλ+01λλ+10+λλλλλ1",
        "RLDURRRLDLLULDRLURRRLDLLUS",
    )
    assert run_table(get_task("add10").table, "0+0") == "00"
    assert trace_table(get_task("mult2").table, "1x1").move == "RRRLLRLLLRRUDLLLDUS"


@pytest.mark.parametrize("name", ["sub10", "sort10", "search2", "maze"])
@given(seed=st.integers(0, 2**32), size=st.integers(1, 40))
def test_the_other_experts_agree_with_their_answers(name, seed, size):
    task = get_task(name)
    for text in (
        task.sample(np.random.default_rng(seed), size),
        *list(task.hard_inputs(size))[-4:],
    ):
        assert task.parse(text) == text
        assert task.read_answer(run_table(task.table, text, task.step_limit(text))) == task.answer(
            text
        )
        if task.walk_grammar:
            assert (
                WalkGrammar(task.walk_grammar).first_uncovered(trace_table(task.table, text))
                is None
            )


@pytest.mark.parametrize(
    ("name", "text", "answer"),
    [
        ("add10", " ８５ + 007 = ", "92"),
        ("add16", "FF+1", "100"),
        ("mult10", "12 × 34", "408"),
        ("mult10", "0*5", "0"),
        ("sub10", "52 − 007", "45"),
        ("sort10", "3 1 4 1", "1134"),
        ("search2", "0110/10", "0110/λλ10"),
        ("search2", "0110/00", "0110"),
        ("maze", "#####\n#S  #\n# #G#\n#####", "#####/#Soo#/#.#G#/#####"),
    ],
)
def test_worked_examples(name, text, answer):
    task = get_task(name)
    assert task.answer(task.parse(text)) == answer


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("add10", "2²+1", "has '\\^'"),
        ("sub10", "7-52", "is negative"),
        ("sort10", "12/3", "has '/'"),
        ("search2", "0110", "then a pattern"),
        ("maze", "####/#S.#/#.G#/####", "has a loop"),
        ("maze", "#####/#S#G#/#####", "no path"),
        ("maze", "####/#SG./####", "wall"),
        ("maze", "####/#S.#/####", "one S and one G"),
        ("maze", "####/#SG#/###", "differ in length"),
    ],
)
def test_what_is_not_an_input(name, text, message):
    with pytest.raises(BadInput, match=message):
        get_task(name).parse(text)
