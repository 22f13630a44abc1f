import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from dfst_lib import BadInput, solve_sudoku
from dfst_studies.serrm.sudoku.data import generate
from dfst_studies.serrm.sudoku.model import Network, build
from dfst_studies.serrm.sudoku.reading import SYMBOLS, Puzzle, parse_puzzles
from dfst_studies.serrm.sudoku.solve import is_valid
from dfst_studies.serrm.sudoku.study import QUICK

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
    status, out, err = dfst("sudoku", "solve", "mixed.gz", "--json")
    assert (status, err) == (0, "")
    wanted = [{"grid": puzzles.solutions[0].tolist(), "valid": True} for puzzles in sets]
    assert [json.loads(answer) for answer in out.splitlines()] == wanted


@pytest.mark.parametrize("model", ["grouped", "hinted", "serrm"])
def test_printed_grids_read_back(dfst, model):
    puzzles = generate(9, 2, 0, 35)
    status, out, _ = dfst("sudoku", "solve", saved(*map(line, puzzles.grids)), "--model", model)
    assert status == 0 and np.array_equal([p.grid for p in parse_puzzles(out)], puzzles.solutions)


@pytest.mark.parametrize("model", ["grouped", "serrm"])
def test_as_published_is_the_model_with_no_corrections(dfst, model):
    grids = generate(16, 1, 0, 155, "easy").grids
    command = "sudoku", "solve", saved(line(grids[0])), "--model", model, "--steps", 2, "--json"
    corrected, plain = (
        json.loads(dfst(*command, *f).out)["grid"] for f in ([], ["--as-published"])
    )
    assert (
        corrected != plain == Network(Network.load(model).model).answer(grids, [2])[0, 0].tolist()
    )


def test_a_grid_that_is_not_valid_is_shown_and_flagged(dfst):
    path = saved(
        line(generate(4, 1, 0, 2).grids[0]), line(generate(9, 1, 0, None, "hard").grids[0])
    )
    status, out, err = dfst("sudoku", "solve", path, "--steps", 1, "--json")
    assert status == 1 and [json.loads(a)["valid"] for a in out.splitlines()] == [True, False]
    assert "not valid for 1 of 2 puzzles, first at line 2" in err
    assert dfst("sudoku", "solve", path, "--steps", 1).out.count("# not valid") == 1


def test_a_puzzle_without_a_solution_is_never_valid():
    (answer,) = solve_sudoku(parse_puzzles("12....3...4....."), 5)
    assert (answer.valid, answer.steps) == (False, 5)


@pytest.mark.parametrize(("model", "steps"), [("grouped", 14), ("serrm", 20)])
def test_the_default_steps_depend_on_the_model(model, steps):
    hopeless = parse_puzzles("12345678." + "........9" + "." * 63)
    assert next(solve_sudoku(hopeless, model=model)).steps == steps


def test_the_network_decides_between_two_solutions():
    (puzzle,) = parse_puzzles(SMALL)
    undecided = Network.load("grouped").attempts(puzzle.grid, 8)
    assert not any(is_valid(grid, puzzle.grid) for grid in undecided)
    assert next(solve_sudoku([puzzle])).valid and np.count_nonzero(puzzle.grid) == 5


def test_the_network_alone_solves():
    """So an untrained one fails on a puzzle that any solver would finish."""
    puzzle = Puzzle(1, generate(9, 1, 0, 20).grids[0])
    Network(build(QUICK.plans["grouped"].architecture)).save(Path("untrained"))
    assert not next(solve_sudoku([puzzle], 2, "untrained")).valid
    assert next(solve_sudoku([puzzle], 2)).valid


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
        ([SMALL], ["--model", "best"], ["no model file at best"]),
        ([SMALL], ["--model", "puzzles.txt"], ["not a Sudoku model"]),
    ],
)
def test_bad_input_is_refused_before_any_answer(dfst, lines, options, words):
    assert dfst("sudoku", "solve", saved(*lines), *options).refused(*words)


def test_a_vanilla_model_refuses_digits_it_never_saw():
    network = Network(build(QUICK.plans["vanilla"].architecture))
    with pytest.raises(BadInput, match="no embedding for the digits of a 16×16"):
        next(solve_sudoku([Puzzle(1, np.zeros((16, 16), np.uint8))], model=network))


def test_solving_needs_no_extra_and_loads_no_solver():
    code = (
        "import sys; sys.modules.update(scipy=None, pysat=None); import dfst_lib\n"
        f"assert next(dfst_lib.solve_sudoku({str(saved(SMALL))!r})).valid\n"
        "assert not any(name.endswith('sudoku.search') for name in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
