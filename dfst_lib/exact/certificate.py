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
NETWORK_VERSION = 2  # of a certificate about a softmax DFST's weights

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


def _about(task: Task, version: int, hashes: dict[str, str], **parts: object) -> Certificate:
    parts |= {"expert": [list(rule) for rule in task.table.rows], "grammar": grammar_of(task).text}
    hashes = hashes | {name: checker.digest(part) for name, part in parts.items()}
    return {"format_version": version, "task": task.name, "sha256": hashes, **parts}


def make_certificate(table: AgentTable, task: Task, invariant: Iterable[Triple]) -> Certificate:
    about = _about(task, FORMAT_VERSION, {}, table=[list(rule) for rule in table.rows])
    return about | {"invariant": [list(triple) for triple in invariant]}


def make_network_certificate(
    symbols: str, digest: str, task: Task, regions: list[list[Any]]
) -> Certificate:
    """`digest` and `regions` are as `network_checker` reads them."""
    about = _about(task, NETWORK_VERSION, {"weights": digest})
    return about | {"symbols": symbols, "regions": regions}


def needs_no_grammar(certificate: Certificate, task: Task) -> bool:
    """Whether the certificate covers every walk that the expert has rules for."""
    return certificate["grammar"] == WalkGrammar.anything(task.table.symbols).text


def check_binding(certificate: Certificate, task: Task) -> None:
    """Reject a certificate that is valid, but about another expert or grammar than `task`'s."""
    checker.require(
        AgentTable(certificate["expert"]) == task.table, f"its expert is not that of {task.name}"
    )
    checker.require(
        certificate["grammar"] == grammar_of(task).text or needs_no_grammar(certificate, task),
        f"its grammar is not that of {task.name}",
    )
