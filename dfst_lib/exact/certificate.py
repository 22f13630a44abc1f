"""Certificates: what a proof leaves behind, and how it is tied to a task."""

from contextlib import suppress

from dfst_lib.errors import BadInput
from dfst_lib.exact import function_checker
from dfst_lib.exact.checker import Certificate, Rejected, digest, require
from dfst_lib.exact.grammar import WalkGrammar, any_walk
from dfst_lib.exact.tabulate import tabulate
from dfst_lib.grid.table import AgentTable
from dfst_lib.tasks import Task, built_in_task


def grammar_of(task: Task) -> WalkGrammar:
    """The task's walk grammar. A task without one is proved against every walk."""
    grammar = task.walk_grammar
    return WalkGrammar(any_walk(task.table.symbols) if grammar is None else grammar)


def is_built_in(task: Task) -> bool:
    """Whether the task has one of our experts, with our grammar for it or with none."""
    with suppress(BadInput):
        ours = built_in_task(task.name)
        return task.table == ours.table and task.walk_grammar in (ours.walk_grammar, None)
    return False


def has_users_grammar(task: Task) -> bool:
    """Whether a proof would rest on a grammar that is not ours, or on ours for another expert."""
    return task.walk_grammar is not None and not is_built_in(task)


def what_it_computes(task: Task) -> str:
    """The end of a sentence about a table that was proved against the task's specification."""
    computes = f"computes the specification of {task.name} on every input"
    if task.is_ours:
        return f"{computes}, at every length"
    return (
        f"{computes} that it takes, at every length; that the specification gives the task's "
        "answers is only tested"
    )


def whom_it_copies(task: Task, is_proved: bool) -> str:
    """The end of a sentence about a model whose expert is a table that was found for the task."""
    teacher = "the teaching table on every walk"
    if is_proved:
        return f"{teacher}, and that table {what_it_computes(task)}"
    return f"{teacher}; that this table gives the answers of {task.name} is not proved"


def new_certificate(task: Task, version: int, **hashes: str) -> Certificate:
    """The part that all certificates share. `hashes` identify the model that was proved."""
    expert, grammar = [list(rule) for rule in task.table.rows], grammar_of(task).text
    hashes |= {"expert": digest(expert), "grammar": digest(grammar)}
    return Certificate(
        format_version=version, task=task.name, sha256=hashes, expert=expert, grammar=grammar
    )


def needs_no_grammar(certificate: Certificate, task: Task) -> bool:
    """Whether the certificate covers every walk that the expert has rules for."""
    return certificate["grammar"] == any_walk(task.table.symbols)


def check_function(certificate: Certificate) -> None:
    """Raise `Rejected` unless a certificate of version 3 is valid."""
    try:
        function_checker.check(certificate)
    except function_checker.Invalid as error:
        raise Rejected(error) from None


def check_specification(certificate: Certificate, task: Task) -> None:
    """Reject a certificate that is valid, but about another specification than `task`'s."""
    require(task.specification(), f"it is about a specification, and {task.name} has none")
    same = certificate["specification"] == tabulate(task).to_json()
    require(same, f"its specification is not that of {task.name}")


def check_task(certificate: Certificate, task: Task) -> None:
    """Reject a certificate that is valid, but about another expert or grammar than `task`'s.

    If the expert is a table that was found for the task, any proof of that table is checked too.
    """
    expert, grammar = AgentTable(certificate["expert"]), certificate["grammar"]
    if (proof := certificate.get("teacher")) is not None:
        check_function(proof)
        require(AgentTable(proof["table"]) == expert, "its teacher's proof is of another table")
        check_specification(proof, task)
        task = task if task.taught else task.taught_by(expert)
    elif "teacher" in certificate:
        require(task.taught, f"its teaching table is not proved to do {task.name}")
    require(task.has_expert, f"it is about an expert, and {task.name} has none")
    require("teacher" in certificate or not task.taught, "its expert is not the task's own")
    require(expert == task.table, f"its expert is not that of {task.name}")
    fits = grammar == task.walk_grammar or needs_no_grammar(certificate, task)
    require(fits, f"its grammar is not that of {task.name}")
