"""Test what a proof takes on trust: that the expert is right, and that the grammar covers it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.exact.certificate import has_users_grammar, is_built_in
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.exact.refute import expert_solves, fault_of
from dfst_lib.grid.plane import GridTooLarge
from dfst_lib.grid.run import Status, StepLimit, TableRun
from dfst_lib.grid.table import BLANK, Rule
from dfst_lib.grid.trace import Trace
from dfst_lib.tasks.base import Task

RANDOM_INPUTS, LARGEST = 3000, 8
LONG_RUN = 50_000  # steps of the expert's run on a long input that the grammar is tested on
LONGEST_RUN = 10_000_000  # steps that we wait for its answer there


@dataclass(frozen=True)
class Evidence:
    """What the expert did on some thousands of inputs."""

    inputs: list[str]  #: those on which it was seen to be right
    fired: frozenset[Rule]
    uncovered: tuple[str, Trace] | None  #: an input, and its walk as far as the grammar's gap
    largest: int  #: the size up to which both its answers and the grammar were tested


def _short_inputs(task: Task) -> list[str]:
    rng, sizes = np.random.default_rng(0), range(1, LARGEST + 1)
    inputs = [*task.shortest_inputs(), *(text for n in sizes for text in task.hard_inputs(n))]
    inputs += [task.sample_up_to(rng, sizes[i % LARGEST]) for i in range(RANDOM_INPUTS)]
    return sorted(dict.fromkeys(inputs), key=len)


def _undrawn_inputs(task: Task, drawn: list[str]) -> Iterator[str]:
    """Valid inputs, solved by the expert, with a symbol that the sampler never draws."""
    for symbol in sorted(set(task.table.symbols) - set("".join(drawn) + BLANK)):
        for host in drawn[:: len(drawn) // 10 + 1]:
            for place in range(len(host) + 1):
                with suppress(Exception):  # the task's own code, on what may be no input
                    text = task.parse(host[:place] + symbol + host[place:])
                    if expert_solves(task, text):
                        yield text


def _long_inputs(task: Task, grammar: WalkGrammar) -> Iterator[str]:
    """Inputs so long that a grammar which only lists a fixed number of steps cannot cover them."""
    rng, size = np.random.default_rng(0), LARGEST
    top = min(64 + 4 * len(grammar.steps), task.max_size)
    with suppress(Exception):  # not every sampler reaches every size; the verdict says how far
        while size < top:
            size = min(size + 1 + size // 16, top)
            yield from (task.sample(rng, size), task.sample_up_to(rng, size))
            yield from islice(task.hard_inputs(size), 2)


def _require_right(task: Task, run: TableRun) -> None:
    if fault := fault_of(run, task):
        raise BadInput(f"the expert of {task.name} is wrong: on {excerpt(run.text)}, {fault}")


def _largest_right(task: Task, long: list[str]) -> int:
    """Compare the expert with `answer`, and return the size up to which every run was finished."""
    sizes = [0]
    for text in sorted(long, key=task.size):
        run = TableRun(task.table, text)
        with suppress(GridTooLarge):
            run.advance(min(task.step_limit(text), LONGEST_RUN))
        _require_right(task, run)
        if run.status == Status.RUNNING:
            return max(size for size in sizes if size < task.size(text))
        sizes.append(task.size(text))
    return sizes[-1]


@lru_cache(maxsize=16)
def gather_evidence(task: Task, grammar_text: str) -> Evidence:
    """Run the expert on short, hard and random inputs, and a user's expert on long ones too."""
    grammar, drawn = WalkGrammar(grammar_text), _short_inputs(task)
    fired = np.zeros(task.table.array.shape[:2], dtype=np.bool_)
    solved, gaps = list[str](), list[tuple[str, Trace]]()

    def test_grammar(run: TableRun, trace: Trace) -> None:
        fired[run.fired] = True
        step = None if gaps else grammar.first_uncovered(trace)
        if step is not None and (run.status == Status.HALTED or step < trace.steps - 1):
            gaps.append((run.text, Trace(*(field[: step + 1] for field in trace))))

    users = has_users_grammar(task)
    for text in [*drawn, *(_undrawn_inputs(task, drawn) if users else ())]:
        run = TableRun(task.table, text)
        try:
            trace = run.trace()
        except StepLimit:
            if task.size(text) <= task.train_size:
                raise
            _require_right(task, run)
            break  # a slow expert, which will be slower still on the rest
        _require_right(task, run)
        solved.append(text)
        test_grammar(run, trace)
    long = list(_long_inputs(task, grammar)) if task.can_sample and not is_built_in(task) else []
    largest = max(_largest_right(task, long), *map(task.size, solved))
    for text in long if users else ():
        test_grammar(run := TableRun(task.table, text), run.record(LONG_RUN))
    uncovered = gaps[0] if gaps else None
    return Evidence(solved, frozenset(task.table.rules_where(fired)), uncovered, largest)
