"""A task of one's own. Train it with: dfst train examples/reverse.py:Reverse"""

from dfst_lib import BLANK, BadInput, TableBuilder, Task

LETTERS = "abc"


class Reverse(Task):
    """`aabc` leaves `cbaa`: each letter, last first, is carried to the end of a new word."""

    samples, train_size = 60, 6

    # Optional. Without it, the table is proved against every path through the expert's table.
    walk_grammar = """
        l: abc
        b: _
        m: #
        CARRY = lR mR+ lR* bL lL* mL+
        walk = lR+ bL CARRY+ bR mR+ lS
    """

    def expert(self):
        table = TableBuilder()  # on(state, symbols read, move, next state, write=...)
        table.on("start", LETTERS, "R")
        table.on("start", BLANK, "L", "pick", write="#")
        for letter in LETTERS:
            table.on("pick", letter, "R", f"carry {letter}", write="#")
            table.on(f"carry {letter}", LETTERS + "#", "R")
            table.on(f"carry {letter}", BLANK, "L", "return", write=letter)
        table.on("return", LETTERS, "L")
        table.on("return", "#", "L", "pick")
        table.on("pick", "#", "L")
        table.on("pick", BLANK, "R", "clean")
        table.on("clean", "#", "R", write=BLANK)
        table.on("clean", LETTERS, "S")
        return table.build()

    def parse(self, text):  # optional: it says which inputs are valid
        if not text or set(text) - set(LETTERS):
            raise BadInput(f"{text!r} should be a word of a, b and c")
        return text

    def sample(self, rng, size):
        return "".join(rng.choice(list(LETTERS), size))

    def hard_inputs(self, size):  # optional: inputs that random ones are unlikely to resemble
        return (letter * size for letter in LETTERS)

    def answer(self, text):
        return text[::-1]
