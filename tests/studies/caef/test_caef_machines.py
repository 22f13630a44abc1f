"""The symbolic machines and the driver, against Python's integers."""

import operator
from itertools import islice, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dfst_studies.caef.data import examples, one_query
from dfst_studies.caef.driver import Driver, OverBudget
from dfst_studies.caef.machines import blocks_from, expert, reference, start
from dfst_studies.caef.notation import ADAPTERS, LONG_ADAPTERS, Malformed, read_block
from dfst_studies.caef.scoring import cell_problems
from dfst_studies.caef.tokens import decode, encode

PYTHON = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
}
numbers = st.text("0091234567899", min_size=1, max_size=30).map(int)


def agrees(a, sign, b, long=False):
    return Driver(expert, 10**6, long=long).solve(f"{a}{sign}{b}") == str(PYTHON[sign](a, b))


@pytest.mark.parametrize("sign", PYTHON)
def test_small_operands_and_zeros(sign):
    for a, b in product([*range(12), 19, 99, 100, 101], repeat=2):
        if not (sign == "-" and a < b) and not (sign == "//" and b == 0):
            assert agrees(a, sign, b), (a, b)


@given(numbers, numbers, st.integers(0, 15))
def test_long_operands(a, b, factor):
    for sign in ("+", ">", "<", "=="):
        assert agrees(a, sign, b) and agrees(a, sign, a)
    assert agrees(a + b, "-", b) and agrees(a, "*", factor)
    assert agrees((b + 1) * factor + a % (b + 1), "//", b + 1)


def test_the_long_methods_on_small_operands_and_zeros():
    for a, b in product([0, 1, 2, 9, 10, 11, 99, 100, 101, 1000, 9801], repeat=2):
        assert agrees(a, "*", b, long=True) and (b == 0 or agrees(a, "//", b, long=True)), (a, b)


@settings(max_examples=25)
@given(numbers, numbers)
def test_the_long_methods_on_long_operands(a, b):
    assert agrees(a, "*", b, long=True) and agrees(a, "//", b + 1, long=True)
    assert agrees(a * (b + 1), "//", b + 1, long=True)


@pytest.mark.parametrize("sign", ["*", "//"])
def test_long_queries_are_bounded_by_the_digits_whatever_the_values(sign):
    for digits, kind in product((4, 8, 16), ("random", "zeros", "repeated")):
        for text in cell_problems((sign, digits, kind, 2), 0, long=True):
            assert len(reference(text, long=True)) < 4 * digits**2 + 120 * digits


def test_the_text_of_a_long_product():
    replies = [q.reply for q in reference("12*34", long=True) if q.adapter == "longmul"]
    assert replies[:2] == [
        "LONGMUL q1 a:21 b:4^3 o:0 / take=3 call=MUL goto=q2\nMUL q0 a:21 b:3 / goto=q1",
        "LONGMUL q2 a:21 b:^43 o:0 / call=ADD goto=q1\nADD q0 a:0 b:63 / set=0 goto=q1",
    ]
    assert replies[-1] == "LONGMUL qH a:21 b:43 o:804 / halt"


def test_a_call_that_recurs_is_run_once_and_only_under_the_long_methods():
    def repeats(run):
        firsts = [query.prompt for query in run if " q0 " in query.prompt]
        return len(firsts) - len(set(firsts))

    assert repeats(reference("12*333", long=True)) == 0 < repeats(reference("1*3"))


@pytest.mark.parametrize("machine", ["longmul", "longdiv"])
def test_a_long_composer_may_not_call_itself(machine):
    def faulty(name, prompt):
        return expert(name, prompt).replace("\nMUL q0", f"\n{machine.upper()} q0")

    with pytest.raises(Malformed, match="first block"):
        Driver(faulty, long=True).solve("84*2" if machine == "longmul" else "84//2")


