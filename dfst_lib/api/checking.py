"""Check a certificate, and that it is about the task and the model that it is kept with."""

import os
from contextlib import suppress
from pathlib import Path
from typing import cast

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.exact import checker, network_checker
from dfst_lib.exact.certificate import (
    check_function,
    check_specification,
    check_task,
    has_users_grammar,
    needs_no_grammar,
    what_it_computes,
    whom_it_copies,
)
from dfst_lib.exact.checker import Certificate, Rejected, require
from dfst_lib.files import read_json
from dfst_lib.grid.table import AgentTable
from dfst_lib.machines.reading import as_table, is_agent
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.certificate_file import models_of
from dfst_lib.storage.saved_model import Model, SavedModel, load_model
from dfst_lib.tasks import Task, built_in_task, get_task


class InvalidCertificate(DFSTError):
    """A certificate does not show what it claims."""


def exact_hint(folder: Path) -> str:
    """Point from a trained network to its crystallised form, if there is one already."""
    if folder.parent == runs.PRETRAINED and f"{folder.name}-exact" in runs.shipped_models():
        return f"; or try {folder.name}-exact"
    return f"; or try {folder / runs.EXACT}" if (folder / runs.EXACT).is_dir() else ""


def check(certificate: Model, task: str | Task | None = None, *, model: Model | None = None) -> str:
    """Check a certificate, and return a sentence that says what it shows.

    Its expert and grammar, or its specification, must be those of its task. It must also be about
    the model that it names, and about any model that lies beside it. A table's certificate holds
    that table, so it can be checked alone, and the sentence then says so. A network's holds only a
    hash of the weights.

    Args:
        certificate: Its file, or the stored model that has it.
        task: Its task, if that is neither built in nor the model's own.
        model: The network or table to compare it with, in place of any that it leads to.

    Raises:
        InvalidCertificate: If it does not show what it claims.
        BadInput: If there is no certificate to read, or a model's file is damaged.
    """
    if not isinstance(certificate, str | os.PathLike):
        certificate = load_model(certificate).folder
    path = Path(certificate)
    if not path.is_file() and (path.is_dir() or str(path) in runs.shipped_models()):
        folder = path if (path / runs.CERTIFICATE).exists() else runs.find_folder(path)
        if not (path := folder / runs.CERTIFICATE).exists():
            raise BadInput(f"{certificate} has no certificate{exact_hint(folder)}")
    content = cast(Certificate, read_json(path))
    version = content.get("format_version")
    of_network = version == 2 and "table" not in content
    try:
        if not of_network:
            (check_function if version == 3 else checker.check)(content)
        chosen = _task_for(content, path.parent) if task is None else get_task(task)
        models = models_of(path, content, chosen.grid_symbols) if model is None else [model]
        if of_network and not models:
            raise BadInput(f"{path} is about a network that is not here; name it with --model")
        for found in models:
            if of_network:
                weights = _check_weights(content, found)
            else:
                _compare_table(content["table"], found, chosen.grid_symbols)
        if version != 3 and "teacher" in content and (path.parent / runs.EXPERT).exists():
            _compare_table(content["expert"], path.parent / runs.EXPERT, chosen.grid_symbols)
            if task is None:  # the run says what it learned, and no other task was asked about
                chosen = chosen.taught_by(AgentTable(content["expert"]))
        (check_specification if version == 3 else check_task)(content, chosen)
    except Rejected as error:
        raise InvalidCertificate(f"{path} is rejected: {error}") from None

    if of_network:
        subject = f"network ({weights:,} weights)"
    else:
        subject = f"table ({len(content['table']):,} rules)"
    shown = f"valid: the {subject} {_what_it_shows(content, chosen)}"
    return shown if models else f"{shown}; this is the table inside it, as no model lies beside it"


def _what_it_shows(certificate: Certificate, task: Task) -> str:
    if certificate["format_version"] == 3:
        return f"{what_it_computes(task)}; {len(certificate['tiles']):,} tiles checked"
    if certificate["format_version"] == 2:
        checked = f"{len(certificate['regions']):,} regions checked"
    else:
        checked = f"{len(certificate['invariant']):,} triples checked"
    if "teacher" in certificate:
        return f"acts as {whom_it_copies(task, certificate['teacher'] is not None)}; {checked}"
    acts = f"acts as the {task.name} expert on every walk"
    if needs_no_grammar(certificate, task):
        return f"{acts}, with no grammar; {checked}"
    unchecked = "; that the task's own grammar covers every run is not checked"
    return f"{acts} of its grammar; {checked}{unchecked if has_users_grammar(task) else ''}"


def _task_for(certificate: Certificate, folder: Path) -> Task:
    with suppress(BadInput):
        return built_in_task(name := str(certificate.get("task")))
    is_run = (folder / runs.CONFIG).exists()
    if is_run and (task := runs.task_of(folder, runs.read_config(folder))) and task.name == name:
        return task
    raise Rejected(f"it names the task {name!r}, which is not built in; give that task with --task")


def _compare_table(rules: list[list[str]], model: Model, symbols: str) -> None:
    if is_agent(model):
        table: AgentTable | None = as_table(model, symbols)
    elif isinstance(model, Path) and model.name == runs.WEIGHTS:  # which may have no config
        config = runs.checked_config({"format_version": 1, "symbols": symbols}, model)
        config = runs.read_config(model.parent) if model.with_name(runs.CONFIG).exists() else config
        table = SavedModel(model.parent, config).table
    else:
        table = load_model(model).table
    require(table == AgentTable(rules), f"its table is not the one in {model}")


def _check_weights(certificate: Certificate, model: Model) -> int:
    """Check a network's certificate against a model, and return how many weights that has."""
    from dfst_lib.exact.prove_network import is_provable, weights_of  # a table needs no torch

    network = load_model(model).network
    if not is_provable(network) or network.symbols != certificate.get("symbols"):
        raise Rejected("it is of other weights")
    network_checker.check(certificate, weights_of(network))
    return network.parameter_count
