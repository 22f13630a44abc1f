"""`solve_sudoku`. A network alone fills in a grid; the rules only judge it."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike
from dfst_lib.progress import progress_bar
from dfst_studies.serrm.sudoku.ours import weights
from dfst_studies.serrm.sudoku.ours.search import Settings, search
from dfst_studies.serrm.sudoku.reading import SYMBOLS, Puzzle, parse_puzzles, read_puzzles
from dfst_studies.serrm.sudoku.rules import is_valid
from dfst_studies.serrm.sudoku.search import has_no_solution

if TYPE_CHECKING:
    from dfst_studies.serrm.sudoku.model import Network

SECONDS = 60.0  #: the default limit for one puzzle
SERRM_STEPS = {4: 128, 9: 128, 16: 8, 25: 8}  #: by side, the default for any network but ours
FIRST_DOUBT = 256  # after so many steps, and at each doubling, ask whether a solution exists
PLAIN_GUESSES = 20  # that the plain solver may make for each step, a small share of the time

#: A network's grid after each of its steps on a puzzle. There is at least one.
Attempts = Callable[[np.ndarray], Iterator[np.ndarray]]


@dataclass(frozen=True)
class Answer:
    """The network's grid for one puzzle. It prints in the symbols of the puzzle's file."""

    grid: list[list[int]]
    valid: bool  #: it keeps the givens, and has each digit once in each row, column and box
    steps: int  #: how many the network took
    line: int  #: where the puzzle begins in its file
    symbols: str = SYMBOLS
    impossible: bool = False  #: a plain solver has shown that the puzzle has no solution

    def __str__(self) -> str:
        rows = [" ".join(self.symbols[digit - 1] for digit in row) for row in self.grid]
        warning = f"# not valid: the attempt at line {self.line}'s puzzle"
        warning += ", which has no solution" * self.impossible
        return "\n".join(rows if self.valid else [warning, *rows])


def _puzzles(given: PathLike | Iterable[Any]) -> list[Puzzle]:
    if isinstance(given, str | os.PathLike):
        return read_puzzles(given)
    try:
        items: list[Any] = list(given)
        if all(isinstance(item, Puzzle) for item in items):
            return items
        if all(isinstance(item, str) for item in items):
            text = "\n".join(item.rstrip("\r\n") for item in items)
        else:
            text = json.dumps(items, default=lambda array: array.tolist())
    except (TypeError, AttributeError):
        raise BadInput(f"puzzles must be a path, strings or grids, not {excerpt(given)}") from None
    return parse_puzzles(text, "the list")


def _attempts(
    model: "PathLike | Network", steps: int | None, as_published: bool, sides: set[int]
) -> Attempts:
    """Open the model, and check that it can play these sizes."""
    if isinstance(model, str | os.PathLike):
        path = weights.SHIPPED if model == "ours" else model
        if weights.holds_ours(path):
            ours = weights.load(path)
            return lambda grid: (step.grid for step in search(grid, ours, Settings()))
        if model != "serrm" and not Path(path).is_file():
            raise BadInput(f"there is no model file at {path}; the shipped are ours and serrm")
    from dfst_studies.serrm.sudoku.model import Network  # loads torch

    network = model if isinstance(model, Network) else Network.load(model)
    network = Network(network.model) if as_published or model == "serrm" else network
    if side := next((side for side in sorted(sides) if not network.takes(side)), None):
        raise BadInput(f"this model has no embedding for the digits of a {side}×{side} puzzle")
    return lambda grid: network.attempts(grid, steps or SERRM_STEPS[len(grid)])


def _answer(
    puzzle: Puzzle,
    attempts: Attempts,
    steps: int | None,
    seconds: float,
    tick: Callable[[int], Any],
) -> Answer:
    givens, doubt_at, impossible = puzzle.grid, FIRST_DOUBT, False
    for step, grid in enumerate(attempts(givens), 1):
        if step == 1:  # the first step of all may have had to compile the network
            deadline = time.monotonic() + seconds
        if (valid := is_valid(grid, givens)) or step == steps or time.monotonic() > deadline:
            break
        if step == doubt_at:
            if impossible := has_no_solution(givens, PLAIN_GUESSES * doubt_at):
                break
            doubt_at *= 2
        tick(step)
    if not (valid or impossible):
        impossible = has_no_solution(givens, PLAIN_GUESSES * max(step, FIRST_DOUBT))
    return Answer(grid.tolist(), valid, step, puzzle.line, puzzle.symbols, impossible)


def solve_sudoku(
    puzzles: PathLike | Iterable[Any],
    steps: int | None = None,
    model: "PathLike | Network" = "ours",
    as_published: bool = False,
    *,
    seconds: float = SECONDS,
    progress: bool = False,
) -> Iterator[Answer]:
    """Let a network solve each puzzle. It stops at its first valid grid.

    Args:
        puzzles: A file's path; or a list of its lines, such as `["1..4..1.2......1"]`; or a list
            of grids, with 0 for a blank. All are checked before any is tried.
        steps: The most steps for a puzzle. By default "ours" has no such limit, and the other
            networks have 128, or 8 above 9×9.
        model: "ours", "serrm" (the paper's network), or the path of a model's file.
        as_published: Ignore any test-time corrections in that file. The shipped models have none.
        seconds: The time limit for each puzzle.
        progress: Show a progress bar on standard error.

    Returns:
        An answer for each puzzle, as each is ready. It has the network's `grid`, whether that is
        `valid`, the `steps` taken, and whether the puzzle was shown to be `impossible`.

    Raises:
        BadInput: If a puzzle, the model or a limit is faulty.
    """
    if steps is not None and (not isinstance(steps, int) or steps < 1):
        raise BadInput(f"steps must be a whole number, at least 1, not {steps!r}")
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise BadInput(f"seconds must be a number above 0, not {seconds!r}")
    found = _puzzles(puzzles)
    attempts = _attempts(model, steps, as_published, {len(puzzle.grid) for puzzle in found})

    def answers() -> Iterator[Answer]:
        options = {"desc": "solving", "unit": "puzzle", "delay": 1, "miniters": 0}
        with progress_bar(progress, total=len(found), smoothing=0, **options) as bar:

            def tick(step: int) -> None:
                bar.set_postfix_str(f"step {step:,}", refresh=False)
                bar.update(0)

            for puzzle in found:
                answer = _answer(puzzle, attempts, steps, seconds, tick)
                bar.update()
                if progress and sys.stderr.isatty():
                    bar.clear()  # so that the answer is not printed beside it
                yield answer

    return answers()
