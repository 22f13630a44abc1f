"""Work that several jobs need, such as pretraining, done once on each machine."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from dfst_lib.files import read_json, write_json


def shared_stage(
    job_folder: Path, name: str, config: dict[str, Any], make: Callable[[Path], dict[str, Any]]
) -> tuple[Path, dict[str, Any]]:
    """A folder beside the job's that `make(folder)` has filled, and the outcome that it returned.

    `config` is all that decides the result. Other processes wait while one makes it.
    """
    digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()
    folder = job_folder.parent / f"stage-{name}-{digest[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "outcome.json").exists():
            write_json(folder / "outcome.json", make(folder))
    return folder, read_json(folder / "outcome.json")
