"""A certificate on disk: where it is kept, and which models it is taken to be about."""

import os
import warnings
from contextlib import suppress
from pathlib import Path

from dfst_lib.errors import BadInput, DFSTWarning
from dfst_lib.exact.checker import Certificate
from dfst_lib.files import read_json, write_json
from dfst_lib.grid.table import AgentTable
from dfst_lib.machines.reading import as_table, is_agent
from dfst_lib.storage import run_folder as runs


def default_place(source: Path) -> Path:
    """Where the certificate of a run folder, or of a table's file, is kept."""
    beside = not source.is_dir()
    return source.with_suffix(f".{runs.CERTIFICATE}") if beside else source / runs.CERTIFICATE


def with_source(certificate: Certificate, path: Path, source: Path | None) -> Certificate:
    """The certificate as it is stored at `path`: it names the file or folder that was proved."""
    if source is None or path == source / runs.CERTIFICATE:
        return certificate
    name = str(source := source.parent.resolve() / source.name)
    with suppress(ValueError):  # on another drive
        name = Path(os.path.relpath(source, path.parent.resolve())).as_posix()
    return certificate | {"source": source.name if source.parent == runs.PRETRAINED else name}


def keep_with(source: Path, certificate: Certificate) -> str | None:
    """Write a certificate at its default place, over an earlier one, even if that is damaged."""
    path, earlier = default_place(source), {}
    with suppress(BadInput):
        earlier = read_json(path)
    if earlier == (certificate := with_source(certificate, path, source)):
        return str(path)
    if path.is_relative_to(runs.PRETRAINED):
        return None
    try:
        if earlier and not earlier.keys() & {"invariant", "sha256", "expert", "grammar"}:
            raise BadInput("another file has that name")
        write_json(path, certificate)
    except (OSError, BadInput) as error:
        warnings.warn(f"{path} was not written: {error}", DFSTWarning, stacklevel=3)
        return None
    return str(path)


def _table_in(file: Path, symbols: str) -> AgentTable | None:
    with suppress(BadInput), warnings.catch_warnings(action="ignore"):
        return as_table(file, symbols) if file.is_file() and is_agent(file) else None
    return None


def models_of(path: Path, certificate: Certificate, symbols: str) -> list[Path]:
    """The weights and tables that a reader would take the certificate at `path` to be about.

    These are the `source` that it names, the run that it lies in, and tables of its own name.
    Failing all those, it is about one of the other tables beside it, if there are any.
    """
    folder, name = path.parent, str(certificate.get("source", ""))
    source = folder / name if name else None
    if name in runs.shipped_models() and not (folder / name).exists():
        source = runs.PRETRAINED / name
    places = [source] if source and source.exists() else []
    source_is_here = places and places[0].resolve().is_relative_to(folder.resolve())
    if path.name == runs.CERTIFICATE or not source_is_here:
        places.append(folder)
    found = [place for place in places if place.is_file()]
    names = (runs.WEIGHTS, runs.TABLE) if "table" in certificate else (runs.WEIGHTS,)
    found += [place / name for place in places for name in names if (place / name).exists()]
    if "table" not in certificate:  # an unfinished run has its weights in the checkpoint
        return found or [place for place in places if (place / runs.CHECKPOINT).exists()]
    if path in map(default_place, found):
        return found
    files = sorted(folder.iterdir())
    found += [file for file in files if default_place(file) == path and _table_in(file, symbols)]
    if found:
        return found
    tables = {file: table for file in files if (table := _table_in(file, symbols))}
    proved = AgentTable(certificate["table"])
    return [file for file in tables if tables[file] == proved] or list(tables)
