"""Walks: traces that show every rule of a table, even those that no input uses.

A copy of a table is proved equal to it on every sequence of symbols read. But no tape leads a
Turing machine to every symbol in every state, so its runs leave much of its table unseen. A *walk*
is what the table does when it is handed chosen symbols, one after another, with no grid.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations
from random import Random

from dfst_lib.grid.table import AgentTable, Rule
from dfst_lib.grid.trace import Trace
from dfst_lib.learn.data import Coverage, Dataset, expert_traces

RANDOM_STEPS = 30  # of a random walk, after its way to a state
RARE_HALT = 0.1  # a halting rule's chance, against another's


def walk(table: AgentTable, reads: str) -> Trace:
    """What the table does when it is handed these symbols."""
    rules, state = [], table.start
    for read in reads:
        rules.append(table.rules[state, read])
        state = rules[-1].next_state
    return Trace(reads, "".join(r.write for r in rules), "".join(r.move for r in rules))


def telltales(table: AgentTable) -> dict[str, set[str]]:
    """For each state, sequences of symbols that tell it from each state that acts otherwise."""
    between: dict[tuple[str, str], str] = {}
    sources = defaultdict(list)  # for two states, the pairs that one symbol leads to them
    for pair in permutations(table.states, 2):
        for read in table.symbols:
            first, second = (table.rules.get((state, read)) for state in pair)
            if first and second and (first.write, first.move) != (second.write, second.move):
                between.setdefault(pair, read)
            elif first and second and not first.halts:
                sources[first.next_state, second.next_state].append((pair, read))
    found = defaultdict(set)
    for pair in (queue := list(between)):
        found[pair[0]].add(between[pair])
        for source, read in sources[pair]:
            if source not in between:
                between[source] = read + between[pair]
                queue.append(source)
    return found


def _rules_of(table: AgentTable, state: str) -> list[Rule]:
    return [rule for read in table.symbols if (rule := table.rules.get((state, read)))]


def shortest_ways(table: AgentTable) -> dict[str, str]:
    """For each state that can be reached, the fewest symbols that lead to it; nearest first."""
    ways = {table.start: ""}
    for state in (queue := [table.start]):
        for rule in _rules_of(table, state):
            if not rule.halts and rule.next_state not in ways:
                ways[rule.next_state] = ways[state] + rule.read
                queue.append(rule.next_state)
    return ways


def walks(table: AgentTable) -> list[Trace]:
    """For each rule: the shortest way to it, the rule, and each telltale of its next state."""
    endings, texts = telltales(table), []
    for state, way in shortest_ways(table).items():
        for rule in _rules_of(table, state):
            onward = () if rule.halts else sorted(endings[rule.next_state])
            texts += [way + rule.read + ending for ending in onward or [""]]
    return [walk(table, text) for text in dict.fromkeys(texts)]


def random_walks(table: AgentTable, count: int, seed: int) -> list[Trace]:
    """Each goes the shortest way to some state, then on at random, to meet a rule in many ways."""
    rng, ways, found = Random(seed), shortest_ways(table), []
    choices = {state: _rules_of(table, state) for state in ways}
    alike = Counter((rule.state, rule.halts or rule.next_state) for rule in table.rows)
    # By symbol, walks stay long in loops. By next state, they move on and meet the rare rules.
    by_symbol = {rule: RARE_HALT if rule.halts else 1 for rule in table.rows}
    by_next = {
        r: weight / alike[r.state, r.halts or r.next_state] for r, weight in by_symbol.items()
    }
    for state in rng.choices([state for state in ways if choices[state]], k=count):
        reads, weights = ways[state], rng.choice((by_symbol, by_next))
        for _ in range(RANDOM_STEPS):
            (rule,) = rng.choices(choices[state], [weights[each] for each in choices[state]])
            state, reads = rule.next_state, reads + rule.read
            if rule.halts or not choices[state]:
                break
        found.append(walk(table, reads))
    return list(dict.fromkeys(found))


class RunsAndWalks(Dataset):
    """A table's runs on some inputs, and its walks, repeated until they are about as many."""

    def __init__(self, table: AgentTable, inputs: Sequence[str], chosen: list[Trace]) -> None:
        self.runs, self.walks = expert_traces(table, inputs), chosen
        traces = [*self.runs.traces, *self.walks * max(len(inputs) // len(self.walks), 1)]
        super().__init__(traces, table.symbols, inputs, Coverage(len(table.rules), ()))

    def __repr__(self) -> str:
        return f"{self.runs}, and {len(self.walks):,} walks through every rule"
