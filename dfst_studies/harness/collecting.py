"""Gather the settings and results of many runs into one table."""

import json
import os
from collections.abc import Iterable
from glob import glob
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, check_version, read_json, require_new, write_atomic
from dfst_lib.grid.table_csv import as_text
from dfst_lib.storage import run_folder as runs

if TYPE_CHECKING:
    from pandas import DataFrame

#: The kind of notebook output that holds `{"version": 1, "settings": {...}, "results": {...}}`.
RESULTS_MIME = "application/vnd.dfst.results+json"
RESULTS_VERSION = 1

Row = dict[str, object]


def _notebook_row(path: Path) -> Row:
    """A notebook's row. Past a cell that did not run this time, the outputs are an older run's."""
    notebook = read_json(path)
    try:
        cells = [c for c in notebook["cells"] if c["cell_type"] == "code" and c["source"]]
        parameters = notebook["metadata"].get("papermill", {}).get("parameters", {})
        row, previous = Row(status="done") | parameters, 0
        for cell in cells:
            count, metadata = cell["execution_count"] or 0, cell["metadata"]
            if metadata.get("papermill", {}).get("status") in ("pending", "running"):
                return row | {"status": "unfinished"}
            if not count and (not previous or "injected-parameters" in metadata.get("tags", ())):
                return row | {"status": "not run"}
            if not count or (parameters and count <= previous):
                return row | {"status": "unfinished"}
            previous = count
            for output in cell["outputs"]:
                if output["output_type"] == "error":
                    error = f"{output['ename']}: {output['evalue']}"
                    return row | {"status": "failed", "error": error}
                if kept := output.get("data", {}).get(RESULTS_MIME):
                    check_version(path, kept.get("version"), RESULTS_VERSION)
                    row |= kept["settings"] | kept["results"]
    except (KeyError, TypeError, AttributeError):
        raise BadInput(f"{path} is not a Jupyter notebook") from None
    return row if cells else row | {"status": "not run"}


def _folder_row(folder: Path) -> Row:
    config = runs.read_config(folder)
    status = "done" if (folder / runs.WEIGHTS).exists() else "unfinished"
    row: Row = {"status": status, "task": config["task"]}
    row |= {"controller": config.get("controller", "linear"), "hidden": config["hidden"]}
    row |= (config["training"] or {}) | {"tested_digits": config["tested_digits"]}
    if (folder / runs.HISTORY).exists():
        history = runs.read_history(folder)
        row["cpu_seconds"] = history["cpu_seconds"]
        row["loss"] = history["losses"][-1][1] if history["losses"] else None
    places = (folder / runs.CERTIFICATE, folder / runs.EXACT / runs.CERTIFICATE)
    return row | {"certificate": next((str(path) for path in places if path.exists()), None)}


def as_csv(table: "DataFrame") -> str:
    """CSV in which no text can be taken for a spreadsheet's formula."""

    def safe(cell: Any) -> Any:
        cell = json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell
        return as_text(cell) if isinstance(cell, str) else cell

    cells = table.astype(object).map(safe).rename(columns=as_text)
    return cells.convert_dtypes().to_csv(index=False, lineterminator="\n")


def collect(files: PathLike | Iterable[PathLike], out: PathLike | None = None) -> "DataFrame":
    """Make a table of runs, with a row for each executed notebook or run folder.

    Args:
        files: Their paths, or shell patterns such as `out/*.ipynb`.
        out: A new CSV file to write the table to.

    Returns:
        The columns `file` and `status` ("done", "failed", "unfinished" or "not run"), then each
        setting under the name of its parameter, then each result.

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
    rows = [_folder_row(path) if path.is_dir() else _notebook_row(path) for path in paths]
    table = json_normalize([{"file": str(p)} | row for p, row in zip(paths, rows, strict=True)])
    table = table.convert_dtypes()
    if out is not None:
        write_atomic(out, as_csv(table))
    return table
