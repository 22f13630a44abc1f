"""Finding the first occurrence of a binary pattern in a text."""

from collections.abc import Iterator

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.inputs import parse_input
from dfst_lib.grid.table import BLANK, AgentTable
from dfst_lib.tasks.base import Task
from dfst_lib.tasks.builder import TableBuilder

BITS = "01"


class Search(Task):
    """The pattern lies under the text, and slides right until it matches.

    `0110/10` leaves `0110/λλ10`. A pattern that does not occur is erased: `0110/00` leaves `0110`.
    """

    name, max_size = "search2", 20_000

    def expert(self) -> AgentTable:
        table = TableBuilder()
        on = table.on
        on("start", BITS, "D", "look")
        on("look", BLANK, "S")
        for bit, other in ("01", "10"):
            on("look", bit, "U", f"expect {bit}")
            on(f"expect {bit}", bit, "D", "matched")
            on(f"expect {bit}", other, "D", "rewind")
            on(f"expect {bit}", BLANK, "D", "give up")
            on("lift", bit, "R", f"shift {bit}", write=BLANK)
            for following in BITS:
                on(f"shift {bit}", following, "R", f"shift {following}", write=bit)
            on(f"shift {bit}", BLANK, "L", "return", write=bit)
        on("matched", BITS, "R", "look")
        for state, then in (("rewind", "lift"), ("return", "look")):
            on(state, BITS, "L")
            on(state, BLANK, "R", then)
        on("give up", BITS, "R")
        on("give up", BLANK, "L", "erase")
        on("erase", BITS, "L", write=BLANK)
        on("erase", BLANK, "S")
        return table.build()

    def answer(self, text: str) -> str:
        haystack, pattern = text.split("/")
        index = haystack.find(pattern)
        return haystack if index < 0 else f"{haystack}/{BLANK * index}{pattern}"

    def parse(self, text: str) -> str:
        text = parse_input(text, BITS, spaced=True)
        if text.count("/") != 1 or not all(text.split("/")):
            raise BadInput(f"{excerpt(text)} should be a text, then '/', then a pattern")
        return text

    def sample(self, rng: np.random.Generator, size: int) -> str:
        """Half of the patterns are cut from the text, as a long random one never occurs."""
        haystack, noise = ("".join(rng.choice(list(BITS), size)) for _ in range(2))
        start, stop = sorted(rng.choice(size + 1, 2, replace=False))
        return f"{haystack}/{(haystack if rng.random() < 0.5 else noise)[start:stop]}"

    def shortest_inputs(self) -> Iterator[str]:
        yield from ("0/0", "0/1", "1/0", "1/1", "0/00", "1/01", "0/110")

    def hard_inputs(self, size: int) -> Iterator[str]:
        """Patterns that fail only on their last bit, everywhere or until the very end."""
        for bit, other in ("01", "10"):
            pattern = bit * (size // 2) + other
            yield from (f"{bit * size}/{pattern}", f"{bit * (size - 1)}{other}/{pattern}")
