"""A machine's table, and the universal expert, against the definition of a Turing machine."""

from collections import defaultdict

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.grid.run import StepLimit, TableRun
from dfst_lib.grid.table_csv import read_table, write_table
from dfst_lib.machines import encoding
from dfst_lib.machines.encoding import Encoding
from dfst_lib.machines.machine import Action, Machine, Unfinished
from dfst_lib.machines.reading import read_machine
from dfst_lib.tasks.universal import Universal

UNIVERSAL = Universal()
BEAVER = read_machine("1RB1LB_1LA0LC_1RZ1LD_1RD0RA")


def by_definition(machine, text, head):
    tape, state = defaultdict(lambda: machine.blank, enumerate(text)), machine.start
    for steps in range(60):
        if tape[head] not in machine.rules.get(state, {}):
            output = "".join(tape[place] for place in sorted(tape)).strip(machine.blank)
            return output, steps, state, state == "end"
        tape[head], move, state = machine.rules[state][tape[head]]
        head += "LSR".index(move) - 1
    return None


@st.composite
def cases(draw):
    """Among the symbols are those that mean something else on the grid, or in a CSV file."""
    symbols = draw(st.permutations('01_/λ ,"∕‗ƛ'))[: draw(st.integers(2, 11))]
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))

    def pick(options):
        return options[rng.integers(len(options))]

    def action(read):
        return Action(pick([read, pick(symbols)]), pick("LRS"), pick([*"pqrs" * 3, "end"]))

    rules = {q: {read: action(read) for read in symbols if rng.random() < 0.95} for q in "pqrs"}
    machine = Machine(rules, "p", symbols[0], frozenset({"end"}), head_mark="*")
    text = "".join(pick(sorted(machine.symbols)) for _ in range(rng.integers(7)))
    head = int(rng.integers(len(text) + 1))
    assume(by_definition(machine, text, head) and by_definition(machine, text, 0))
    return machine, text, head


@given(cases())
def test_a_run_and_the_universal_expert_follow_the_definition(case):
    machine, text, head = case
    marked, wanted = f"{text[:head]}*{text[head:]}", by_definition(*case)
    assert machine.run(marked) == wanted
    encoded = Encoding(machine, marked)
    assert encoded.finish(TableRun(UNIVERSAL.table, encoded.drawing), 100) == wanted


@given(cases())
def test_a_saved_table_leaves_the_tape_and_accepts_from_above(case):
    machine, text, _ = case
    output, _, state, accepted = by_definition(machine, text, 0)
    write_table(machine.table(), "table.csv")
    run = TableRun(table := read_table("table.csv"), machine.grid_input(text))
    grid = run.finish(1000)
    assert (machine.from_grid(str(grid)), table.states[run.state]) == (output, state)
    assert grid.origin[0] - grid.head[0] == accepted


def test_the_step_limit_counts_the_machines_own_steps():
    def universally(limit):
        encoded = Encoding(BEAVER, "")
        return encoded.finish(TableRun(UNIVERSAL.table, encoded.drawing), limit)

    for run in (lambda limit: BEAVER.run("", limit), universally):
        assert run(107).steps == 107
        with pytest.raises(StepLimit, match="106 steps"):
            run(106)


@given(cases())
def test_a_run_that_is_stopped_shows_the_tape_at_that_very_step(case):
    machine, text, _ = case
    tape, head, state = defaultdict(lambda: machine.blank, enumerate(text)), 0, machine.start
    last = by_definition(machine, text, 0)
    for steps in range(1, last[1]):
        tape[head], move, state = machine.rules[state][tape[head]]
        head += "LSR".index(move) - 1
        with pytest.raises(Unfinished) as stopped:
            machine.run(text, steps)
        output = "".join(tape[place] for place in sorted(tape)).strip(machine.blank)
        assert stopped.value.outcome == (output, steps, state, None)
    assert machine.run(text, max(last[1], 1)) == last


@pytest.mark.parametrize("action", [Action("1", "R", "q"), Action("_", "S", "q")])
def test_a_machine_that_never_halts_meets_a_limit(action):
    machine = Machine({"q": {"_": action}}, "q", "_")
    with pytest.raises(StepLimit, match="100,000,000 steps"):
        machine.run("")
    encoded = Encoding(machine, "")
    with pytest.raises(StepLimit, match="100,000 moves"):
        encoded.finish(TableRun(UNIVERSAL.table, encoded.drawing), 10**9, 100_000)


def test_a_machine_too_large_to_recode_is_refused(monkeypatch):
    monkeypatch.setattr(encoding, "MAX_STATES", 4)
    with pytest.raises(BadInput, match="limit of 4 states"):
        Encoding(BEAVER, "")


def test_an_unfinished_grid_is_no_answer():
    encoded = Encoding(BEAVER, "1")
    with pytest.raises(DFSTError, match="no finished tape"):
        encoded.decode(encoded.drawing.replace("/", "\n"), 0)


def test_the_universal_task_takes_only_drawn_programs():
    text = UNIVERSAL.sample(np.random.default_rng(0), 7)
    assert UNIVERSAL.size(UNIVERSAL.parse(text)) == 7
    for broken in ("101", text[:-9], text.replace("*", "|")):
        with pytest.raises(BadInput, match="not a program"):
            UNIVERSAL.parse(broken)
