"""Crystallise a network into a table, and see how far the network follows that table."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from dfst_lib.api.sources import file_dataset, store_task, task_dataset
from dfst_lib.errors import DFSTError
from dfst_lib.exact.certificate import grammar_of
from dfst_lib.exact.crystallize import Crystal, extract_table
from dfst_lib.exact.search import search
from dfst_lib.files import PathLike, write_atomic
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.table_csv import write_table
from dfst_lib.grid.trace import Trace, write_traces
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.learn.generalisation import reaches, sizes_up_to
from dfst_lib.model.onehot import table_to_dfst
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.saved_model import Model, SavedModel, load_model, write_network
from dfst_lib.tasks import Task, get_task
from dfst_lib.user_code import split_source

UNTESTED_CAP = 40  # how far a network is followed, if train has not tested it


def _how_far_it_follows(saved: SavedModel, table: AgentTable) -> dict[str, int]:
    """The length up to which the network acts as the table, and the next one if it departs there.

    The inputs and the cap are those of `train`'s test. Where the table acts as the expert, that
    test has already shown as much as it reached.
    """
    results, found = saved.config.get("results", {}), dict[str, int]()
    if "task" not in vars(saved) and split_source(saved.config["task"] or ""):
        # We do not run a user's file for this. A proof makes these the table's lengths too.
        tested = {
            "follows_expert": results.get("robust"),
            "departs_expert": results.get("failed_at"),
        }
        return {name: length for name, length in tested.items() if length is not None}
    with suppress(DFSTError):  # the table itself fails from here on
        if (task := saved.task) and task.can_sample:
            cap = results.get("eval_digits") or saved.tested_digits
            cap, known = cap or min(task.eval_size, UNTESTED_CAP), 0
            if saved.tested_digits and not search(table, task.table, grammar_of(task)).blocks:
                known = found["follows"] = saved.tested_digits
            taught = task.taught_by(table)
            for size in sizes_up_to(cap):
                if size > known and not reaches(saved.network, taught, size, jobs=1):
                    return {"follows": known, "departs": size}
                known = found["follows"] = max(size, known)
    return found


def save_crystal(
    folder: Path,
    crystal: Crystal,
    parent: SavedModel,
    traces: Sequence[Trace],
    corrections: int = 0,
) -> SavedModel:
    """Write a run folder for the table's one-hot network. `config.json` comes last."""
    network = table_to_dfst(crystal.table)
    if parent.in_memory:
        task = store_task(folder, parent.task)
    else:
        task = runs.task_to_pass_on(parent.folder, parent.config)
        for file in filter(Path.exists, (parent.folder / name for name in runs.TASK_FILES)):
            write_atomic(folder / file.name, file.read_bytes())
    write_traces(traces, folder / runs.TRACES)
    write_table(crystal.table, folder / runs.TABLE)
    write_network(folder, network)
    made = {
        "threshold": crystal.threshold,
        "clusters": crystal.clusters,
        "corrections": corrections,
        **_how_far_it_follows(parent, crystal.table),
    }
    more = {"hidden": network.hidden, "crystallized": made, "walks": parent.config["walks"]}
    runs.write_config(folder, task, network.symbols, "linear", **more)
    return load_model(folder)


def _folder_for(saved: SavedModel) -> Path:
    if saved.in_memory:
        return runs.fresh_folder("network-exact")
    own, exact = saved.folder, saved.folder / runs.EXACT
    is_free = own.parent != runs.PRETRAINED and os.access(own, os.W_OK) and not exact.exists()
    return exact if is_free else runs.fresh_folder(f"{own.resolve().name}-exact")


def crystallize(
    model: Model,
    out: PathLike | None = None,
    *,
    task: str | Task | None = None,
    traces: PathLike | Sequence[Trace] | None = None,
) -> SavedModel:
    """Read a table out of a trained network, by clustering its states along its training traces.

    Args:
        model: Anything that `load_model` opens.
        out: The new run folder. By default it is `exact` in the model's own folder or, if that is
            taken or the model is shipped or in memory, a new one under `runs/`.
        task: For a network in memory, or in place of the model's own: the task to record. It also
            gives the traces, as `train` would make them, unless there are `traces`.
        traces: The traces to follow, or their file; by default those in the run folder.

    Returns:
        The one-hot DFST, whose `table` is the result.

    Raises:
        BadInput: If `out` already holds a run, or no traces are known.
        DFSTError: If the network gets its traces wrong, or its states form no table.
    """
    saved = load_model(model)
    if out is not None:
        runs.require_unused(Path(out))
    if task is not None:
        saved = load_model(saved.network)
        saved.task = get_task(task)
        traces = task_dataset(saved.task).traces if traces is None else traces
    if isinstance(traces, str | os.PathLike):
        traces = file_dataset(traces).traces
    traces = saved.traces() if traces is None else traces
    with one_fast_thread():
        crystal = extract_table(saved.network, traces)
    with runs.locked(folder := _folder_for(saved) if out is None else Path(out)):
        runs.require_unused(folder)
        return save_crystal(folder, crystal, saved, traces)
