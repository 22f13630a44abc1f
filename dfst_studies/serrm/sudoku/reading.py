"""Read Sudoku puzzles in the forms that `book/formats.md` lists.

A line of plain text is a title, a row of a grid, or one or more whole puzzles. The values of a
JSON or XML document are read as plain text.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from math import isqrt
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike, read_text
from dfst_studies.serrm.sudoku.documents import puzzle_values

SIZES = 4, 9, 16, 25
LENGTHS = {*SIZES, *(size * size for size in SIZES)}  #: of a row, or of a whole puzzle
SYMBOLS = "123456789" + ascii_uppercase[:16]
HEXADECIMAL = "0123456789ABCDEF"
BLANKS = {"", ".", "0", "00", "0.0", "-1", "-", "--", "..", "_", "__", "*", "?", "·"}
LONGEST_LINE = 20_000

_IGNORED = re.compile(r"""(#|//).*|^\s*(```|%|sep=).*|["'\[\](){}\u200b\ufeff\x1a]""")
_MISSING = re.compile(r"(?:^|(?<=[,;\t])) ?(?:nan|NaN|NA|null|None)(?=[,;\t]|$)")
_RULING = re.compile(r"[|/!+\u2500-\u257f]")
_BORDER = re.compile(r"[-=+|:*_~.' \u2500-\u257f]*[-=+\u2500-\u257f]{2}[-=+|:*_~.' \u2500-\u257f]*")
_LONE_NUMBER = re.compile(r"[1-9]\d?[.:]?[\s,;]*")
_CELL = re.compile(r".{0,2}|\d\d?\.0")


class Puzzle(NamedTuple):
    """One puzzle of a file."""

    line: int
    grid: np.ndarray  #: uint8 [N, N], with 0 for a blank
    solution: np.ndarray | None = None  #: if the file gives one beside it
    symbols: str = SYMBOLS  #: how the file writes 1, 2, …, if it uses one character for each


class _Line(NamedTuple):
    number: int
    cells: list[str]  #: none, for a title
    doubtful: bool = False  #: it is a row with one given or none; or else a label, gap or border


def _values(cells: list[str], size: int) -> tuple[np.ndarray, str]:
    """The cells as numbers, with 255 for one that is none; and the symbols in use."""
    used, symbols = {cell.upper() for cell in cells}, SYMBOLS
    if size > 9 and not any(cell.isdigit() for cell in used - BLANKS):
        symbols = ascii_uppercase
    elif size == 16 and "0" in used and len(used & BLANKS) > 1 and used - BLANKS <= {*HEXADECIMAL}:
        symbols = HEXADECIMAL
    known = dict.fromkeys([*BLANKS, "X", "O"], 0) | {s: n for n, s in enumerate(symbols[:size], 1)}
    for cell in used - set(known):
        if match := re.fullmatch(r"([0-9]{1,2})(\.0)?", cell):
            known[cell] = int(match[1])
    return np.array([known.get(cell.upper(), 255) for cell in cells], np.uint8), symbols


def _cells(text: str) -> list[str]:
    """A line's cells. They are divided by commas, tabs or bars; by spaces; or not at all."""
    bare = _RULING.sub(" ", text)
    fields = re.split(r"[,;\t]", bare) if re.search(r"[,;\t]", text) else _RULING.split(text)[1:-1]
    fields = [field.strip() for field in fields]
    if len(fields) - 1 in LENGTHS and not fields[-1]:  # the line ends with a delimiter
        fields.pop()
    if len(fields) in LENGTHS and all(map(_CELL.fullmatch, fields)):
        return fields
    words = re.findall(r"[^\s,;]+", bare)
    paired = len(words) in (2, 8)  # as in "1. .4", a row of 4×4 with a space between its boxes
    return words if all(map(_CELL.fullmatch, words)) and not paired else [*"".join(words)]


def _is_whole_puzzle(field: str) -> bool:
    """Whether a field is a puzzle, even a mistyped one, and not a name or a rating."""
    strays = set(re.findall(r"[^-\d._*?·]", field))
    likely = len(field) == 81 or len(field) > 200 or len(strays) <= 1
    return likely and bool(re.fullmatch(r"[-\w.*?·]{12,}", field))


def _whole_puzzles(fields: list[str]) -> list[str]:
    """The puzzles among a line's fields. Beside one, a shorter number is a label."""
    found = [*filter(_is_whole_puzzle, dict.fromkeys(fields))]
    large = [field for field in found if len(field) > 40]
    return large or [field for field in found if len(field) == 16] or found


def _is_title(fields: list[str], cells: list[str]) -> bool:
    """Whether a line is words or a table's header, and cannot be a row."""
    size = len(cells) if len(cells) in SIZES else isqrt(len(cells))
    if len(cells) in LENGTHS and _values(cells, size)[0].max() <= size:
        return False
    has_word = any(re.search(r"[^\W\d_]{3}", field) for field in fields)
    mostly_cells = 2 * sum(len(field) <= 2 for field in fields) >= len(fields) + 4
    return (has_word and not mostly_cells) or all(re.fullmatch(r"[^\W\d_]\w*", f) for f in fields)


def _lines(text: str, name: str, first: int) -> Iterator[_Line]:
    """The cells of each line. A line of a table comes once for each puzzle in it."""
    for number, line in enumerate(text.split("\n"), first):
        if len(line) > LONGEST_LINE:
            raise BadInput(f"{name}, line {number}: longer than {LONGEST_LINE:,} characters")
        line = _MISSING.sub("0", _IGNORED.sub("", line).replace("\xa0", " "))
        cells, fields = _cells(line), re.findall(r"[^\s,;:]+", line)
        border = _BORDER.fullmatch(line.strip())
        if border or not any(cells) or _LONE_NUMBER.fullmatch(line.strip(" ")):
            if len(cells) in SIZES and (not border or set(cells) == {"-"}):
                yield _Line(number, cells, doubtful=True)
        elif (whole := _whole_puzzles(fields)) and len(cells) not in LENGTHS - {*SIZES}:
            yield from (_Line(number, [*puzzle]) for puzzle in whole)
        else:
            yield _Line(number, [] if not whole and _is_title(fields, cells) else cells)


def _rows(name: str, lines: list[_Line], size: int) -> list[_Line]:
    """A run of lines, less the gaps, labels and borders among its rows.

    A doubtful line is a row, unless such lines divide all the grids, or all their bands of boxes.
    """
    box, period = isqrt(size), size + 1
    if len(lines) % period == size and all(line.doubtful for line in lines[size::period]):
        return [line for at, line in enumerate(lines) if at % period != size]
    labelled = next(line.doubtful and "" in line.cells for line in lines if any(line.cells))
    banded = all(line.doubtful for line in lines[box : period : box + 1])
    rows, gaps = list[_Line](), Counter[int]()  # the lines skipped before each row
    for line in lines:
        spare = line.doubtful and (labelled or set(line.cells) <= BLANKS)
        if spare and len(rows) % (box if banded and not any(line.cells) else size) == 0:
            gaps[len(rows)] += 1
        else:
            rows.append(line)
    between = [gaps[at] for at in range(size, len(rows), size)]
    if len(lines) % size == 0 and (len(rows) % size or not all(between)):
        return lines
    usual = min([*between, 1 + labelled])
    for at in range(0, len(rows) - size + 1, size):
        if rows[at + size - 1].doubtful and gaps[at] > (usual if at else labelled):
            where = f"{name}, line {rows[at].number}"
            raise BadInput(f"{where}: the line above may be a row or a gap; write blanks as dots")
    return rows


def _plain(text: str, name: str, first: int = 1) -> Iterator[list[_Line]]:
    """The lines of each puzzle: one, or one for each row."""
    lines = [*_lines(text, name, first)]
    if odd := next((line for line in lines if len(line.cells) not in {0, *LENGTHS}), None):
        raise BadInput(
            f"{name}, line {odd.number} has {len(odd.cells)} cells, but a puzzle has 16, 81, 256 "
            "or 625, and a row has 4, 9, 16 or 25"
        )
    # A line of dashes, or of empty cells, can be a row only where other rows have such blanks.
    used = {(len(line.cells), cell) for line in lines if not line.doubtful for cell in line.cells}
    lines = [
        line for line in lines if not line.doubtful or (len(line.cells), line.cells[-1]) in used
    ]
    for length, group in groupby(lines, lambda line: len(line.cells)):
        run = [*group]
        sure = [line for line in run if line.cells and not line.doubtful]
        large = length == 16 and sum(_values(line.cells, 16)[0].max() > 4 for line in sure)
        if length not in SIZES or (length == 16 and 2 * large <= len(sure)):
            yield from ([line] for line in sure)
        elif sure:
            rows = _rows(name, run, length)
            if short := len(rows) % length:
                raise BadInput(
                    f"{name}, line {rows[-short].number}: this {length}×{length} grid has "
                    f"{short} rows; check it and the grids before it"
                )
            yield from (rows[at : at + length] for at in range(0, len(rows), length))


def _puzzle(name: str, lines: list[_Line]) -> Puzzle:
    """The puzzle in these lines, if all its cells are symbols and none of them clash."""
    cells = [cell for line in lines for cell in line.cells]
    size = isqrt(len(cells))
    values, symbols = _values(cells, size)
    box, seen = isqrt(size), set[tuple[str, int, int]]()
    for index in np.flatnonzero(values).tolist():
        (row, column), value = divmod(index, size), int(values[index])
        in_box = row // box * box + column // box
        places = {("row", row, value), ("column", column, value), ("box", in_box, value)}
        if value > size or places & seen:
            where = f"{name}, line {lines[row % len(lines)].number}: {excerpt(cells[index])}"
            if value > size:
                raise BadInput(f"{where} is no symbol of a {size}×{size} puzzle")
            unit, at, _ = max(places & seen)
            raise BadInput(f"{where} is given twice in {unit} {at + 1}, so the givens clash")
        seen |= places
    return Puzzle(lines[0].number, values.reshape(size, size), None, symbols[:size])


def _solves(full: np.ndarray, puzzle: np.ndarray) -> bool:
    if full.shape != puzzle.shape or not full.all() or puzzle.all():
        return False
    return bool(((puzzle == 0) | (puzzle == full)).all())


def _with_solutions(found: list[tuple[str, Puzzle]]) -> Iterator[Puzzle]:
    """From grids and their keys. A full grid is a solution if it solves a neighbour, or its key
    calls it one."""
    grids = [puzzle.grid for _, puzzle in found]
    for at, (key, puzzle) in enumerate(found):
        beside = grids[at + 1 : at + 2] + grids[max(at - 1, 0) : at]
        named = puzzle.grid.all() and re.search("solution|solved|answer", key, re.IGNORECASE)
        if not (named or any(_solves(puzzle.grid, grid) for grid in beside)):
            solution = next((grid for grid in beside if _solves(grid, puzzle.grid)), None)
            yield puzzle._replace(solution=solution)


def parse_puzzles(text: str, name: str = "the text") -> list[Puzzle]:
    """All the puzzles in `text`, or an error that names the line at fault.

    >>> parse_puzzles("1.|.4\\n..|1.\\n--+--\\n2.|..\\n..|.1")[0].grid[0].tolist()
    [1, 0, 0, 4]
    """
    if (values := puzzle_values(text, name)) is None:
        by_line = groupby(_plain(text, name), lambda lines: lines[0].number)
        groups = [[("", _puzzle(name, lines)) for lines in group] for _, group in by_line]
    else:
        groups = [[(v.key, _puzzle(name, p)) for v in values for p in _plain(v.text, name, v.line)]]
    if not (puzzles := [puzzle for group in groups for puzzle in _with_solutions(group)]):
        raise BadInput(f"{name} holds no Sudoku puzzle")
    return puzzles


def read_puzzles(path: PathLike) -> list[Puzzle]:
    """All the puzzles in a file."""
    return parse_puzzles(read_text(path), str(path))
