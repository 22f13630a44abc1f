"""Decide, where we can, whether a table or a network does a task rightly at every length."""

import time
from collections.abc import Callable, Sized
from dataclasses import replace
from functools import partial
from typing import Literal, TypeVar

from dfst_lib.errors import excerpt
from dfst_lib.exact import checker
from dfst_lib.exact.certificate import (
    grammar_of,
    has_users_grammar,
    new_certificate,
    whom_it_copies,
)
from dfst_lib.exact.checker import Certificate
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.exact.lemmas import Evidence, gather_evidence
from dfst_lib.exact.prove_function import prove_function
from dfst_lib.exact.refute import Start, refute
from dfst_lib.exact.search import Search, Steps, Triple, search
from dfst_lib.exact.verdict import Verdict
from dfst_lib.grid.run import TableRun
from dfst_lib.grid.table import AgentTable, name_rules
from dfst_lib.tasks.base import Task

Reached = TypeVar("Reached", bound=Sized)
MEND_GRAMMAR = "widen the task's walk_grammar, or train with --every-walk, which needs none"
SHOW_MORE = "train with --every-walk, if you have not, to show what the expert does on such walks"
TRY_AGAIN = "train again with another --seed, or with --recipe long"


def _claim(verdict: Verdict, task: Task, evidence: Evidence) -> str:
    """What a proof shows, with what it rests on if that is the user's to vouch for."""
    acts = f"the {'table' if verdict.subject == 'table' else 'network'} acts as"
    if task.taught:
        return f"{acts} {whom_it_copies(task, verdict.against == 'specification')}"
    acts += f" the {task.name} expert"
    if not has_users_grammar(task):
        return f"{acts} on every input, at every length"
    claim = (
        f"{acts} at every length, provided that the task's own walk grammar covers every run, "
        f"which was only tested, up to size {evidence.largest:,}"
    )
    if unreached := verdict.unreached:
        claim += (
            f"; nothing is proved of {len(unreached):,} rule(s) of the expert that the grammar "
            f"never reaches: {name_rules(unreached)}"
        )
    return claim


def decide(
    subject: Literal["table", "weights"],
    task: Task,
    explore: Callable[[AgentTable, WalkGrammar], Search[Reached]],
    certify: Callable[[Reached], Certificate],
    start: Start,
) -> Verdict:
    """Search for a proof; and if there is none, for an input on which the model fails."""
    grammar = grammar_of(task)
    evidence = gather_evidence(task, grammar.text)
    started = time.process_time()
    found = explore(task.table, grammar)
    seconds = round(time.process_time() - started, 4)
    verdict = Verdict("unknown", "", triples=len(found.reached), search_seconds=seconds)
    verdict.subject = subject
    if has_users_grammar(task):
        verdict.unreached = tuple(r for r in task.table.rows if r not in found.expert_rules)

    if evidence.uncovered:
        text, walk = evidence.uncovered
        reason = f"the walk grammar misses step {walk.steps} of the expert's run on {excerpt(text)}"
        verdict.walk, verdict.advice = walk, MEND_GRAMMAR
    elif found.blocks:
        verdict.walk, fault = found.blocks[0]
        reason = f"a walk blocks the proof, and no input was seen to fail: {fault}"
        verdict.advice = f"{SHOW_MORE}; or {TRY_AGAIN}"
    elif unreached := evidence.fired - found.expert_rules:
        reason = f"the search never reached a rule that fires: {','.join(min(unreached))}"
        verdict.advice = MEND_GRAMMAR
    else:
        try:
            verdict.certificate = certify(found.reached)
        except checker.Rejected as error:
            reason = f"the checker refuses the proof, and no input was seen to fail: {error}"
            verdict.advice = TRY_AGAIN
        else:
            if task.taught:
                teacher = prove_function(task.table, task) if task.specification() else None
                verdict.certificate["teacher"] = proof = teacher.certificate if teacher else None
                verdict.against = "specification" if proof else "expert"
            return replace(verdict, verdict="proved", reason=_claim(verdict, task, evidence))

    if failure := refute(start, task, evidence.inputs, found.blocks):
        verdict.input, fault = failure
        reason = f"on {excerpt(verdict.input)}, {fault}"
        return replace(verdict, verdict="refuted", reason=reason, walk=None, advice=None)
    return replace(verdict, reason=reason)


def prove_table(table: AgentTable, task: Task) -> Verdict:
    """Prove that `table` acts as the expert, or see it fail, or say what stands in the way."""

    def certify(triples: dict[Triple, Steps]) -> Certificate:
        rows = [list(rule) for rule in table.rows]
        certificate = new_certificate(task, 1, table=checker.digest(rows))
        certificate |= {"table": rows, "invariant": [list(triple) for triple in triples]}
        checker.check(certificate)
        return certificate

    start = partial(TableRun, table.over(task.table.symbols))
    return decide("table", task, partial(search, table), certify, start)
