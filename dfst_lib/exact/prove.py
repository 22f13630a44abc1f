"""Decide, where we can, whether a table or a network does a task rightly at every length."""

import time
from collections.abc import Callable, Sized
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, TypeVar

from dfst_lib.errors import excerpt
from dfst_lib.exact import checker
from dfst_lib.exact.certificate import grammar_of, has_users_grammar, new_certificate
from dfst_lib.exact.checker import Certificate
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.exact.lemmas import Evidence, gather_evidence
from dfst_lib.exact.refute import Start, refute
from dfst_lib.exact.rocq import Theorem
from dfst_lib.exact.search import Search, Steps, Triple, search
from dfst_lib.grid.run import TableRun
from dfst_lib.grid.table import AgentTable, Rule, name_rules
from dfst_lib.grid.trace import Trace
from dfst_lib.tasks.base import Task

Reached = TypeVar("Reached", bound=Sized)
MEND_GRAMMAR = "widen the task's walk_grammar, or train with --every-walk, which needs none"
SHOW_MORE = "train with --every-walk, if you have not, to show what the expert does on such walks"
TRY_AGAIN = "train again with another --seed, or with --recipe long"


@dataclass
class Verdict:
    """The outcome of a proof, with its evidence."""

    verdict: Literal["proved", "refuted", "unknown"]
    reason: str
    input: str | None = None  #: when refuted: an input on which the model was seen to fail
    walk: Trace | None = None  #: when unknown: the walk that blocked the proof
    certificate: Certificate | None = None  #: when proved
    certificate_path: str | None = None  #: where it was written
    triples: int = 0  #: reached by the search; for a network, its regions
    search_seconds: float = 0.0
    corrections: int = 0  #: blocking walks that the expert was asked about
    unreached: tuple[Rule, ...] = ()  #: the expert's rules that a user's grammar never reaches
    advice: str | None = None  #: when unknown: what to try next
    walks: int = 0  #: traces of the expert on chosen symbols, learned beside its real runs
    theorem: Theorem | None = None  #: when proved, if a theorem for Rocq was asked for

    def __str__(self) -> str:
        asked = f" after {self.corrections} correction(s) by the expert" if self.corrections else ""
        shown = f" with {self.walks:,} extra walks by the expert" if self.walks else ""
        advice = f"\nto try next: {self.advice}" if self.advice else ""
        return f"{self.verdict}{shown}{asked}: {self.reason}{advice}"

    def to_json(self) -> dict[str, object]:
        """The fields as `dfst prove --json` prints them, with the path for "certificate"."""
        fields = {**vars(self), "walk": self.walk and self.walk._asdict()}
        fields["certificate"] = fields.pop("certificate_path")
        return fields | {"theorem": self.theorem and vars(self.theorem)}


def _claim(subject: str, task: Task, evidence: Evidence, unreached: tuple[Rule, ...]) -> str:
    """What a proof shows, with what it rests on if that is the user's to vouch for."""
    acts = f"the {subject} acts as the {task.name} expert"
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


def decide(
    subject: str,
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
            claim = _claim(subject, task, evidence, verdict.unreached)
            return replace(verdict, verdict="proved", reason=claim)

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
