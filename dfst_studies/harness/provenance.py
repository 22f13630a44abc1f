"""Which code and which machine made a record."""

import os
import platform
import subprocess
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
COMPUTING = "dfst_lib", "dfst_studies", "examples", "proofs"  # the folders that jobs depend on
UNCOMMITTED = "+changes"


def commit() -> str | None:
    """The checkout's commit, marked if a file that jobs depend on differs from it."""
    if not (CHECKOUT / ".git").exists():
        return None

    def git(*words: str) -> str:
        return subprocess.check_output(["git", "-C", CHECKOUT, *words], text=True).strip()

    with suppress(OSError, subprocess.CalledProcessError):
        changed = git("status", "--porcelain", "--", *COMPUTING)
        return git("rev-parse", "--short=12", "HEAD") + (UNCOMMITTED if changed else "")
    return None


def versions() -> dict[str, str]:
    """Of Python, and of the packages that decide the numerics."""
    packages = {name: version(name) for name in ("dfst-lib", "torch", "numba", "numpy")}
    return {"python": platform.python_version(), **packages}


def _processor() -> str:
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    return platform.processor() or platform.machine()


def hardware() -> dict[str, str | int | None]:
    """The processor, and the GPU if there is one."""
    import torch
    from llvmlite.binding import get_host_cpu_name

    gpu = {"gpu": torch.cuda.get_device_name()} if torch.cuda.is_available() else {}
    cpu = {"cpu": _processor(), "core": get_host_cpu_name(), "threads": os.cpu_count()}
    return cpu | gpu | {"system": platform.system()}
