import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dfst_lib.errors import BadInput, DFSTError
from dfst_studies.serrm.sudoku.data import (
    GRADES,
    generate,
    grade,
    is_only_solution,
    pattern,
    public,
    rearranged,
    relabelled,
    solution_of,
)
from dfst_studies.serrm.sudoku.search import board_of, fill_singles, strike_locked, units_of
from dfst_studies.serrm.sudoku.solve import is_valid

seeds = st.integers(0, 10**6)


@pytest.mark.parametrize(
    ("side", "blanks", "difficulty"),
    [(4, 9, None), (9, 50, None), (16, 140, None), (16, 155, "easy"), (25, 300, None)],
)
def test_a_sat_solver_finds_each_puzzle_unique(side, blanks, difficulty):
    for grid, solution in zip(*generate(side, 2, 0, blanks, difficulty), strict=True):
        assert (grid == 0).sum() == blanks and is_valid(solution, grid)
        assert is_only_solution(grid, solution)


@settings(max_examples=6)
@given(st.sampled_from([4, 9]), seeds)
def test_a_minimal_puzzle_needs_every_given(side, seed):
    (grid,), (solution,) = generate(side, 1, seed)
    assert is_only_solution(grid, solution) and (solution_of(grid) == solution).all()
    assert not is_only_solution(grid, solution % side + 1)
    for cell in zip(*grid.nonzero(), strict=True):
        (fewer := grid.copy())[cell] = 0
        assert not is_only_solution(fewer, solution)


def test_the_seed_decides_the_puzzles():
    first, again, other = (generate(9, 3, seed).grids for seed in (1, 1, 2))
    assert (first == again).all() and (first != other).any()


def singles_finish(grid):
    """The plain reference, with sets."""
    cells, units = grid.ravel().tolist(), units_of(len(grid)).tolist()
    while True:
        options = {
            cell: {*range(1, 10)} - {cells[peer] for unit in units if cell in unit for peer in unit}
            for cell, digit in enumerate(cells)
            if not digit
        }
        found = {cell: min(digits) for cell, digits in options.items() if len(digits) == 1}
        for unit, digit in ((unit, digit) for unit in units for digit in range(1, 10)):
            if len(places := [cell for cell in unit if digit in options.get(cell, ())]) == 1:
                found[places[0]] = digit
        if not found:
            return not options
        cells = [found.get(cell, digit) for cell, digit in enumerate(cells)]


@pytest.mark.parametrize("difficulty", GRADES)
def test_grades(difficulty):
    for grid, solution in zip(*generate(9, 4, 0, difficulty=difficulty), strict=True):
        assert singles_finish(grid) == (difficulty == "easy")
        board = board_of(grid)
        while fill_singles(board, units_of(9)) and strike_locked(board, units_of(9)):
            assert (board & board_of(solution)).all()
        assert (board == board_of(solution)).all() == (difficulty != "hard")


@settings(max_examples=10)
@given(seeds)
def test_shuffles_keep_a_puzzle_and_only_relabelling_keeps_its_pattern(seed):
    puzzles, rng = generate(9, 1, seed), np.random.default_rng(seed)
    for shuffle in (relabelled, rearranged):
        (grid,), (solution,) = shuffle(puzzles, rng)
        assert (grid != puzzles.grids[0]).any() and is_only_solution(grid, solution)
        assert grade(grid) == grade(puzzles.grids[0])
        assert (pattern(grid) == pattern(puzzles.grids[0])) == (shuffle is relabelled)


def test_relabelled_copies_are_avoided():
    puzzles = generate(4, 30, 0)
    taken = {*map(pattern, relabelled(puzzles, np.random.default_rng(0)).grids[:20])}
    assert (puzzles.without(taken).grids == puzzles.grids[20:]).all()
    assert taken.isdisjoint(map(pattern, generate(4, 30, 0, avoid=taken).grids))


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ((6, 1, 0), "side"),
        ((16, 1, 0), "blanks"),
        ((4, 1, 0, 13), "blanks"),
        ((9, 1, 0, 9, "x"), "x"),
    ],
)
def test_what_cannot_be_generated_is_refused(arguments, word):
    with pytest.raises(BadInput, match=word):
        generate(*arguments)


def test_the_generator_gives_up_on_what_does_not_exist():
    with pytest.raises(DFSTError, match="found only 0 of 1"):
        generate(4, 1, 0, 2, "hard")


def test_a_public_set_is_sampled_evenly_and_solved(tmp_path):
    puzzles = generate(9, 6, 0)
    (tmp_path / "sudoku").mkdir()
    lines = ("".join(map(str, grid.ravel())) for grid in puzzles.grids)
    (tmp_path / "sudoku/9x9_magictour_top1465.txt").write_text("\n".join(lines))
    assert np.array_equal(public(tmp_path, "9x9 top1465", 3), puzzles.take(slice(0, 6, 2)))
