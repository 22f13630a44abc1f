"""Leave out the jobs that need public data or a GPU, where a run has none."""

import warnings
from collections.abc import Callable
from typing import Any

from dfst_lib.errors import BadInput, DFSTWarning
from dfst_studies.harness.job import Job


def without(
    jobs: list[Job[Any]], unable: Callable[[Job[Any]], object], need: str
) -> list[Job[Any]]:
    """The jobs that can run. A warning counts the others, and says what they `need`."""
    if left := [job.name for job in jobs if unable(job)]:
        which = left[0] + f" and {len(left) - 1} more" * (len(left) > 1)
        message = f"this run is not the complete study: it leaves out {which}, for want of {need}"
        warnings.warn(message, DFSTWarning, stacklevel=2)
    return [job for job in jobs if not unable(job)]


def runnable(jobs: list[Job[Any]], device: str, data: str | None) -> list[Job[Any]]:
    """Those that can run. A job needs data if its `where` has that key, and a trial needs a GPU."""
    if data is None:
        fetch = f"public data; run `dfst download {jobs[0].study}`, and add --data data"
        jobs = without(jobs, lambda job: "data" in job.where, fetch)
    elif not any("data" in job.where for job in jobs):
        raise BadInput("this profile uses no public data; drop --data, or add --profile full")
    return without(jobs, lambda j: j.fields.kind == "trial" and device != "cuda", "--device cuda")
