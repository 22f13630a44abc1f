"""Check a certificate, and that it is about the task and the model that it is kept with."""

import os
from pathlib import Path

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.exact import checker, network_checker
from dfst_lib.exact.certificate import (
    NETWORK_VERSION,
    Certificate,
    check_binding,
    has_users_grammar,
    needs_no_grammar,
)
from dfst_lib.exact.prove_network import is_provable, weights_of
from dfst_lib.files import read_json
from dfst_lib.model.controller import Controller
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.certificate_file import compare_with_sources, sources_of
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

    Beyond the checker's work, its expert and grammar must be those of its task. Its table must
    still be the one in the file or run folder that was proved. If that is gone, it says so. A
    network's certificate holds only the hash of its weights, so it needs the network.

    Args:
        certificate: Its file, or the stored model that has it.
        task: Its task, if that is neither built in nor the model's own.
        model: The network of a network's certificate, if the certificate does not lead to it.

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
            raise BadInput(f"{certificate} has no certificate{exact_hint(folder)}")
    content = read_json(path)
    try:
        if content.get("format_version") == NETWORK_VERSION and "table" not in content:
            uncompared, network = None, _network_for(content, path, model)
            _check_weights(content, network)
            subject = f"network ({network.parameter_count:,} weights)"
            checked = f"{len(content['regions']):,} regions"
        else:
            checker.check(content)
            checker.require(model is None, "it is about a table, so it takes no --model")
            uncompared = compare_with_sources(path, content)
            subject = f"table ({len(content['table']):,} rules)"
            checked = f"{len(content['invariant']):,} triples"
        chosen = _task_for(content.get("task"), path) if task is None else get_task(task)
        check_binding(content, chosen)
    except checker.Rejected as error:
        raise InvalidCertificate(f"{path} is rejected: {error}") from None
    free = needs_no_grammar(content, chosen)
    shown = (
        f"valid: the {subject} acts as the {chosen.name} expert on every walk"
        f"{', with no grammar' if free else ' of its grammar'}; {checked} checked"
    )
    if has_users_grammar(chosen) and not free:
        shown += "; that the task's own grammar covers every run is not checked"
    return f"{shown}; {uncompared}" if uncompared else shown


def _network_for(certificate: Certificate, path: Path, model: Model | None) -> Controller:
    if model is None:
        model = next(filter(Path.is_dir, sources_of(path, certificate.get("source"))), None)
    if model is None:
        raise BadInput(f"{path} is about a network that is not here; name it with --model")
    return load_model(model).network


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


def _check_weights(certificate: Certificate, network: Controller) -> None:
    if not is_provable(network) or network.symbols != certificate.get("symbols"):
        raise checker.Rejected("it is of other weights")
    network_checker.check(certificate, weights_of(network))


def is_proved(saved: SavedModel, task: Task) -> bool:
    """Whether a stored network's own certificate checks, for its weights as they are now."""
    if saved.in_memory or not is_provable(saved.network):
        return False
    try:
        _check_weights(content := read_json(saved.folder / runs.CERTIFICATE), saved.network)
        check_binding(content, task)
    except (checker.Rejected, BadInput):
        return False
    return True
