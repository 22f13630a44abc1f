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
        self.samples = 20 if base == 2 else 2 * base**2 + 25  # the paper's 20 and 225
        self.walk_grammar = self.symbol_classes() + WALKS

    def apply(self, a: int, b: int) -> int:
        return a + b

    def expert(self) -> AgentTable:
        return column_expert(self.digits, self.operator)
