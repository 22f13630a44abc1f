"""The command `dfst caef solve`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from dfst_lib.cli.solving import MINUS_IS_TEXT, refuse_unknown_options
from dfst_lib.errors import BadInput
from dfst_studies.caef.driver import MAX_QUERIES, Query
from dfst_studies.caef.solve import Method, solve_caef, solve_caef_file

app = Typer(add_completion=False, rich_markup_mode=None)


def _show(query: Query) -> None:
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
    max_queries: Annotated[int, Option(help="Give up after this many queries.")] = MAX_QUERIES,
    trace: Annotated[bool, Option("--trace", help="Show each reply on standard error.")] = False,
    method: Annotated[
        Method | None,
        Option(
            help="Multiply and divide digit by digit, or by the paper's repeated addition. "
            "By default long; with --model, paper.",
        ),
    ] = None,
) -> None:
    """Let the model work out two whole numbers with +, -, *, //, >, < or == between them."""
    refuse_unknown_options(problem or ())
    if bool(problem) == (file is not None):
        raise BadInput('give either a problem, such as "85+7", or --file')
    watch = _show if trace else None
    if file is None:
        text = " ".join(problem or ())
        print(solve_caef(text, model, max_queries=max_queries, watch=watch, method=method))
        return
    for answer in solve_caef_file(file, model, max_queries=max_queries, watch=watch, method=method):
        print(answer, flush=True)
