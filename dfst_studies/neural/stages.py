"""Work that several jobs need, such as pretraining, done once on each machine."""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from dfst_lib.files import read_json, write_json
from dfst_lib.records.record import PACKAGE, load_records
from dfst_studies.neural.weights import file_digest


def _folder(job_folder: Path, name: str, config: dict[str, Any]) -> Path:
    digest = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()
    return job_folder.parent / f"stage-{name}-{digest[:8]}"


def shipped_stage(
    job_folder: Path,
    study: str,
    config: dict[str, Any],
    recorded_as: dict[str, Any],
    name: str = "model",
) -> tuple[Path, dict[str, Any]] | None:
    """In place of a stage that this machine lacks: its shipped file and its outcome.

    So a fresh checkout can add scores to those of a published model. `recorded_as` is how the
    stage's `config` appears in the configs of the study's records.
    """
    if _folder(job_folder, name, config).exists():
        return None
    records = load_records(study, **json.loads(json.dumps(recorded_as)))
    for path in (PACKAGE / "pretrained" / study).glob("*.safetensors"):
        for outcome in (record["outcome"] or {} for record in records):
            if file_digest(path) in outcome.values():
                return path, outcome
    return None


def shared_stage(
    job_folder: Path, name: str, config: dict[str, Any], make: Callable[[Path], dict[str, Any]]
) -> tuple[Path, dict[str, Any]]:
    """A folder beside the job's that `make(folder)` has filled, and the outcome that it returned.

    `config` is all that decides the result. Other processes wait while one makes it.
    """
    folder = _folder(job_folder, name, config)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "outcome.json").exists():
            write_json(folder / "outcome.json", make(folder))
    return folder, read_json(folder / "outcome.json")
