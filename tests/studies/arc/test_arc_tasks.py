import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from dfst_lib.errors import BadInput
from dfst_studies.serrm.arc import data as canvas
from dfst_studies.serrm.arc import train as scoring
from dfst_studies.serrm.arc.data import Task, made_tasks, read_set, read_tasks

SHOWN = [{"input": [[1, 0, 0]], "output": [[2], [0]]}]
TASK = {"train": SHOWN, "test": [{"input": [[3]], "output": [[4, 5]]}]}
CHALLENGE = {"train": SHOWN, "test": [{"input": [[3]]}]}
grids = arrays(
    np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=6), elements=st.integers(0, 9)
)


def write(path, value):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    data = json.dumps(value).encode()
    Path(path).write_bytes(gzip.compress(data) if path.endswith(".gz") else data)
    return path


def plain(task):
    pairs = [[grid.tolist() for grid in pair] for pair in task.demonstrations]
    return pairs, [q.tolist() for q in task.questions], [a.tolist() for a in task.answers]


def test_every_form_gives_the_same_task():
    write("a/arc/training/deep/t1.json", TASK | {"name": "ignored"})
    write("a/arc/training/._t1.json", "what macOS leaves in an archive")
    write("b/arc/arc-agi_training_challenges.json.gz", {"t1": CHALLENGE})
    write("b/arc/arc-agi_training_solutions.json", {"t1": [[[4, 5]]]})
    sources = "a/arc/training/deep/t1.json", "a", "b", write("all.json", {"t1": TASK})
    for tasks in [*map(read_tasks, sources), read_set("a", "training"), read_set("b", "training")]:
        assert list(tasks) == ["t1"] and tasks["t1"].side == 3
        assert plain(tasks["t1"]) == ([[[[1, 0, 0]], [[2], [0]]]], [[[3]]], [[[4, 5]]])


def test_answers_may_be_withheld():
    assert read_tasks(write("test_challenges.json", {"t1": CHALLENGE}))["t1"].answers is None


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([[1, 2], [3]], "rows of different lengths"),
        ([[10]], "holds '10'"),
        ([[1.5]], "holds '1.5'"),
        ([[True]], "holds 'true'"),
        ([[]], "not a list of rows"),
        (None, "is missing"),
        ([[0] * 31], "limit of 30×30"),
    ],
)
def test_a_bad_grid_is_named(rows, words):
    with pytest.raises(BadInput, match=f"t.json: test input 1 .*{words}"):
        read_tasks(write("t.json", TASK | {"test": [{"input": rows}]}))


@pytest.mark.parametrize(
    ("files", "path", "words"),
    [
        ({"t.json": {"train": SHOWN}}, "t.json", 'needs "test"'),
        ({"t.json": {"t1": 3}}, "t.json", "task 't1' needs \"train\""),
        ({"t.json": {}}, ".", "holds no ARC task"),
        ({"a/t.json": TASK, "b/t.json": TASK}, ".", "repeats the task 't'"),
        ({"solutions.json": {"t": []}}, "solutions.json", "solutions alone"),
        ({"challenges.json": {"t": CHALLENGE}, "solutions.json": {}}, ".", "lack the task 't'"),
        ({"challenges.json": {"t": CHALLENGE}, "solutions.json": {"t": []}}, ".", "1 solutions"),
    ],
)
def test_a_bad_set_is_refused(files, path, words):
    for name, value in files.items():
        write(name, value)
    with pytest.raises(BadInput, match=words):
        read_tasks(path)


@given(grids, st.integers(0, 7))
def test_a_grid_comes_back_from_the_canvas(grid, orientation):
    shown = canvas.painted(canvas.oriented(grid, orientation), 6)
    assert np.array_equal(canvas.restored(canvas.cropped(shown), orientation), grid)


def test_the_orientations_differ_and_ends_are_marked():
    assert len({canvas.oriented(np.arange(4).reshape(2, 2), n).tobytes() for n in range(8)}) == 8
    assert canvas.painted(np.array([[0, 9]]), 3).tolist() == [[2, 11, 1], [1, 1, 0], [0, 0, 0]]


def test_a_ragged_canvas_gives_its_largest_rectangle_and_an_empty_one_no_vote():
    assert canvas.cropped(np.array([[2, 3, 4], [5, 6, 1], [7, 0, 8]])).tolist() == [[0, 1], [3, 4]]
    assert scoring.voted([canvas.cropped(np.zeros((3, 3), np.uint8))]) == []


def test_pass_at_2_takes_two_guesses_and_weighs_tasks_alike():
    a, b, c = (np.full((1, 2), colour) for colour in range(3))
    tasks = {
        "one": Task([], [a], [b]),
        "two": Task([], [a, a], [a, c]),
        "open": Task([], [a], None),
    }
    guesses = {"one": [scoring.voted([b, a, a, c])], "two": [[a], [a, c.T, c]]}
    places = scoring.ranks(tasks, guesses)
    assert places == {"one": [2], "two": [1, 3]}
    assert [scoring.pass_at(places, k) for k in (1, 2, 3)] == [0.25, 0.75, 1]
    assert scoring.ranks(tasks, scoring.copied(tasks)) == {"one": [0], "two": [1, 0]}
    assert scoring.cells_right(tasks, guesses) == 0.25


@given(st.integers(0, 10**6))
def test_a_made_task_never_shows_its_test(seed):
    for task in made_tasks(4, seed).values():
        assert not any(np.array_equal(task.questions[0], x) for x, _ in task.demonstrations)
