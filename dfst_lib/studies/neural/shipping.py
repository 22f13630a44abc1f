"""Copy a recorded model from the jobs' folders into the package."""

from pathlib import Path

from dfst_lib.files import write_atomic
from dfst_lib.studies.neural.weights import file_digest
from dfst_lib.studies.registry import SCRATCH


def ship_recorded(study: str, digest: str | None, target: Path) -> None:
    made = (SCRATCH / study).glob("stage-*/*.safetensors")
    if source := next((path for path in made if file_digest(path) == digest), None):
        write_atomic(target, source.read_bytes())
    print(f"{target.name}: {source or f'left as it is, as the recorded one is not in {SCRATCH}'}")
