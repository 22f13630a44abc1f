"""Feed a table the symbols that another agent read."""

from collections.abc import Iterator

from dfst_lib.grid.table import AgentTable, Rule


def rules_along(table: AgentTable, reads: str) -> Iterator[Rule]:
    """The rule that the table fires on each symbol in turn, for as long as it has one.

    >>> flip = AgentTable([("p", "0", "1", "R", "q"), ("q", "0", "0", "R", "p")])
    >>> [rule.state for rule in rules_along(flip, "00010")]
    ['p', 'q', 'p']
    """
    state = table.start
    for symbol in reads:
        if not (rule := table.rules.get((state, symbol))):
            return
        yield rule
        state = rule.next_state
