"""Addition."""

from dfst_lib.grid.table import AgentTable
from dfst_lib.tasks.arithmetic import Arithmetic
from dfst_lib.tasks.columns import WALKS, column_expert


class Addition(Arithmetic):
    """`85+7` leaves `92`. A sum may gain a leading zero: `0+0` leaves `00`."""

    family, operator = "add", "+"
    train_size, eval_size, max_size, steps_per_square = 3, 400, 200_000, 8

    def __init__(self, base: int) -> None:
        super().__init__(base)
        # The paper's counts. Elsewhere, as many random inputs as there are curated ones.
        self.samples = {2: 20, 10: 225}.get(base, 4 * base**2 + 25)
        self.walk_grammar = self.symbol_classes() + WALKS

    def apply(self, a: int, b: int) -> int:
        return a + b

    def expert(self) -> AgentTable:
        return column_expert(self.digits, self.operator)
