"""Arithmetic on numbers that are written one under the other. These tasks have no expert."""

from collections.abc import Iterator
from itertools import product

import gmpy2
import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.inputs import parse_input
from dfst_lib.grid.table import BLANK, decode
from dfst_lib.tasks.arithmetic import digits_of
from dfst_lib.tasks.base import Task
from dfst_lib.tasks.specification import Specification


class Columns(Task):
    """`rows` equally long rows of digits, with `/` between them. Leading zeros are legal."""

    rows = 1
    digits = "01"

    @property
    def grid_symbols(self) -> str:
        return BLANK + self.digits

    def parse(self, text: str) -> str:
        text = parse_input(text.lower(), self.digits, rows=self.rows > 1, spaced=True)
        rows = text.split("/")
        if len(rows) != self.rows or len(set(map(len, rows))) > 1 or not rows[0]:
            example = "/".join(["0110", "0011", "1011"][: self.rows])
            raise BadInput(
                f"{excerpt(text)} should be {self.rows} equally long rows, such as {example}"
            )
        return text

    def sample(self, rng: np.random.Generator, size: int) -> str:
        """In a quarter of the inputs most columns repeat, as long carries are otherwise rare."""
        cells = rng.integers(len(self.digits), size=(self.rows, size), dtype=np.uint8)
        if rng.random() < 0.25:
            cells = cells[:, np.cumsum(rng.random(size) < 0.25) % size]
        return "/".join(decode(row, self.digits) for row in cells)

    def shortest_inputs(self) -> Iterator[str]:
        return self.hard_inputs(1)

    def hard_inputs(self, size: int) -> Iterator[str]:
        """Every input that repeats one column."""
        for column in product(self.digits, repeat=self.rows):
            yield "/".join(digit * size for digit in column)


class ColumnArithmetic(Columns):
    """The answer is a number, with zeros before it if it is shorter than the rows."""

    family: str  #: the task's name without its base

    def __init__(self, base: int) -> None:
        self.base, self.digits, self.name = base, digits_of(base), f"{self.family}{base}"

    def numbers(self, text: str) -> list[int]:
        return [gmpy2.mpz(row, self.base) for row in text.split("/")]

    def spell(self, number: int, width: int = 0) -> str:
        return str(gmpy2.digits(number, self.base)).lstrip("0").zfill(width)


class WeightedSum(ColumnArithmetic):
    """Each row times its weight, summed, plus a constant."""

    weights: tuple[int, ...]
    constant = 0

    def total(self, text: str) -> int:
        return sum(w * number for w, number in zip(self.weights, self.numbers(text), strict=True))

    def answer(self, text: str) -> str:
        return self.spell(self.total(text) + self.constant, self.size(text))

    def specification(self) -> Specification:
        def step(carry: int, column: str) -> tuple[int, str]:
            terms = zip(self.weights, map(self.digits.index, column), strict=True)
            carry, digit = divmod(carry + sum(w * value for w, value in terms), self.base)
            return carry, self.digits[digit]

        def end(carry: int) -> str | None:
            return self.spell(carry) if carry >= 0 else None

        return Specification(self.digits, self.constant, step, end, self.rows)


class ColumnAddition(WeightedSum):
    """`0110/1011` gives `10001`, and `0010/0001` gives `0011`."""

    family, rows, weights = "coladd", 2, (1, 1)


class ThreeRowAddition(WeightedSum):
    """`11/11/01` gives `111`."""

    family, rows, weights = "colsum", 3, (1, 1, 1)


class Increment(WeightedSum):
    """`011` gives `100`, and `11` gives `100`."""

    family, weights, constant = "inc", (1,), 1


class Triple(WeightedSum):
    """`011` gives `1001`."""

    family, weights = "triple", (3,)


class ColumnSubtraction(WeightedSum):
    """`110/011` gives `011`. The upper number is never the smaller."""

    family, rows, weights = "colsub", 2, (1, -1)

    def parse(self, text: str) -> str:
        if self.total(text := super().parse(text)) < 0:
            raise BadInput(f"{excerpt(text)} is negative, but {self.name} needs the larger first")
        return text

    def sample(self, rng: np.random.Generator, size: int) -> str:
        return "/".join(sorted(super().sample(rng, size).split("/"), reverse=True))

    def hard_inputs(self, size: int) -> Iterator[str]:
        """Repeated columns, and a borrow along the whole number."""
        yield from (text for text in super().hard_inputs(size) if self.total(text) >= 0)
        yield "1".ljust(size, "0") + "/" + "1".zfill(size)


class Third(ColumnArithmetic):
    """Division by three, rounded down: `1010` gives `0011`."""

    family = "third"

    def answer(self, text: str) -> str:
        return self.spell(self.numbers(text)[0] // 3, len(text))

    def specification(self) -> Specification:
        def step(remainder: int, column: str) -> tuple[int, str]:
            digit, remainder = divmod(remainder * self.base + self.digits.index(column), 3)
            return remainder, self.digits[digit]

        return Specification(self.digits, 0, step, from_left=True)
