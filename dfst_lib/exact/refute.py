"""Look for a real input on which a table or a network fails. Only a failure that is seen counts."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations_with_replacement, groupby, islice

import numpy as np

from dfst_lib.errors import DFSTError, excerpt
from dfst_lib.exact.loops import loop_period
from dfst_lib.exact.search import Block
from dfst_lib.grid.plane import GridTooLarge
from dfst_lib.grid.run import Run, Status, TableRun, run_table
from dfst_lib.grid.table import BLANK, OFFSETS
from dfst_lib.grid.trace import Trace
from dfst_lib.tasks.base import Task

# The work allowed for each kind of input. It is counted in steps, so verdicts are repeatable.
BUDGET = 1_500_000_000
RUN_COST, LOOP_CHECK_COST = 50_000, 10_000_000

#: A function that puts a table or a network on the grid, with an input.
Start = Callable[[str], Run]


def fault_of(run: Run, task: Task) -> str | None:
    """What is seen to be wrong with a run, as far as it has gone."""
    if run.status == Status.STUCK:
        return f"at step {run.steps + 1:,}, {run.why_stuck()}"
    if run.status == Status.HALTED:
        wanted, grid, where = task.answer(run.text), str(run.grid), ""
        with suppress(DFSTError):
            if (found := task.read_answer(grid)) == wanted:
                return None
            if excerpt(found, 39) == excerpt(wanted, 39):
                same = [*map(str.__eq__, found, wanted), False]
                where = f"; they differ at symbol {same.index(False) + 1:,}"
        shown = excerpt(grid.replace("\n", "/"))
        return f"it leaves {shown}, but the answer is {excerpt(wanted)}{where}"
    if isinstance(run, TableRun):
        period = loop_period(run)
        return f"it never halts: it repeats a loop of {period} step(s)" if period else None
    if run.steps == task.step_limit(run.text):
        return f"it has not halted after {run.steps:,} steps, which is more than the expert takes"
    return None


def _advance(run: Run, limit: int) -> int:
    """Take up to `limit` steps, and return the work that judging the run takes in all."""
    is_table, step_cost = isinstance(run, TableRun), max(TableRun.slice_steps // run.slice_steps, 1)
    with suppress(GridTooLarge):
        run.advance(limit if is_table else min(limit, BUDGET // step_cost))
    may_loop = is_table and run.status == Status.RUNNING
    return RUN_COST + run.steps * step_cost + LOOP_CHECK_COST * may_loop


def expert_solves(task: Task, text: str) -> bool:
    """Whether the expert gives the right answer, within its step limit."""
    try:
        grid = run_table(task.table, text, task.step_limit(text))
        return task.read_answer(grid) == task.answer(text)
    except Exception:  # the task's own code, on what may be no input of its kind
        return False


def _fragments(walk: Trace) -> list[str]:
    """Stretches of symbols that an input might need in order to lead an agent along `walk`."""
    first_seen: dict[int, str] = {}
    y = x = 0
    for read, move in zip(walk.read, walk.move, strict=True):
        if y == 0:
            first_seen.setdefault(x, read)
        y, x = y + OFFSETS[move][0], x + OFFSETS[move][1]
    sweeps = [
        walk.read[match.start() : match.end() + 1][:: 1 if match[0][0] == "R" else -1]
        for match in re.finditer("R+|L+", walk.move)
    ]
    steps = list(zip(*walk, strict=True))
    erased = "".join(read for read, write, _ in steps if write == BLANK and read.isalnum())
    row = "".join(symbol for _, symbol in sorted(first_seen.items()))
    texts = [row, erased[::-1], erased, *sweeps[-1:], *sorted(sweeps, key=len)[-2:]]
    words = ["".join(run) for text in texts for alnum, run in groupby(text, str.isalnum) if alnum]
    longest = sorted(dict.fromkeys(words), key=len)[-4:]
    return [text.replace(BLANK, "") for text in texts + longest]


def guided_inputs(task: Task, blocks: Sequence[Block]) -> Iterator[str]:
    """Short inputs with a stretch of a blocking walk spliced in, wherever the task allows."""
    rng = np.random.default_rng(0)
    hosts = [task.sample(rng, size) for size in (1, 1, 2, 2, 3)]
    tried = set()
    for block in blocks:
        for fragment in _fragments(block.walk):
            for host in hosts:
                cuts = combinations_with_replacement(range(len(host) + 1), 2)
                for start, stop in islice(cuts, 40):
                    with suppress(DFSTError):
                        text = task.parse(host[:start] + fragment + host[stop:])
                        if text not in tried and task.size(text) <= task.max_size:
                            tried.add(text)
                            yield text


def long_inputs(task: Task, longest: int) -> Iterator[str]:
    """Random and hard inputs at growing sizes."""
    rng, size = np.random.default_rng(0), 12
    while size <= min(longest, task.max_size):
        hard = list(task.hard_inputs(size))
        picks = rng.permutation(len(hard))[: max(2, 2000 // size)]
        yield from hard[:1] + hard[-1:] + [hard[index] for index in picks]
        for _ in range(max(2, 400 // size)):
            yield from (task.sample(rng, size), task.sample_up_to(rng, size))
        size = size * 3 // 2


def refute(
    start: Start, task: Task, short: Iterable[str], blocks: Sequence[Block]
) -> tuple[str, str] | None:
    """An input that the model fails, and how: a `short` one, one near a block, or a long one."""
    longest = max([512, *(2 * block.walk.steps for block in blocks)])
    for inputs in (short, guided_inputs(task, blocks), long_inputs(task, longest)):
        spent = 0
        for text in inputs:
            # `parse` may let in more than the expert was made for. Such inputs refute nothing.
            if inputs is short or expert_solves(task, text):
                spent += _advance(run := start(text), task.step_limit(text))
                if fault := fault_of(run, task):
                    return text, fault
            else:
                spent += RUN_COST
            if spent > BUDGET:
                break
    return None
