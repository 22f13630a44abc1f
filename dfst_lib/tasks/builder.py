"""A short way to write an expert's rules."""

from dfst_lib.grid.table import AgentTable, Rule


class TableBuilder:
    """Collects rules. The first state that is given a rule starts."""

    def __init__(self) -> None:
        self._rules: list[Rule] = []

    def on(
        self, state: str, reads: str, move: str, then: str | None = None, write: str | None = None
    ) -> None:
        """One rule for each symbol in `reads`. By default it keeps the symbol and the state."""
        self._rules += [Rule(state, read, write or read, move, then or state) for read in reads]

    def build(self) -> AgentTable:
        return AgentTable(self._rules)
