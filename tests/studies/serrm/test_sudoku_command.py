import gzip
import json
import subprocess
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from dfst_lib import BadInput, solve_sudoku
from dfst_studies.neural.storage import save_weights
from dfst_studies.serrm.sudoku import solve
from dfst_studies.serrm.sudoku.data import blanked, generate
from dfst_studies.serrm.sudoku.model import Network, build
from dfst_studies.serrm.sudoku.ours.network import Deducer
from dfst_studies.serrm.sudoku.ours.weights import KIND
from dfst_studies.serrm.sudoku.plans import ONE_STAGE
from dfst_studies.serrm.sudoku.reading import SYMBOLS, parse_puzzles
from dfst_studies.serrm.sudoku.rules import is_valid

HARD = "8..........36......7..9.2...5...7.......457.....1...3...1....68..85...1..9....4.."
HOPELESS = "82" + HARD[2:]  # no givens clash, but the one solution has a 1 there
#: From Norvig's essay. In the bottom middle box, 1, 5 and 6 have two places between them.
CROWDED = ".....5.8....6.1.43..........1.5........1.6...3.......553.....61........4........."
SMALL = "1..4..1.2......1"


def line(grid):
    return "".join(f".{SYMBOLS}"[digit] for digit in grid.ravel())


def saved(*lines):
    (path := Path("puzzles.txt")).write_text("\n".join(lines))
    return path


def test_the_shipped_model_solves_all_four_sizes(dfst):
    sets = [generate(side, 1, 5, blanks) for side, blanks in {4: 9, 9: 45, 16: 90, 25: 187}.items()]
    text = "\n# another size\n".join(line(puzzles.grids[0]) for puzzles in sets)
    Path("mixed.gz").write_bytes(gzip.compress(text.encode()))
    status, out, _ = dfst("sudoku", "solve", "mixed.gz", "--json")
    assert status == 0
    wanted = [{"grid": puzzles.solutions[0].tolist(), "valid": True} for puzzles in sets]
    assert [json.loads(answer) for answer in out.splitlines()] == wanted


@pytest.mark.parametrize("model", ["ours", "serrm"])
def test_printed_grids_read_back(dfst, model):
    puzzles = generate(9, 2, 0, 35)
    status, out, _ = dfst("sudoku", "solve", saved(*map(line, puzzles.grids)), "--model", model)
    assert status == 0 and np.array_equal([p.grid for p in parse_puzzles(out)], puzzles.solutions)


def test_the_defaults_solve_hard_puzzles_and_those_with_many_solutions():
    hard = [parse_puzzles(HARD)[0].grid, *generate(9, 10, 3, None, "hard").grids]
    loose = [blanked(side, 1, share, 0).grids[0] for side, share in [(4, 1), (9, 1), (16, 0.6)]]
    grids = [*hard, *loose, blanked(25, 1, 0.45, 0).grids[0]]
    for grid, answer in zip(grids, solve_sudoku(grids), strict=True):
        assert answer.valid and is_valid(np.array(answer.grid), grid)


def test_doubt_about_a_large_empty_grid_is_not_taken_for_a_contradiction():
    assert next(solve_sudoku(["." * 256], seconds=600, steps=5_000)).valid


def test_serrm_is_the_plain_network(dfst):
    grids = generate(16, 1, 0, 155, "easy").grids
    command = "sudoku", "solve", saved(line(grids[0])), "--model", "serrm", "--steps", 2, "--json"
    plain = Network(Network.load("serrm").model).answer(grids, [2])[0, 0].tolist()
    for flags in [], ["--as-published"]:
        assert json.loads(dfst(*command, *flags).out)["grid"] == plain


def test_a_stored_model_keeps_its_corrections_unless_as_published(root):
    path = root / "tests/fixtures/v1/studies/sudoku.safetensors"
    grids, stored = generate(4, 8, 0).grids, Network.load(path)
    corrected, plain = ([a.grid for a in solve_sudoku(grids, 1, path, p)] for p in (False, True))
    assert corrected == stored.answer(grids, [1])[0].tolist()
    assert corrected != plain == Network(stored.model).answer(grids, [1])[0].tolist()


ROWS = [SMALL[at : at + 4] for at in range(0, 16, 4)]
GRID = [[int(cell) for cell in row.replace(".", "0")] for row in ROWS]


@pytest.mark.parametrize(
    ("given", "puzzles"),
    [
        ([SMALL, SMALL + "\r\n"], 2),
        (ROWS, 1),
        (iter([SMALL]), 1),
        ([GRID, GRID], 2),
        (GRID, 1),
        (np.array([GRID] * 4), 4),
        ([], 0),
    ],
)
def test_puzzles_may_be_strings_or_grids(given, puzzles):
    assert [is_valid(np.array(a.grid), np.array(GRID)) for a in solve_sudoku(given)] == [
        True
    ] * puzzles


