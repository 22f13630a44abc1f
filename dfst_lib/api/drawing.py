"""Draw a model's table or a machine, or write it in another format. Only a network loads torch."""

import os
import warnings
from pathlib import Path
from typing import NamedTuple, cast

from dfst_lib.errors import DFSTWarning
from dfst_lib.files import PathLike, require_new, write_atomic
from dfst_lib.grid.diagram import DOT_SUFFIXES, Diagram
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.table_csv import write_table
from dfst_lib.machines.machine import Machine
from dfst_lib.machines.reading import AgentSource, as_table, is_agent, read_machine
from dfst_lib.machines.writing import WRITERS, machine_of
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.saved_model import Model, SavedModel, load_model
from dfst_lib.storage.state_names import paired_names, stored_names
from dfst_lib.tasks import Task, get_task


class Opened(NamedTuple):
    """A table or a machine, and what a proof of it could be found by."""

    agent: AgentTable | Machine
    place: Path | None = None  #: its file or run folder
    task: Task | None = None  #: that of the network which it was just read out of


def _crystallised(saved: SavedModel, task: str | Task | None) -> Opened:
    """The table of a trained network, from its training traces or else from its task's."""
    from dfst_lib.api.sources import task_dataset
    from dfst_lib.exact.crystallize import extract_table
    from dfst_lib.kernels.threads import one_fast_thread

    chosen = saved.choose_task(task)
    has_traces = not saved.in_memory and any(saved.folder.glob(f"{runs.TRACES}*"))
    traces = task_dataset(chosen).traces if chosen and not has_traces else saved.traces()
    with one_fast_thread():
        return Opened(extract_table(saved.network, traces).table, task=chosen)


def _open(source: Model | AgentSource, task: str | Task | None = None) -> Opened:
    if is_agent(source):
        is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)  # noqa: PTH113
        return Opened(read_machine(source), Path(str(source)) if is_file else None)
    saved = load_model(cast(Model, source))
    if not saved.in_memory and (saved.folder / runs.EXACT / runs.CONFIG).exists():
        saved = load_model(saved.folder / runs.EXACT)
    if saved.table:
        return Opened(saved.table, None if saved.in_memory else saved.folder)
    return _crystallised(saved, task)


def draw(
    model: Model | AgentSource, out: PathLike | None = None, task: str | Task | None = None
) -> Diagram:
    """The state diagram of a table or a Turing machine. A notebook shows it.

    If a proof pairs the table's states with an expert's, they are named after those.

    Args:
        model: Anything that `load_model` or `read_machine` opens. A trained network is drawn as
            the table of its run; if the run has none, one is crystallised, and not kept.
        out: A new `.svg` or `.dot` file to write it to.
        task: Prove the table against this task's expert, in place of reading its certificate.

    Raises:
        BadInput: If there is no such model or machine, `out` exists or has another suffix, or a
            picture would have more than 500 states or 3,000 edges.
        DFSTError: If a network gives no table.

    >>> draw("1RB1LB_1LA1RZ")
    Diagram(3 states, 4 rules)
    """
    require_new(out, ".svg", *DOT_SUFFIXES)
    agent, place, teacher = _open(model, task)
    if (teacher := teacher if task is None else get_task(task)) and teacher.has_expert:
        from dfst_lib.exact.prove import prove_table

        proof = prove_table(as_table(agent, teacher.table.symbols), teacher)
        names = paired_names(proof.certificate)
    else:
        names = stored_names(as_table(agent), place) if place else {}
    if teacher and not names:
        message = f"the states keep their own names: no proof pairs them with {teacher.name}'s"
        warnings.warn(message, DFSTWarning, stacklevel=2)
    diagram = agent.diagram(names)
    if out is not None:
        diagram.save(out)
    return diagram


def convert(
    machine: Model | AgentSource, out: PathLike | None = None, symbols: str = ""
) -> AgentTable:
    """The agent table of a Turing machine or a model, and a file of it in another format.

    Args:
        machine: A table, a machine or a model, as for `draw`.
        out: A new file: `.csv` for the agent table, `.yaml` for turingmachine.io, or `.jff` for
            JFLAP.
        symbols: Those that inputs may hold, beyond the ones in the machine's file. They matter to a
            machine with wildcards, as what is written has none.

    Raises:
        BadInput: If the machine is malformed, the format cannot hold it, or `out` exists or has
            another suffix.
        DFSTError: If a network gives no table.
    """
    require_new(out, ".csv", *WRITERS)
    if isinstance(agent := _open(machine).agent, Machine):
        agent = agent.knowing(agent.example + symbols)
    table = as_table(agent)
    if out is not None and (writer := WRITERS.get(Path(out).suffix.lower())):
        write_atomic(out, writer(agent if isinstance(agent, Machine) else machine_of(agent)))
    elif out is not None:
        write_table(table, out)
    return table
