"""Copy the best recorded runs into the package: `python -m dfst_studies.ship results`.

Run it in the checkout where `dfst reproduce STUDY --profile full` left its run folders.
"""

import gzip
import shutil
from pathlib import Path

from dfst_lib.files import read_json, write_atomic, write_json
from dfst_lib.records import run_folder as runs
from dfst_lib.records.record import PUBLISHED, Record, read_record
from dfst_lib.records.sweep import Job
from dfst_lib.speed.bench import PAPER_TASKS
from dfst_studies.registry import SCRATCH, study_jobs
from dfst_studies.results.own import TEST_SIZES


def _finished(study: str, prefix: str) -> list[tuple[Job, Record]]:
    jobs = [job for job in study_jobs(study, "full") if job.name.startswith(prefix)]
    return [(job, read_record(job.path(PUBLISHED))) for job in jobs if job.is_finished(PUBLISHED)]


def copy_run(job: Job, source: Path, name: str, **config: object) -> None:
    if not source.exists():
        print(f"{name}: left as it is, as the run folder of {job.name} is not here")
        return
    shutil.rmtree(target := runs.PRETRAINED / name, ignore_errors=True)
    for file in (runs.WEIGHTS, runs.TABLE, runs.CERTIFICATE):
        if (source / file).exists():
            write_atomic(target / file, (source / file).read_bytes())
    if not (source.name == runs.EXACT or (source / runs.CERTIFICATE).exists()):  # to crystallise it
        write_atomic(
            target / f"{runs.TRACES}.gz",
            gzip.compress((source / runs.TRACES).read_bytes(), mtime=0),
        )
    write_json(
        target / runs.CONFIG,
        read_json(source / runs.CONFIG) | {"record": f"{job.study}/{job.name}", **config},
    )
    print(f"{name}: {job.name}")


def ship(task: str, networks: list[tuple[Job, Record]], tables: list[tuple[Job, Record]]) -> None:
    """Never by the test: a network by validation, then loss; a table by verdict, then size."""
    job, record = max(
        networks,
        key=lambda n: (n[1]["outcome"]["validation"]["robust"], -n[1]["outcome"]["losses"][-1][1]),
    )
    tested = record["outcome"].get("test", record["outcome"]["validation"])["robust"]
    copy_run(job, job.folder(SCRATCH), task, tested_digits=tested)
    ranks = ["proved", "unknown"]
    usable = [(job, r["outcome"]) for job, r in tables if r["outcome"]["verdict"] in ranks]
    job, _ = min(usable, key=lambda t: (ranks.index(t[1]["verdict"]), t[1]["exact"]["states"]))
    copy_run(job, job.folder(SCRATCH) / runs.EXACT, f"{task}-exact")


def main() -> None:
    for task in (*PAPER_TASKS, *TEST_SIZES):
        fast = _finished("exactness" if task in PAPER_TASKS else "own", f"{task}-fast")
        if fast:
            settled, long = (_finished("results", f"{task}-{r}-") for r in ("settled", "long"))
            ship(task, settled or long or fast, fast)


if __name__ == "__main__":
    main()
