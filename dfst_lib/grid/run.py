"""Run an agent on the grid until it halts, meets a missing rule or reaches a limit."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dfst_lib.errors import BadInput, DFSTError, excerpt
from dfst_lib.grid.frame import frame_html
from dfst_lib.grid.plane import Grid
from dfst_lib.grid.table import MOVES, OFFSETS, STAY, AgentTable, decode
from dfst_lib.grid.trace import Trace

DEFAULT_MAX_STEPS = 100_000_000
MAX_TRACE_STEPS = 1_000_000
ROW_STEP, COLUMN_STEP = (tuple(OFFSETS[move][axis] for move in MOVES) for axis in (0, 1))
NO_LOG = np.empty((3, 0), dtype=np.uint8)
SKIP_BLOCK = 128

Log = NDArray[np.uint8]  # [read, write, move][step]


class Status(IntEnum):
    RUNNING = 0
    HALTED = 1
    STUCK = 2


class MissingRule(DFSTError):
    """The agent has no action for what it reads."""


class StepLimit(DFSTError):
    """The agent was still running when its steps ran out."""


class Run(ABC):
    """An agent at work on a grid. Subclasses say how it chooses its actions."""

    slice_steps = 2**28  # a kernel cannot be interrupted, so it runs this many steps at a time

    def __init__(self, text: str, symbols: str) -> None:
        self.text, self.grid = text, Grid(text, symbols)
        self.steps, self.status = 0, Status.RUNNING

    @abstractmethod
    def _walk(self, budget: int, log: Log) -> tuple[int, int]:
        """Step until the head leaves `grid.cells` or the run ends; return (steps, status)."""

    @abstractmethod
    def why_stuck(self) -> str:
        """The reason that the agent has no action here."""

    def advance(self, budget: int, log: Log = NO_LOG) -> int:
        """Take up to `budget` steps, and return how many. `log` is empty or holds them all."""
        done = 0
        while done < budget and self.status == Status.RUNNING:
            steps, status = self._walk(min(budget - done, self.slice_steps), log[:, done:])
            done += steps
            self.steps += steps
            self.status = Status(status)
            self.grid.follow_head()
        return done

    def record(self, budget: int) -> Trace:
        """Take up to `budget` steps, and return them."""
        log = np.empty((3, budget), dtype=np.uint8)
        read, write, move = log[:, : self.advance(budget, log)]
        symbols = self.grid.symbols
        return Trace(decode(read, symbols), decode(write, symbols), decode(move, MOVES))

    def finish(self, max_steps: int) -> Grid:
        """The final grid, or an error that says why there is none."""
        if not 1 <= max_steps < 2**63:
            raise BadInput(f"the step limit must be between 1 and 2^63, not {max_steps}")
        self.advance(max_steps - self.steps)
        where = f"on {excerpt(self.text)}"
        if self.status == Status.STUCK:
            raise MissingRule(f"{where}, at step {self.steps + 1:,}: {self.why_stuck()}")
        if self.status == Status.RUNNING:
            raise StepLimit(f"{where}, the agent did not halt within {max_steps:,} steps")
        return self.grid

    def __repr__(self) -> str:
        progress = f"{self.status.name.lower()} after {self.steps:,} steps"
        return f"{type(self).__name__}({excerpt(self.text)}: {progress})"

    def _repr_html_(self) -> str:
        status = self.status.name.lower()
        reason = f": {self.why_stuck()}" if self.status == Status.STUCK else ""
        caption = f"On {excerpt(self.text)}, {status} after {self.steps:,} steps{reason}."
        return frame_html(self.grid, caption)


class TableRun(Run):
    """A table at work. It jumps over cells that it would pass without changing anything."""

    #: Loading numba takes a second, so a process takes this many steps in plain Python first.
    uncompiled_steps = 30_000

    def __init__(self, table: AgentTable, text: str) -> None:
        super().__init__(text, table.symbols)
        self.table, self.state = table, 0
        self.fired = np.zeros(table.array.shape[:2], dtype=np.bool_)  # logged steps only

    def _walk(self, budget: int, log: Log) -> tuple[int, int]:
        spare = 0 if "numba" in sys.modules else max(TableRun.uncompiled_steps, 0)
        walk, budget = (_walk_table, min(budget, spare)) if spare else (_compiled_walk(), budget)
        steps, status, state = walk(
            self.table.array, self.state, self.grid.cells, self.grid.head, budget, log, self.fired
        )
        TableRun.uncompiled_steps -= (steps := int(steps))
        self.state = int(state)
        return steps, status

    def why_stuck(self) -> str:
        symbol = self.grid.symbols[self.grid.cells[tuple(self.grid.head)]]
        return f"state {excerpt(self.table.states[self.state])} has no rule for {symbol!r}"

    def trace(self) -> Trace:
        """Run to the end, and return every step."""
        trace = self.record(MAX_TRACE_STEPS)
        self.finish(MAX_TRACE_STEPS)
        return trace


def _all_among(block: np.ndarray, symbols: np.uint64) -> bool:
    """Whether all of a block is in a set of symbols. No loop exits early, so they vectorise."""
    low, high, one = block[0], block[0], np.uint64(1)
    for index in range(SKIP_BLOCK):
        low, high = min(low, block[index]), max(high, block[index])
    between = ((one << np.uint64(high)) - (one << np.uint64(low))) | (one << np.uint64(high))
    if symbols & between == between:  # the usual case, decided on whole vectors of bytes
        return True
    found = one
    for index in range(SKIP_BLOCK):
        found &= symbols >> np.uint64(block[index])
    return found == one


def _crossable(rules: np.ndarray, state: int, move: int, cells: np.ndarray, backward: bool) -> int:
    """How many of `cells`, from one end, `state` crosses without any change."""
    loops = np.uint64(0)
    for symbol in range(rules.shape[1]):
        rule = rules[state, symbol]
        if rule[0] == symbol and rule[1] == move and rule[2] == state:
            loops |= np.uint64(1) << np.uint64(symbol)
    count = 0
    while count + SKIP_BLOCK <= len(cells):
        block = cells[len(cells) - count - SKIP_BLOCK :] if backward else cells[count:]
        if not _all_among(block[:SKIP_BLOCK], loops):
            break
        count += SKIP_BLOCK
    while count < len(cells):
        if not loops >> np.uint64(cells[-1 - count if backward else count]) & np.uint64(1):
            break
        count += 1
    return count


def _log_sweep(
    cells: np.ndarray, move: int, log: np.ndarray, first: int, fired: np.ndarray
) -> None:
    """Log the crossing of `cells` from step `first` on. Each loop does one thing, to vectorise."""
    count, seen, one = len(cells), np.uint64(0), np.uint64(1)
    reads, writes, moves = log[0, first:], log[1, first:], log[2, first : first + count]
    if COLUMN_STEP[move] < 0:
        for step in range(count):
            reads[step] = cells[np.uint64(count - 1 - step)]  # unsigned, so it cannot wrap round
    else:
        for step in range(count):
            reads[step] = cells[step]
    for step in range(count):
        writes[step] = reads[step]
    moves[:] = move
    for step in range(count):
        seen |= one << np.uint64(cells[step])
    for symbol in range(len(fired)):
        fired[symbol] |= seen >> np.uint64(symbol) & one == one


def _walk_table(
    rules: np.ndarray,
    state: int,
    cells: np.ndarray,
    head: np.ndarray,
    budget: int,
    log: np.ndarray,
    fired: np.ndarray,
) -> tuple[int, int, int]:
    """`Run._walk` for a table's `array`. Return the steps taken, the status and the state."""
    row, column = head[0], head[1]
    steps, unchanged, status = 0, 0, Status.RUNNING.value
    while steps < budget and 0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]:
        read = cells[row, column]
        write, move, after = rules[state, read, 0], rules[state, read, 1], rules[state, read, 2]
        if write < 0:
            status = Status.STUCK.value
            break
        unchanged = unchanged + 1 if write == read and after == state and COLUMN_STEP[move] else 0
        if unchanged == 16:  # a sweep along a row, which is worth a look ahead
            room, backward = budget - steps, COLUMN_STEP[move] < 0
            if backward:
                ahead = cells[row, max(column + 1 - room, 0) : column + 1]
            else:
                ahead = cells[row, column : column + room]
            skipped = _crossable(rules, state, move, ahead, backward)
            if skipped and log.shape[1]:
                crossed = ahead[len(ahead) - skipped :] if backward else ahead[:skipped]
                _log_sweep(crossed, move, log, steps, fired[state])
            steps += skipped
            column += skipped * COLUMN_STEP[move]
            continue
        if log.shape[1]:
            log[0, steps], log[1, steps], log[2, steps] = read, write, move
            fired[state, read] = True
        cells[row, column] = write
        row, column, state = row + ROW_STEP[move], column + COLUMN_STEP[move], after
        steps += 1
        if move == STAY and write == read:
            status = Status.HALTED.value
            break
    head[0], head[1] = row, column
    return steps, status, state


@cache
def _compiled_walk() -> Callable[..., tuple[int, int, int]]:
    from numba import njit
    from numba.extending import register_jitable

    register_jitable(inline="always")(_all_among)
    for helper in (_crossable, _log_sweep):
        register_jitable(_nrt=False)(helper)
    return njit(cache=True, nogil=True, _nrt=False)(_walk_table)


def run_table(table: AgentTable, text: str, max_steps: int = DEFAULT_MAX_STEPS) -> str:
    """The grid that `table` leaves when started on `text`."""
    return str(TableRun(table, text).finish(max_steps))


def trace_table(table: AgentTable, text: str) -> Trace:
    """Every step that `table` takes on `text`."""
    return TableRun(table, text).trace()
