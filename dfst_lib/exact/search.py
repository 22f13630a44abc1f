"""Search the product of a table, the expert and a walk grammar for a step where the two differ."""

from dataclasses import dataclass, field

from dfst_lib.errors import BadInput
from dfst_lib.exact.grammar import WalkGrammar
from dfst_lib.grid.table import AgentTable, Rule
from dfst_lib.grid.trace import Trace

MAX_TRIPLES = 2_000_000
MAX_BLOCKS = 200

Triple = tuple[str, str, int]  # the table's state, the expert's state, the grammar's position


@dataclass(frozen=True)
class Block:
    """A walk that the grammar allows, on whose last step the table does not act as the expert."""

    walk: Trace  #: with the expert's actions
    found: Rule | None  #: the table's rule for the last step

    def __str__(self) -> str:
        read, write, move = (field[-1] for field in self.walk)
        ours = (
            f"writes {self.found.write} and moves {self.found.move}"
            if self.found
            else "has no rule"
        )
        return (
            f"on step {self.walk.steps:,} it reads {read} and {ours}, "
            f"where the expert writes {write} and moves {move}"
        )


@dataclass
class Search:
    """With no blocks, `reached` is closed under every allowed step: an inductive invariant."""

    reached: dict[Triple, tuple[Triple, Rule] | None]  #: each with the step that first led to it
    expert_rules: set[Rule] = field(default_factory=set)
    blocks: list[Block] = field(default_factory=list)  #: shortest first

    def __len__(self) -> int:
        return len(self.reached)

    def walk(self, triple: Triple, last: Rule) -> Trace:
        rules = [last]
        while link := self.reached[triple]:
            triple, rule = link
            rules.append(rule)
        _, read, write, move, _ = map("".join, zip(*reversed(rules), strict=True))
        return Trace(read, write, move)


def search(table: AgentTable, expert: AgentTable, grammar: WalkGrammar) -> Search:
    """Breadth first, over the walks that both the grammar and the expert's table allow."""
    queue: list[Triple] = [(table.start, expert.start, 0)]
    result, blocked = Search({queue[0]: None}), set[tuple[str, Rule]]()
    options = [list(grammar.options(position)) for position in range(len(grammar.steps))]
    for triple in queue:
        state, expert_state, position = triple
        for read, move, target in options[position]:
            wanted = expert.rules.get((expert_state, read))
            if wanted is None or wanted.move != move:
                continue  # the expert never takes this step
            result.expert_rules.add(wanted)
            rule = table.rules.get((state, read))
            if rule is None or (rule.write, rule.move) != (wanted.write, wanted.move):
                if len(blocked) < MAX_BLOCKS and (state, wanted) not in blocked:
                    blocked.add((state, wanted))
                    result.blocks.append(Block(result.walk(triple, wanted), rule))
            elif not rule.halts:
                after = rule.next_state, wanted.next_state, target
                if after not in result.reached:
                    result.reached[after] = triple, wanted
                    queue.append(after)
        if len(queue) > MAX_TRIPLES:
            raise BadInput(f"the proof search outgrew the limit of {MAX_TRIPLES:,} state triples")
    return result
