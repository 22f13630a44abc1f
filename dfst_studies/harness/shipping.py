"""Copy a recorded model from the job folders into the package."""

import gzip
import shutil
from pathlib import Path
from typing import NamedTuple

from dfst_lib.files import file_digest, read_json, write_atomic, write_json
from dfst_lib.storage import run_folder as runs
from dfst_studies.harness.job import SCRATCH
from dfst_studies.harness.records import Record


class Shipment(NamedTuple):
    """A model that the package carries, and the record that names its weights."""

    record: Record
    digest: str  #: of the weights' file
    target: Path  #: a `.safetensors` file or, for a DFST, a run folder
    tested_digits: int | None = None  #: for a DFST, if its final test went beyond its run's own


def _copy_run(source: Path, shipment: Shipment) -> None:
    record, _, target, tested = shipment
    shutil.rmtree(target, ignore_errors=True)
    for name in (runs.WEIGHTS, runs.TABLE, runs.CERTIFICATE):
        if (source / name).exists():
            write_atomic(target / name, (source / name).read_bytes())
    if not (source.name == runs.EXACT or (source / runs.CERTIFICATE).exists()):
        traces = gzip.compress((source / runs.TRACES).read_bytes(), mtime=0)
        write_atomic(target / f"{runs.TRACES}.gz", traces)  # so that a reader can crystallise it
    config = read_json(source / runs.CONFIG) | {"record": f"{record['study']}/{record['job']}"}
    write_json(target / runs.CONFIG, config | ({} if tested is None else {"tested_digits": tested}))


def ship(shipment: Shipment, scratch: Path = SCRATCH) -> str:
    """Copy the model if a folder of its study's jobs has it, and return a line that says so."""
    record, digest, target, _ = shipment
    made = sorted((scratch / record["study"]).glob("**/*.safetensors"))
    if not (source := next((path for path in made if file_digest(path) == digest), None)):
        return f"{target.name}: left as it is, as the model of {record['job']} is not in {scratch}"
    if target.suffix == ".safetensors":
        write_atomic(target, source.read_bytes())
    else:
        _copy_run(source.parent, shipment)
    return f"{target.name}: {record['job']}"
