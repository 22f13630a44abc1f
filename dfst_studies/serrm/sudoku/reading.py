"""Read Sudoku puzzles as people write them: as a line or a grid; bare, or in CSV, JSON or XML."""

import re
import warnings
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby, product
from math import isqrt
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, read_text
from dfst_studies.serrm.sudoku.documents import Part, document_parts

SIZES = 4, 9, 16, 25
COUNTS = tuple(size * size for size in SIZES)
SYMBOLS = "123456789" + ascii_uppercase[:16]
HEXADECIMAL = "0123456789ABCDEF"
BLANKS = {"", ".", "0", "00", "0.0", "-1", "-", "--", "..", "_", "__", "*", "?", "·"}
LONGEST_LINE = 20_000

_COMMENT = re.compile(r"(#|//).*|^\s*(```|%|sep=).*")
_WRAPPING = re.compile(r"""["'\[\](){}\u200b\ufeff]""")
_MISSING = re.compile(r"(?:^|(?<=[,;\t])) ?(?:nan|NaN|NA|null|None)(?=[,;\t]|$)")
_RULING = re.compile(r"[|/!+\u2500-\u257f]")
_BORDER = re.compile(r"[-=+|:*_~.' \u2500-\u257f]*[-=+\u2500-\u257f]{2}[-=+|:*_~.' \u2500-\u257f]*")


class Puzzle(NamedTuple):
    line: int
    grid: np.ndarray  #: uint8 [N, N], with 0 for a blank
    solution: np.ndarray | None = None  #: if the file gives one beside it
    symbols: str = SYMBOLS  #: how the file writes 1, 2, …, if it uses one character for each


class _Line(NamedTuple):
    number: int
    cells: list[str]  #: none, for a title
    solution: list[str] | None = None
    doubtful: bool = False  #: it is a row with one given or none; or else a label, gap or border


def _cells(text: str) -> list[str]:
    """The cells of a row or of a whole puzzle, by the first reading that gives a possible count."""
    delimited = [field.strip() for field in re.split(r"[,;\t]", _RULING.sub(" ", text))]
    words = re.split(r"[\s,;]+", _RULING.sub(" ", text).strip(" \t,;"))
    barred = [field.strip() for field in _RULING.split(text.strip())[1:-1]]
    readings = [
        cells
        for cells in (delimited, delimited[:-1] if not delimited[-1] else [], words, barred)
        if cells and all(len(cell) <= 2 or re.fullmatch(r"\d\d?\.0", cell) for cell in cells)
    ]
    readings.append([*"".join(words)])
    return next((cells for cells in readings if len(cells) in SIZES + COUNTS), readings[0])


def _blanks(cells: str) -> int:
    return sum(cell in BLANKS for cell in cells)


def _table_row(number: int, fields: list[str]) -> list[_Line]:
    """A line for each puzzle among fields of one length. One that solves another goes with it."""
    size = isqrt(len(fields[0]))
    grids = {field: _values([*field], size)[0] for field in fields}
    solutions = {p: s for s in grids for p in grids if _solves(grids[s], grids[p])}
    puzzles = [field for field in grids if field not in solutions.values()]
    return [_Line(number, [*p], [*solutions[p]] if p in solutions else None) for p in puzzles]


def _solves(full: np.ndarray, puzzle: np.ndarray) -> bool:
    if full.shape != puzzle.shape or not full.all() or puzzle.all():
        return False
    return bool(((puzzle == 0) | (puzzle == full)).all())


