"""Three tasks that were written down before the search was tuned, and played no part in that."""

import numpy as np

from dfst_lib.tasks import Task


def _digits(rng: np.random.Generator, size: int, base: int = 2) -> str:
    return "".join(map(str, rng.integers(base, size=size)))


class Larger(Task):
    """The larger of two rows in base 3: `0120/0112` gives `0120`."""

    name = "larger3"

    def sample(self, rng: np.random.Generator, size: int) -> str:
        """The rows share a start of random length, or the first column would nearly decide."""
        shared = _digits(rng, int(rng.integers(size)), 3)
        return "/".join(shared + _digits(rng, size - len(shared), 3) for _ in range(2))

    def answer(self, text: str) -> str:
        return max(text.split("/"))


class Remainder(Task):
    """What is left of a binary number after dividing by five: `1101` gives `3`."""

    name = "mod5"

    def sample(self, rng: np.random.Generator, size: int) -> str:
        return _digits(rng, size)

    def answer(self, text: str) -> str:
        return str(int(text, 2) % 5)


class CountOnes(Task):
    """How many ones there are, in binary: `101101` gives `100`."""

    name = "count"

    def sample(self, rng: np.random.Generator, size: int) -> str:
        return _digits(rng, size)

    def answer(self, text: str) -> str:
        return f"{text.count('1'):b}"


UNTOUCHED = {task.name: task for task in (Larger, Remainder, CountOnes)}
