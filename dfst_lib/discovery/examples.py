"""Examples: pairs of an input and the output that it should leave. They are all the search sees."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike
from dfst_lib.grid.inputs import without_spaces
from dfst_lib.grid.table import BLANK, MAX_SYMBOLS, alphabet, encode, symbol_from
from dfst_lib.grid.table_csv import at_line, read_columns, write_columns
from dfst_lib.tasks.base import Task

COLUMNS = "input", "output"
FEWEST, MOST = 6, 50_000
MAX_LENGTH, MAX_ROWS = 2_000, 8
DRAWS_PER_SYMBOL = 500
#: Of a task's inputs: the share that is drawn with sizes from the first number to the second.
SIZES = ((0.4, 1, 5), (0.58, 6, 20), (0.02, 21, 100))


class Packed(NamedTuple):
    """Examples as arrays of indices into their symbols. Each input is a rectangle, row by row."""

    rows: int
    widths: np.ndarray
    inputs: np.ndarray
    input_starts: np.ndarray
    outputs: np.ndarray
    output_starts: np.ndarray


def width_of(text: str) -> int:
    """How many columns an input has."""
    return max(map(len, text.split("/")))


def output_of(grid: str) -> str:
    """What is left on a grid, read row by row with the blanks skipped."""
    return grid.replace("\n", "").replace(BLANK, "")


class Examples:
    """Distinct pairs that agree with each other, narrowest first."""

    def __init__(self, pairs: Iterable[tuple[str, str]], source: str = "the examples") -> None:
        known: dict[str, str] = {}
        for text, output in pairs:
            _add(known, text, output)
        if not FEWEST <= len(known) <= MOST:
            raise BadInput(
                f"{source}: {len(known):,} different example(s), but the search needs from "
                f"{FEWEST} to {MOST:,}, as it holds the longest third back to test what it finds"
            )
        self.pairs = sorted(known.items(), key=lambda pair: width_of(pair[0]))
        self.symbols = alphabet(set("".join(known) + "".join(known.values())) - {"/"})
        if len(self.symbols) == MAX_SYMBOLS:
            raise BadInput(f"{source}: all {MAX_SYMBOLS} symbols are used, so none is spare")

    def __len__(self) -> int:
        return len(self.pairs)

    def packed(self) -> Packed:
        """The form that the kernel reads."""
        inputs, outputs = zip(*self.pairs, strict=True)
        rows, widths = 1 + max(text.count("/") for text in inputs), [*map(width_of, inputs)]
        boxes = [
            "".join(row.ljust(width, BLANK) for row in text.split("/")).ljust(rows * width, BLANK)
            for text, width in zip(inputs, widths, strict=True)
        ]

        def joined(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
            return encode("".join(texts), self.symbols), np.cumsum([0, *map(len, texts)])

        return Packed(rows, np.array(widths), *joined(boxes), *joined(outputs))


def _add(known: dict[str, str], text: str, output: str) -> None:
    """Take in one pair, unless it is malformed or contradicts an earlier one."""
    if not (isinstance(text, str) and isinstance(output, str)):
        raise BadInput(f"an example is two strings, not {excerpt((text, output))}")
    if max(len(text), len(output)) > MAX_LENGTH or text.count("/") >= MAX_ROWS:
        raise BadInput(
            f"{excerpt(text)} or its output is past the limit of {MAX_LENGTH:,} symbols, "
            f"or of {MAX_ROWS} rows"
        )
    text, output = (without_spaces(part).replace("_", BLANK) for part in (text, output))
    for symbol in set(text + output) - {"/"}:
        symbol_from(symbol)
    text = "/".join(row.rstrip(BLANK) for row in text.split("/")).rstrip("/") or BLANK
    output = output.strip(BLANK)
    if "/" in output or BLANK in output:
        raise BadInput(
            f"the output {excerpt(output)} has a / or a blank, but an output is what is left on "
            "the grid, read row by row with the blanks skipped"
        )
    if known.setdefault(text, output) != output:
        raise BadInput(
            f"the examples contradict each other: {excerpt(text)} gives both "
            f"{excerpt(known[text])} and {excerpt(output)}"
        )


def read_examples(path: PathLike) -> Examples:
    """The pairs in a CSV file with the columns `input` and `output`."""
    known: dict[str, str] = {}
    for number, (text, output) in read_columns(path, COLUMNS, "example", MOST):
        with at_line(path, number):
            if not (text and output):
                raise BadInput(f"the {COLUMNS[bool(text)]} is missing; write _ for an empty one")
            _add(known, text, output)
    return Examples(known.items(), str(path))


def write_examples(pairs: Iterable[tuple[str, str]], path: PathLike) -> None:
    """Write pairs in the form that `read_examples` reads."""
    write_columns(path, [COLUMNS, *((text, output or "_") for text, output in pairs)])


def draw_examples(task: Task, seed: int) -> Examples:
    """Many of a task's inputs, with their answers. Only `sample` and `answer` are used."""
    rng, known = np.random.default_rng(seed), dict[str, str]()

    def draw(count: int, smallest: int, largest: int) -> None:
        for size in rng.integers(smallest, largest + 1, count).tolist():
            text = task.sample(rng, size)
            if text not in known and len(text) <= MAX_LENGTH:
                known[text] = task.answer(text)

    draw(100, 1, 8)
    symbols = len(set("".join(known)) - {"/"}) + 1
    for share, smallest, largest in SIZES:
        draw(round(share * DRAWS_PER_SYMBOL * symbols), smallest, largest)
    return Examples(known.items(), task.name)
