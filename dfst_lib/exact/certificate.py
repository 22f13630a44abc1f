"""Certificates: what a proof leaves behind, and how it is tied to a task and a table."""

from collections.abc import Iterable
from typing import Any

from dfst_lib.errors import BadInput
from dfst_lib.exact import checker
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.exact.search import Triple
from dfst_lib.grid.table import AgentTable
from dfst_lib.tasks import Task, built_in_task

FORMAT_VERSION = 1

Certificate = dict[str, Any]


def grammar_of(task: Task) -> WalkGrammar:
    """The task's walk grammar. A task without one is proved against every walk."""
    if task.walk_grammar is None:
        return WalkGrammar.anything(task.table.symbols)
    return WalkGrammar(task.walk_grammar)


def has_users_grammar(task: Task) -> bool:
    """Whether a proof would rest on a grammar that is not ours, or on ours for another expert."""
    if task.walk_grammar is None:
        return False
    try:
        ours = built_in_task(task.name)
    except BadInput:
        return True
    return (task.walk_grammar, task.table) != (ours.walk_grammar, ours.table)


def make_certificate(table: AgentTable, task: Task, invariant: Iterable[Triple]) -> Certificate:
    parts = {
        "table": [list(rule) for rule in table.rows],
        "expert": [list(rule) for rule in task.table.rows],
        "grammar": grammar_of(task).text,
    }
    return {
        "format_version": FORMAT_VERSION,
        "task": task.name,
        "sha256": {name: checker.digest(part) for name, part in parts.items()},
        **parts,
        "invariant": [list(triple) for triple in invariant],
    }


def check_binding(certificate: Certificate, task: Task) -> None:
    """Reject a certificate that is valid, but about another expert or grammar than `task`'s."""
    checker.require(
        AgentTable(certificate["expert"]) == task.table, f"its expert is not that of {task.name}"
    )
    checker.require(
        certificate["grammar"] == grammar_of(task).text, f"its grammar is not that of {task.name}"
    )
