"""`reproduce`: run a study by name. A study is a module here with a function `jobs(profile)`."""

from fnmatch import fnmatch
from importlib import import_module
from pathlib import Path

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike
from dfst_lib.progress import progress_bar
from dfst_lib.records.record import Record, read_record
from dfst_lib.records.sweep import Job, sweep

STUDIES = ("exactness", "results", "ablation", "speed", "own")
PROFILES = ("quick", "full", "paper")
SCRATCH = Path("runs", "jobs")


def study_jobs(study: str, profile: str) -> list[Job]:
    for kind, name, known in (("study", study, STUDIES), ("profile", profile, PROFILES)):
        if name not in known:
            raise BadInput(f"unknown {kind} {excerpt(name)}; choose from {', '.join(known)}")
    return import_module(f"dfst_lib.studies.{study}").jobs(profile)


def reproduce(
    study: str,
    profile: str = "quick",
    jobs: int = 1,
    scheduler: str | None = None,
    out: PathLike | None = None,
    only: str = "*",
    progress: bool = False,
) -> list[Record]:
    """Run those of a study's jobs that have no finished record in `out`; return all the records.

    `jobs` is the number of local processes, and `scheduler` a Dask cluster to use in their place.
    `only` is a shell pattern for the jobs' names.
    """
    if jobs < 1:
        raise BadInput(f"jobs must be at least 1, not {jobs}")
    every = study_jobs(study, profile)
    if not (chosen := [job for job in every if fnmatch(job.name, only)]):
        raise BadInput(f"no job of {study} matches {excerpt(only)}; one is named {every[0].name}")
    results = Path(out or ("results" if profile == "full" else Path("runs", profile)))
    done = sum(job.is_finished(results) for job in chosen)
    with progress_bar(progress, desc=study, total=len(chosen), initial=done, unit="job") as bar:
        for _ in sweep(chosen, results, SCRATCH, jobs, scheduler):
            bar.update()
    return [read_record(job.path(results)) for job in chosen]
