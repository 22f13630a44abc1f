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
WORD = r"[^\W_xλ]+"  # letters and digits, but for the times sign and the blank
NUMBERED = re.compile(r'([0-9]{1,9})"?(\s+)"?([^\t]+)')


def without_spaces(text: str, harmless: str = "") -> str:
    """Drop white space. Refuse if that joins words or numbers, unless they match `harmless`."""
    for match in re.finditer(rf"{WORD}(?:\s+{WORD})*", text):
        if len(parts := match[0].split()) > 1 and not re.fullmatch(harmless, match[0]):
            raise BadInput(
                f"{excerpt(match[0])} has a space or tab inside, so it may or may not mean "
                f"{excerpt(''.join(parts))}; leave that out, or write _ if it is a blank cell"
            )
    return "".join(text.split())


def parse_input(text: str, symbols: str, rows: bool = True, spaced: bool = False) -> str:
    """`text` as it is laid on the grid. With `spaced`, `3 1 2` means `312`.

    A line break means `/`. Unless they are symbols, a last `=` is dropped and `*` or `×` is `x`.
    """
    text = "/".join(text.strip().splitlines())
    text = without_spaces(text, r"\w(?:\s+\w)*" if spaced else "").replace("_", BLANK)
    if "=" not in symbols:
        text = text.removesuffix("=")
    if "x" in symbols:
        text = text.translate({ord(sign): "x" for sign in "*×" if sign not in symbols})
    if not text:
        raise BadInput("the input is empty")
    encode(text, symbols + "/" * rows)
    return text


def _is_title(line: str, symbols: str) -> bool:
    """Whether a line has words that no input could hold, and is no sum such as `12 plus 5`."""
    foreign = [letter for letter in line if letter.isalpha() and letter not in symbols]
    sums = r"\d\s*-\s*\w|\w\s*[+*×]\s*\w|\d\s+[^\W\d]+(\s+by)?\s+\d"
    return len(foreign) >= 3 and not re.search(sums, line)


def _without_numbers(path: PathLike, lines: dict[int, str]) -> dict[int, str]:
    """Drop a column of line numbers. One that may be part of the inputs is refused."""
    found = [match for line in lines.values() if (match := NUMBERED.fullmatch(line))]
    offsets = {int(match[1]) - index for index, match in enumerate(found)}
    if len(found) < len(lines) or len(offsets) != 1:
        return lines
    if offsets <= {0, 1} and all("\t" in match[2] and match[3][1:] for match in found):
        warnings.warn(f"{path}: took the first column for line numbers", DFSTWarning, stacklevel=3)
        return {number: match[3] for number, match in zip(lines, found, strict=True)}
    if len(lines) > 1 and not any(match[3].startswith("000") for match in found):  # as in 1 000
        raise BadInput(
            f"{path}, line {min(lines)}: the lines look numbered; put a tab after each line "
            "number, or else leave that space out, or write _ if it is a blank cell"
        )
    return lines


def read_inputs(path: PathLike, symbols: str, parse: Callable[[str], Parsed]) -> dict[int, Parsed]:
    """`parse` each line, by its number, less the quotes and empty cells that a spreadsheet adds.

    Comments that start with `#` are skipped, and so, with a warning, are a title and line numbers.
    """
    padding = "".join(mark for mark in '",;\t ' if mark not in symbols)
    lines = {number: line.strip(padding) for number, line in read_lines(path)}
    lines = {n: line for n, line in lines.items() if line and (line[0] != "#" or "#" in symbols)}
    titles = [*takewhile(lambda n: _is_title(lines[n], symbols), [*lines][:TITLE_LINES])]
    body = _without_numbers(path, {n: line for n, line in lines.items() if n not in titles})
    inputs: dict[int, Parsed] = {}
    for number, line in (lines | body).items():
        try:
            inputs[number] = parse(line)
        except BadInput as error:
            if inputs or number not in titles or not body:
                raise BadInput(f"{path}, line {number}: {error}") from None
            message = f"{path}, line {number}: took {excerpt(line)} for a title"
            warnings.warn(message, DFSTWarning, stacklevel=2)
    if not inputs:
        raise BadInput(f"{path} holds no inputs")
    return inputs
