"""train, traces, cover, eval."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import dfst_lib
from dfst_lib.cli.options import AsJson, Device, Model, TaskOption
from dfst_lib.learn.recipes import RECIPES

TASK_HELP = (
    "addR, multR or subR for a base R from 2 to 16, sort10, search2, maze, universal, "
    "or path/to/file.py:Name. For a task with no expert, such as coladd2, see dfst discover."
)
TaskName = Annotated[str | None, Argument(metavar="[TASK]", help=TASK_HELP, show_default=False)]
Agent = Annotated[
    str | None, Option(metavar="MACHINE", help="A table or a Turing machine, in place of a task.")
]
Inputs = Annotated[Path | None, Option(help="Inputs for --agent, one a line.")]
Samples = Annotated[int | None, Option(help="How many traces.")]
MaxDigits = Annotated[int | None, Option(help="The length of the longest operand or part.")]
EvalDigits = Annotated[int | None, Option(help="The longest length to test.")]

app = Typer()


@app.command()
def train(
    task: TaskName = None,
    out: Annotated[Path | None, Option(help="The run folder; by default one in runs/.")] = None,
    traces: Annotated[Path | None, Option(help="Learn from this trace file alone.")] = None,
    agent: Agent = None,
    inputs: Inputs = None,
    recipe: Annotated[str | None, Option(help=f"{', '.join(RECIPES)}; by default fast.")] = None,
    seed: Annotated[int | None, Option(help="For data, weights and batches; by default 0.")] = None,
    steps: Annotated[int | None, Option(help="Optimiser steps.")] = None,
    hidden: Annotated[int | None, Option(help="The width; by default it is chosen.")] = None,
    samples: Samples = None,
    max_digits: MaxDigits = None,
    rate: Annotated[float | None, Option(help="The peak learning rate.")] = None,
    device: Device = None,
    eval_digits: EvalDigits = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the run in --out.")] = False,
    prove: Annotated[bool, Option(help="Crystallise the network and prove its table.")] = True,
    corrections: Annotated[
        int, Option(help="The most blocking walks to ask the expert about.")
    ] = 0,
    controller: Annotated[
        str | None, Option(help="linear (the default), softmax, rnn, gru or path/to/file.py:Name.")
    ] = None,
    every_walk: Annotated[
        bool, Option("--every-walk", help="Also learn on chosen symbols; prove with no grammar.")
    ] = False,
) -> None:
    """Train a network, test it, crystallise it and prove the result."""
    options = locals()  # they are the function's own, name for name
    try:
        print(result := dfst_lib.train(**options, progress=True))
    except KeyboardInterrupt:
        print("stopped; to go on, run train again with --resume and --out", file=sys.stderr)
        raise
    raise Exit(int(result.failed))


@app.command()
def traces(
    out: Annotated[Path, Option(help="The new trace file (JSON Lines).")],
    task: TaskName = None,
    agent: Agent = None,
    inputs: Inputs = None,
    samples: Samples = None,
    max_digits: MaxDigits = None,
    sampler: Annotated[str, Option(help="curated or random.")] = "curated",
    seed: int = 0,
) -> None:
    """Write an expert's traces, and report how many of its rules they cover."""
    print(f"{out}: {dfst_lib.traces(**locals())}")


@app.command()
def cover(
    task: TaskName = None,
    agent: Agent = None,
    inputs: Inputs = None,
    max_digits: MaxDigits = None,
    seed: int = 0,
) -> None:
    """Print a small set of inputs that fires every rule seen to fire."""
    print(*dfst_lib.cover(**locals()), sep="\n")


@app.command("eval")
def evaluate(
    model: Model,
    eval_digits: EvalDigits = None,
    task: TaskOption = None,
    jobs: Annotated[int | None, Option(help="Threads; by default one for each core.")] = None,
    as_json: AsJson = False,
    device: Device = None,
) -> None:
    """Find how far a model acts as the expert, on test inputs that train has not drawn."""
    from dfst_lib.learn.generalisation import NO_HARD_INPUTS

    found = dfst_lib.evaluate(
        model, eval_digits, task=task, jobs=jobs, progress=True, device=device or "cpu"
    )
    mistake = found.mistake
    if found.cut_short:
        print(f"warning: {found.cut_short}", file=sys.stderr)
    if not found.has_hard_inputs:
        print(f"warning: {NO_HARD_INPUTS}", file=sys.stderr)
    if as_json:
        print(json.dumps(found.to_json() | {"mistake": mistake and vars(mistake)}))
        return
    for label, size in (
        ("robust (RLG)", found.robust),
        ("probabilistic (PLG)", found.probabilistic),
    ):
        print(f"{label}: {size:,}" + (" (the test's cap)" if size == found.eval_digits else ""))
    if mistake:
        print(f"first mistake: {mistake}, at length {found.failed_at:,}")
