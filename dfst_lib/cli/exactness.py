"""The commands `crystallize`, `prove` and `check`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import dfst_lib
from dfst_lib.cli.options import AsJson, Model, TaskOption

app = Typer()
EXIT_STATUS = {"proved": 0, "refuted": 1, "unknown": 3}


@app.command()
def crystallize(
    model: Model,
    out: Annotated[Path | None, Option(help="The new folder; by default MODEL/exact.")] = None,
    as_json: AsJson = False,
) -> None:
    """Turn a trained network into a table and a one-hot network."""
    from dfst_lib.api.proving import learned

    exact = dfst_lib.crystallize(model, out)
    table, network = exact.table, learned(exact)
    assert table and network  # a crystallised network is one-hot, and says how it was made
    states, rules = len(table.states), len(table.rules)
    if as_json:
        made = {"folder": str(exact.folder), "states": states, "rules": rules}
        print(json.dumps(made | {"network": vars(network)}))
    else:
        print(f"crystallised: {states} states, {rules:,} rules, in {exact.folder}\n{network}")


@app.command()
def prove(
    model: Annotated[
        str,
        Argument(
            metavar="MODEL|TABLE.csv", help="A one-hot or softmax model, a table or a machine."
        ),
    ],
    task: TaskOption = None,
    certificate: Annotated[
        Path | None, Option(help="Where to write it; by default beside the model or table.")
    ] = None,
    as_json: AsJson = False,
    network: Annotated[
        bool, Option("--network", help="Prove a softmax DFST's trained weights themselves.")
    ] = False,
    every_walk: Annotated[
        bool, Option("--every-walk", help="Trust no grammar: cover any symbols read.")
    ] = False,
    rocq: Annotated[
        Path | None, Option(metavar="DIR", help="Write a theorem here, and check it with Rocq.")
    ] = None,
) -> None:
    """Prove a table or a network right at every length, or find an input that it fails."""
    verdict = dfst_lib.prove(
        model, task, certificate, network=network, every_walk=every_walk, rocq=rocq
    )
    if as_json:
        print(json.dumps(verdict.to_json()))
    else:
        print(verdict)
        if verdict.certificate_path:
            print(f"certificate: {verdict.certificate_path}")
        if verdict.theorem:
            print(verdict.theorem)
        for rule in verdict.unreached:
            print(f"never reached: {','.join(rule)}")
        if verdict.input:
            print(f"input: {verdict.input}")
        if walk := verdict.walk:
            print("walk:", *(read + move for read, move in zip(walk.read, walk.move, strict=True)))
    raise Exit(EXIT_STATUS[verdict.verdict])


@app.command()
def check(
    certificate: Annotated[str, Argument(help="The file, or the model that has it.")],
    task: TaskOption = None,
    model: Annotated[
        str | None, Option(help="The network or table, if it is kept apart from it.")
    ] = None,
) -> None:
    """Check a proof's certificate."""
    print(dfst_lib.check(certificate, task, model=model))