def _line(number: int, text: str) -> list[_Line]:
    fields = re.split(r"[\s,;:]+", text.strip())
    long = [f for f in fields if len(f) >= 12 and re.fullmatch(r"[-\w.*?·]*[\d.][-\w.*?·]*", f)]
    cells = _cells(text)
    if long and len(cells) not in COUNTS:  # a row of a table, with names or ratings beside it
        longest = max(map(len, long))
        count = longest if longest > 40 or 16 not in map(len, long) else 16
        if count in COUNTS or count > max(SIZES) or re.search(r"[A-Za-z]{3}", text) is None:
            counts = dict.fromkeys([count, *(n for n in COUNTS if n > 16)])
            alike = ([field for field in long if len(field) == n] for n in counts)
            return [line for same in alike if same for line in _table_row(number, same)]
    size = len(cells) if len(cells) in SIZES else isqrt(len(cells))
    is_row = len(cells) in SIZES + COUNTS and _values(cells, size)[0].max() <= size
    wordy = (
        re.search(r"[^\W\d_]{3}", text) and 2 * sum(len(f) <= 2 for f in fields) < len(fields) + 4
    )
    labels = all(re.fullmatch(r"[^\W\d_]\w*", field) for field in fields if field)
    # Digits, and one other sign for the blanks: a puzzle, though perhaps a faulty one.
    broken = re.fullmatch(r"\w{12,}", text.strip()) and len({*re.findall(r"\D", text.strip())}) < 2
    is_title = not (is_row or broken) and (labels or (wordy and not any(map(_blanks, long))))
    return [_Line(number, [] if is_title and any(fields) else cells)]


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


