"""bench, reproduce."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

import dfst_lib
from dfst_lib.api.studies import STUDIES
from dfst_lib.cli.options import AsJson, Device

app = Typer()


@app.command()
def bench(
    task: Annotated[list[str] | None, Option(help="By default the paper's four.")] = None,
    compiled: Annotated[
        bool, Option("--compile", help="Also time torch.compile of the loop.")
    ] = False,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Time a forward and backward pass: fused kernel, torch loop and torch scan."""
    results = dfst_lib.bench(task, compiled=compiled, device=device or "cpu", progress=True)
    if as_json:
        print(json.dumps(results))
        return
    for name, row in results.items():
        print(f"{name}: batch {row['batch']}, {row['steps']:,} steps, width {row['hidden']}")
        for key, value in row.items():
            if key.endswith("_ms"):
                print(f"  {key[:-3]:<10}{value:>12,.3f} ms{value / row['fused_ms']:>10,.1f}x")
        if row["scan_traces"] < row["batch"]:
            print(
                f"  the scan was timed on {row['scan_traces']} of the traces, and scaled by steps"
            )


@app.command()
def reproduce(
    study: Annotated[
        str,
        Argument(help=f"One of: {', '.join(STUDIES)}."),
    ],
    profile: Annotated[str, Option(help="quick, full or paper.")] = "quick",
    jobs: Annotated[int, Option(help="Processes on this machine.")] = 1,
    scheduler: Annotated[str | None, Option(help="A Dask scheduler's address.")] = None,
    out: Annotated[
        Path | None,
        Option(help="For the records; by default results/ for full, else runs/PROFILE/."),
    ] = None,
    only: Annotated[str, Option(help='Run the jobs whose names match, such as "add2-*".')] = "*",
    device: Device = None,
    data: Annotated[
        Path | None, Option(help="The folder of public data, or for zero of your own text.")
    ] = None,
    model: Annotated[
        str | None, Option(help="For zero and caef: a Hugging Face model's name or folder.")
    ] = None,
) -> None:
    """Run a study's jobs, skipping those that already have a record."""
    records = dfst_lib.reproduce(**locals(), progress=True)
    failed = [record for record in records if record["status"] != "done"]
    print(f"{len(records) - len(failed)} of {len(records)} jobs are done")
    for record in failed:
        print(f"{record['job']} failed: {record['error']}")
    raise Exit(1 if failed else 0)


@app.command()
def download(
    name: Annotated[str, Argument(metavar="[SET]", help="sudoku, maze, arc or all.")] = "all",
    out: Annotated[Path, Option(help="The folder to fill; pass it to reproduce --data.")] = Path(
        "data"
    ),
    mirror: Annotated[str, Option(help="A site with GitHub's paths.")] = "https://github.com",
) -> None:
    """Fetch the public Sudoku, maze and ARC sets, each at a pinned commit."""
    print(*dfst_lib.download(**locals(), progress=True), sep="\n")
