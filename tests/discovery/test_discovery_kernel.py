"""The fast search against its plain definitions: the real grid, and the reference cost."""

import numpy as np
import pytest

from dfst_lib.discovery import kernel, reference
from dfst_lib.discovery.draft import JUMP, NEXT, STEP, WRITE, Room, as_table, random_draft
from dfst_lib.discovery.examples import Examples
from dfst_lib.discovery.search import is_right, search
from dfst_lib.discovery.tidy import merge_states
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.run import trace_table
from dfst_lib.grid.table import BLANK, AgentTable

SYMBOLS = f"{BLANK}01#"
ROOMS = [Room(1, 3, 0, 7, 0), Room(2, 4, 0, 10, 0), Room(3, 4, 1, 4, 2)]


def random_examples(rng, rows):
    """Ragged rows, inner blanks and empty outputs included."""

    def word(letters, shortest):
        return "".join(rng.choice(list(letters), rng.integers(shortest, 7)))

    inputs = {"/".join(word("0101_", 0) + "1" for _ in range(rows)) for _ in range(20)}
    return Examples((text, word("01", 0)) for text in sorted(inputs))


def random_problem(seed):
    rng, room = np.random.default_rng(seed), ROOMS[seed % len(ROOMS)]
    examples, rules = random_examples(rng, min(room.rows, 2)), random_draft(room, 9, rng)
    rules[:, WRITE] = rng.integers(room.symbols, size=len(rules))
    packed = examples.packed()
    bench = kernel.new_bench(rules, room, packed, np.arange(len(examples)), seed)
    return examples, (rules, room, packed, bench)


def run_draft(rules, room, text):
    """The definition of a draft's run: its output, whether it halted, and the rules fired."""
    cells, width = cells_of(text), max(map(len, text.split("/")))
    margin, state, column, fired, halted = 2 + room.margin * width, 0, 0, set(), False
    sideways = 6 + 3 * width + (extra := room.quadratic * (width + 2) ** 2)
    for _ in range(10 + room.linear * width + extra):
        place = state % room.rows, column
        fired.add(key := state * room.symbols + SYMBOLS.index(cells.get(place, BLANK)))
        cells[place] = SYMBOLS[rules[key, WRITE]]
        state, column = int(rules[key, NEXT]), column + int(rules[key, STEP])
        halted = (state % room.rows, column) == place
        sideways -= column != place[1]
        if halted or sideways < 0 or not -margin <= column < width + margin:
            break
    return "".join(cells[place] for place in sorted(cells)).replace(BLANK, ""), halted, fired


def members(words):
    return set(np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")).tolist())


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("rounds", [0, 3])
def test_what_annealing_keeps_track_of_is_what_the_plain_run_and_cost_give(seed, rounds):
    examples, problem = random_problem(seed)
    rules, room, _, bench = problem
    before = rules.copy()
    wrong, used = kernel.anneal(*problem, kernel.Aim(0.06, 0.25, 0.1), 0, rounds)
    assert (rules != before).any() == bool(rounds)
    runs = [run_draft(rules, room, text) for text, _ in examples.pairs]
    costs = [
        reference.cost(*run[:2], pair[1]) for run, pair in zip(runs, examples.pairs, strict=True)
    ]
    assert bench.costs[0] == pytest.approx(costs) and wrong == np.count_nonzero(costs)
    assert [members(words) for words in bench.fired[0]] == [fired for *_, fired in runs]
    assert used == len(set().union(*(fired for *_, fired in runs)))
    rows = np.arange(len(rules)) // room.symbols % room.rows
    assert (rules[:, JUMP] == rules[:, STEP] * room.rows + rules[:, NEXT] % room.rows - rows).all()


@pytest.mark.parametrize("seed", range(30))
def test_the_ordinary_table_leaves_what_the_draft_does_and_merging_changes_no_step(seed):
    examples, problem = random_problem(seed)
    rules, room, *_ = problem
    kernel.anneal(*problem, kernel.Aim(0.0, 0.25, 0.1), 0, 1)  # so that runs halt, and are long
    runs = {text: run_draft(rules, room, text) for text, _ in examples.pairs}
    halting = {text: run for text, run in runs.items() if run[1]}
    keys = sorted(set().union(*(fired for *_, fired in halting.values())))
    merged = merge_states(table := as_table(rules, keys, room.rows, SYMBOLS[: room.symbols]))
    assert halting and len(merged.states) <= len(table.states)
    for text, (output, *_) in halting.items():
        assert is_right(table.over(SYMBOLS), text, output)
        assert trace_table(merged.over(SYMBOLS), text) == trace_table(table.over(SYMBOLS), text)


def test_states_that_do_not_clash_are_merged():
    table = AgentTable(["a01Rb", "b10Rc", "c01Ra", "c__Sc"])
    assert merge_states(table) == AgentTable(["0__S0", "001R0", "010R0"])


@pytest.mark.parametrize(
    ("output", "halted", "cost"),
    [
        ("1010", True, 0),
        ("1010", False, 0.15),
        ("010", True, 0.4),
        ("101", True, 0.4),
        ("", True, 1),
    ],
)
def test_the_cost_counts_matches_from_either_end(output, halted, cost):
    assert reference.cost(output, halted, "1010") == pytest.approx(cost)


def test_the_plain_search_finds_a_table_that_flips_bits():
    flip = str.maketrans("01", "10")
    examples = {f"{n:b}": f"{n:b}".translate(flip) for n in range(12)}
    table, costs = reference.anneal(examples, states=2, tries=3000, seed=0)
    cells = cells_of("1100101")
    assert costs[0] > costs[-1] == 0 and list(rules_fired(table, cells))[-1].halts
    assert "".join(cells[place] for place in sorted(cells)).strip(BLANK) == "0011010"


def test_a_seed_finds_the_same_table_with_any_number_of_threads():
    doubled = Examples((f"{n:b}", f"{n:b}" * 2) for n in range(400))  # the first attempts fail
    alone, together = (search(doubled, 600, seed=1, jobs=jobs) for jobs in (1, 3))
    assert alone.complete and alone.attempts > 1
    assert (alone.table, alone.attempts) == (together.table, together.attempts)
