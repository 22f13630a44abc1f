"""Gather the settings and results of many runs into one table."""

import os
from collections.abc import Iterable
from contextlib import suppress
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dfst_lib.api.checking import check
from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.files import PathLike, check_version, read_json, require_new, write_atomic
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.csv_file import as_csv

if TYPE_CHECKING:
    from pandas import DataFrame

#: The kind of notebook output that holds `{"version": 1, "settings": {...}, "results": {...}}`.
RESULTS_MIME = "application/vnd.dfst.results+json"
RESULTS_VERSION = 1
#: These come first among the results, or among the settings. The rest are in alphabetical order.
LEADING = "file", "status", "robust", "probabilistic", "verdict", "task", "controller", "seed"


class Row(NamedTuple):
    """What is known of one run."""

    status: str
    settings: dict[str, Any]
    results: dict[str, Any]


def _notebook_row(path: Path) -> Row:
    """A notebook's row. Past a cell that did not run this time, the outputs are an older run's."""
    notebook = read_json(path)
    try:
        cells = [c for c in notebook["cells"] if c["cell_type"] == "code" and c["source"]]
        parameters = notebook["metadata"].get("papermill", {}).get("parameters", {})
        settings, results, previous = {} | parameters, dict[str, Any](), 0
        for cell in cells:
            count, metadata = cell["execution_count"] or 0, cell["metadata"]
            if metadata.get("papermill", {}).get("status") in ("pending", "running"):
                return Row("unfinished", settings, results)
            if not count and (not previous or "injected-parameters" in metadata.get("tags", ())):
                return Row("not run", settings, results)
            if not count or (parameters and count <= previous):
                return Row("unfinished", settings, results)
            previous = count
            for output in cell["outputs"]:
                if output["output_type"] == "error":
                    error = f"{output['ename']}: {output['evalue']}"
                    return Row("failed", settings, {"error": error} | results)
                if kept := output.get("data", {}).get(RESULTS_MIME):
                    check_version(path, kept.get("version"), RESULTS_VERSION)
                    settings, results = settings | kept["settings"], results | kept["results"]
    except (KeyError, TypeError, AttributeError):
        raise BadInput(f"{path} is not a Jupyter notebook") from None
    return Row("done" if cells else "not run", settings, results)


def folder_row(folder: Path) -> Row:
    """A run folder's row. A chapter that trains a DFST keeps the same, so their columns agree."""
    config = runs.read_config(folder)
    found = config.get("results", {})
    history = runs.read_history(folder) if (folder / runs.HISTORY).exists() else {}
    places = (folder / runs.CERTIFICATE, folder / runs.EXACT / runs.CERTIFICATE)
    certificate, verdict = next(filter(Path.exists, places), None), found.get("verdict")
    if certificate and verdict != "proved":  # `dfst prove` may have written it since
        with suppress(DFSTError):
            check(certificate.parent)
            verdict = "proved"
    results = {
        "robust": found.get("robust", config["tested_digits"]),
        "probabilistic": found.get("probabilistic"),
        "verdict": verdict,
        "wrong_steps": found.get("wrong_steps"),
        "loss": history["losses"][-1][1] if history.get("losses") else None,
        "cpu_seconds": history.get("cpu_seconds"),
        "tested_digits": config["tested_digits"],
        "certificate": certificate and str(certificate),
    }
    if (folder / runs.EXACT / runs.CONFIG).exists():
        crystal = runs.read_config(folder / runs.EXACT).get("crystallized", {})
    else:
        crystal = config.get("crystallized", {})
    results |= {name: value for name, value in crystal.items() if name != "threshold"}
    settings = {"task": config["task"], "controller": config.get("controller", "linear")}
    settings |= {"profile": None, **(config["training"] or {})}  # only a notebook has a profile
    sizes = {"hidden": config["hidden"], "eval_digits": found.get("eval_digits")}
    status = "done" if (folder / runs.WEIGHTS).exists() else "unfinished"
    return Row(status, settings | sizes | {"out_dir": str(folder)}, results)


def _place(column: str) -> tuple[int, str]:
    return LEADING.index(column) if column in LEADING else len(LEADING), column


def collect(files: PathLike | Iterable[PathLike], out: PathLike | None = None) -> "DataFrame":
    """Make a table of runs, with a row for each executed notebook or run folder.

    Args:
        files: Their paths, or shell patterns such as `out/*.ipynb`.
        out: A new CSV file to write the table to.

    Returns:
        The columns `file` and `status` ("done", "failed", "unfinished" or "not run"), then each
        result, then each setting under the name of its parameter.

    Raises:
        BadInput: If a file is neither a notebook nor a run folder, or `out` exists.
    """
    from pandas import json_normalize

    require_new(out, ".csv")
    paths = []
    for given in map(str, [files] if isinstance(files, str | os.PathLike) else files):
        matches = [] if Path(given).exists() else sorted(glob(given))  # noqa: PTH207
        paths += [Path(path) for path in matches or [given]]
    if not paths:
        raise BadInput("there is nothing to collect: give executed notebooks or run folders")
    rows = [folder_row(path) if path.is_dir() else _notebook_row(path) for path in paths]
    heads = [
        {"file": str(path), "status": row.status} for path, row in zip(paths, rows, strict=True)
    ]
    first = json_normalize([head | row.results for head, row in zip(heads, rows, strict=True)])
    rest = json_normalize([row.settings for row in rows])
    columns = [name for part in (first, rest) for name in sorted(map(str, part), key=_place)]
    table = first.combine_first(rest)[list(dict.fromkeys(columns))].convert_dtypes()
    if out is not None:
        write_atomic(out, as_csv(table))
    return table
