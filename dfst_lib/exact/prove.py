"""Decide, where we can, whether a table or a network does a task rightly at every length."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from dfst_lib.errors import excerpt
from dfst_lib.exact import checker
from dfst_lib.exact.certificate import Certificate, grammar_of, has_users_grammar, make_certificate
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.exact.lemmas import Evidence, gather_evidence
from dfst_lib.exact.refute import Agent, refute
from dfst_lib.exact.rocq import Theorem
from dfst_lib.exact.search import Search, search
from dfst_lib.grid.table import AgentTable, Rule, name_rules
from dfst_lib.grid.trace import Trace
from dfst_lib.tasks.base import Task

if TYPE_CHECKING:
    from dfst_lib.exact.regions import Regions

Found = TypeVar("Found", bound="Search | Regions")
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

    def to_json(self) -> dict[str, Any]:
        """Here "certificate" is the path of the certificate's file."""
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
    explore: Callable[[WalkGrammar], Found],
    certify: Callable[[Found], Certificate],
    agent: Agent | None,
) -> Verdict:
    """Search; certify what closes; and otherwise look for an input that `agent` fails."""
    grammar = grammar_of(task)
    evidence = gather_evidence(task, grammar.text)
    started = time.process_time()
    found = explore(grammar)
    seconds = round(time.process_time() - started, 4)
    unknown = Verdict("unknown", "", triples=len(found), search_seconds=seconds)
    if has_users_grammar(task):
        unknown.unreached = tuple(r for r in task.table.rows if r not in found.expert_rules)

    if evidence.uncovered:
        text, walk = evidence.uncovered
        reason = f"the walk grammar misses step {walk.steps} of the expert's run on {excerpt(text)}"
        unknown = replace(unknown, reason=reason, walk=walk, advice=MEND_GRAMMAR)
    elif found.blocks:
        reason = f"a walk blocks the proof, and no input was seen to fail: {found.blocks[0]}"
        advice = f"{SHOW_MORE}; or {TRY_AGAIN}"
        unknown = replace(unknown, reason=reason, walk=found.blocks[0].walk, advice=advice)
    elif unreached := evidence.fired - found.expert_rules:
        reason = f"the search never reached a rule that fires: {','.join(min(unreached))}"
        unknown = replace(unknown, reason=reason, advice=MEND_GRAMMAR)
    else:
        reason = _claim(subject, task, evidence, unknown.unreached)
        return replace(unknown, verdict="proved", reason=reason, certificate=certify(found))

    if agent and (failure := refute(agent, task, evidence.inputs, found.blocks)):
        reason = f"on {excerpt(failure.input)}, {failure.reason}"
        refuted = replace(unknown, verdict="refuted", reason=reason, input=failure.input)
        return replace(refuted, walk=None, advice=None)
    return unknown


def prove_table(table: AgentTable, task: Task, seek_refutation: bool = True) -> Verdict:
    """Prove that `table` acts as the expert, or see it fail, or say what stands in the way."""

    def certify(found: Search) -> Certificate:
        checker.check(certificate := make_certificate(table, task, found.reached))
        return certificate

    agent = table.over(task.table.symbols) if seek_refutation else None
    return decide("table", task, lambda grammar: search(table, task.table, grammar), certify, agent)
