"""Training sets: which inputs the learner watches, and how many of the expert's rules they show."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.grid.run import MAX_TRACE_STEPS, StepLimit, TableRun
from dfst_lib.grid.table import OFFSETS, AgentTable, Rule, alphabet, name_rules
from dfst_lib.grid.trace import Trace
from dfst_lib.kernels.packed import PackedTraces
from dfst_lib.tasks.base import Task

MAX_STEPS = 20_000_000  # in all the traces of a training set
CANDIDATES = 3000  # random inputs among which a cover of the rules is sought


def _check_size(steps: int) -> None:
    if steps > MAX_STEPS:
        raise BadInput(
            f"the traces have more than the limit of {MAX_STEPS:,} steps; "
            "use fewer or shorter inputs"
        )


@dataclass(frozen=True)
class Coverage:
    """Which of an expert's rules some traces exercise."""

    total: int
    missing: tuple[Rule, ...]

    @property
    def fired(self) -> int:
        return self.total - len(self.missing)

    def describe_missing(self, most: int = 8) -> str:
        return name_rules(self.missing, most)

    def __str__(self) -> str:
        return f"{self.fired:,} of {self.total:,} rules"


class Dataset(PackedTraces):
    """Traces to learn from. If an expert made them, `inputs` and `coverage` are known."""

    def __init__(
        self,
        traces: Sequence[Trace],
        symbols: str | None = None,
        inputs: Sequence[str] = (),
        coverage: Coverage | None = None,
    ) -> None:
        for number, trace in enumerate(traces, start=1):
            if trace.steps > MAX_TRACE_STEPS:
                raise BadInput(
                    f"trace {number} has {trace.steps:,} steps, past the limit of "
                    f"{MAX_TRACE_STEPS:,}; use shorter inputs"
                )
        _check_size(sum(trace.steps for trace in traces))
        seen = set[str]().union(*(trace.read + trace.write for trace in traces if not symbols))
        super().__init__(traces, symbols or alphabet(seen))
        self.inputs, self.coverage = inputs, coverage

    def __repr__(self) -> str:
        covering = f", covering {self.coverage}" if self.coverage else ""
        return f"{len(self.traces):,} traces of {self.ends[-1]:,} steps in all{covering}"

    def padded(self, indices: NDArray[np.int64]) -> tuple[torch.Tensor, torch.Tensor]:
        """These traces as `[(read, write, move), trace, time]`, and their lengths."""
        lengths = self.lengths[indices]
        times = np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
        steps = self.steps[:, self.starts[indices, None] + times]
        return torch.from_numpy(steps).long(), torch.from_numpy(lengths)


def operand_lengths(trace: Trace) -> tuple[int, ...]:
    """The lengths of the numbers that a trace found on its first row.

    >>> operand_lengths(Trace(read="10+1λ1", write="10+1λλ", move="RRRRLS"))
    (2, 1)
    """
    row, column, found = 0, 0, dict[int, str]()
    for read, move in zip(trace.read, trace.move, strict=True):
        if row == 0:
            found.setdefault(column, read)
        row, column = row + OFFSETS[move][0], column + OFFSETS[move][1]
    return tuple(map(len, re.findall("[0-9a-f]+", "".join(found[c] for c in sorted(found)))))


def shares_by_lengths(traces: Sequence[Trace]) -> NDArray[np.float64]:
    """Each trace's chance, if the operands' lengths are drawn first and then a trace with them."""
    counts = Counter(lengths := [*map(operand_lengths, traces)])
    return np.array([1 / (len(counts) * counts[own]) for own in lengths])


def _run_expert(expert: AgentTable, text: str) -> tuple[TableRun, Trace]:
    run = TableRun(expert, text)
    try:
        return run, run.trace()
    except StepLimit as error:
        raise BadInput(f"{error}, which is the limit for a training trace") from None
    except DFSTError as error:
        raise BadInput(f"the expert gives no trace: {error}") from None


def expert_traces(expert: AgentTable, inputs: Sequence[str]) -> Dataset:
    """The expert's traces on these inputs."""
    traces, fired, steps = [], np.zeros(expert.array.shape[:2], dtype=np.bool_), 0
    for text in inputs:
        run, trace = _run_expert(expert, text)
        traces.append(trace)
        fired |= run.fired
        _check_size(steps := steps + run.steps)
    missing = expert.rules_where(~fired)
    return Dataset(traces, expert.symbols, inputs, Coverage(len(expert.rules), tuple(missing)))


def covering_inputs(expert: AgentTable, candidates: Sequence[str]) -> list[str]:
    """A few of `candidates` that fire every rule that any of them fires, chosen greedily."""
    fired, steps = list[np.ndarray](), 0
    for text in candidates:
        run, trace = _run_expert(expert, text)
        steps += trace.steps
        if steps > MAX_STEPS and fired:
            break
        fired.append(run.fired.ravel())
    unseen, chosen = np.array(fired), []
    while unseen.any():
        best = int(unseen.sum(axis=1).argmax())
        chosen.append(candidates[best])
        unseen = unseen[:, ~unseen[best]]
    return chosen


def training_inputs(task: Task, samples: int, size: int, seed: int, sampler: str) -> list[str]:
    """`samples` distinct inputs of at most `size`, or all that turn up if there are fewer.

    "random" takes the task's shortest inputs, then random ones. "curated" puts the task's hard
    inputs of full size between the two, and before them all a few that cover every rule.
    """
    rng = np.random.default_rng([seed, 0])
    task.check_size(size)
    fixed = list(task.shortest_inputs())
    if sampler == "curated":
        fixed += task.hard_inputs(size)
    rng.shuffle(fixed)  # so that a small set is not just the first few digits
    pool = dict.fromkeys(fixed)
    wanted = max(samples, CANDIDATES) if sampler == "curated" else samples
    for _ in range(20 * wanted):
        if len(pool) >= wanted:
            break
        pool[task.sample_up_to(rng, size)] = None
    if sampler == "curated":
        pool = dict.fromkeys([*covering_inputs(task.table, list(pool)[:CANDIDATES]), *pool])
    return list(pool)[:samples]
