"""Addition, one column at a time and in place. Subtraction shares its expert."""

from dfst_lib.grid.table import BLANK, AgentTable
from dfst_lib.tasks.arithmetic import Arithmetic
from dfst_lib.tasks.builder import TableBuilder

WALKS = """\
FITS = dD oL bU (dR | bR)
OVERFLOWS = dL+ (dD | bD) bR+ oL bU dR
ROUND = dR+ bL dD bL bL+ oU (FITS | OVERFLOWS) dR+ oR
walk = dR+ oL dD bU dR oR ROUND+ bL oD bL+ oU dS
"""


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
        """Carry the second number's digits, last first, into the first number.

        A copy of the operator on the row below marks the column that is being worked on.
        """
        digits, operator = self.digits, self.operator
        sign, table = (1 if operator == "+" else -1), TableBuilder()
        on = table.on

        def change(state: str, amount: int, reads: str) -> None:
            for read in reads:
                overflow, result = divmod(max(digits.find(read), 0) + sign * amount, len(digits))
                move, then = ("L", "carry") if overflow else ("D", "unmark")
                on(state, read, move, then, write=digits[result])

        on("start", digits, "R")
        on("start", operator, "L", "mark")
        on("mark", digits, "D")
        on("mark", BLANK, "U", "pad", write=operator)
        on("pad", digits, "R", "fetch")
        on("pad", BLANK, "R", "fetch", write="0")
        on("fetch", digits + operator, "R")
        on("fetch", BLANK, "L", "take")
        on("take", operator, "D", "clean", write=BLANK)
        for value, digit in enumerate(digits):
            holding = f"{'add' if sign > 0 else 'subtract'} {digit}"
            on("take", digit, "D", holding, write=BLANK)
            on(holding, BLANK, "L")
            on(holding, operator, "U")
            change(holding, value, digits)
        change("carry", 1, digits + BLANK * (sign > 0))  # a borrow never runs off the number
        on("unmark", BLANK, "R")
        on("unmark", operator, "L", "mark", write=BLANK)
        on("clean", BLANK, "L")
        on("clean", operator, "U", "halt", write=BLANK)
        on("halt", digits, "S")
        return table.build()
