"""A study's records, to pick from by job name or by setting."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dfst_lib.files import PathLike
from dfst_lib.records.record import PUBLISHED, Record, load_records

if TYPE_CHECKING:
    from pandas import DataFrame

Outcome = dict[str, Any]  #: what a job returned, as JSON values
_preferred: ContextVar[PathLike] = ContextVar("preferred", default=PUBLISHED)


class Records:
    """Records in order of seed, failed jobs included. A test can make them up, from a list."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.by_job = {record["job"]: record for record in records}

    @classmethod
    def read(cls, study: str, folder: PathLike | None = None) -> "Records":
        """A study's records in `folder` or, by default, those behind the book."""
        if folder is None:
            return cls(load_records(study, _preferred.get()) or load_records(study))
        return cls(load_records(study, folder))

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
        return iter(self.by_job.values())

    def __len__(self) -> int:
        return len(self.by_job)

    def named(self, pattern: str) -> "Records":
        """Those whose job matches a shell pattern, such as "add2-long-seed*"."""
        return Records(record for record in self if fnmatchcase(record["job"], pattern))

    def where(self, **config: Any) -> "Records":
        """Those whose config has these values."""
        return Records(r for r in self if all(r["config"].get(k) == v for k, v in config.items()))

    def outcome(self, job: str) -> Outcome:
        """One job's outcome; empty if it failed or has not run."""
        return self.by_job.get(job, {}).get("outcome") or {}

    @property
    def outcomes(self) -> list[Outcome]:
        """Of the jobs that did not fail."""
        return [record["outcome"] for record in self if record["outcome"]]

    def frame(self) -> "DataFrame":
        """A row for each job, with columns such as "config.seed" and "outcome.test.robust"."""
        from pandas import json_normalize

        return json_normalize(list(self))
