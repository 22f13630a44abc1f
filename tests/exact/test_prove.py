from collections import Counter
from itertools import product

import numpy as np
import pytest

from dfst_lib import AgentTable, BadInput, DFSTError, TableBuilder, get_task, load_model, prove
from dfst_lib.exact.loops import loop_period
from dfst_lib.exact.prove import prove_table
from dfst_lib.grid.run import Status, TableRun, run_table
from dfst_lib.learn.data import covering_inputs
from dfst_lib.tasks import Addition

ADD2, ADD10 = get_task("add2"), get_task("add10")


def is_right(table, task, text):
    try:
        return task.read_answer(run_table(table, text, task.step_limit(text))) == task.answer(text)
    except DFSTError:
        return False


def mutant(table, rng, changed):
    """One entry, or now and then two, redrawn; the key may be one that had no rule."""
    rules = []
    for _ in range(1 + (rng.random() < 0.2)):
        options = [table.states, table.symbols, table.symbols, "UDLRS", table.states]
        fresh = [choices[rng.integers(len(choices))] for choices in options]
        rule, field = list(table.rules.get((fresh[0], fresh[1]), fresh)), rng.integers(2, 5)
        rule[field] = fresh[field]
        rules.append(tuple(rule))
    return changed(table, *rules)


@pytest.mark.parametrize(
    ("name", "count"), [("add2", 1500), ("add10", 800), ("mult2", 1000), ("mult10", 100)]
)
def test_no_mutant_that_fails_is_proved(name, count, changed, monkeypatch):
    monkeypatch.setattr("dfst_lib.exact.prove.refute", lambda *_: None)  # it takes long
    task, rng, tally = get_task(name), np.random.default_rng(0), Counter()
    inputs = [task.sample_up_to(rng, 7) for _ in range(1500)]
    inputs = [*covering_inputs(task.table, inputs), *inputs[:60], *task.hard_inputs(9)]
    originals = task.table, load_model(f"{name}-exact").table
    for index in range(count):
        table = mutant(originals[index % 2], rng, changed)
        tally[verdict := prove_table(table, task).verdict] += 1
        assert verdict != "proved" or all(is_right(table, task, text) for text in inputs)
    assert tally["proved"] > count / 50 and tally["unknown"] > count / 2


def test_each_refutation_is_real(changed):
    rng, reasons = np.random.default_rng(1), Counter()
    for _ in range(80):
        verdict = prove(table := mutant(ADD2.table, rng, changed), ADD2)
        if verdict.verdict == "refuted":
            assert not is_right(table, ADD2, verdict.input)
            reasons.update(
                word for word in ("leaves", "no rule", "never halts") if word in verdict.reason
            )
    assert len(reasons) == 3


def spelling(word, state, move, changed):
    """The expert, but a sweep in `state` that passes over `word` damages the next digit."""
    names = [state, *(f"seen {n + 1}" for n in range(len(word)))]
    rules = [
        (name, *rule[1:]) for name in names for rule in ADD10.table.rows if rule.state == state
    ]
    rules += [(names[n], digit, digit, move, names[n + 1]) for n, digit in enumerate(word)]
    return changed(ADD10.table, *rules, (names[-1], "1", "2", move, state))


@pytest.mark.parametrize("state", ["start", "fetch"])
@pytest.mark.parametrize("word", ["7" * 400, str(3**700)], ids=["run", "password"])
def test_a_table_that_goes_wrong_only_after_hundreds_of_digits(word, state, changed):
    verdict = prove(table := spelling(word, state, "R", changed), ADD10)
    assert verdict.verdict == "refuted" and len(verdict.input) > 300
    assert not is_right(table, ADD10, verdict.input)


def test_a_table_that_goes_wrong_on_its_300th_column(changed):
    def name(state, column):
        return f"{state}/{column}"

    rules = [
        (name(r.state, n), *r[1:4], name(r.next_state, n + (r.state == "take")))
        for n in range(300)
        for r in ADD2.table.rows
    ]
    verdict = prove(AgentTable(rules), ADD2)
    assert verdict.verdict == "refuted" and "no rule" in verdict.reason


def test_another_algorithm_is_unknown_even_when_it_runs_out_of_steps():
    table = TableBuilder()  # count the second number down, and the first one up
    table.on("right", "01+", "R")
    table.on("right", "λ", "L", "down")
    table.on("down", "0", "L", write="1")
    table.on("down", "1", "L", "left", write="0")
    table.on("down", "+", "R", "wipe", write="λ")
    table.on("wipe", "1", "R", write="λ")
    table.on("wipe", "λ", "S")
    table.on("left", "01", "L")
    table.on("left", "+", "L", "up")
    table.on("up", "1", "L", write="0")
    table.on("up", "0λ", "R", "right", write="1")
    assert all(
        is_right(table.build(), ADD2, f"{a:b}+{b:b}") for a, b in product(range(6), repeat=2)
    )
    verdict = prove(table.build(), ADD2)
    assert (verdict.verdict, verdict.input, verdict.certificate) == ("unknown", None, None)
    assert verdict.walk.read[-1] == "+"


@pytest.mark.parametrize(
    ("whole", "part"),
    [
        ("(dD | bD)", "dD"),
        ("dL+", "dL"),
        ("(dR | bR)", "dR"),
        ("ROUND+", "ROUND ROUND?"),
        ("oU dS", "oU"),
    ],
)
def test_a_grammar_with_a_gap_proves_nothing(whole, part):
    task = Addition(2)
    assert whole in task.walk_grammar
    task.walk_grammar = task.walk_grammar.replace(whole, part)
    verdict = prove(task.table, task)
    assert verdict.verdict == "unknown" and "grammar misses" in verdict.reason


def test_a_wrong_expert_proves_nothing(changed):
    task = Addition(2)
    task.table = changed(task.table, ("carry", "λ", "0", "D", "unmark"))
    with pytest.raises(BadInput, match="expert of add2 is wrong"):
        prove(task.table, task)


def test_a_claimed_loop_never_ends():
    rng, claims, halts = np.random.default_rng(0), 0, 0
    for _ in range(400):
        moves = rng.choice(list("UDLRLRLRS"), 9)
        rules = [
            (n // 3, "λ01"[n % 3], rng.choice(list("λ01")), moves[n], rng.integers(3))
            for n in range(9)
        ]
        run = TableRun(AgentTable(rules, "λ01"), "0" * 30 + "1" + "_" * 20 + "1/0011")
        run.advance(int(rng.integers(6)))
        if run.status == Status.RUNNING:
            period = loop_period(run)
            run.advance(3000)
            assert not period or run.status == Status.RUNNING
            claims, halts = claims + bool(period), halts + (run.status == Status.HALTED)
    assert claims > 50 and halts > 20
