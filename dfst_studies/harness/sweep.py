"""Run a study's jobs through joblib, here or on a Dask cluster, and keep a record of each."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout
from joblib import Parallel, delayed, parallel_config

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.extras import require
from dfst_lib.files import write_json
from dfst_lib.progress import showing_all_bars
from dfst_studies.harness import provenance
from dfst_studies.harness.clock import Spent, timed
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import FORMAT_VERSION, PUBLISHED, Outcome, Record, finished_record


def _record(job: Job[Any], outcome: Outcome, error: str | None, **origin: object) -> Record:
    asked = {"study": job.study, "job": job.name, "config": job.config}
    ended = {"seed": job.config.get("seed"), "status": "failed" if error else "done"}
    head = {"format_version": FORMAT_VERSION, **asked, **ended, "error": error}
    return cast(Record, head | origin | {"outcome": outcome})


def _lock_beside(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock"), thread_local=False)


def run_job(job: Job[Any], scratch: Path, progress: bool = False) -> tuple[Job[Any], Record]:
    """Run one job, with its progress bars if `progress`. Its failure is a record too."""
    origin = {
        "commit": provenance.commit(),
        "versions": provenance.versions(),
        "hardware": provenance.hardware(),
        "device": job.where.get("device", job.config.get("device", "cpu")),
    }
    folder, error, spent = job.folder(scratch), None, Spent()
    try:
        with (
            _lock_beside(folder),
            showing_all_bars(job.name if progress else None),
            timed(folder) as spent,
        ):
            outcome: Outcome = job.function(folder, **job.config, **job.where)
        json.dumps(outcome, allow_nan=False)
    except Exception as failure:
        outcome, error = None, f"{type(failure).__name__}: {failure}"
    return job, _record(job, outcome, error, **origin, **asdict(spent))


def _require_committed_code(results: Path) -> None:
    """A published record must name a commit from which it can be computed again."""
    if results.resolve() == PUBLISHED.resolve() and (provenance.commit() or "").endswith(
        provenance.UNCOMMITTED
    ):
        raise BadInput(
            f"{results} takes records of committed code only, and git shows changes in "
            f"{' or '.join(provenance.COMPUTING)}; commit them, or name another folder with --out"
        )


def _on_cluster(stack: ExitStack, address: str) -> None:
    require("--scheduler", "cluster", "distributed")
    from distributed import Client

    try:
        stack.enter_context(Client(address, timeout=10))
    except (OSError, ValueError) as error:
        raise BadInput(f"no Dask scheduler answers at {address}: {error}") from None
    stack.enter_context(parallel_config("dask", wait_for_workers_timeout=60))


def sweep(
    jobs: Sequence[Job[Any]],
    results: Path,
    scratch: Path,
    workers: int = 1,
    scheduler: str | None = None,
    progress: bool = False,
) -> Iterator[Record]:
    """Run the jobs that have no finished record, and write and yield each record as it comes.

    Only this process writes to `results`, so workers need share no disk with it. A job's record is
    locked while it runs. Jobs that another sweep holds are left to it, and `BadInput` names them
    at the end if they are still unfinished.
    """
    pending = {job.name: job for job in jobs if not finished_record(job, results)}
    if pending:
        _require_committed_code(results)
    locks = {name: _lock_beside(job.path(results)) for name, job in pending.items()}

    def claim(job: Job[Any]) -> bool:
        try:
            if not locks[job.name].is_locked:
                locks[job.name].acquire(blocking=False)
        except Timeout:
            return False
        return not finished_record(job, results)

    def run(chosen: Iterable[Job[Any]]) -> Iterator[tuple[Job[Any], Record]]:
        count, ahead = (-1, "all") if scheduler else (workers, "n_jobs")
        pool = Parallel(count, return_as="generator_unordered", batch_size=1, pre_dispatch=ahead)
        yield from pool(delayed(run_job)(job, scratch, progress) for job in chosen if claim(job))

    def keep(job: Job[Any], record: Record) -> Record:
        write_json(job.path(results), record)
        locks[pending.pop(job.name).name].release()
        return record

    with ExitStack() as stack:
        for lock in locks.values():
            stack.callback(lock.release)
        if scheduler:
            _on_cluster(stack, scheduler)
        try:
            for job, record in run([*pending.values()]):
                yield keep(job, record)
        except Exception as crash:
            if not _is_dead_worker(crash):
                raise
            # One dead worker breaks the whole pool. Run each job alone, to find which one crashed.
            for job in [*pending.values()]:
                try:
                    finished = list(run([job]))
                except Exception as error:
                    if not _is_dead_worker(error):
                        raise
                    died = _record(job, None, "its process died, perhaps for want of memory")
                    finished = [(job, died)]
                yield from (keep(*pair) for pair in finished)
    if held := [name for name, job in pending.items() if not finished_record(job, results)]:
        raise BadInput(
            f"another sweep is at work in {results}, on {excerpt(', '.join(held), 200)}; "
            "wait for it, or name another folder"
        )


def _is_dead_worker(error: Exception) -> bool:
    return type(error).__name__ in ("TerminatedWorkerError", "KilledWorker")
