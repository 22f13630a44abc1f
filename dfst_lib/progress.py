"""Progress bars. They go to standard error, and leave nothing behind."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_job: ContextVar[str | None] = ContextVar("job", default=None)


@contextmanager
def showing_all_bars(job: str | None) -> Iterator[None]:
    """Within this block every bar shows, labelled with `job`; unless that is None."""
    token = _job.set(job)
    try:
        yield
    finally:
        _job.reset(token)


def progress_bar(show: bool, **options: Any) -> tqdm:
    """A bar that redraws rarely when it is being written to a log."""
    interval = 0.1 if sys.stderr.isatty() else 5.0
    if job := _job.get():
        show, options = True, options | {"desc": f"{job}: {options.get('desc')}", "delay": 2}
    return tqdm(disable=not show, leave=False, mininterval=interval, file=sys.stderr, **options)
