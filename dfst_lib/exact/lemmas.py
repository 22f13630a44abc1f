"""Test what a proof takes on trust: that the expert is right, and that the grammar covers it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.grid.run import TableRun
from dfst_lib.grid.table import Rule
from dfst_lib.grid.trace import Trace
from dfst_lib.tasks.base import Task

RANDOM_INPUTS, LARGEST = 3000, 8


@dataclass(frozen=True)
class Evidence:
    """What the expert did on some thousands of short inputs."""

    inputs: list[str]  #: shortest first
    fired: frozenset[Rule]
    uncovered: tuple[str, Trace] | None  #: an input, and its walk as far as the grammar's gap


@lru_cache(maxsize=16)
def gather_evidence(task: Task, grammar_text: str) -> Evidence:
    """Run the expert on the task's short and hard inputs, and on random ones."""
    rng, grammar, sizes = np.random.default_rng(0), WalkGrammar(grammar_text), range(1, LARGEST + 1)
    inputs = [*task.shortest_inputs(), *(text for n in sizes for text in task.hard_inputs(n))]
    inputs += [task.sample_up_to(rng, sizes[i % LARGEST]) for i in range(RANDOM_INPUTS)]
    inputs = sorted(dict.fromkeys(inputs), key=len)
    fired, uncovered = np.zeros(task.table.array.shape[:2], dtype=np.bool_), None
    for text in inputs:
        trace = (run := TableRun(task.table, text)).trace()
        if (got := task.read_answer(str(run.grid))) != (wanted := task.answer(text)):
            raise BadInput(
                f"the expert of {task.name} is wrong: on {excerpt(text)} it gives {excerpt(got)}, "
                f"but the answer is {excerpt(wanted)}"
            )
        fired |= run.fired
        if not uncovered and (step := grammar.first_uncovered(trace)) is not None:
            uncovered = text, Trace(*(field[: step + 1] for field in trace))
    return Evidence(inputs, frozenset(task.table.rules_where(fired)), uncovered)
