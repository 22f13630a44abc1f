"""solve, run, play."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import dfst_lib
from dfst_lib.cli.options import Model, TaskOption
from dfst_lib.errors import BadInput
from dfst_lib.files import require_new

app = Typer()
MaxSteps = Annotated[int | None, Option(help="Give up after this many steps.")]
MINUS_IS_TEXT = {"ignore_unknown_options": True}  # so that "-3+4" is refused for what it is


@app.command(context_settings=MINUS_IS_TEXT)
def solve(
    problem: Annotated[
        list[str] | None, Argument(metavar="[PROBLEM]", help='Such as "123+456".')
    ] = None,
    file: Annotated[Path | None, Option(help="Solve each line of this file.")] = None,
    base: Annotated[int | None, Option(help="By default 10, or the model's.")] = None,
    model: Annotated[str | None, Option(help="By default the shipped exact model.")] = None,
    task: TaskOption = None,
    max_steps: MaxSteps = None,
) -> None:
    """Let a model work out a problem on the grid, and print its answer."""
    if unknown := [word for word in problem or () if word[:2] == "--" and word[2:3].isalpha()]:
        raise BadInput(f"no such option: {unknown[0]}")
    if bool(problem) == (file is not None):
        raise BadInput('give either a problem, such as "123+456", or --file')
    if file is None:
        print(dfst_lib.solve(" ".join(problem or ()), base, model, task=task, max_steps=max_steps))
    else:
        for answer in dfst_lib.solve_file(file, base, model, task=task, max_steps=max_steps):
            print(answer, flush=True)


@app.command(context_settings=MINUS_IS_TEXT)
def run(
    table: Annotated[Path, Argument(metavar="TABLE.csv")],
    text: Annotated[str, Argument(metavar="INPUT", help="With / between rows and _ for a blank.")],
    max_steps: MaxSteps = None,
) -> None:
    """Run an agent table on one input, and print the final grid."""
    print(dfst_lib.run(table, text, max_steps))


@app.command()
def play(
    model: Model,
    problem: str,
    out: Annotated[Path, Option(help="The new HTML file.")],
    task: TaskOption = None,
) -> None:
    """Write a page that replays a model's run, beside its expert's."""
    require_new(out)
    dfst_lib.play(model, problem, task).save(out)
    print(out)
