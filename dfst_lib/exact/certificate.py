"""Certificates: what a proof leaves behind, and how it is tied to a task."""

from contextlib import suppress

from dfst_lib.errors import BadInput
from dfst_lib.exact.checker import Certificate, digest, require
from dfst_lib.exact.grammar import WalkGrammar, any_walk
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


def check_task(certificate: Certificate, task: Task) -> None:
    """Reject a certificate that is valid, but about another expert or grammar than `task`'s."""
    expert, grammar = AgentTable(certificate["expert"]), certificate["grammar"]
    require(expert == task.table, f"its expert is not that of {task.name}")
    fits = grammar == task.walk_grammar or needs_no_grammar(certificate, task)
    require(fits, f"its grammar is not that of {task.name}")
