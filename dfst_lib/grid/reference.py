"""The definition of a run, in plain Python. The compiled runner is tested against it."""

from collections.abc import Iterator

from dfst_lib.grid.table import BLANK, OFFSETS, AgentTable, Rule

Cells = dict[tuple[int, int], str]


def cells_of(text: str) -> Cells:
    """An input as a map from (row, column) to symbol."""
    rows = text.replace("_", BLANK).split("/")
    return {(y, x): symbol for y, row in enumerate(rows) for x, symbol in enumerate(row)}


def rules_fired(table: AgentTable, cells: Cells) -> Iterator[Rule]:
    """Yield each rule as it fires, changing `cells`, until the agent halts or has no rule."""
    state, y, x = table.start, 0, 0
    while rule := table.rules.get((state, cells.get((y, x), BLANK))):
        cells[y, x] = rule.write
        yield rule
        if rule.halts:
            return
        dy, dx = OFFSETS[rule.move]
        state, y, x = rule.next_state, y + dy, x + dx
