"""The commands bench, reproduce, collect and download."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import dfst_lib
from dfst_lib.cli.options import AsJson, Device
from dfst_lib.storage.csv_file import as_csv
from dfst_studies.harness.registry import STUDIES

app = Typer(add_completion=False, rich_markup_mode=None)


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
    profile: Annotated[
        str | None, Option(help="quick, full or paper; by default quick, or with --verify full.")
    ] = None,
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
    verify: Annotated[
        bool, Option("--verify", help="Compute recorded jobs again elsewhere, and compare.")
    ] = False,
    tolerance: Annotated[
        float, Option(help="With --verify: by what share two numbers may differ.")
    ] = 0.1,
) -> None:
    """Run a study's jobs, skipping those that already have a record; or check the records."""
    which = study, profile or ("full" if verify else "quick"), jobs, scheduler, out, only
    options: dict[str, Any] = {"device": device, "data": data, "model": model, "progress": True}
    if verify:
        found = dfst_lib.verify(*which, **options, tolerance=tolerance)
        agreeing = sum(comparison.agrees for comparison in found)
        total = f"{agreeing} of {len(found)} jobs agree with their records, to {tolerance * 100:g}%"
        print(*found, total, sep="\n")
        raise Exit(0 if agreeing == len(found) else 1)
    records = dfst_lib.reproduce(*which, **options)
    failed = [record for record in records if record["status"] != "done"]
    print(f"{len(records) - len(failed)} of {len(records)} jobs are done")
    for record in failed:
        print(f"{record['job']} failed: {record['error']}")
    raise Exit(1 if failed else 0)


@app.command()
def collect(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Executed notebooks, or run folders.")
    ],
    out: Annotated[Path | None, Option(help="A new CSV file; by default it is printed.")] = None,
) -> None:
    """Make a table with a row for each executed notebook or run folder."""
    table = dfst_lib.collect(files, out)
    print(as_csv(table) if out is None else f"{out}\n", end="")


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