def test_the_authors_division_has_their_divisors_and_quotients():
    pairs = [text.split("//") for text in cell_problems(("//", 10, "authors", 200), 0)]
    assert {len(b) for _, b in pairs} == set(range(1, 11))
    assert {int(a) // int(b) for a, b in pairs} == {2, 3}


@given(numbers, st.integers(0, 3))
def test_reflection_and_left_mask(number, spare):
    text = str(number)
    nines = "9" * (len(text) + spare)
    *_, reflected = blocks_from(start("REFLECT", nines, text[::-1]))
    *_, masked = blocks_from(start("MASK", text[::-1]))
    assert reflected.o[::-1] == str(int(nines) - number)
    assert masked.o[::-1] == str(int(text[1:] or 0))


def test_the_text_of_a_sum():
    assert [query.reply for query in reference("whatis85+7?")] == [
        "ADD 85+7=",
        "ADD q0 a:58 b:7 / set=0 goto=q1",
        "ADD q1 a:^58 b:^7 o: flag=0 / set=1 put=2 move goto=q1",
        "ADD q1 a:5^8 b:7^ o:2 flag=1 / set=0 put=9 move goto=q1",
        "ADD q1 a:58^ b:7^ o:29 flag=0 / goto=qH",
        "ADD qH a:58 b:7 o:29 flag=0 / halt",
        "85+7=92",
    ]


@pytest.mark.parametrize(
    ("problem", "adapter", "count"),
    [("12345+6", "add", 7), ("52-7", "sub", 5), ("7*4", "mul", 14), ("45//7", "div", 20)],
)
def test_query_counts(problem, adapter, count):
    assert sum(query.adapter == adapter for query in reference(problem)) == count


@pytest.mark.parametrize("adapter", ADAPTERS + LONG_ADAPTERS)
def test_training_examples_are_the_experts_and_survive_tokens(adapter):
    for query in islice(examples(adapter, 12, 0), 150):
        assert query.reply == expert(adapter, query.prompt)
        assert decode(encode(query.prompt)) == query.prompt
        assert decode(encode(query.reply)) == query.reply


def test_baselines_texts():
    replies = [one_query(style, 85, 7).reply for style in ("direct", "reversed", "scratchpad")]
    assert replies == ["92", "29", "5+7+0=12;8+0+1=09;=92"]


def test_test_problems_have_their_length_and_both_verdicts():
    for sign in PYTHON:
        pairs = [text.split(sign) for text in cell_problems((sign, 50, "random", 100), 0)]
        answers = [PYTHON[sign](int(a), int(b)) for a, b in pairs]
        assert {len(a) for a, _ in pairs} == {50}
        if sign in (">", "<", "=="):
            assert 15 < sum(answers) < 85
        if sign == "//":
            assert set(answers) == set(range(1, 16))


@pytest.mark.parametrize("text", ["", "ADD q1 / halt", "ADD q9 a:1 / halt", "ADD q1 a:^1^ / halt"])
def test_malformed_blocks(text):
    with pytest.raises(Malformed):
        read_block(text)


@pytest.mark.parametrize(
    ("adapter", "right", "wrong", "named"),
    [
        ("router", "SUB", "ADD", "route"),
        ("router", "52-", "2-", "route: it did not copy"),
        ("sub-aligner", "SUB q0", "MUL q0", "first block"),
        ("sub-aligner", "=45", "=", "equation"),
        ("sub-aligner", "52-7=", "52-8=", "equation"),
        ("sub", "\nREFLECT", "\nSUB", "first block"),
        ("sub", "\n", " ", "block"),
        ("add", "ADD q1", "MASK q1", "block"),
        ("mask", " /", "", "block"),
    ],
)
def test_a_malformed_reply_is_an_error(adapter, right, wrong, named):
    def faulty(name, prompt):
        return expert(name, prompt).replace(right, wrong if name == adapter else right)

    with pytest.raises(Malformed, match=f"malformed {named}"):
        Driver(faulty).solve("52-7")


def test_a_machine_that_never_halts_meets_the_budget():
    driver = Driver(lambda name, text: text if name == "add" else expert(name, text), budget=30)
    with pytest.raises(OverBudget):
        driver.solve("1+1")
    assert len(driver.queries) == 30


def test_the_driver_answers_with_the_models_words_even_if_they_are_wrong():
    assert Driver(lambda *query: expert(*query).replace("put=2", "put=3")).solve("1+1") == "3"
