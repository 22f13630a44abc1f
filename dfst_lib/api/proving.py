"""Prove a table or a network. A table needs no torch."""

import os
from pathlib import Path
from typing import cast

from dfst_lib.api.checking import exact_hint
from dfst_lib.errors import BadInput
from dfst_lib.exact.prove import prove_table
from dfst_lib.exact.prove_function import prove_function
from dfst_lib.exact.rocq import require_theorem, state_theorem
from dfst_lib.exact.verdict import Learned, Verdict
from dfst_lib.files import PathLike, require_new, write_json
from dfst_lib.grid.table import AgentTable
from dfst_lib.machines.reading import AgentSource, as_table, is_agent
from dfst_lib.storage.certificate_file import keep_with, with_source
from dfst_lib.storage.run_folder import EXPERT
from dfst_lib.storage.saved_model import Model, SavedModel, load_model
from dfst_lib.tasks import Task, get_task


def prove(
    model: Model | AgentSource,
    task: str | Task | None = None,
    certificate: PathLike | None = None,
    *,
    network: bool = False,
    every_walk: bool = False,
    rocq: PathLike | None = None,
) -> Verdict:
    """Prove that a model does a task at every length, or find an input that it fails.

    If the task has a specification, a table may use any algorithm. Otherwise, and for a network's
    weights, the model must act as the task's expert.

    Args:
        model: A table or a Turing machine, its file, or a one-hot model, whose table is then read
            from its weights; or a softmax DFST.
        task: What to prove against; by default the model's own.
        certificate: A new file for the proof. By default it goes into the run folder, or beside
            the table's file.
        network: Prove the trained weights themselves. For a softmax DFST this is the default.
        every_walk: Trust no grammar: cover every sequence of symbols that the expert has rules for.
        rocq: A folder in which to state the result as a theorem, which Rocq checks if it is
            installed. For tables of the built-in addition and multiplication.

    Returns:
        The verdict, "proved", "refuted" or "unknown", with its evidence.

    Raises:
        BadInput: If no method covers the model, no task is known, or the expert or the
            specification is seen to be wrong.
    """
    require_new(certificate, ".json")
    saved = None if is_agent(model) else load_model(cast(Model, model))
    if saved is None and network:
        raise BadInput("--network is for a trained softmax DFST, and this is a table")
    if saved and not (saved.table or network):
        _require_provable(saved, model if isinstance(model, str) else saved.label)
    if (chosen := get_task(task) if task is not None else saved.task if saved else None) is None:
        raise BadInput("say with --task which task to prove this against")
    if rocq is not None:
        require_theorem(chosen)
        if every_walk or (saved and not saved.table):
            raise BadInput("the Rocq theorem is about a table, and needs no --every-walk")

    if saved:
        source = None if saved.in_memory else saved.folder
        table = saved.table
    else:
        is_file = isinstance(model, str | os.PathLike) and Path(model).is_file()
        source = Path(cast(PathLike, model)) if is_file else None
        table = as_table(cast(AgentSource, model), chosen.grid_symbols)
    if table:
        verdict = _prove_table(table, chosen, every_walk)
    else:
        verdict = _prove_weights(cast(SavedModel, saved), chosen, every_walk)
    if saved:
        made = saved.config.get("crystallized")
        verdict.corrections = made.get("corrections", 0) if isinstance(made, dict) else 0
        verdict.walks = saved.config["walks"] or 0
        is_expert = verdict.verdict == "proved" and verdict.against == "expert"
        verdict.network = learned(saved, is_expert)

    if verdict.certificate and rocq is not None:
        verdict.theorem = state_theorem(verdict.certificate, chosen, rocq)
    if verdict.certificate and certificate is not None:
        write_json(certificate, with_source(verdict.certificate, Path(certificate), source))
        verdict.certificate_path = str(certificate)
    elif verdict.certificate and source:
        verdict.certificate_path = keep_with(source, verdict.certificate)
    return verdict


def learned(exact: SavedModel, is_expert: bool = False) -> Learned | None:
    """What the network behind a crystallised model had learned. None for any other model.

    If the table `is_expert`, the network follows it as far as it was seen to follow the expert.
    """
    made = exact.config.get("crystallized")
    if not (isinstance(made, dict) and exact.table):
        return None
    counts = {key: value for key, value in made.items() if type(value) is int}
    if "clusters" not in counts:
        return None
    asked = (exact.config["walks"] or 0) + counts.get("corrections", 0)
    suffix = "_expert" if is_expert and "follows" not in counts else ""
    lengths = counts.get(f"follows{suffix}"), counts.get(f"departs{suffix}")
    return Learned(counts["clusters"], len(exact.table.states), asked, *lengths)


def _prove_table(table: AgentTable, task: Task, every_walk: bool) -> Verdict:
    """Against the specification if there is one, and failing that against the expert."""
    if every_walk:
        return prove_table(table, task.on_every_walk())
    if task.specification() is not None:
        verdict = prove_function(table, task)
        if verdict.verdict != "unknown" or not task.has_expert:
            return verdict
    elif not task.has_expert:
        raise BadInput(
            f"{task.name} has neither a specification nor an expert to prove a table against; "
            "a table for it, such as one from dfst discover, can only be tested, with dfst eval"
        )
    return prove_table(table, task)


def _require_provable(saved: SavedModel, name: str) -> None:
    from dfst_lib.exact.prove_network import is_provable

    if not is_provable(saved.network):
        raise BadInput(
            f"{name} is not one-hot, so it has no table; run dfst crystallize on it, and prove "
            f"the result{'' if saved.in_memory else exact_hint(saved.folder)}"
        )


def _prove_weights(saved: SavedModel, task: Task, every_walk: bool) -> Verdict:
    from dfst_lib.exact.prove_network import prove_network

    if not (task.has_expert or saved.in_memory) and (saved.folder / EXPERT).exists():
        task = task.taught_by(as_table(saved.folder / EXPERT))
    return prove_network(saved.network, task.on_every_walk() if every_walk else task)
