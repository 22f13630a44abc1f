"""Sorting a row of digits."""

from collections.abc import Iterator

import numpy as np

from dfst_lib.grid.inputs import parse_input
from dfst_lib.grid.table import BLANK, AgentTable
from dfst_lib.tasks.base import Task
from dfst_lib.tasks.builder import TableBuilder

DIGITS = "0123456789"


class Sorting(Task):
    """`3141` leaves `1134`, by gnome sort: swap a pair that is out of order, and step back."""

    name, samples, max_size = "sort10", 400, 20_000
    walk_grammar = f"""\
d: {DIGITS}
b: λ
SWAP = dL dL (dR | bR dR)
walk = dR (dR | SWAP)* bS
"""

    def expert(self) -> AgentTable:
        table = TableBuilder()
        table.on("look", BLANK, "R")
        for left in DIGITS:
            table.on("look", left, "R", f"after {left}")
            table.on(f"after {left}", BLANK, "S")
            for right in DIGITS:
                if left <= right:
                    table.on(f"after {left}", right, "R", f"after {right}")
                else:
                    table.on(f"after {left}", right, "L", f"put {right}", write=left)
                    table.on(f"put {right}", left, "L", "look", write=right)
        return table.build()

    def answer(self, text: str) -> str:
        return "".join(sorted(text))

    def parse(self, text: str) -> str:
        return parse_input(text, DIGITS, rows=False, spaced=True)

    def sample(self, rng: np.random.Generator, size: int) -> str:
        return "".join(rng.choice(list(DIGITS), size))

    def shortest_inputs(self) -> Iterator[str]:
        return iter(DIGITS)

    def hard_inputs(self, size: int) -> Iterator[str]:
        """Rows that fall all the way, and rows of one digit."""
        yield "".join(DIGITS[-1 - 10 * index // size] for index in range(size))
        yield from (digit * size for digit in DIGITS)
