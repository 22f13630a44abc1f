"""The search in plain Python: anneal an ordinary table until it is right on some examples.

It finds small tables in seconds. `kernel.py` has the same cost, and is far faster.
"""

from collections.abc import Mapping
from itertools import islice
from math import log
from operator import eq
from random import Random

from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.table import BLANK, AgentTable, Rule, alphabet

WRONG = 0.2  # what any wrong output costs, however near it is
NOT_HALTED = 0.15


def cost(output: str, halted: bool, wanted: str) -> float:
    """0 for a run that is right, and more as fewer symbols match, from the left or the right."""
    penalty = 0.0 if halted else NOT_HALTED
    if output == wanted:
        return penalty
    matches = max(sum(map(eq, output, wanted)), sum(map(eq, output[::-1], wanted[::-1])))
    return penalty + WRONG + (1 - WRONG) * (1 - matches / max(len(output), len(wanted)))


def try_example(table: AgentTable, text: str, wanted: str, steps: int) -> tuple[float, list[Rule]]:
    """The cost of the table's run on one example, and the rules that fired."""
    cells = cells_of(text)
    fired = list(islice(rules_fired(table, cells), steps))
    output = "".join(cells[place] for place in sorted(cells)).replace(BLANK, "")
    return cost(output, fired[-1].halts, wanted), fired


def anneal(
    examples: Mapping[str, str], states: int, tries: int, seed: int, temperature: float = 0.25
) -> tuple[AgentTable, list[float]]:
    """Search for a table that works in one row. Return it, and its cost after each try."""
    rng, symbols = Random(seed), alphabet("".join(examples) + "".join(examples.values()))
    names = [str(state) for state in range(states)]

    def random_rule(state: str, read: str) -> Rule:
        return Rule(state, read, rng.choice(symbols), rng.choice("LRS"), rng.choice(names))

    def judge(table: AgentTable) -> tuple[float, list[Rule]]:
        runs = [try_example(table, a, b, 4 * len(a) + 6) for a, b in examples.items()]
        return sum(c for c, _ in runs), [rule for c, fired in runs if c for rule in fired]

    table = AgentTable(random_rule(state, read) for state in names for read in symbols)
    total, suspects = judge(table)
    history = [total]
    while total and len(history) < tries:
        keys = [(rule.state, rule.read) for rule in rng.choices(suspects, k=rng.randint(1, 2))]
        trial = AgentTable({**table.rules, **{key: random_rule(*key) for key in keys}}.values())
        trial_total, trial_suspects = judge(trial)
        if trial_total - total <= -temperature * log(1 - rng.random()):
            table, total, suspects = trial, trial_total, trial_suspects
        history.append(total)
    return table, history
