"""Result records: one JSON file for each job behind a published figure."""

import os
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, check_version, read_json

FORMAT_VERSION = 1
PACKAGE = Path(__file__).parents[1]
#: a checkout's `results/`, or the copy that a wheel carries
PUBLISHED = PACKAGE / "results" if (PACKAGE / "results").is_dir() else PACKAGE.parent / "results"

Record = dict[str, Any]


def _commit() -> str | None:
    """The checkout's commit, marked if the library differs from it."""
    if not (PACKAGE.parent / ".git").exists():
        return None

    def git(*words: str) -> str:
        return subprocess.check_output(["git", "-C", PACKAGE, *words], text=True).strip()

    with suppress(OSError, subprocess.CalledProcessError):
        changed = git("status", "--porcelain", "--", "*.py")
        return git("rev-parse", "--short=12", "HEAD") + ("+changes" if changed else "")
    return None


def _processor() -> str:
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return platform.processor() or platform.machine()


def provenance() -> Record:
    """Which code this process runs, and on what."""
    import torch
    from llvmlite.binding import get_host_cpu_name

    versions = {name: version(name) for name in ("dfst-lib", "torch", "numba", "numpy")}
    hardware = {"cpu": _processor(), "core": get_host_cpu_name(), "threads": os.cpu_count()}
    if torch.cuda.is_available():
        hardware["gpu"] = torch.cuda.get_device_name()
    return {
        "commit": _commit(),
        "versions": {"python": platform.python_version(), **versions},
        "hardware": hardware | {"system": platform.system()},
    }


def read_record(path: PathLike) -> Record:
    record = read_json(path)
    check_version(path, record.get("format_version"), FORMAT_VERSION)
    if not {"config", "status", "outcome"} <= set(record):
        raise BadInput(f"{path} is not a result record")
    return record


def load_records(study: str, folder: PathLike = PUBLISHED, **config: Any) -> list[Record]:
    """A study's records, failed jobs included, in order of seed. `config` narrows them down."""
    records = [read_record(path) for path in sorted(Path(folder, study).glob("*.json"))]
    chosen = [r for r in records if all(r["config"].get(k) == v for k, v in config.items())]
    return sorted(chosen, key=lambda record: record["seed"] or 0)