def _puzzle(name: str, lines: list[_Line]) -> Puzzle:
    """From one line, or from a line for each row."""
    cells = [cell for line in lines for cell in line.cells]
    size = isqrt(len(cells))
    values, symbols = _values(cells, size)
    box, seen = isqrt(size), set[tuple[str, int, int]]()
    for index in np.flatnonzero(values).tolist():
        (row, column), value = divmod(index, size), int(values[index])
        units = {("row", row), ("column", column), ("box", row // box * box + column // box)}
        places = {(*unit, value) for unit in units}
        if value > size or places & seen:
            where = f"{name}, line {lines[row % len(lines)].number}: {excerpt(cells[index])}"
            if value > size:
                raise BadInput(f"{where} is no symbol of a {size}×{size} puzzle")
            unit, at, _ = max(places & seen)
            raise BadInput(f"{where} is given twice in {unit} {at + 1}, so the givens clash")
        seen |= places
    solution = None
    if lines[0].solution:
        solution = _values(lines[0].solution, size)[0].reshape(size, size)
    return Puzzle(lines[0].number, values.reshape(size, size), solution, symbols[:size])


def _lines(text: str, name: str, first: int) -> Iterator[_Line]:
    lines = text.rstrip("\n\r ").split("\n")
    for number, line in enumerate(lines, start=first):
        if len(line) > LONGEST_LINE:
            raise BadInput(f"{name}, line {number}: longer than {LONGEST_LINE:,} characters")
        line = _WRAPPING.sub("", _COMMENT.sub("", line)).replace("\xa0", " ")
        line = _MISSING.sub("0", line)  # as pandas, R and JSON write an empty cell
        # A lone number before a puzzle is its box size or its place in a list.
        label = number - first + 1 < len(lines) and re.fullmatch(r"\s*[1-9]\d?[.:]?[\s,;]*", line)
        if label or _BORDER.fullmatch(line.strip()):
            cells = _cells(line)
            if len(cells) in SIZES and (label or set(cells) == {"-"}):
                yield _Line(number, cells, doubtful=True)
        elif line.strip(" "):
            for found in _line(number, line):
                if not found.cells and len(word := line.strip()) in COUNTS and word.isalnum():
                    message = f"{name}, line {number}: took {excerpt(word)} for a title"
                    warnings.warn(message, DFSTWarning, stacklevel=2)
                if any(found.cells) or len(found.cells) in (0, *SIZES):
                    yield found._replace(doubtful=bool(found.cells) and not any(found.cells))


def _without_strays(lines: list[_Line]) -> Iterator[_Line]:
    """A doubtful line can be a row only if the nearest sure line on one side is as long."""
    sure = [index for index, line in enumerate(lines) if not line.doubtful]
    for index, line in enumerate(lines):
        at = bisect_left(sure, index)
        if any(len(lines[near].cells) == len(line.cells) for near in sure[max(at - 1, 0) : at + 1]):
            yield line


def _grids(lines: list[_Line], size: int, labels: bool, gaps: int) -> list[list[_Line]]:
    """Cut lines into grids. With `labels`, a lone number before a grid is no row of it; nor is an
    empty line after a multiple of `gaps` rows, unless that is 0."""
    rows: list[_Line] = []
    for line in lines:
        period = gaps if set(line.cells) <= BLANKS else size * labels
        if not (line.doubtful and period and len(rows) % period == 0):
            rows.append(line)
    grids = [rows[at : at + size] for at in range(0, len(rows), size)]
    return [grid for grid in grids if not all(line.doubtful for line in grid)]


def _grid_puzzles(name: str, lines: list[_Line], size: int) -> list[Puzzle]:
    """By the one way to take the doubtful lines that gives whole grids with no clash."""
    ways = product((False, True), (0, size, isqrt(size)))
    cuts = {
        str([[row.number for row in grid] for grid in cut]): cut
        for cut in (_grids(lines, size, *way) for way in ways)
    }
    readings, faults = [], []
    for grids in (cut for cut in cuts.values() if all(len(grid) == size for grid in cut)):
        try:
            readings.append([_puzzle(name, grid) for grid in grids])
        except BadInput as fault:
            faults.append(fault)
    if len(readings) == 1:
        return readings[0]
    if readings:
        first = next(line.number for line in lines if line.doubtful)
        raise BadInput(
            f"{name}, line {first}: this may be a row or a gap; write its blanks as dots"
        )
    last = _grids(lines, size, True, size)[-1]
    short = BadInput(
        f"{name}, line {last[0].number}: this {size}×{size} grid has {len(last)} rows; "
        "check it and the grids before it"
    )
    raise faults[-1] if faults else short


def _block(name: str, lines: list[_Line]) -> Iterator[Puzzle]:
    """The puzzles in a run of lines that have one number of cells."""
    count, where = len(lines[0].cells), f"{name}, line {lines[0].number}"
    sure = [line for line in lines if not line.doubtful]
    if count not in SIZES + COUNTS:
        raise BadInput(
            f"{where} has {count} cells, but a puzzle has 16, 81, 256 or 625, "
            "and a row has 4, 9, 16 or 25"
        )
    large = count == 16 and sum(_values(line.cells, 16)[0].max() > 4 for line in sure)
    if count not in SIZES or (count == 16 and 2 * large <= len(sure)):
        yield from (_puzzle(name, [line]) for line in sure)
        return
    if not any("-" in line.cells for line in sure):  # then a line of dashes is a border
        lines = [line for line in lines if "-" not in line.cells]
    yield from _grid_puzzles(name, lines, count)


def _plain_puzzles(text: str, name: str, first: int = 1) -> list[Puzzle]:
    runs = groupby(_without_strays([*_lines(text, name, first)]), lambda line: len(line.cells))
    blocks = [[*lines] for count, lines in runs if count]
    blocks.sort(key=lambda lines: len(lines[0].cells) in SIZES + COUNTS)  # a bad count comes first
    return [puzzle for lines in blocks for puzzle in _block(name, lines)]


def _document_puzzles(parts: list[Part], name: str) -> list[Puzzle]:
    """A full grid is a solution if it solves the grid beside it, or is called one."""
    found = [(part, p) for part in parts for p in _plain_puzzles(part.text, name, part.line)]
    puzzles, solutions = [puzzle for _, puzzle in found], set[int]()
    for at, (part, full) in enumerate(found):
        beside = (near for near in (at - 1, at + 1) if 0 <= near < len(found))
        for near in beside:
            if puzzles[near].solution is None and _solves(full.grid, puzzles[near].grid):
                puzzles[near] = puzzles[near]._replace(solution=full.grid)
                solutions.add(at)
                break
        if full.grid.all() and re.search("solution|solved|answer", part.name, re.IGNORECASE):
            solutions.add(at)
    return [puzzle for at, puzzle in enumerate(puzzles) if at not in solutions]


def parse_puzzles(text: str, name: str = "the text") -> list[Puzzle]:
    """All the puzzles in `text`, or an error that names the line at fault.

    >>> parse_puzzles("1.|.4\\n..|1.\\n--+--\\n2.|..\\n..|.1")[0].grid[0].tolist()
    [1, 0, 0, 4]
    """
    parts = document_parts(text, name)
    if not (puzzles := _document_puzzles(parts, name) if parts else _plain_puzzles(text, name)):
        raise BadInput(f"{name} holds no Sudoku puzzle")
    return puzzles


def read_puzzles(path: PathLike) -> list[Puzzle]:
    return parse_puzzles(read_text(path), str(path))
