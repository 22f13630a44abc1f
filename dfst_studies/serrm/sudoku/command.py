"""The command `dfst sudoku solve`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from dfst_lib.cli.options import AsJson
from dfst_lib.errors import DFSTError
from dfst_studies.serrm.sudoku.solve import SECONDS, solve_sudoku

app = Typer(add_completion=False, rich_markup_mode=None)


@app.command()
def solve(
    file: Annotated[
        Path, Argument(metavar="FILE", help="4×4, 9×9, 16×16 or 25×25 puzzles, as lines or grids.")
    ],
    model: Annotated[
        str, Option(help="ours, serrm (the paper's network), or a model's file.")
    ] = "ours",
    seconds: Annotated[float, Option(help="The time limit for each puzzle.")] = SECONDS,
    steps: Annotated[
        int | None,
        Option(help="The most steps for a puzzle; for serrm by default 128, or 8 above 9×9."),
    ] = None,
    as_json: AsJson = False,
    as_published: Annotated[
        bool, Option("--as-published", help="Ignore any test-time corrections in a model's file.")
    ] = False,
) -> None:
    """Let a network solve each puzzle. Exit status 1 if any of its grids is not valid."""
    answers = solve_sudoku(file, steps, model, as_published, seconds=seconds, progress=True)
    count, impossible, unsolved = 0, list[int](), list[int]()
    for count, answer in enumerate(answers, 1):
        if as_json:
            verdict = {"valid": answer.valid} | ({"impossible": True} if answer.impossible else {})
            print(json.dumps({"grid": answer.grid, **verdict}), flush=True)
        else:
            print("\n" * (count > 1) + str(answer), flush=True)
        if not answer.valid:
            (impossible if answer.impossible else unsolved).append(answer.line)

    def which(lines: list[int]) -> str:
        return f"{len(lines):,} of {count:,} puzzles, first at line {lines[0]}"

    faults = [f"there is no solution to {which(impossible)}"] if impossible else []
    if unsolved:
        advice = "more --seconds or --steps may help" if model == "ours" else "try --model ours"
        faults.append(f"the network's grid is not valid for {which(unsolved)}; {advice}")
    if faults:
        raise DFSTError("; and ".join(faults))
