"""compare."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import dfst_lib
from dfst_lib.cli.options import TaskOption

app = Typer()


@app.command()
def compare(
    models: Annotated[
        list[str], Argument(metavar="MODEL...", help="Run folders, shipped names or agent tables.")
    ],
    eval_digits: Annotated[int | None, Option(help="The longest length to test.")] = None,
    task: TaskOption = None,
    samples: Annotated[int, Option(help="Random inputs at each length.")] = 50,
    hard: Annotated[bool, Option("--hard", help="Test on the task's hard inputs.")] = False,
    out: Annotated[Path | None, Option(help="A new CSV file: a row a model and length.")] = None,
    plot: Annotated[Path | None, Option(help="A new PNG, SVG or PDF file.")] = None,
) -> None:
    """Measure accuracy against length on the same inputs, and print each setting's mean."""
    table = dfst_lib.compare(**locals(), progress=True)
    means = table.pivot_table("accuracy", "setting", "length", sort=False).rename_axis(None)
    print(means.to_string(float_format="{:.3f}".format))
