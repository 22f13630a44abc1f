"""The command `dfst sudoku solve`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import dfst_lib
from dfst_lib.cli.options import AsJson
from dfst_lib.errors import DFSTError

app = Typer(add_completion=False, rich_markup_mode=None)


@app.command()
def solve(
    file: Annotated[
        Path, Argument(metavar="FILE", help="4×4, 9×9, 16×16 or 25×25 puzzles, as lines or grids.")
    ],
    steps: Annotated[
        int | None,
        Option(help="The most steps for a puzzle; by default 14 or 20, and 64 above 9×9."),
    ] = None,
    model: Annotated[
        str, Option(help="grouped, serrm, serrm-base, serrm-spread, hinted, or a model's file.")
    ] = "grouped",
    as_json: AsJson = False,
    as_published: Annotated[
        bool,
        Option(
            "--as-published",
            help="Use none of our test-time corrections; with --model serrm, the paper's method.",
        ),
    ] = False,
) -> None:
    """Let a network solve each puzzle. Exit status 1 if any of its grids is not valid."""
    count, failures, first = 0, 0, 0
    for count, answer in enumerate(dfst_lib.solve_sudoku(file, steps, model, as_published), 1):
        if as_json:
            print(json.dumps({"grid": answer.grid, "valid": answer.valid}), flush=True)
        else:
            print("\n" * (count > 1) + str(answer), flush=True)
        if not answer.valid:
            failures, first = failures + 1, first or answer.line
    if failures:
        raise DFSTError(
            f"the network's grid is not valid for {failures:,} of {count:,} puzzles, first at line "
            f"{first}; more --steps may help, unless the puzzle has no solution"
        )
