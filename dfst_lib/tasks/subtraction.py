"""Subtraction, where the difference is not negative."""

from collections.abc import Iterator

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.tasks.addition import Addition


def _larger_first(text: str) -> str:
    a, b = text.split("-")
    return text if a.zfill(len(b)) >= b.zfill(len(a)) else f"{b}-{a}"


class Subtraction(Addition):
    """`52-7` leaves `45`. It walks as addition does, so it keeps that grammar."""

    family, operator, train_size = "sub", "-", 4

    def __init__(self, base: int) -> None:
        super().__init__(base)
        self.samples = 5 * base**2 + 25

    def apply(self, a: int, b: int) -> int:
        return a - b

    def parse(self, text: str) -> str:
        text = super().parse(text)
        if _larger_first(text) != text:
            raise BadInput(f"{excerpt(text)} is negative, but {self.name} needs the larger first")
        return text

    def sample(self, rng: np.random.Generator, size: int) -> str:
        return _larger_first(super().sample(rng, size))

    def sample_up_to(self, rng: np.random.Generator, size: int) -> str:
        return _larger_first(super().sample_up_to(rng, size))

    def hard_inputs(self, size: int) -> Iterator[str]:
        """Repeated digits; a borrow along the whole number; a second number that is the longer."""
        yield from (text for text in super().hard_inputs(size) if _larger_first(text) == text)
        yield from ("1".ljust(size, "0") + "-1", "1-" + "1".zfill(size))
