"""Inputs as text: one a line, with `/` between the rows of a 2D input."""

import re
import warnings
from collections.abc import Callable
from typing import TypeVar

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, read_lines
from dfst_lib.grid.table import BLANK, encode

Parsed = TypeVar("Parsed")
TITLE_LINES = 3


def parse_input(text: str, symbols: str, rows: bool = True) -> str:
    """`text` as it is laid on the grid. What is not in `symbols` is read as people mean it."""
    text = "".join(text.split()).replace("_", BLANK)
    if "=" not in symbols:
        text = text.removesuffix("=")
    if "x" in symbols:
        text = text.translate({ord(sign): "x" for sign in "*×" if sign not in symbols})
    if not text:
        raise BadInput("the input is empty")
    encode(text, symbols + "/" * rows)
    return text


def _is_title(line: str, symbols: str) -> bool:
    """Words, in letters that no input could hold."""
    foreign = [letter for letter in line if letter.isalpha() and letter not in symbols]
    return len(foreign) >= 3 and not re.search(r"\d\s*[-+*×]\s*\w|\w\s*[+*×]\s*\d", line)


def read_inputs(path: PathLike, symbols: str, parse: Callable[[str], Parsed]) -> list[Parsed]:
    """`parse` each line, less the quotes and empty cells that a spreadsheet adds.

    Comments that start with `#` are passed over, and so, with a warning, is a title.
    """
    padding = "".join(mark for mark in '",;\t ' if mark not in symbols)
    inputs: list[Parsed] = []
    titles: list[str] = []
    for number, line in read_lines(path):
        if not (line := line.strip(padding)) or (line[0] == "#" and "#" not in symbols):
            continue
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
