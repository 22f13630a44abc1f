"""Long multiplication: a row for each digit of the second number, then the sum of the rows."""

from dfst_lib.grid.table import BLANK, AgentTable
from dfst_lib.tasks.arithmetic import Arithmetic
from dfst_lib.tasks.builder import TableBuilder

# SUM may use the class `l`, since a number times one digit never carries the highest digit.
WALKS = """\
SHIFT = (dD dL bU)*
COPY = dR+ oR dR dR+ bL dL dD bL bU SHIFT oD dL bU dD oL bU SHIFT bD
PART = oL dL+ bR dR+ bU
PARTS = dR+ oR dR bL dL oR dL PART (dR oR dR dR+ bL dL dL+ PART)*
SUM = lR dR+ bU dR+ bL (dD bU bL)+ (dD dU bL)+ (bD lL | bD lU bL bD) bD
walk = COPY* PARTS bD bL dL dL+ bD SUM* bU bS
"""


class Multiplication(Arithmetic):
    """`12x34` leaves `0408`: a product has as many digits as both operands together."""

    family, operator = "mult", "x"
    train_size, eval_size, max_size, steps_per_square = 5, 80, 8_000, 40

    def __init__(self, base: int) -> None:
        super().__init__(base)
        self.samples = max(750, 100 * base**2)  # the paper's 750 and 10,000 in bases 2 and 10
        self.walk_grammar = self.symbol_classes() + WALKS

    def apply(self, a: int, b: int) -> int:
        return a * b

    def expert(self) -> AgentTable:
        table = TableBuilder()
        self._copy(table)
        self._partial_products(table)
        self._sum(table)
        return table.build()

    def _copy(self, table: TableBuilder) -> None:
        """Repeat each row below itself, one column to the left and one digit shorter."""
        digits, on = self.digits, table.on
        on("copy", digits + "x", "R")
        on("copy", BLANK, "L", "drop last")
        on("drop last", digits, "L", "more?")
        on("more?", "x", "R", "take")
        on("pick", BLANK, "D", "copy")
        for symbol in digits + "x":
            hold, put = f"hold {symbol}", f"put {symbol}"
            on("pick", symbol, "D", hold)
            if symbol != "x":
                on("more?", symbol, "D", hold)
            on(hold, digits if symbol == "x" else digits + "x" + BLANK, "L", put)
            on(put, BLANK, "U", "pick", write=symbol)

    def _partial_products(self, table: TableBuilder) -> None:
        """From the bottom row up, replace each row by its first operand times its last digit."""
        digits, on = self.digits, table.on
        for value, digit in enumerate(digits):
            erase, times = f"erase {digit}", f"times {digit} carry "
            on("take", digit, "L", erase, write=BLANK)
            on(erase, digits, "L", write=BLANK)
            on(erase, "x", "L", times + "0", write=BLANK)
            for carry in range(max(value, 1)):
                state = times + digits[carry]
                on(state, BLANK, "R", "row end", write=digits[carry])
                for other, read in enumerate(digits):
                    high, low = divmod(value * other + carry, self.base)
                    on(state, read, "L", times + digits[high], write=digits[low])
        on("row end", digits, "R")
        on("row end", BLANK, "U", "row above?")
        on("row above?", digits, "R", "fetch")
        on("row above?", BLANK, "D", "top row")
        on("fetch", digits + "x", "R")
        on("fetch", BLANK, "L", "take")
        on("top row", BLANK, "L", "sum")

    def _sum(self, table: TableBuilder) -> None:
        """From the top row down, add each row into the one below it."""
        digits, on = self.digits, table.on
        on("sum", digits, "L")
        on("sum", BLANK, "D", "row below?")
        on("row below?", digits[:-1], "R", "lower end")
        on("row below?", BLANK, "U", "halt")
        on("lower end", digits, "R")
        on("lower end", BLANK, "U", "upper end")
        on("upper end", digits, "R")
        on("upper end", BLANK, "L", "lift 0")
        on("lift 0", BLANK, "D", "sum")
        on("lift 1", BLANK, "D", "add 1")
        for carry in (0, 1):
            on(f"next {carry}", BLANK, "L", f"lift {carry}")
            for value, digit in enumerate(digits):
                on(f"lift {carry}", digit, "D", f"add {value + carry}", write=BLANK)
        for value in range(self.base + 1):
            if value < self.base:  # blanks lie under the first columns, before any carry
                on(f"add {value}", BLANK, "U", "next 0", write=digits[value])
            for other, read in enumerate(digits):
                high, low = divmod(value + other, self.base)
                on(f"add {value}", read, "U", f"next {high}", write=digits[low])
        on("halt", BLANK, "S")
