"""Look inside a network: its hidden state at each step, beside the state of its table."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from pandas import DataFrame

from dfst_lib.api.solving import Solver
from dfst_lib.api.sources import task_dataset
from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.exact.crystallize import NotCrystalline, extract_table
from dfst_lib.grid.following import rules_along
from dfst_lib.grid.run import MAX_TRACE_STEPS, Status
from dfst_lib.grid.table import MOVES, AgentTable, decode
from dfst_lib.grid.trace import Trace
from dfst_lib.kernels.packed import PackedTraces
from dfst_lib.kernels.runners import runner_for
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.learn.config import whole_number
from dfst_lib.machines.reading import AgentSource, as_table, lay_out
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.saved_model import Model, SavedModel, load_model
from dfst_lib.tasks import Task
from dfst_lib.tasks.user import TableTask

MAX_NUMBERS = 2**28  # in all the states together: a gigabyte


class HiddenStates(NamedTuple):
    """What `hidden_states` returns. Both fields have a row for each step, in the same order."""

    states: np.ndarray  #: float32 `[step, state]`: the network's state before it reads
    #: `trace` and `step`, from 0; the symbol `read`; the network's `write` and `move`; the
    #: `table_state` before it reads; and whether the table `agrees` with the network's action
    steps: DataFrame


def hidden_states(
    model: Model,
    inputs: str | Sequence[str] | None = None,
    *,
    table: AgentSource | None = None,
    task: str | Task | None = None,
    max_steps: int = 100_000,
) -> HiddenStates:
    """A network's hidden state at every step, and the state that its table is then in.

    The table reads what the network reads. From a symbol that it has no rule for, to the end of
    that trace, `table_state` is missing.

    Args:
        model: Anything that `load_model` opens.
        inputs: A problem or several, on which the network then works alone. By default it reads
            along its training traces.
        table: An agent table or its file, such as the expert, `task.table`. By default it is the
            one in the run's `exact` folder or, if there is none, one that is read out now.
        task: For a network in memory, or in place of the model's own: what checks the inputs, and
            gives the training traces if there are none.
        max_steps: Where to cut off a run on one of `inputs`, with a warning.

    Raises:
        BadInput: If an input is malformed, no traces are known, or the states would take more than
            a gigabyte.
    """
    saved = load_model(model)
    own_table, network = saved.table, saved.network
    symbols = network.symbols
    if inputs is None:
        traces = _training_traces(saved, task)
    else:
        traces = list(
            _alone(saved, [inputs] if isinstance(inputs, str) else inputs, task, max_steps)
        )
    data = PackedTraces(traces, symbols)
    if (count := data.steps.shape[1]) * network.start(1).shape[1] > MAX_NUMBERS:
        raise BadInput(f"the states of {count:,} steps would take over 1 GB; give fewer inputs")
    states, scores = runner_for(network).states_and_scores(data.steps[0], data.lengths)
    write, move = (part.argmax(1).astype(np.uint8) for part in np.split(scores, [len(symbols)], 1))

    if table is not None:
        agent: AgentTable | None = as_table(table, symbols)
    else:
        agent = own_table or _crystal(saved, task, traces if inputs is None else None)
    rules = [
        rule
        for trace in traces
        for rule, _ in zip_longest(rules_along(agent, trace.read) if agent else (), trace.read)
    ]
    actions = list(zip(decode(write, symbols), decode(move, MOVES), strict=True))
    steps = DataFrame(actions, columns=["write", "move"])
    steps.insert(0, "trace", np.arange(len(traces)).repeat(data.lengths))
    steps.insert(1, "step", np.arange(count) - data.starts.repeat(data.lengths))
    steps.insert(2, "read", list(decode(data.steps[0], symbols)))
    steps["table_state"] = [rule and rule.state for rule in rules]
    pairs = zip(rules, actions, strict=True)
    steps["agrees"] = [bool(rule) and (rule.write, rule.move) == action for rule, action in pairs]
    return HiddenStates(states, steps)


def _training_traces(saved: SavedModel, task: str | Task | None) -> Sequence[Trace]:
    if not saved.in_memory and any(saved.folder.glob(f"{runs.TRACES}*")):
        return saved.traces()
    if not (chosen := saved.choose_task(task)):
        raise BadInput(f"{saved.label} has no training traces; give task=, or inputs and table=")
    return task_dataset(chosen).traces


def _alone(
    saved: SavedModel, problems: Sequence[str], task: str | Task | None, max_steps: int
) -> Iterator[Trace]:
    if not 1 <= (max_steps := whole_number("max_steps", max_steps)) <= MAX_TRACE_STEPS:
        raise BadInput(f"max_steps must be from 1 to {MAX_TRACE_STEPS:,}, not {max_steps:,}")
    solver = Solver(saved, chosen := saved.choose_task(task))
    for text in list(map(solver.parse, problems)):
        run = saved.start(lay_out(chosen.agent, text) if isinstance(chosen, TableTask) else text)
        yield run.record(max_steps)
        if run.status != Status.HALTED:
            why = run.why_stuck() if run.status == Status.STUCK else "max_steps cut it off"
            message = f"on {excerpt(text)}, the run ends after {run.steps:,} steps: {why}"
            warnings.warn(message, DFSTWarning, stacklevel=3)


def _crystal(
    saved: SavedModel, task: str | Task | None, traces: Sequence[Trace] | None
) -> AgentTable | None:
    if not saved.in_memory and (saved.folder / runs.EXACT / runs.CONFIG).exists():
        return load_model(saved.folder / runs.EXACT).table
    try:
        with one_fast_thread():
            return extract_table(saved.network, traces or _training_traces(saved, task)).table
    except NotCrystalline as error:
        warnings.warn(f"there are no table states, as {error}", DFSTWarning, stacklevel=3)
        return None
