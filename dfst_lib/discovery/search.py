"""Run attempts on several cores until one fits every example, and return its table."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from string import ascii_letters, digits
from threading import Event
from typing import NamedTuple

from dfst_lib.discovery.attempt import Attempt, Result
from dfst_lib.discovery.draft import as_table
from dfst_lib.discovery.examples import Examples, output_of
from dfst_lib.discovery.tidy import merge_states
from dfst_lib.errors import DFSTError
from dfst_lib.grid.run import run_table
from dfst_lib.grid.table import AgentTable

STATES = 10  # for each row of the grid
SPARE_SYMBOLS = f"#@$%&{ascii_letters}{digits}"  # more than a set of examples can use up
#: A table that is right on fewer held-back examples than this may have learned the rest by heart.
#: The search then makes `SECOND_OPINIONS` more attempts, and keeps the smallest table.
CONVINCING, SECOND_OPINIONS = 100, 20


class Found(NamedTuple):
    """The best table of a search."""

    table: AgentTable
    complete: bool  #: whether the search saw it get every example right
    fitted: list[int]  #: the examples that it was annealed on, by index; the rest were held back
    attempts: int
    seconds: float
    interrupted: bool


def search(
    examples: Examples,
    seconds: float,
    seed: int = 0,
    states: int = STATES,
    jobs: int | None = None,
    clock: Callable[[], float] = time.monotonic,
    report: Callable[[float, int, float], None] = lambda *_: None,
    learner: type[Attempt] = Attempt,
) -> Found:
    """Search until a table fits, `seconds` have passed on the `clock`, or Ctrl-C is pressed.

    Attempts are judged in order, so a search that ends in time finds the same table with any
    number of `jobs`. `report` is told the seconds, the attempts and the best share right so far.
    """
    packed, symbols = examples.packed(), len(examples.symbols)
    learner(packed, symbols, 1, seed, 0).run(lambda: True)  # compiling does not count as searching
    started, ended, jobs = clock(), Event(), jobs or os.cpu_count() or 1

    def stopped() -> bool:
        return ended.is_set() or clock() - started > seconds

    def attempt(number: int) -> Result:
        return learner(packed, symbols, states, seed, number).run(stopped)

    futures: list[Future[Result]] = []
    judged, last, lowest, interrupted = 0, None, 1.0, False
    with ThreadPoolExecutor(jobs) as pool:
        try:
            while judged != last and not (judged and stopped()):
                futures += [pool.submit(attempt, n) for n in range(len(futures), judged + 4 * jobs)]
                report(clock() - started, judged, 1 - lowest)
                if not wait([futures[judged]], timeout=0.1).done:
                    continue
                result, judged = futures[judged].result(), judged + 1
                lowest = min(lowest, result.wrong)
                if not result.wrong:
                    convinced = len(examples) - len(result.fitted) >= CONVINCING
                    last = judged if convinced else last or judged + SECOND_OPINIONS
        except KeyboardInterrupt:
            interrupted = True
        finally:
            ended.set()
            begun = [future for future in futures if not future.cancel()]
    # If the search was cut short, the attempts that were under way count too.
    results = [future.result() for future in (begun[:last] if judged == last else begun)]
    best = min(results or [attempt(0)], key=lambda result: (result.wrong, len(result.used)))
    spare = next(mark for mark in SPARE_SYMBOLS if mark not in examples.symbols)
    names = (examples.symbols + spare)[: best.room.symbols]
    table = merge_states(as_table(best.rules, best.used, best.room.rows, names))
    return Found(table, not best.wrong, best.fitted, len(results), clock() - started, interrupted)


def is_right(table: AgentTable, text: str, output: str) -> bool:
    """Whether the table, on the real grid, halts and leaves this output."""
    with suppress(DFSTError):
        grid = run_table(table, text, 10_000 + 50 * (len(text) + 2) ** 2)
        return output_of(grid) == output
    return False
