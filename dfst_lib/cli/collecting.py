"""collect."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import dfst_lib

app = Typer()


@app.command()
def collect(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Executed notebooks, or run folders.")
    ],
    out: Annotated[Path | None, Option(help="A new CSV file; by default it is printed.")] = None,
) -> None:
    """Make a table with a row for each executed notebook or run folder."""
    from dfst_lib.api.collecting import as_csv

    table = dfst_lib.collect(files, out)
    print(as_csv(table) if out is None else f"{out}\n", end="")
