"""`reproduce`: run a study by name. `dfst_lib.api.studies` lists the studies."""

from fnmatch import fnmatch
from importlib import import_module
from inspect import signature
from pathlib import Path
from types import ModuleType

from dfst_lib.api.studies import PROFILES, STUDIES
from dfst_lib.errors import BadInput, excerpt
from dfst_lib.extras import require
from dfst_lib.files import PathLike
from dfst_lib.learn.config import checked
from dfst_lib.learn.rounds import require_device
from dfst_lib.progress import progress_bar
from dfst_lib.records.record import Record, read_record
from dfst_lib.records.sweep import Job, sweep

STUDY_NAMES = tuple(STUDIES)
SCRATCH = Path("runs", "jobs")


def study_module(study: str) -> ModuleType:
    """The study's module, if there is such a study and its packages are installed."""
    if study not in STUDIES:
        raise BadInput(f"unknown study {excerpt(study)}; choose from {', '.join(STUDIES)}")
    require(f"the study {study}", "studies", *STUDIES[study].needs)
    return import_module(f"dfst_studies.{STUDIES[study].module}")


def study_jobs(study: str, profile: str, **options: str | None) -> list[Job]:
    """The jobs of one profile. `options` go to the study's `jobs`, unless they are None."""
    jobs = study_module(study).jobs
    if profile not in PROFILES:
        raise BadInput(f"unknown profile {excerpt(profile)}; choose from {', '.join(PROFILES)}")
    given = {name: value for name, value in options.items() if value is not None}
    if unknown := [name for name in given if name not in signature(jobs).parameters]:
        raise BadInput(f"the study {study} takes no --{unknown[0]}")
    return jobs(profile, **given)


def reproduce(
    study: str,
    profile: str = "quick",
    jobs: int = 1,
    scheduler: str | None = None,
    out: PathLike | None = None,
    only: str = "*",
    progress: bool = False,
    *,
    device: str | None = None,
    data: PathLike | None = None,
    model: str | None = None,
) -> list[Record]:
    """Run those of a study's jobs that have no finished record in `out`; return all the records.

    `jobs` is the number of local processes, and `scheduler` a Dask cluster to use in their place.
    `only` is a shell pattern for the jobs' names. Some studies take a `device`, a folder of `data`,
    or the name of a Hugging Face `model`.
    """
    if jobs < 1:
        raise BadInput(f"jobs must be at least 1, not {jobs}")
    if device is not None:
        checked("device", device)
        if not scheduler:  # otherwise it is the workers that need one
            require_device(device)
    if data is not None and not scheduler and not Path(data).exists():
        raise BadInput(f"there is no data at {data}")
    folder = None if data is None else str(data)
    every = study_jobs(study, profile, device=device, data=folder, model=model)
    if not (chosen := [job for job in every if fnmatch(job.name, only)]):
        raise BadInput(f"no job of {study} matches {excerpt(only)}; one is named {every[0].name}")
    results = Path(out or ("results" if profile == "full" else Path("runs", profile)))
    done = sum(job.is_finished(results) for job in chosen)
    with progress_bar(progress, desc=study, total=len(chosen), initial=done, unit="job") as bar:
        for _ in sweep(chosen, results, SCRATCH, jobs, scheduler):
            bar.update()
    return [read_record(job.path(results)) for job in chosen]
