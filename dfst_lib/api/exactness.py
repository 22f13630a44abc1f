"""Crystallise a network, prove a table, check a certificate."""

import os
from collections.abc import Sequence
from pathlib import Path

from dfst_lib.api.sources import file_dataset, store_task, task_dataset
from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.exact import checker
from dfst_lib.exact.certificate import check_binding, has_users_grammar
from dfst_lib.exact.crystallize import Crystal, extract_table
from dfst_lib.exact.prove import Verdict, prove_table
from dfst_lib.files import PathLike, read_json, require_new, write_atomic, write_json
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.table_csv import read_table, write_table
from dfst_lib.grid.trace import Trace, write_traces
from dfst_lib.learn.rounds import one_fast_thread
from dfst_lib.model.onehot import table_to_dfst
from dfst_lib.records import run_folder as runs
from dfst_lib.records.certificate_file import (
    compare_with_sources,
    keep_beside,
    place_beside,
    with_source,
)
from dfst_lib.records.saved_model import Model, SavedModel, load_model, write_network
from dfst_lib.tasks import Task, built_in_task, get_task


class InvalidCertificate(DFSTError):
    """A certificate does not show what it claims."""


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
    for name in () if parent.in_memory else (runs.EXPERT, runs.INPUTS):
        if (parent.folder / name).exists():
            write_atomic(folder / name, (parent.folder / name).read_bytes())
    write_traces(traces, folder / runs.TRACES)
    write_table(crystal.table, folder / runs.TABLE)
    write_network(folder, network)
    made = {
        "threshold": crystal.threshold,
        "clusters": crystal.clusters,
        "corrections": corrections,
    }
    runs.write_config(folder, task, network.symbols, hidden=network.hidden, crystallized=made)
    return load_model(folder)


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
        out: The new run folder; by default one under `runs/`.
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
    name = "network" if saved.in_memory else saved.folder.resolve().name
    folder = runs.fresh_folder(f"{name}-exact") if out is None else Path(out)
    with runs.locked(folder):
        runs.require_unused(folder)
        return save_crystal(folder, crystal, saved, traces)


def prove(
    model: Model | AgentTable,
    task: str | Task | None = None,
    certificate: PathLike | None = None,
) -> Verdict:
    """Prove that a table acts as a task's expert at every length, or find an input that it fails.

    Args:
        model: A table, its file, or a one-hot model, whose table is then read from its weights.
        task: Whose expert to prove against; by default the model's own.
        certificate: A new file for the proof. By default it goes into the run folder, or beside
            the table's file.

    Returns:
        The verdict, "proved", "refuted" or "unknown", with its evidence.

    Raises:
        BadInput: If the model is not one-hot, no task is known, or the expert is seen to be wrong.
    """
    saved, source, corrections = None, None, 0
    if isinstance(model, AgentTable):
        table = model
    elif isinstance(model, str | os.PathLike) and _is_table_file(Path(model)):
        table, source = read_table(model), Path(model)
    else:
        saved = load_model(model)
        if saved.table is None:
            raise BadInput(
                f"{model if isinstance(model, str) else saved.label} is not one-hot, and a trained "
                "network can only be tested; run dfst crystallize on it, and prove the result"
                + ("" if saved.in_memory else _exact_hint(saved.folder))
            )
        table, made = saved.table, saved.config.get("crystallized")
        source = None if saved.in_memory else saved.folder
        corrections = made.get("corrections", 0) if isinstance(made, dict) else 0
    chosen = get_task(task) if task is not None else saved.task if saved else None
    if chosen is None:
        raise BadInput("say with --task which task's expert to prove this against")
    require_new(certificate)

    verdict = prove_table(table, chosen)
    verdict.corrections = corrections
    if verdict.certificate and certificate is not None:
        write_json(certificate, with_source(verdict.certificate, Path(certificate), source))
        verdict.certificate_path = str(certificate)
    elif verdict.certificate and source:
        path = source / runs.CERTIFICATE if saved else place_beside(source)
        verdict.certificate_path = keep_beside(path, with_source(verdict.certificate, path, source))
    return verdict


def _exact_hint(folder: Path) -> str:
    """Point from a trained network to its crystallised form, if there is one already."""
    if folder.parent == runs.PRETRAINED and not folder.name.endswith("-exact"):
        return f"; or try {folder.name}-exact"
    return f"; or try {folder / runs.EXACT}" if (folder / runs.EXACT).is_dir() else ""


def _is_table_file(path: Path) -> bool:
    named = path.suffix.lower() in (".csv", ".tsv")
    return named or (path.is_file() and path.name not in (runs.WEIGHTS, runs.CONFIG))


def check(certificate: Model, task: str | Task | None = None) -> str:
    """Check a certificate, and return a sentence that says what it shows.

    Beyond the checker's work, its expert and grammar must be those of its task. Its table must
    still be the one in the file or run folder that was proved. If that is gone, it says so.

    Args:
        certificate: Its file, or the stored model that has it.
        task: Its task, if that is neither built in nor the model's own.

    Raises:
        InvalidCertificate: If it does not show what it claims.
        BadInput: If there is no certificate to read.
    """
    if not isinstance(certificate, str | os.PathLike):
        certificate = load_model(certificate).folder
    path = Path(certificate)
    if not path.is_file() and (path.is_dir() or str(path) in runs.shipped_models()):
        folder = runs.find_folder(path)
        if not (path := folder / runs.CERTIFICATE).exists():
            raise BadInput(f"{certificate} has no certificate{_exact_hint(folder)}")
    content = read_json(path)
    try:
        checker.check(content)
        uncompared = compare_with_sources(path, content)
        chosen = _task_for(content.get("task"), path) if task is None else get_task(task)
        check_binding(content, chosen)
    except checker.Rejected as error:
        raise InvalidCertificate(f"{path} is rejected: {error}") from None
    shown = (
        f"valid: the table ({len(content['table']):,} rules) acts as the {chosen.name} expert on "
        f"every walk of its grammar; {len(content['invariant']):,} triples checked"
    )
    if has_users_grammar(chosen):
        shown += "; that the task's own grammar covers every run is not checked"
    return f"{shown}; {uncompared}" if uncompared else shown


def _task_for(name: object, certificate: Path) -> Task:
    try:
        return built_in_task(str(name))
    except BadInput:
        owned = certificate.name == runs.CERTIFICATE and certificate.with_name(runs.CONFIG).exists()
        task = load_model(certificate.parent).task if owned else None
        if task and task.name == name:
            return task
        raise checker.Rejected(
            f"it names the task {name!r}, which is not built in; give that task with --task"
        ) from None