@pytest.mark.parametrize(
    ("given", "words"),
    [([SMALL, HARD[1:]], "line 2 has 80 cells"), (7, "must be a path"), ([object()], "must be a")],
)
def test_a_faulty_list_is_refused_at_once(given, words):
    with pytest.raises(BadInput, match=words):
        solve_sudoku(given)


def test_a_grid_that_is_not_valid_is_shown_and_flagged(dfst):
    path = saved(line(generate(4, 1, 0, 2).grids[0]), HARD)
    status, out, err = dfst("sudoku", "solve", path, "--steps", 1, "--json")
    assert status == 1 and [json.loads(a)["valid"] for a in out.splitlines()] == [True, False]
    assert "not valid for 1 of 2 puzzles, first at line 2" in err
    assert dfst("sudoku", "solve", path, "--steps", 1).out.count("# not valid") == 1


@pytest.mark.parametrize("options", [[], ["--model", "serrm", "--steps", 1]])
def test_a_puzzle_without_a_solution_is_named(dfst, options):
    status, out, err = dfst("sudoku", "solve", saved(HOPELESS), "--json", *options)
    assert status == 1 and "no solution to 1 of 1 puzzles, first at line 1" in err
    assert json.loads(out) | {"grid": None} == {"grid": None, "valid": False, "impossible": True}


@pytest.mark.parametrize("puzzle", [HOPELESS, CROWDED])
def test_a_puzzle_without_a_solution_does_not_use_up_the_time_limit(puzzle):
    (answer,) = solve_sudoku([puzzle])
    assert answer.steps <= 4 * solve.FIRST_DOUBT and "has no solution" in str(answer)


@pytest.fixture
def untrained():
    torch.manual_seed(0)
    save_weights(Path("untrained"), KIND, Deducer().state_dict(), {})
    return "untrained"


def test_the_network_alone_solves(untrained):
    """So an untrained one fails on a puzzle that the plain solver finishes when it is asked."""
    grids = generate(9, 1, 0, 30).grids
    (answer,) = solve_sudoku(grids, 2 * solve.FIRST_DOUBT, untrained)
    assert not (answer.valid or answer.impossible) and next(solve_sudoku(grids, 4)).valid


def test_each_puzzle_has_its_own_time_limit(untrained, monkeypatch):
    monkeypatch.setattr(solve, "time", SimpleNamespace(monotonic=count().__next__))
    assert [a.steps for a in solve_sudoku([HARD] * 2, model=untrained, seconds=9.5)] == [10, 10]


@pytest.mark.parametrize("change", [torch.zeros(16), torch.full([32], torch.nan), None])
def test_a_damaged_file_of_our_network_is_refused(dfst, change):
    tensors = Deducer().state_dict() | {"first": change}
    save_weights(Path("bad"), KIND, {k: v for k, v in tensors.items() if v is not None}, {})
    assert dfst("sudoku", "solve", saved(SMALL), "--model", "bad").refused("bad is damaged")


def test_validity_takes_rows_columns_boxes_and_givens():
    (grid,), (solution,) = generate(4, 1, 0)
    assert is_valid(solution, grid) and not is_valid(solution % 4 + 1, grid)
    latin, halves = (
        np.add.outer(range(4), range(4)) % 4 + 1,
        np.array([[1, 2, 3, 4], [3, 4, 1, 2]] * 2),
    )
    assert not any(is_valid(wrong, grid * 0) for wrong in (latin, halves, halves.T))


@pytest.mark.parametrize(
    ("lines", "options", "words"),
    [
        ([SMALL, "11" + "." * 79], [], ["line 2", "clash"]),
        (["." * 81, "1" + "." * 79], [], ["line 2", "80 cells"]),
        ([SMALL], ["--steps", 0], ["steps", "at least 1"]),
        ([SMALL], ["--seconds", 0], ["seconds", "above 0"]),
        ([SMALL], ["--seconds", "nan"], ["seconds", "above 0"]),
        ([SMALL], ["--model", "best"], ["no model file at best", "ours and serrm"]),
        ([SMALL], ["--model", "puzzles.txt"], ["not a Sudoku model"]),
    ],
)
def test_bad_input_is_refused_before_any_answer(dfst, lines, options, words):
    assert dfst("sudoku", "solve", saved(*lines), *options).refused(*words)


def test_a_vanilla_model_refuses_digits_it_never_saw():
    network = Network(build(ONE_STAGE["quick"]["vanilla"].architecture))
    with pytest.raises(BadInput, match="no embedding for the digits of a 16×16"):
        solve_sudoku([SMALL, line(blanked(16, 1, 0.5, 0).grids[0])], model=network)


def test_solving_needs_no_extra_and_loads_no_torch():
    code = (
        "import sys; sys.modules.update(scipy=None, pysat=None); import dfst_lib\n"
        f"assert next(dfst_lib.solve_sudoku({str(saved(SMALL))!r})).valid\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
