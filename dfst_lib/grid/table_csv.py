"""Agent tables as CSV, with the header `state,read,write,move,next_state`, and other such files."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, read_lines, write_atomic
from dfst_lib.grid.table import AgentTable, Rule, checked_rule

MAX_RULES = 1_000_000
HEADER_WITHIN = 20  # lines; what stands above the header is a title
MOVE_WORDS = {"UP": "U", "DOWN": "D", "LEFT": "L", "RIGHT": "R", "STAY": "S"}
FORMULA = re.compile(r"'*\s*[-=+@].", re.DOTALL)  # its start, after any marks that keep it text


def as_text(cell: str) -> str:
    """The cell, with a `'` before it if a spreadsheet would take it for a formula."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def _as_typed(cell: str) -> str:
    return cell.removeprefix("'") if FORMULA.match(cell) else cell


def _fields(line: str, delimiter: str) -> list[str]:
    row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [field.strip() for field in row]


def _column_names(fields: list[str]) -> list[str]:
    names = [re.sub(r"[\s_-]+", "", field.lower()) for field in fields]
    return ["next_state" if name == "nextstate" else name for name in names]


def _find_header(
    path: PathLike, lines: list[tuple[int, str]], columns: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The header's index in `lines`, its delimiter and its column names."""
    for index, (number, line) in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in ",;\t|":
            names = _column_names(_fields(line[:1000], delimiter))
            if set(columns) <= set(names):
                if twice := [name for name in columns if names.count(name) > 1]:
                    raise BadInput(f"{path}, line {number}: two columns are named {twice[0]}")
                return index, delimiter, names
            if len(missing := set(columns) - set(names)) == 1:
                raise BadInput(f"{path}, line {number}: the header has no column {min(missing)}")
    raise BadInput(f"{path} has no header line {','.join(columns)}")


def read_columns(
    path: PathLike, columns: Sequence[str], item: str, most: int
) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and its cells in these columns. A line holds one `item`, such as a rule.

    The delimiter, the order of the columns and the case of the header may be any.
    """
    lines = read_lines(path, strip=" ")
    if len(lines) > most + HEADER_WITHIN:
        raise BadInput(f"{path} has more than the limit of {most:,} {item}s")
    header, delimiter, names = _find_header(path, lines, columns)
    places = [names.index(name) for name in columns]
    for number, line in lines[header + 1 :]:
        with at_line(path, number):
            fields = _fields(line, delimiter)
            if not any(fields) or _column_names(fields) == names:
                continue
            if len(fields) <= max(places):
                raise BadInput(
                    f"the line is cut off, or is no {item}: it ends at {excerpt(fields[-1])}"
                )
            if any(fields[len(names) :]):
                raise BadInput(
                    f"the line has {len(fields)} fields, but the header has {len(names)}"
                )
        yield number, [_as_typed(fields[place]) for place in places]


@contextmanager
def at_line(path: PathLike, number: int) -> Iterator[None]:
    """Say where in a file a fault was found."""
    try:
        yield
    except (BadInput, csv.Error) as error:
        raise BadInput(f"{path}, line {number}: {error}") from None


def write_columns(path: PathLike, rows: Iterable[Iterable[str]]) -> None:
    """Write a header and lines that `read_columns` reads back unchanged."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_text, row) for row in rows)
    write_atomic(path, text.getvalue())


def read_table(path: PathLike) -> AgentTable:
    """Read a table, whatever its delimiter, column order or header case."""
    rules: list[Rule] = []
    first_seen: dict[tuple[str, str], int] = {}
    for number, cells in read_columns(path, Rule._fields, "rule", MAX_RULES):
        with at_line(path, number):
            state, read, write, move, next_state = cells
            move = MOVE_WORDS.get(move.upper(), move.upper())
            rule = checked_rule((state, read, write, move, next_state))
            if (first := first_seen.setdefault((rule.state, rule.read), number)) != number:
                raise BadInput(
                    f"state {excerpt(rule.state)} already has a rule for {rule.read!r}, "
                    f"on line {first}"
                )
        rules.append(rule)
    if not rules:
        raise BadInput(f"{path} has a header but no rules")
    states = {rule.state for rule in rules}
    if dead := next((r for r in rules if r.next_state not in states and not r.halts), None):
        where = f"{path}, line {first_seen[dead.state, dead.read]}"
        message = f"{where}: the state {excerpt(dead.next_state)} has no rules; is it misspelt?"
        warnings.warn(message, DFSTWarning, stacklevel=2)
    return AgentTable(rules)


def write_table(table: AgentTable, path: PathLike) -> None:
    """Write a table that `read_table` reads back unchanged."""
    write_columns(path, (Rule._fields, *table.rows))
