"""Small problems on one row of bits. These tasks have no expert."""

import numpy as np

from dfst_lib.tasks.columns import Columns
from dfst_lib.tasks.specification import Specification


class Parity(Columns):
    """`1` if the ones are odd in number, and otherwise `0`."""

    name = "parity"

    def answer(self, text: str) -> str:
        return str(text.count("1") % 2)

    def specification(self) -> Specification:
        return Specification("01", 0, lambda odd, bit: (odd ^ int(bit), ""), end=str)


class GrayCode(Columns):
    """Each bit says whether the input's differs from the one before it: `0110` gives `0101`."""

    name = "gray"

    def answer(self, text: str) -> str:
        number = int(text, 2)
        return f"{number ^ (number >> 1):0{len(text)}b}"

    def specification(self) -> Specification:
        def step(before: str, bit: str) -> tuple[str, str]:
            return bit, "0" if bit == before else "1"

        return Specification("01", "0", step, from_left=True)


class SortBits(Columns):
    """`1010` gives `0011`."""

    name = "sortbits"

    def answer(self, text: str) -> str:
        return "".join(sorted(text))


class Reversal(Columns):
    """`110` gives `011`."""

    name = "reverse"

    def answer(self, text: str) -> str:
        return text[::-1]


class Duplication(Columns):
    """`110` gives `110110`."""

    name = "duplicate"

    def answer(self, text: str) -> str:
        return text * 2


class Palindrome(Columns):
    """`1` if the row reads the same from both ends, and otherwise `0`."""

    name = "palindrome"

    def answer(self, text: str) -> str:
        return "1" if text == text[::-1] else "0"

    def sample(self, rng: np.random.Generator, size: int) -> str:
        """Half are palindromes, and a quarter are palindromes with one bit flipped."""
        bits, kind = list(super().sample(rng, size)), rng.random()
        if kind < 0.75:
            bits[(size + 1) // 2 :] = bits[: size // 2][::-1]
        if kind < 0.25:
            place = rng.integers(size)
            bits[place] = "1" if bits[place] == "0" else "0"
        return "".join(bits)
