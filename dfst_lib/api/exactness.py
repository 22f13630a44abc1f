"""Crystallise a network into a table, and prove a table or a network."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import cast

from dfst_lib.api.checking import exact_hint
from dfst_lib.api.sources import file_dataset, store_task, task_dataset
from dfst_lib.errors import BadInput
from dfst_lib.exact.crystallize import Crystal, extract_table
from dfst_lib.exact.prove import Verdict, prove_table
from dfst_lib.exact.prove_network import is_provable, prove_network
from dfst_lib.exact.rocq import require_theorem, state_theorem
from dfst_lib.files import PathLike, require_new, write_atomic, write_json
from dfst_lib.grid.table_csv import write_table
from dfst_lib.grid.trace import Trace, write_traces
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.machines.reading import AgentSource, as_table, is_agent
from dfst_lib.model.onehot import table_to_dfst
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.certificate_file import keep_with, with_source
from dfst_lib.storage.saved_model import Model, SavedModel, load_model, write_network
from dfst_lib.tasks import Task, get_task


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


def prove(
    model: Model | AgentSource,
    task: str | Task | None = None,
    certificate: PathLike | None = None,
    *,
    network: bool = False,
    every_walk: bool = False,
    rocq: PathLike | None = None,
) -> Verdict:
    """Prove that a model acts as a task's expert at every length, or find an input that it fails.

    Args:
        model: A table or a Turing machine, its file, or a one-hot model, whose table is then read
            from its weights; or a softmax DFST.
        task: Whose expert to prove against; by default the model's own.
        certificate: A new file for the proof. By default it goes into the run folder, or beside
            the table's file.
        network: Prove the trained weights themselves. For a softmax DFST this is the default.
        every_walk: Trust no grammar: cover every sequence of symbols that the expert has rules for.
        rocq: A folder in which to state the result as a theorem, which Rocq checks if it is
            installed. For tables of the built-in addition and multiplication.

    Returns:
        The verdict, "proved", "refuted" or "unknown", with its evidence.

    Raises:
        BadInput: If no method covers the model, no task is known, or the expert is seen to be
            wrong.
    """
    require_new(certificate, ".json")
    saved = None if is_agent(model) else load_model(cast(Model, model))
    if saved is None and network:
        raise BadInput("--network is for a trained softmax DFST, and this is a table")
    if saved and not (saved.table or network or is_provable(saved.network)):
        raise BadInput(
            f"{model if isinstance(model, str) else saved.label} is not one-hot, so it has no "
            "table; run dfst crystallize on it, and prove the result"
            + ("" if saved.in_memory else exact_hint(saved.folder))
        )
    if (chosen := get_task(task) if task is not None else saved.task if saved else None) is None:
        raise BadInput("say with --task which task's expert to prove this against")
    if rocq is not None:
        require_theorem(chosen)
        if every_walk or (saved and not saved.table):
            raise BadInput("the Rocq theorem is about a table, and needs no --every-walk")

    chosen = chosen.on_every_walk() if every_walk else chosen
    if saved:
        source, table = None if saved.in_memory else saved.folder, saved.table
        verdict = prove_table(table, chosen) if table else prove_network(saved.network, chosen)
        made = saved.config.get("crystallized")
        verdict.corrections = made.get("corrections", 0) if isinstance(made, dict) else 0
        verdict.walks = saved.config["walks"] or 0
    else:
        source = (
            Path(model) if isinstance(model, str | os.PathLike) and Path(model).is_file() else None
        )
        verdict = prove_table(as_table(cast(AgentSource, model), chosen.table.symbols), chosen)
    if verdict.certificate and rocq is not None:
        verdict.theorem = state_theorem(verdict.certificate, chosen, rocq)
    if verdict.certificate and certificate is not None:
        write_json(certificate, with_source(verdict.certificate, Path(certificate), source))
        verdict.certificate_path = str(certificate)
    elif verdict.certificate and source:
        verdict.certificate_path = keep_with(source, verdict.certificate)
    return verdict
