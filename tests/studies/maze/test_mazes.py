import gzip
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

from dfst_lib.errors import BadInput
from dfst_studies.serrm.maze.data import (
    GOAL,
    START,
    SYMBOLS,
    WALL,
    Mazes,
    distances,
    fault,
    generate,
    maze_hard,
    read_mazes,
    score,
    unseen,
)


def grid(rows):
    return np.array([[SYMBOLS.index(cell) for cell in row] for row in rows.split("/")], np.uint8)


def text(cells):
    return "".join(SYMBOLS[cell] for cell in cells.flat)


def plain_distances(passable, source):
    cells = np.argwhere(np.ones_like(passable))
    near = np.abs(cells[:, None] - cells).sum(-1) == 1
    index = np.ravel_multi_index(source, passable.shape)
    found = shortest_path(near & passable.ravel(), indices=index, unweighted=True)
    return np.where(np.isinf(found), -1, found).reshape(passable.shape)


@given(st.integers(0, 10**6), st.integers(6, 12))
def test_a_generated_answer_is_a_long_shortest_path(seed, size):
    (question,), (answer,) = mazes = generate(1, size, seed)
    (start,), (goal,) = np.argwhere(question == START), np.argwhere(question == GOAL)
    expected = plain_distances(question != WALL, tuple(start))
    assert np.array_equal(distances(question != WALL, *start), expected)
    assert mazes.moves[0] == expected[*goal] >= 2 * size
    assert fault(question, answer) is None


def test_seeds_repeat_and_parts_differ():
    first, test = generate(20, 8, seed=3), generate(20, 8, seed=3, part="test")
    assert np.array_equal(first.answers, generate(20, 8, seed=3).answers)
    assert len(unseen(first, test, generate(20, 8, seed=4)).answers) == 20
    assert np.array_equal(unseen(first, first.part(slice(5))).answers, first.answers[5:])


@pytest.mark.parametrize("size", [5, 31])
def test_a_size_out_of_range_is_refused(size):
    with pytest.raises(BadInput, match="from 6 to 30"):
        generate(1, size)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("So  / G# /    ", None),
        ("S   /oG# /    ", None),
        ("S   / G# /    ", "broken path"),
        ("So  /oG# /    ", "stray marks"),
        ("So  / G# /   o", "stray marks"),
        ("So  / Go /    ", "changed maze"),
        ("So _/ G# /    ", "changed maze"),
    ],
)
def test_only_a_shortest_path_and_nothing_else_is_valid(answer, expected):
    assert fault(grid("S   / G# /    "), grid(answer)) == expected


def test_a_detour_is_not_valid():
    assert fault(grid("S G/ # /   "), grid("S G/o#o/ooo")) == "longer path"


def test_another_shortest_path_is_valid_but_not_exact():
    mazes = Mazes(np.stack([grid("S / G")] * 3), np.stack([grid("So/ G")] * 3))
    answers = np.stack([grid("So/ G"), grid("S /oG"), grid("S / G")])
    assert score(mazes, answers) == {
        "mazes": 3,
        "exact": 1,
        "valid": 2,
        "faults": {"broken path": 1},
    }


@pytest.mark.parametrize(
    ("header", "row", "encoding"),
    [
        ("question,answer\n", "{},{}\n", "utf-8"),
        ("source,question,answer,rating\r\n", "made,{},{},0\r\n", "utf-8-sig"),
        ('Mazes\n\n"Question";"Answer"\n', '"{}";"{}"\n;\n', "utf-8"),
        ("question\tanswer\n", "{}\t{}\n\n", "utf-16"),
    ],
)
def test_files_read_alike_with_their_spaces(header, row, encoding):
    mazes = generate(12, 30)
    assert {"#", " "} <= {text(question)[0] for question in mazes.questions}
    rows = [row.format(text(q), text(a)) for q, a in zip(*mazes, strict=True)]
    Path("maze").mkdir()
    content = (header + "".join(rows)).encode(encoding)
    Path("maze/maze_30x30_hard_test.csv.gz").write_bytes(gzip.compress(content))
    assert np.array_equal(maze_hard(".", "test"), mazes)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("S  G,So G", "no header"),
        ("question,answer\n", "no maze"),
        ("question,answer\nS  G,So G\nS G,SoG", "line 3: the question has 3 cells"),
        ("question,answer\nS..G,So.G", "line 2: the question holds '.'"),
        ("question,answer\nS  S,So S", "one S and one G"),
        ("question,answer\nS  G", "the answer must have"),
        ("question,answer\nS  G,S  G", "broken path"),
        ("question,answer\nS  G,So G\nSG#######,SG#######", "line 3: this maze is not of the same"),
        ("question,answer\n" + "#" * 961, "no square up to 30"),
    ],
)
def test_a_bad_file_is_refused_by_line(content, words):
    Path("mazes.csv").write_text(content)
    with pytest.raises(BadInput, match=words):
        read_mazes("mazes.csv")


@pytest.mark.parametrize("data", [None, "."])
def test_missing_data_names_the_download(data):
    with pytest.raises(BadInput, match="dfst download maze"):
        maze_hard(data, "train")
