"""Check records: compute their jobs again from nothing, and compare the outcomes."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike
from dfst_studies.harness.records import PUBLISHED, Record, finished_record
from dfst_studies.harness.registry import choose_jobs, results_folder, run_jobs

TOLERANCE = 0.1
FLOOR = 0.01  # numbers are compared as if they were at least this large
#: What differs from machine to machine even when a job is sound: times, memory, the digests of
#: weights, and the path that training took to its result.
NOT_COMPARED = re.compile(
    r"(.*_)?(seconds|hours|ms|ns|gflops|bytes|megabytes)(_.*)?"
    r"|weights|digest|folder|device|losses|curve|backoffs|threshold|clusters"
)
MISSING = "(none)"


class Figure(NamedTuple):
    """One value of a job's outcome, as recorded and as computed now."""

    name: str
    recorded: Any
    new: Any
    agrees: bool


@dataclass
class Comparison:
    """A job's record beside its new outcome. It prints as a table."""

    job: str
    figures: list[Figure]

    @property
    def agrees(self) -> bool:
        """Whether every figure is within the tolerance."""
        return all(figure.agrees for figure in self.figures)

    def __str__(self) -> str:
        rows = [("figure", "recorded", "new", "")]
        rows += [(f.name, f.recorded, f.new, "" if f.agrees else "differs") for f in self.figures]
        cells = [[f"{v:.5g}" if isinstance(v, float) else str(v) for v in row] for row in rows]
        widths = [min(max(map(len, column)), 50) for column in zip(*cells, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
        return "\n  ".join([f"{self.job}: {'agrees' if self.agrees else 'DISAGREES'}", *lines])


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield name, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if key != "settings" and not NOT_COMPARED.fullmatch(str(key)):
            yield from _leaves(item, f"{name}.{key}".lstrip("."))


def _agree(recorded: Any, new: Any, tolerance: float) -> bool:
    if {type(recorded), type(new)} <= {int, float}:
        return math.isclose(recorded, new, rel_tol=tolerance, abs_tol=tolerance * FLOOR)
    return recorded == new


def compare(recorded: Record, new: Record, tolerance: float = TOLERANCE) -> Comparison:
    """Each figure of the recorded outcome, beside the new one's."""
    if new["status"] != "done":
        return Comparison(new["job"], [Figure("status", "done", new["error"], False)])
    now = dict(_leaves(new["outcome"]))
    pairs = ((name, old, now.get(name, MISSING)) for name, old in _leaves(recorded["outcome"]))
    figures = [Figure(name, old, got, _agree(old, got, tolerance)) for name, old, got in pairs]
    return Comparison(new["job"], figures)


def verify(
    study: str,
    profile: str = "full",
    jobs: int = 1,
    scheduler: str | None = None,
    out: PathLike | None = None,
    only: str = "*",
    progress: bool = False,
    *,
    device: str | None = None,
    data: PathLike | None = None,
    model: str | None = None,
    tolerance: float = TOLERANCE,
) -> list[Comparison]:
    """Compute recorded jobs again in a temporary folder, and compare. No record is changed.

    The arguments are those of `reproduce`. The records are read from `out`; for the "full" profile
    those behind the book are used if there is no folder `results`. Numbers agree if they differ
    by at most `tolerance` of the larger one, and all else must be equal.

    Returns:
        A comparison for each chosen job that has a finished record with figures to compare.

    Raises:
        BadInput: If an argument is faulty, or none of the chosen jobs has such a record.
    """
    if not 0 <= tolerance < 1:
        raise BadInput(f"the tolerance must be at least 0 and below 1, not {tolerance}")
    folder = results_folder(profile, out)
    if profile == "full" and out is None and not (folder / study).exists():
        folder = PUBLISHED
    chosen = choose_jobs(study, profile, folder, only, scheduler, device, data, model)
    old = {job.name: record for job in chosen if (record := finished_record(job, folder))}
    chosen = [job for job in chosen if job.name in old and any(_leaves(old[job.name]["outcome"]))]
    if not chosen:
        reason = "record only times, which depend on the machine" if old else "have no record"
        raise BadInput(f"nothing to verify in {folder}: the chosen jobs of {study} {reason}")
    with TemporaryDirectory() as elsewhere:
        places = Path(elsewhere, "records"), Path(elsewhere, "jobs")
        new = run_jobs(chosen, *places, jobs, scheduler, progress, costs=folder)
    return [compare(old[record["job"]], record, tolerance) for record in new]
