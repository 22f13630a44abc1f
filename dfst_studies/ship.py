"""Copy a study's recorded models into the package: `python -m dfst_studies.ship STUDY...`.

Run it in the checkout where `dfst reproduce STUDY --profile full` left its job folders.
"""

import sys
from pathlib import Path

from dfst_lib.errors import DFSTError
from dfst_lib.files import file_digest, write_atomic
from dfst_studies.registry import SCRATCH, study_module


def ship_recorded(study: str, digest: str | None, target: Path) -> None:
    """Copy to `target` the model file, among the study's job folders, that has this digest."""
    made = (SCRATCH / study).glob("stage-*/*.safetensors")
    if source := next((path for path in made if file_digest(path) == digest), None):
        write_atomic(target, source.read_bytes())
    print(f"{target.name}: {source or f'left as it is, as the recorded one is not in {SCRATCH}'}")


def main() -> None:
    try:
        for study in sys.argv[1:] or sys.exit(__doc__):
            if not hasattr(module := study_module(study), "ship"):
                raise DFSTError(f"the study {study} ships no models")
            module.ship()
    except DFSTError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
