"""Addition: carry the second number's digits, last first, into the first number."""

from dfst_lib.grid.table import BLANK, AgentTable
from dfst_lib.tasks.arithmetic import Arithmetic
from dfst_lib.tasks.builder import TableBuilder

WALKS = """\
BODY = dD bL+ oU (dD oL | dL+ (dD | bD) bR+ oL)
BACK = bU (dR | bR) dR+ oR
walk = dR+ oL dD bU dR oR dR+ bL BODY (BACK dR+ bL BODY)* BACK bL oD bL+ oU dS
"""


class Addition(Arithmetic):
    """`85+7` leaves `92`. A `+` on the row below marks the column that is being added."""

    family, operator = "add", "+"
    train_size, eval_size, max_size, steps_per_square = 3, 400, 200_000, 8

    def __init__(self, base: int) -> None:
        super().__init__(base)
        self.samples = {2: 20, 10: 225}.get(base, 2 * base**2 + 25)  # the paper's, where it has one
        self.walk_grammar = self.symbol_classes() + WALKS

    def apply(self, a: int, b: int) -> int:
        return a + b

    def expert(self) -> AgentTable:
        digits, table = self.digits, TableBuilder()
        on = table.on
        on("start", digits, "R")
        on("start", "+", "L", "mark")
        on("mark", digits, "D")
        on("mark", BLANK, "U", "pad", write="+")
        on("pad", digits, "R", "fetch")
        on("pad", BLANK, "R", "fetch", write="0")
        on("fetch", digits + "+", "R")
        on("fetch", BLANK, "L", "take")
        on("take", "+", "D", "clean", write=BLANK)
        for value, digit in enumerate(digits):
            add = f"add {digit}"
            on("take", digit, "D", add, write=BLANK)
            on(add, BLANK, "L")
            on(add, "+", "U")
            for other, read in enumerate(digits):
                overflow, total = divmod(value + other, self.base)
                move, then = ("L", "carry") if overflow else ("D", "unmark")
                on(add, read, move, then, write=digits[total])
        on("carry", digits[-1], "L", write="0")
        on("carry", BLANK, "D", "unmark", write="1")
        for value, digit in enumerate(digits[:-1]):
            on("carry", digit, "D", "unmark", write=digits[value + 1])
        on("unmark", BLANK, "R")
        on("unmark", "+", "L", "mark", write=BLANK)
        on("clean", BLANK, "L")
        on("clean", "+", "U", "halt", write=BLANK)
        on("halt", digits, "S")
        return table.build()
