"""Make a discovered table as short as merging its states can, without changing any of its runs."""

import numpy as np

from dfst_lib.exact.merging import Machine, merge_greedily
from dfst_lib.grid.table import MOVES, AgentTable, Rule


def merge_states(table: AgentTable) -> AgentTable:
    """Merge states whose rules do not clash, and number the rest as they are reached.

    Wherever `table` has a rule, the result takes the same step.
    """
    write, move, after = np.moveaxis(table.array.astype(np.int64), -1, 0)
    halts = (move == MOVES.index("S")) & (write == np.arange(len(table.symbols)))
    action, count = np.where(write < 0, -1, write * len(MOVES) + move), len(table.states)
    machine = Machine(action, np.where(halts, -1, after), [*range(count)])
    machine = merge_greedily(machine, np.zeros((count, count)))

    rules, reached = [], [machine.find(0)]
    for number, state in enumerate(reached):
        for read in np.flatnonzero(machine.action[state] >= 0):
            written, moved = divmod(machine.action[state, read], len(MOVES))
            goes_to = machine.next[state, read]
            then = state if goes_to < 0 else machine.find(goes_to)
            reached += [] if then in reached else [then]
            symbols = table.symbols[read], table.symbols[written]
            rules.append(Rule(str(number), *symbols, MOVES[moved], str(reached.index(then))))
    return AgentTable(rules)
