"""A certificate on disk: where it is kept, and the files that hold the table it is about."""

import os
import warnings
from contextlib import suppress
from pathlib import Path

from dfst_lib.errors import BadInput, DFSTWarning
from dfst_lib.exact import checker
from dfst_lib.exact.certificate import Certificate
from dfst_lib.files import read_json, write_json
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.table_csv import read_table
from dfst_lib.machines.reading import as_table
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.stored_table import open_table


def place_beside(table_file: Path) -> Path:
    """The default place of the certificate of a table's file."""
    return table_file.with_suffix(f".{runs.CERTIFICATE}")


def with_source(certificate: Certificate, path: Path, source: Path | None) -> Certificate:
    """The certificate as it is stored at `path`: it names the file or folder that was proved."""
    if source is None or path == source / runs.CERTIFICATE:
        return certificate
    name = str(source := source.parent.resolve() / source.name)
    with suppress(ValueError):  # on another drive
        name = Path(os.path.relpath(source, path.parent.resolve())).as_posix()
    return certificate | {"source": source.name if source.parent == runs.PRETRAINED else name}


def keep_beside(path: Path, certificate: Certificate) -> str | None:
    """Write a certificate at its default place, over an earlier one, even if that is damaged."""
    earlier: Certificate = {}
    with suppress(BadInput):
        earlier = read_json(path)
    if earlier == certificate:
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


def _is_table(path: Path) -> bool:
    with suppress(BadInput), warnings.catch_warnings(action="ignore"):
        return bool(path.is_file() and as_table(path))
    return False


def sources_of(path: Path, named: object) -> list[Path]:
    """What the certificate at `path` names, and whatever it would be taken to belong to."""
    if path.name == runs.CERTIFICATE and (path.parent / runs.CONFIG).exists():
        return [path.parent]
    stated = []
    if isinstance(named, str):
        shipped = named in runs.shipped_models() and not (path.parent / named).exists()
        stated = [(runs.PRETRAINED if shipped else path.parent) / named]
    beside = [file for file in sorted(path.parent.iterdir()) if place_beside(file) == path]
    if stated and stated[0] in beside:
        return stated
    return [*filter(_is_table, beside), *filter(Path.exists, stated)]


def compare_with_sources(path: Path, certificate: Certificate) -> str | None:
    """Raise `Rejected` if what was proved has changed since. If that cannot be told, say why."""
    table, sources = AgentTable(certificate["table"]), sources_of(path, certificate.get("source"))

    def require_same(found: AgentTable | None, file: Path) -> None:
        checker.require(found == table, f"its table is not the one in {file}")

    for source in sources:
        if not source.is_dir():
            require_same(as_table(source, table.symbols), source)
            continue
        require_same(
            stored.table if (stored := open_table(source)) else None, source / runs.WEIGHTS
        )
        if _is_table(copy := source / runs.TABLE):
            require_same(read_table(copy), copy)
        elif copy.exists():
            return f"it could not be compared with {copy}, which holds no table"
    if sources:
        return None
    missing = certificate.get("source", "a table beside it")
    return f"it could not be compared with what was proved, for want of {missing}"
