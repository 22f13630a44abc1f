"""A job's CPU time and wall time, summed over the processes that worked on it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from threading import Event, Thread

from dfst_lib.errors import BadInput
from dfst_lib.files import read_json, write_json

SAVE_SECONDS = 5.0


@dataclass
class Spent:
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0


@contextmanager
def timed(folder: Path) -> Iterator[Spent]:
    """Time the block, and add what earlier, interrupted work in `folder` took.

    The count is saved in the folder as it grows, since a process that is killed saves nothing.
    """
    path, earlier, spent, ended = folder / ".seconds.json", Spent(), Spent(), Event()
    with suppress(BadInput):
        earlier = Spent(**read_json(path))
    cpu, wall = time.process_time(), time.perf_counter()

    def count() -> None:
        spent.cpu_seconds = round(earlier.cpu_seconds + time.process_time() - cpu, 2)
        spent.wall_seconds = round(earlier.wall_seconds + time.perf_counter() - wall, 2)
        if folder.is_dir():  # a job with no folder has no checkpoint, and starts again
            write_json(path, asdict(spent))

    def keep_counting() -> None:
        while not ended.wait(SAVE_SECONDS):
            count()

    (counter := Thread(target=keep_counting, daemon=True)).start()
    try:
        yield spent
    finally:
        ended.set()
        counter.join()
        count()
    path.unlink(missing_ok=True)
