"""Result records: one JSON file for each job behind a published figure, and their one reader."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, cast

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, check_version, read_json
from dfst_studies.harness.job import Config, Job
from dfst_studies.harness.provenance import CHECKOUT

FORMAT_VERSION = 1
_IN_WHEEL = Path(__file__).parents[1] / "results"
#: The records behind the book: a checkout's `results/`, or the copy that a wheel carries.
PUBLISHED = _IN_WHEEL if (_IN_WHEEL / "results").is_dir() else CHECKOUT / "results"
_preferred: ContextVar[PathLike] = ContextVar("preferred", default=PUBLISHED)

#: What a job returned. Each study describes its own outcomes with a `TypedDict`.
Outcome = Any


class Record(TypedDict):
    """What one job was asked, where it ran, and what it found."""

    format_version: int
    study: str
    job: str
    config: Config
    seed: int | None
    status: Literal["done", "failed"]
    error: str | None
    commit: NotRequired[str | None]
    versions: NotRequired[dict[str, str]]
    hardware: NotRequired[dict[str, str | int | None]]
    device: NotRequired[str]
    cpu_seconds: NotRequired[float]
    wall_seconds: NotRequired[float]
    outcome: Outcome  #: None if it failed


def read_record(path: PathLike) -> Record:
    """One record's file. Raises `BadInput` for any other file."""
    record = read_json(path)
    check_version(path, record.get("format_version"), FORMAT_VERSION)
    if not {"job", "config", "status", "outcome"} <= set(record):
        raise BadInput(f"{path} is not a result record")
    return cast(Record, record)


def finished_record(job: Job[Any], results: Path) -> Record | None:
    """The job's record in `results`, unless it has none or failed."""
    path = job.path(results)
    if not path.exists() or (record := read_record(path))["status"] != "done":
        return None
    if not job.has_config(record["config"]):
        raise BadInput(
            f"{path} records a job with other settings, perhaps of another profile; delete it, or "
            "name another folder with --out"
        )
    return record


class Records:
    """Some records of one study, failed jobs included. A test can make them up, from a list."""

    def __init__(self, records: Iterable[Record]) -> None:
        self._by_job = {record["job"]: record for record in records}

    @classmethod
    def read(cls, study: str, folder: PathLike | None = None) -> "Records":
        """A study's records in order of seed, from `folder` or else those behind the book."""
        if folder is None:
            return cls.read(study, _preferred.get()) or cls.read(study, PUBLISHED)
        records = map(read_record, sorted(Path(folder, study).glob("*.json")))
        return cls(sorted(records, key=lambda record: record.get("seed") or 0))

    @staticmethod
    @contextmanager
    def preferring(folder: Path) -> Iterator[None]:
        """Within this block, `read` takes a study from `folder` if that has any of its records."""
        token = _preferred.set(folder)
        try:
            yield
        finally:
            _preferred.reset(token)

    def __iter__(self) -> Iterator[Record]:
        return iter(self._by_job.values())

    def __len__(self) -> int:
        return len(self._by_job)

    def get(self, job: Job[Any]) -> Record | None:
        """The job's record, if it has run."""
        return self._by_job.get(job.name)

    def of(self, jobs: Iterable[Job[Any]], **fields: object) -> "Records":
        """The records of those of `jobs` whose fields have these values, in the jobs' order."""
        chosen = (j for j in jobs if all(getattr(j.fields, k) == v for k, v in fields.items()))
        return Records(record for job in chosen if (record := self.get(job)))

    def where(self, **config: object) -> "Records":
        """Those whose config has these values."""
        return Records(r for r in self if all(r["config"].get(k) == v for k, v in config.items()))

    def outcome(self, job: Job[Any]) -> Outcome:
        """One job's outcome; empty if it failed or has not run."""
        return ((record := self.get(job)) and record["outcome"]) or {}

    @property
    def outcomes(self) -> list[Outcome]:
        """The outcomes of the jobs that did not fail."""
        return [record["outcome"] for record in self if record["outcome"]]
