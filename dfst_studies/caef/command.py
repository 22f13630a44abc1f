"""caef solve."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from dfst_lib.api import studies
from dfst_lib.cli.solving import MINUS_IS_TEXT, refuse_unknown_options
from dfst_lib.errors import BadInput

app = Typer(add_completion=False, rich_markup_mode=None)


def _show(query: Any) -> None:
    print(f"{query.adapter:>15}  " + query.reply.replace("\n", "\n" + 17 * " "), file=sys.stderr)


@app.command(context_settings=MINUS_IS_TEXT)
def solve(
    problem: Annotated[
        list[str] | None,
        Argument(metavar="[PROBLEM]", help='Such as "85+7" or "What is 85 // 7?".'),
    ] = None,
    file: Annotated[Path | None, Option(help="Solve each line of this file.")] = None,
    model: Annotated[
        Path | None,
        Option(help="A weights file, or a folder of peft adapters. By default the shipped model."),
    ] = None,
    max_queries: Annotated[
        int | None, Option(help="Give up after this many queries; by default 10,000.")
    ] = None,
    trace: Annotated[bool, Option("--trace", help="Show each reply on standard error.")] = False,
    method: Annotated[
        str | None,
        Option(
            metavar="long|paper",
            help="Multiply and divide digit by digit, or by the paper's repeated addition. "
            "By default long; with --model, paper.",
        ),
    ] = None,
) -> None:
    """Let the model work out two whole numbers with +, -, *, //, >, < or == between them."""
    refuse_unknown_options(problem or ())
    if bool(problem) == (file is not None):
        raise BadInput('give either a problem, such as "85+7", or --file')
    options: dict[str, Any] = {"method": method, "watch": _show if trace else None}
    if max_queries is not None:
        options["max_queries"] = max_queries
    if file is None:
        print(studies.solve_caef(" ".join(problem or ()), model, **options))
    else:
        for answer in studies.solve_caef_file(file, model, **options):
            print(answer, flush=True)
