"""Sudoku files, in the forms that people write."""

import gzip
import json
from contextlib import suppress
from math import isqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dfst_lib import BadInput
from dfst_studies.serrm.sudoku.reading import SIZES, SYMBOLS, parse_puzzles, read_puzzles


def solved(size):
    box, (rows, columns) = isqrt(size), np.indices((size, size))
    return (rows * box + rows // box + columns) % size + 1


def puzzle(size, seed=0):
    return solved(size) * (np.random.default_rng(seed).random((size, size)) < 0.6)


def spelt(grid, blank=".", between="", rows="", symbols=SYMBOLS):
    return rows.join(between.join(symbols[v - 1] if v else blank for v in row) for row in grid)


NUMBERS = [str(number) for number in range(1, 26)]


def boxed(grid, bar="|", rule="-", cross="+"):
    box, lines = isqrt(len(grid)), []
    for index, row in enumerate(grid):
        lines += [cross + (rule * 7 + cross) * box] * (index % box == 0)
        lines.append(f"{bar} {spelt(row.reshape(box, box), '.', ' ', f' {bar} ', NUMBERS)} {bar}")
    return "\n".join([*lines, lines[0]])


FORMS = {
    "dots": spelt,
    "zeros": lambda g: spelt(g, "0"),
    "dashes": lambda g: spelt(g, "-"),
    "lower case": lambda g: spelt(g).lower(),
    "slashes": lambda g: spelt(g, rows="/"),
    "rated": lambda g: f"{spelt(g)}  ED=7.1/1.2 # hard",
    "commas on one line": lambda g: spelt(g, "0", ",", ",", NUMBERS),
    "rows": lambda g: "Grid 01\n" + spelt(g, "0", rows="\n"),
    "spaced rows": lambda g: spelt(g, "_", " ", "\n") + "\n",
    "spreadsheet": lambda g: spelt(g, "", ",", "\n", NUMBERS),
    "pandas": lambda g: spelt(g, "NaN", ",", "\n", [f"{n}.0" for n in NUMBERS]),
    "semicolons": lambda g: spelt(g, "", ";", "\n", NUMBERS),
    "nested lists": lambda g: "[[" + spelt(g, "0", ", ", "],\n [", NUMBERS) + "]]",
    "box size first": lambda g: f"{isqrt(len(g))}\n1\n" + spelt(g, "-1", "\t", "\t\n", NUMBERS),
    "borders": boxed,
    "drawn borders": lambda g: boxed(g, "│", "─", "┼"),
    "Markdown": lambda g: "| " + spelt(g, " ", " | ", " |\n| ", NUMBERS) + " |",
    "table": lambda g: f'id,Solution,Puzzle\n7,"{spelt(solved(len(g)))}","{spelt(g, "0")}"',
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_alike(form, size):
    grids = [puzzle(size, seed) for seed in range(3)]
    found = parse_puzzles("# mine\n" + "\n".join(map(FORMS[form], grids)))
    assert [p.grid.tolist() for p in found] == [grid.tolist() for grid in grids]
    assert form != "table" or (found[0].solution == solved(size)).all()


@pytest.mark.parametrize("symbols", ["0123456789ABCDEF", "ABCDEFGHIJKLMNOP"])
def test_other_alphabets(symbols):
    (found,) = parse_puzzles(spelt(puzzle(16), rows="\n", symbols=symbols))
    assert (found.grid == puzzle(16)).all() and found.symbols == symbols


def test_an_empty_spreadsheet_row_is_blanks_or_a_gap():
    gappy = puzzle(9) * (np.arange(9) != 4)[:, None]
    assert (parse_puzzles(FORMS["spreadsheet"](gappy))[0].grid == gappy).all()
    assert len(parse_puzzles("\n,,,,,,,,\n".join([FORMS["spreadsheet"](puzzle(9))] * 2))) == 2


@pytest.mark.parametrize(
    ("blank", "between", "gap"),
    [("", ",", "\n"), ("", "\t", "\n"), ("-", "", "\n\n"), ("-", " ", "\n\n")],
)
@given(st.integers(0, 999), st.integers(1, 12))
def test_sparse_rows_are_not_taken_for_labels_gaps_or_borders(blank, between, gap, seed, count):
    rng = np.random.default_rng(seed)
    grids = solved(9) * (rng.random((count, 9, 9)) < 0.2)
    grids[:, 4, 3:5] = solved(9)[4, 3:5]
    text = gap.join(spelt(grid, blank, between, "\n") for grid in grids) + "\n"
    assert [found.grid.tolist() for found in parse_puzzles(text)] == grids.tolist()


def test_a_spreadsheet_may_have_labels_gaps_and_a_row_with_one_given():
    grid = puzzle(9)
    grid[3] = solved(9)[3] * (np.arange(9) == 0)
    text = "".join(f"{n},,,,,,,,\n{FORMS['spreadsheet'](grid)}\n,,,,,,,,\n" for n in (1, 2))
    assert [found.grid.tolist() for found in parse_puzzles(text)] == [grid.tolist()] * 2
    grid = np.diag(np.arange(9))
    with pytest.raises(BadInput, match="line 2: the line above may be a row or a gap"):
        parse_puzzles(FORMS["spreadsheet"](grid) + "\n,,,,,,,,")


@pytest.mark.parametrize("count", [2, 9, 10])
def test_a_grid_whose_first_row_is_empty_never_moves_up_a_row(count):
    grid = np.diag(np.arange(9))
    text = "\n,,,,,,,,\n".join([FORMS["spreadsheet"](grid)] * count)
    assert [found.grid.tolist() for found in parse_puzzles(text)] == [grid.tolist()] * count
    with pytest.raises(BadInput, match="a row or a gap"):
        parse_puzzles(text + "\n,,,,,,,,")


@pytest.mark.parametrize("count", [1, 2, 9, 10])
@pytest.mark.parametrize("rows", [3, 9])
def test_gaps_may_follow_every_grid_or_every_band(count, rows):
    grids = np.stack([puzzle(9, seed) for seed in range(count)])
    text = "\n,,,,,,,,\n".join(map(FORMS["spreadsheet"], grids.reshape(-1, rows, 9)))
    assert [found.grid.tolist() for found in parse_puzzles(text)] == grids.tolist()


def test_a_zipped_windows_file_of_mixed_sizes(tmp_path):
    text = "\r\n".join(spelt(puzzle(size)) for size in SIZES)
    (path := tmp_path / "p.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    assert [(p.line, len(p.grid)) for p in read_puzzles(path)] == [*enumerate(SIZES, 1)]


NINE, ROWS = spelt(puzzle(9)), spelt(puzzle(9), rows="\n")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{NINE}\n{NINE[:-1]}\n{NINE}", "line 2 has 80 cells"),
        (f"name,puzzle\nfirst,{NINE}1", "line 2 has 82 cells"),
        (f"name,puzzle\nfirst,{NINE}\nsecond,{NINE[:20]}", "line 3 has"),
        (spelt(puzzle(16)).lower()[:-3], "line 1 has 253 cells"),
        (ROWS[:25] + ROWS[26:], "line 3 has 8 cells"),
        (ROWS[:-10], "line 1: this 9×9 grid has 8 rows"),
        (f"{NINE}\n55{'.' * 79}", "line 2: '5' is given twice in row 1"),
        ("1...\n....\n1...\n....", "line 3: '1' is given twice in column 1"),
        ("1....1..........", "twice in box 1"),
        (f"{NINE[:-1]}Z", "'Z' is no symbol of a 9×9"),
        (f"{NINE}\nx2xx1xxx3xx4xxx", "line 2 has 15 cells"),
        ("# nothing\npuzzle,solution\n", "holds no Sudoku"),
        ("1q34qq1q2qqqqqq1", "line 1"),
        (f'{{"a": 1,\n"b": ["{NINE}",\n"{NINE[1:]}"]}}', "line 3 has 80 cells"),
        (f'<a>\n<game data="{NINE}"></a>', "line 2: not valid XML"),
        (f'{{"puzzle": "{NINE}",}}', "not valid JSON.*line 1"),
        (f'{{"p": "{NINE}"}}\n{{"p": "{NINE[:-1]}Z"}}', "line 2: 'Z' is no symbol"),
        ('{"p": "1.34..1.2......1"}\n{"p": "1.34..1.2.....1"}', "line 2 has 15 cells"),
        (f"{NINE[1:]},{spelt(solved(9))}", "line 1 has 80 cells"),
        (f"{NINE}\nqqz{NINE[3:].replace('.', '0')}", "line 2: 'q' is no symbol"),
        ("1" * 30_000, "longer than"),
    ],
)
def test_a_fault_is_reported_by_line(text, words):
    with pytest.raises(BadInput, match=words):
        parse_puzzles(text)


@settings(max_examples=300)
@given(st.sampled_from([*FORMS]), st.integers(0, 200), st.integers(0, 5), st.text(max_size=4))
def test_a_damaged_file_is_read_or_refused(form, at, cut, inserted):
    text = FORMS[form](puzzle(9))
    with suppress(BadInput):
        for found in parse_puzzles(text[:at] + inserted + text[at + cut :]):
            assert found.grid.max() <= len(found.grid)


FIRST, SECOND = "1.34..1.2......1", ".2..3....4.1..4."


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([FIRST, SECOND]),
        f"'{FIRST}', '{SECOND}'",
        f"{FIRST.replace('.', 'o')}\n{SECOND}",
        f'{{"puzzle": "{FIRST}"}}\n{{"puzzle": "{SECOND}"}}\n',
        json.dumps({"puzzles": [FIRST, SECOND], "solutions": [spelt(solved(4))] * 2}),
        f'<opensudoku><game data="{FIRST}"/>\n<game data="{SECOND}"/></opensudoku>',
    ],
)
def test_no_puzzle_is_lost_or_invented(text):
    assert [spelt(found.grid) for found in parse_puzzles(text)] == [FIRST, SECOND]


