"""A task with a specification and no expert."""

from dfst_lib import Specification, Task


class Negate(Task):
    """The two's complement: `0110` gives `1010`."""

    def sample(self, rng, size):
        return "".join(rng.choice(["0", "1"], size))

    def answer(self, text):
        return f"{-int(text, 2) % 2 ** len(text):0{len(text)}b}"

    def specification(self):
        def step(seen_one, bit):  # from the right, flip every bit after the first 1
            return seen_one or bit == "1", str(int(bit) ^ seen_one)

        return Specification("01", start=False, step=step)
