"""Run a study's jobs through joblib, here or on a Dask cluster, and keep a record of each."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from joblib import Parallel, delayed, parallel_config

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.extras import require
from dfst_lib.files import write_json
from dfst_lib.progress import showing_all_bars
from dfst_lib.records.record import FORMAT_VERSION, Record, provenance, read_record


@dataclass(frozen=True)
class Job:
    """One call of `function(folder, **config)`, which returns its outcome as JSON values.

    `folder` is for checkpoints, on the disk of whichever machine runs the job. `where` holds more
    arguments, which say where to compute or to find data and are no part of the job's identity.
    """

    study: str
    name: str
    function: Callable[..., dict[str, Any]]
    config: dict[str, Any]
    where: dict[str, Any] = field(default_factory=dict)

    def path(self, results: Path) -> Path:
        return results / self.study / f"{self.name}.json"

    def folder(self, scratch: Path) -> Path:
        """It depends on the config, so a changed job never resumes from a stale checkpoint."""
        digest = hashlib.sha256(json.dumps(self.config, sort_keys=True).encode()).hexdigest()
        return scratch / self.study / f"{self.name}-{digest[:8]}"

    def has_config(self, recorded: object) -> bool:
        """Whether a record's config is this job's."""
        return recorded == json.loads(json.dumps(self.config))

    def is_finished(self, results: Path) -> bool:
        if not self.path(results).exists():
            return False
        record = read_record(self.path(results))
        if record["status"] == "done" and not self.has_config(record["config"]):
            raise BadInput(
                f"{self.path(results)} records a job with other settings, perhaps of another "
                "profile; delete it, or name another folder with --out"
            )
        return record["status"] == "done"

    def record(self, outcome: dict[str, Any] | None, error: str | None, **more: Any) -> Record:
        return {
            "format_version": FORMAT_VERSION,
            "study": self.study,
            "job": self.name,
            "config": self.config,
            "seed": self.config.get("seed"),
            "status": "failed" if error else "done",
            "error": error,
            **more,
            "outcome": outcome,
        }


def _lock_beside(path: Path) -> FileLock:
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path.with_name(f".{path.name}.lock"), thread_local=False)


def run_job(job: Job, scratch: Path, progress: bool = False) -> tuple[Job, Record]:
    """Run one job, with its progress bars if `progress`. Its failure is a record too."""
    origin, outcome, error = provenance(), None, None
    origin["device"] = job.where.get("device", job.config.get("device", "cpu"))
    started, wall_started = time.process_time(), time.perf_counter()
    try:
        with _lock_beside(job.folder(scratch)), showing_all_bars(job.name if progress else None):
            outcome = job.function(job.folder(scratch), **job.config, **job.where)
        json.dumps(outcome, allow_nan=False)
    except Exception as failure:
        outcome, error = None, f"{type(failure).__name__}: {failure}"
    seconds = round(time.process_time() - started, 2)
    wall = round(time.perf_counter() - wall_started, 2)
    return job, job.record(outcome, error, **origin, cpu_seconds=seconds, wall_seconds=wall)


def _on_cluster(stack: ExitStack, address: str) -> None:
    require("--scheduler", "cluster", "distributed")
    from distributed import Client

    try:
        stack.enter_context(Client(address, timeout=10))
    except (OSError, ValueError) as error:
        raise BadInput(f"no Dask scheduler answers at {address}: {error}") from None
    stack.enter_context(parallel_config("dask", wait_for_workers_timeout=60))


def sweep(
    jobs: Sequence[Job],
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
    pending = {job.name: job for job in jobs if not job.is_finished(results)}
    locks = {name: _lock_beside(job.path(results)) for name, job in pending.items()}

    def claim(job: Job) -> bool:
        try:
            if not locks[job.name].is_locked:
                locks[job.name].acquire(blocking=False)
        except Timeout:
            return False
        return not job.is_finished(results)

    def run(chosen: Iterable[Job]) -> Iterator[tuple[Job, Record]]:
        count, ahead = (-1, "all") if scheduler else (workers, "n_jobs")
        pool = Parallel(count, return_as="generator_unordered", batch_size=1, pre_dispatch=ahead)
        yield from pool(delayed(run_job)(job, scratch, progress) for job in chosen if claim(job))

    def keep(job: Job, record: Record) -> Record:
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
            # A job that kills its process takes the pool along. Alone, each shows if it is the one.
            for job in [*pending.values()]:
                try:
                    finished = list(run([job]))
                except Exception as error:
                    if not _is_dead_worker(error):
                        raise
                    died = job.record(None, "its process died, perhaps for want of memory")
                    finished = [(job, died)]
                yield from (keep(*pair) for pair in finished)
    if held := [name for name, job in pending.items() if not job.is_finished(results)]:
        raise BadInput(
            f"another sweep is at work in {results}, on {excerpt(', '.join(held), 200)}; "
            "wait for it, or name another folder"
        )


def _is_dead_worker(error: Exception) -> bool:
    return type(error).__name__ in ("TerminatedWorkerError", "KilledWorker")
