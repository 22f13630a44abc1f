"""Inputs as text: one a line, with `/` between the rows of a 2D input."""

import re
import warnings
from collections.abc import Callable
from itertools import takewhile
from typing import TypeVar

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, read_lines
from dfst_lib.grid.table import BLANK, encode

Parsed = TypeVar("Parsed")
TITLE_LINES = 3
PART = r"[^\W_xλ]+"  # letters and digits, but for the times sign and the blank
NUMBERED = re.compile(r'([0-9]{1,9})"?( *\t| ) *"?([^\t]{2,})')


def check_spacing(text: str, harmless: str) -> None:
    """Warn where dropping white space joins two words or numbers, unless the whole is `harmless`.

    A tab between two is refused, as it divides the columns of a spreadsheet.
    """
    for match in re.finditer(rf"{PART}(?:\s+{PART})*", text):
        if len(parts := match[0].split()) == 1 or re.fullmatch(harmless, match[0]):
            continue
        if "\t" in match[0] and max(map(len, parts)) > 1:
            raise BadInput(
                f"{excerpt(text)} has a tab inside {excerpt(match[0])}, so it looks like several "
                "columns; give just the one with the input"
            )
        message = (
            f"white space is dropped, so {excerpt(match[0])} is read as {excerpt(''.join(parts))}"
        )
        warnings.warn(message, DFSTWarning, stacklevel=2)


def parse_input(text: str, symbols: str, rows: bool = True) -> str:
    """`text` as it is laid on the grid. What is not in `symbols` is read as people mean it."""
    typed, text = text, "".join(text.split()).replace("_", BLANK)
    if "=" not in symbols:
        text = text.removesuffix("=")
    if "x" in symbols:
        text = text.translate({ord(sign): "x" for sign in "*×" if sign not in symbols})
    if not text:
        raise BadInput("the input is empty")
    encode(text, symbols + "/" * rows)
    check_spacing(typed, harmless=r"\w(?:[ \t]+\w)*")  # symbols, one by one
    return text


def _is_title(line: str, symbols: str) -> bool:
    """Words, in letters that no input could hold."""
    foreign = [letter for letter in line if letter.isalpha() and letter not in symbols]
    return len(foreign) >= 3 and not re.search(r"\d\s*[-+*×]\s*\w|\w\s*[+*×]\s*\d", line)


def _without_numbers(
    path: PathLike, lines: list[tuple[int, str]], symbols: str
) -> list[tuple[int, str]]:
    """Drop a first column that counts the lines. Before a space, it may be part of an input."""
    titles = list(takewhile(lambda line: _is_title(line[1], symbols), lines[:TITLE_LINES]))
    body = lines[len(titles) :]
    found = [match for _, line in body if (match := NUMBERED.fullmatch(line))]
    counts = [int(match[1]) for match in found]
    if not body or counts not in ([*range(len(body))], [*range(1, len(body) + 1)]):
        return lines
    if all("\t" in match[2] for match in found):
        warnings.warn(f"{path}: took the first column for line numbers", DFSTWarning, stacklevel=3)
        return titles + [(line[0], match[3]) for line, match in zip(body, found, strict=True)]
    if len(body) > 1:
        message = f"{path}: the lines look numbered, but each number is read as part of its input"
        warnings.warn(f"{message}; put a tab after it to skip it", DFSTWarning, stacklevel=3)
    return lines


def read_inputs(path: PathLike, symbols: str, parse: Callable[[str], Parsed]) -> list[Parsed]:
    """`parse` each line, less the quotes and empty cells that a spreadsheet adds.

    Comments that start with `#` are passed over, and so, with a warning, are a title and a
    column of line numbers.
    """
    padding = "".join(mark for mark in '",;\t ' if mark not in symbols)
    inputs: list[Parsed] = []
    titles: list[str] = []
    lines = [(number, line.strip(padding)) for number, line in read_lines(path)]
    lines = [(n, line) for n, line in lines if line and (line[0] != "#" or "#" in symbols)]
    for number, line in _without_numbers(path, lines, symbols):
        try:
            inputs.append(parse(line))
        except BadInput as error:
            if inputs or len(titles) == TITLE_LINES or not _is_title(line, symbols):
                raise BadInput(f"{path}, line {number}: {error}") from None
            titles.append(f"{path}, line {number}: took {excerpt(line)} for a title")
    if not inputs:
        raise BadInput(f"{path} holds no inputs")
    for title in titles:
        warnings.warn(title, DFSTWarning, stacklevel=2)
    return inputs
