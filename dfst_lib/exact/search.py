"""Search the product of a table, the expert and a walk grammar for a step where the two differ."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from dfst_lib.errors import BadInput
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.grid.table import AgentTable, Rule
from dfst_lib.grid.trace import Trace

MAX_TRIPLES = 2_000_000
MAX_BLOCKS = 200

Triple = tuple[str, str, int]  # the table's state, the expert's state, the grammar's position
#: The expert's rules along a walk, as a linked list: those before the last, and the last.
Steps = tuple["Steps", Rule] | None
Reached = TypeVar("Reached")


class Block(NamedTuple):
    """A walk that the grammar allows, on whose last step the model may not act as the expert."""

    walk: Trace  #: with the expert's actions
    reason: str


@dataclass
class Search(Generic[Reached]):
    """What a search found. With no blocks, no allowed step leads out of what it `reached`."""

    expert: AgentTable
    grammar: WalkGrammar
    reached: Reached
    expert_rules: set[Rule] = field(default_factory=set)  #: those that it came across
    blocks: list[Block] = field(default_factory=list)  #: short ones first

    def allowed(self, expert_state: str, position: int) -> Iterator[tuple[Rule, int]]:
        """Each rule of the expert that the grammar allows here, with the position after it."""
        for read, move, target in self.grammar.options(position):
            if (rule := self.expert.rules.get((expert_state, read))) and rule.move == move:
                self.expert_rules.add(rule)
                yield rule, target

    def block(self, steps: Steps, fault: str) -> None:
        """Note a blocking walk, with what the model does wrong on its last step."""
        rules = []
        while steps:
            steps, rule = steps
            rules.append(rule)
        _, read, write, move, _ = map("".join, zip(*reversed(rules), strict=True))
        reason = f"on step {len(read):,} it reads {read[-1]}{fault}"
        self.blocks.append(Block(Trace(read, write, move), reason))


def search(
    table: AgentTable, expert: AgentTable, grammar: WalkGrammar
) -> Search[dict[Triple, Steps]]:
    """Visit the triples breadth first, and keep with each the first walk that led to it."""
    queue: list[Triple] = [(table.start, expert.start, 0)]
    reached: dict[Triple, Steps] = {queue[0]: None}
    found, blocked = Search(expert, grammar, reached), set[tuple[str, Rule]]()
    for triple in queue:
        state, expert_state, position = triple
        for wanted, target in found.allowed(expert_state, position):
            rule, steps = table.rules.get((state, wanted.read)), (reached[triple], wanted)
            if rule is None or (rule.write, rule.move) != (wanted.write, wanted.move):
                if len(blocked) < MAX_BLOCKS and (state, wanted) not in blocked:
                    blocked.add((state, wanted))
                    ours = f"writes {rule.write} and moves {rule.move}" if rule else "has no rule"
                    theirs = f"writes {wanted.write} and moves {wanted.move}"
                    found.block(steps, f" and {ours}, where the expert {theirs}")
            elif not rule.halts:
                after = rule.next_state, wanted.next_state, target
                if after not in reached:
                    reached[after] = steps
                    queue.append(after)
        if len(queue) > MAX_TRIPLES:
            raise BadInput(f"the proof search outgrew the limit of {MAX_TRIPLES:,} state triples")
    return found
