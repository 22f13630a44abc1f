"""The command `discover`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import dfst_lib
from dfst_lib.cli.options import AsJson

app = Typer()


@app.command()
def discover(
    examples: Annotated[
        str,
        Argument(
            metavar="EXAMPLES|TASK",
            help="A CSV file with the columns input and output, or a task such as coladd2.",
        ),
    ],
    out: Annotated[Path | None, Option(help="The new folder; by default one in runs/.")] = None,
    task: Annotated[
        str | None, Option(help="The task that a file's examples are of, to prove the table.")
    ] = None,
    seconds: Annotated[float, Option(help="How long to search at most.")] = 600,
    seed: int = 0,
    states: Annotated[int, Option(help="The most states to use in each row of the grid.")] = 10,
    train: Annotated[
        bool, Option("--train", help="Also train a softmax DFST, and prove its weights.")
    ] = False,
    jobs: Annotated[int | None, Option(help="Threads; by default one for each core.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find a table from inputs and outputs alone, and prove it if the task has a specification."""
    options = {name: value for name, value in locals().items() if name != "as_json"}
    result = dfst_lib.discover(**options, progress=True)
    print(json.dumps(result.to_json()) if as_json else result)
    raise Exit(int(not result.found or bool(result.training and result.training.failed)))
