"""solve, run, convert, draw, play."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import dfst_lib
from dfst_lib.cli.options import AsJson, TaskOption
from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import require_new

if TYPE_CHECKING:
    from dfst_lib.machines.machine import Outcome

app = Typer()
MaxSteps = Annotated[int | None, Option(help="Give up after this many steps.")]
MINUS_IS_TEXT = {"ignore_unknown_options": True}  # so that "-3+4" is refused for what it is
Machine = Annotated[
    str,
    Argument(metavar="MACHINE", help="The file of a table or a Turing machine, or 1RB1LB_1LA1RZ."),
]
ModelOrMachine = Annotated[
    str, Argument(metavar="MODEL|MACHINE", help="A model, table or machine.")
]


def refuse_unknown_options(words: Iterable[str]) -> None:
    """Under `MINUS_IS_TEXT`, a misspelt option would pass for input."""
    if unknown := [word for word in words if word[:2] == "--" and word[2:3].isalpha()]:
        raise BadInput(f"no such option: {unknown[0]}")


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
    """Let a model work out a problem on the grid, check its answer, and print it."""
    refuse_unknown_options(problem or ())
    if bool(problem) == (file is not None):
        raise BadInput('give either a problem, such as "123+456", or --file')
    if file is None:
        print(dfst_lib.solve(" ".join(problem or ()), base, model, task=task, max_steps=max_steps))
    else:
        for answer in dfst_lib.solve_file(file, base, model, task=task, max_steps=max_steps):
            print(answer.replace("\n", "\t"), flush=True)  # one line for each


@app.command(context_settings=MINUS_IS_TEXT)
def run(
    table: Machine,
    text: Annotated[
        str | None,
        Argument(
            metavar="[INPUT]",
            help="With / between rows and _ for a blank. By default the one in the machine's file.",
        ),
    ] = None,
    max_steps: MaxSteps = None,
    universal: Annotated[
        bool, Option("--universal", help="Let the learned universal network interpret it.")
    ] = False,
    model: Annotated[
        str | None, Option(help="A network that learned the machine, or another universal one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a Turing machine or an agent table on one input, and print the final tape or grid."""
    from dfst_lib.machines.machine import Unfinished  # loads numpy, which --help does without

    refuse_unknown_options([table, text or ""])
    try:
        outcome = dfst_lib.run_machine(table, text, max_steps, universal=universal, model=model)
    except Unfinished as error:
        if max_steps:  # at the default limit, the tape may have 100 million cells
            _show(error.outcome, as_json)
        raise
    _show(outcome, as_json)
    print(
        f"stopped in the state {excerpt(outcome.state)}, at step {outcome.steps:,}", file=sys.stderr
    )


def _show(outcome: "Outcome", as_json: bool) -> None:
    fields = {key: value for key, value in outcome._asdict().items() if value is not None}
    print(json.dumps(fields) if as_json else outcome.report, flush=True)


@app.command()
def convert(
    machine: ModelOrMachine,
    out: Annotated[Path, Option(metavar="FILE.csv|.yaml|.jff", help="The new file.")],
    symbols: Annotated[str, Option(help="More symbols for the machine's wildcards to cover.")] = "",
) -> None:
    """Write a machine or a model as an agent table, or for turingmachine.io or JFLAP."""
    from dfst_lib.machines.writing import WRITERS  # loads numpy, which --help does without

    size = dfst_lib.convert(machine, out, symbols).diagram().summary
    print(out if out.suffix.lower() in WRITERS else f"{out}: {size}")  # the size is the table's


@app.command()
def draw(
    model: ModelOrMachine,
    out: Annotated[Path, Option(metavar="FILE.svg|.dot", help="The new file.")],
    task: Annotated[
        str | None, Option("--task", help="Name the states by a proof against this task's expert.")
    ] = None,
) -> None:
    """Draw the state diagram of a table or a Turing machine."""
    print(f"{out}: {dfst_lib.draw(model, out, task).summary}")


@app.command()
def play(
    model: ModelOrMachine,
    problem: str,
    out: Annotated[Path, Option(help="The new HTML file.")],
    task: TaskOption = None,
) -> None:
    """Write a page that replays a model's run, beside its expert's."""
    require_new(out, ".html", ".htm")
    dfst_lib.play(model, problem, task).save(out)
    print(out)
