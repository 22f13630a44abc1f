"""What the arithmetic tasks share: two numbers in one base, with an operator between them."""

import re
import unicodedata
from abc import abstractmethod
from collections.abc import Iterator
from itertools import product

import gmpy2
import numpy as np

from dfst_lib.errors import BadInput, DFSTError, excerpt
from dfst_lib.grid.inputs import without_spaces
from dfst_lib.grid.table import decode
from dfst_lib.tasks.base import Task

DIGITS = "0123456789abcdef"
BASES = range(2, len(DIGITS) + 1)
SPELLINGS = str.maketrans("*×·⋅✕−–", "xxxxx--")


def digits_of(base: int) -> str:
    if base not in BASES:
        raise BadInput(f"the base must be from {BASES[0]} to {BASES[-1]}, not {base}")
    return DIGITS[:base]


def tidy(text: str) -> str:
    """An expression in lower case, with one spelling per operator."""
    text = re.sub(r"[²³¹⁰-₟]", "^", text)  # normalising would turn 2² into 22
    return unicodedata.normalize("NFKC", text).lower().translate(SPELLINGS)


class Arithmetic(Task):
    """`a`, `operator`, `b` on one row, highest digits first. Leading zeros are legal."""

    family: str  #: the task's name without its base
    operator: str
    steps_per_square: int  #: the expert takes fewer steps than this times (size + 2)²

    def __init__(self, base: int) -> None:
        self.base, self.digits, self.name = base, digits_of(base), f"{self.family}{base}"

    @abstractmethod
    def apply(self, a: int, b: int) -> int: ...

    def answer(self, text: str) -> str:
        a, b = (gmpy2.mpz(operand, self.base) for operand in text.split(self.operator))
        return str(gmpy2.digits(self.apply(a, b), self.base))

    def parse(self, text: str) -> str:
        shown, group = excerpt(text.strip()), 3 if self.base == 10 else 4
        grouped = rf"\w{{1,{group}}}(?: \w{{{group}}})+"  # as in 1 000 000, or 1010 1100
        text = without_spaces(tidy(text), grouped).removesuffix("=")
        if "-" in text and self.operator != "-":
            raise BadInput(f"{shown} has a minus sign, but {self.name} takes no negative numbers")
        if stray := re.search(f"[^{self.digits}{re.escape(self.operator)}]", text):
            raise BadInput(
                f"{shown} has {stray[0]!r}, but {self.name} reads only {self.operator!r} "
                f"and the digits 0 to {self.digits[-1]} of base {self.base}"
            )
        operands = text.split(self.operator)
        if len(operands) != 2:
            raise BadInput(f"{shown} should be two numbers with one {self.operator!r} between them")
        if not all(operands):
            raise BadInput(f"{shown} has an empty operand")
        return text

    def size(self, text: str) -> int:
        return max(map(len, text.split(self.operator)))

    def read_answer(self, grid: str) -> str:
        if not re.fullmatch(f"[{self.digits}]+", grid):
            raise DFSTError(f"the final grid {excerpt(super().read_answer(grid))} is not a number")
        return grid.lstrip("0") or "0"

    def step_limit(self, text: str) -> int:
        return self.steps_per_square * (self.size(text) + 2) ** 2

    def _number(self, rng: np.random.Generator, length: int) -> str:
        return decode(rng.integers(self.base, size=length, dtype=np.uint8), self.digits)

    def sample(self, rng: np.random.Generator, size: int) -> str:
        return self.operator.join(self._number(rng, size) for _ in range(2))

    def sample_up_to(self, rng: np.random.Generator, size: int) -> str:
        lengths = rng.integers(1, size + 1, size=2)
        return self.operator.join(self._number(rng, length) for length in lengths)

    def shortest_inputs(self) -> Iterator[str]:
        return self.hard_inputs(1)

    def hard_inputs(self, size: int) -> Iterator[str]:
        """Every pair of numbers that each repeat one digit."""
        return (a * size + self.operator + b * size for a, b in product(self.digits, repeat=2))

    def symbol_classes(self) -> str:
        """A walk grammar's classes: d is a digit, l any but the highest, b blank, o operator."""
        return f"d: {self.digits}\nl: {self.digits[:-1]}\nb: λ\no: {self.operator}\n"
