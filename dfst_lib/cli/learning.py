"""train, traces, cover, eval."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

import dfst_lib
from dfst_lib.cli.options import (
    Agent,
    AsJson,
    Device,
    EvalDigits,
    Inputs,
    MaxDigits,
    Model,
    Samples,
    TaskName,
    TaskOption,
)
from dfst_lib.errors import excerpt

app = Typer()


@app.command()
def train(
    task: TaskName = None,
    out: Annotated[
        Path | None, Option(help="The run folder; by default a new one in runs/.")
    ] = None,
    traces: Annotated[Path | None, Option(help="Learn from this trace file alone.")] = None,
    agent: Agent = None,
    inputs: Inputs = None,
    recipe: Annotated[
        str | None, Option(help="fast (the default), long, settled, paper or authors.")
    ] = None,
    seed: Annotated[
        int | None, Option(help="For the data, start and batches; by default 0.")
    ] = None,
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
        int, Option(help="Ask the expert about up to this many blocking walks.")
    ] = 0,
    controller: Annotated[
        str | None,
        Option(
            help="The network: linear (the default), softmax, rnn, gru or path/to/file.py:Name."
        ),
    ] = None,
    every_walk: Annotated[
        bool,
        Option(
            "--every-walk",
            help="Also learn the expert's actions on chosen symbols, and prove with no grammar.",
        ),
    ] = False,
) -> None:
    """Train a network, test it, crystallise it and prove the result."""
    options = locals()  # they are the function's own, name for name
    try:
        print(dfst_lib.train(**options, progress=True))
    except KeyboardInterrupt:
        print("stopped; to go on, run train again with --resume and --out", file=sys.stderr)
        raise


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
    """Find the longest inputs on which a model still acts as the expert."""
    found = dfst_lib.evaluate(
        model, eval_digits, task=task, jobs=jobs, progress=True, device=device or "cpu"
    )
    mistake = found.mistake
    if found.cut_short:
        print(f"warning: {found.cut_short}", file=sys.stderr)
    if as_json:
        print(json.dumps(found.to_json() | {"mistake": mistake and vars(mistake)}))
        return
    for label, size in (
        ("robust (RLG)", found.robust),
        ("probabilistic (PLG)", found.probabilistic),
    ):
        print(f"{label}: {size:,}" + (" (the test's cap)" if size == found.eval_digits else ""))
    if mistake:
        print(f"first mistake: step {mistake.step + 1:,} on {excerpt(mistake.input)}")