def test_the_commands_own_output_reads_back():
    line = json.dumps({"grid": solved(9).tolist(), "valid": True})
    assert [p.grid.tolist() for p in parse_puzzles(f"{line}\n{line}")] == [solved(9).tolist()] * 2


def test_a_title_may_have_a_puzzles_length():
    assert len(parse_puzzles(f"SundayPuzzle2024\n{FIRST}")) == 1


DOCUMENTS = {
    "JSON with null": lambda g: json.dumps(np.where(g > 0, g, None).tolist()),
    "JSON under a key": lambda g: json.dumps({"id": 7, "tags": ["easy"], "board": g.tolist()}),
    "JSON, flat": lambda g: json.dumps({"size": [len(g)] * 2, "cells": g.ravel().tolist()}),
    "JSON rows": lambda g: json.dumps(spelt(g, rows="\n").split(), indent=1),
    "JSON with a solution": lambda g: json.dumps(
        {"puzzle": spelt(g), "solution": spelt(solved(len(g)))}, indent=2
    ),
    "OpenSudoku": lambda g: f'<a><name>1</name><game data="{spelt(g, "0")}"/></a>',
    "XML text": lambda g: "<?xml version='1.0'?>\n<grid>\n" + spelt(g, rows="\n") + "\n</grid>",
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("form", DOCUMENTS)
def test_each_document_reads_alike(form, size):
    (found,) = parse_puzzles(DOCUMENTS[form](puzzle(size)))
    assert (found.grid == puzzle(size)).all()


@settings(max_examples=200)
@given(st.sampled_from([*DOCUMENTS]), st.integers(0, 200), st.integers(0, 5), st.text(max_size=4))
def test_a_damaged_document_is_read_or_refused(form, at, cut, inserted):
    text = DOCUMENTS[form](puzzle(9))
    with suppress(BadInput):
        assert parse_puzzles(text[:at] + inserted + text[at + cut :])
