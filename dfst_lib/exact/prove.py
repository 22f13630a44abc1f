"""Decide, where we can, whether a table does a task rightly at every length."""

import time
from dataclasses import dataclass, replace
from typing import Any, Literal

from dfst_lib.errors import excerpt
from dfst_lib.exact import checker
from dfst_lib.exact.certificate import Certificate, grammar_of, has_users_grammar, make_certificate
from dfst_lib.exact.lemmas import Evidence, gather_evidence
from dfst_lib.exact.refute import refute
from dfst_lib.exact.search import search
from dfst_lib.grid.table import AgentTable, Rule, name_rules
from dfst_lib.grid.trace import Trace
from dfst_lib.tasks.base import Task


@dataclass
class Verdict:
    """The outcome of a proof, with its evidence."""

    verdict: Literal["proved", "refuted", "unknown"]
    reason: str
    input: str | None = None  #: when refuted: an input on which the table was seen to fail
    walk: Trace | None = None  #: when unknown: the walk that blocked the proof
    certificate: Certificate | None = None  #: when proved
    certificate_path: str | None = None  #: where it was written
    triples: int = 0  #: reached by the search
    search_seconds: float = 0.0
    corrections: int = 0  #: blocking walks that the expert was asked about
    unreached: tuple[Rule, ...] = ()  #: the expert's rules that a user's grammar never reaches

    def __str__(self) -> str:
        asked = f" after {self.corrections} correction(s) by the expert" if self.corrections else ""
        return f"{self.verdict}{asked}: {self.reason}"

    def to_json(self) -> dict[str, Any]:
        """Here "certificate" is the path of the certificate's file."""
        fields = {**vars(self), "walk": self.walk and self.walk._asdict()}
        fields["certificate"] = fields.pop("certificate_path")
        return fields


def _claim(task: Task, evidence: Evidence, unreached: tuple[Rule, ...]) -> str:
    """What a proof shows, with what it rests on if that is the user's to vouch for."""
    acts = f"the table acts as the {task.name} expert"
    if not has_users_grammar(task):
        return f"{acts} on every input, at every length"
    claim = (
        f"{acts} at every length, provided that the task's own walk grammar covers every run, "
        f"which was only tested, up to size {evidence.largest:,}"
    )
    if unreached:
        claim += (
            f"; nothing is proved of {len(unreached):,} rule(s) of the expert that the grammar "
            f"never reaches: {name_rules(unreached)}"
        )
    return claim


def prove_table(table: AgentTable, task: Task, seek_refutation: bool = True) -> Verdict:
    """Prove that `table` acts as the expert, or see it fail, or say what stands in the way."""
    grammar = grammar_of(task)
    evidence = gather_evidence(task, grammar.text)
    started = time.process_time()
    found = search(table, task.table, grammar)
    seconds = round(time.process_time() - started, 4)
    unknown = Verdict("unknown", "", triples=len(found.reached), search_seconds=seconds)
    if has_users_grammar(task):
        unknown.unreached = tuple(r for r in task.table.rows if r not in found.expert_rules)

    if evidence.uncovered:
        text, walk = evidence.uncovered
        reason = f"the walk grammar misses step {walk.steps} of the expert's run on {excerpt(text)}"
        unknown = replace(unknown, reason=reason, walk=walk)
    elif found.blocks:
        reason = f"a walk blocks the proof, and no input was seen to fail: {found.blocks[0]}"
        unknown = replace(unknown, reason=reason, walk=found.blocks[0].walk)
    elif unreached := evidence.fired - found.expert_rules:
        reason = f"the search never reached a rule that fires: {','.join(min(unreached))}"
        unknown = replace(unknown, reason=reason)
    else:
        certificate = make_certificate(table, task, found.reached)
        checker.check(certificate)
        reason = _claim(task, evidence, unknown.unreached)
        return replace(unknown, verdict="proved", reason=reason, certificate=certificate)

    runnable = table.over(task.table.symbols)
    if seek_refutation and (failure := refute(runnable, task, evidence.inputs, found.blocks)):
        reason = f"on {excerpt(failure.input)}, {failure.reason}"
        return replace(unknown, verdict="refuted", reason=reason, input=failure.input, walk=None)
    return unknown
