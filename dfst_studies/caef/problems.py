"""Draw operands: plain ones and repeated digits for tests, and rare cases too for training."""

from random import Random
from string import digits

LARGEST_FACTOR = 15  # the paper's largest multiplier; we hold quotients to the same


def plain(rng: Random, length: int) -> int:
    return rng.randrange(10 ** (length - 1) if length > 1 else 0, 10**length)


def repeated(rng: Random, length: int) -> int:
    """Such as 999… or 456456…"""
    return int((str(rng.randrange(1, 10 ** rng.randint(1, 3))) * length)[:length])


def _runs(rng: Random, length: int) -> int:
    """Runs of zeros, of nines and of other digits: long carries, and many zeros to trim."""
    text = rng.choice("111999" + digits[1:])
    while len(text) < length:
        text += rng.choice("000000999999" + digits) * rng.randint(1, rng.randint(1, length))
    return int(text[:length])


def _varied(rng: Random, length: int) -> int:
    return rng.choice((plain, plain, plain, _runs, _runs, repeated))(rng, length)


def _nearly(rng: Random, number: int) -> int:
    """The same but for a digit or two, or for the highest few; or exactly the same."""
    text = list(str(number))
    for _ in range(rng.choice((0, 0, 1, 1, 2))):
        text[rng.randrange(len(text))] = rng.choice(digits)
    return int("".join(text[rng.randrange(len(text)) if rng.random() < 0.2 else 0 :]))


def training_pair(rng: Random, most: int, alike: float = 0.25) -> tuple[int, int]:
    """Operands of up to `most` digits. The share `alike` of the pairs is equal, or nearly."""
    length, kind = rng.randint(1, most), rng.random()
    a = 0 if rng.random() < 0.02 else _varied(rng, length)
    if rng.random() < alike:
        b = _nearly(rng, a)
    elif kind < 0.1:
        b = _nearly(rng, 10**length - 1 - a)
    elif kind < 0.2:
        b = rng.randint(0, 1)
    else:
        b = _varied(rng, length if kind < 0.5 else rng.randint(1, most))
    return (a, b) if rng.random() < 0.5 else (b, a)


def training_operands(rng: Random, operator: str, most: int) -> tuple[int, int]:
    """A pair that is valid for the operator. Multipliers and quotients have up to three digits."""
    a, b = training_pair(rng, most, 0.8 if operator == "==" else 0.25)
    factor = _varied(rng, rng.randint(1, min(3, most)))
    if operator == "-":
        return max(a, b), min(a, b)
    if operator == "*":
        return a, factor
    if operator == "//":
        return a, max(b if a < 1000 * b and rng.random() < 0.3 else a // (factor + 1), 1)
    return a, b


def problem(rng: Random, operator: str, length: int, kind: str = "random") -> str:
    """A test problem whose first operand has `length` digits, "random" or "repeated".

    The second is as long in half of the problems, and otherwise of any length up to that. Half of
    the comparisons are close calls. Multipliers and quotients go up to `LARGEST_FACTOR`.
    """
    draw = plain if kind == "random" else repeated
    a, b = draw(rng, length), draw(rng, rng.choice((length, rng.randint(1, length))))
    if operator in ("<", ">", "==") and rng.random() < 0.5:
        b = a if operator == "==" and rng.random() < 0.7 else _nearly(rng, a)
    if operator == "-":
        a, b = max(a, b), min(a, b)
    elif operator == "*":
        b = rng.randint(1, LARGEST_FACTOR)
    elif operator == "//":
        quotient = rng.randint(1, LARGEST_FACTOR)
        least = a // (quotient + 1) + 1
        b = rng.randint(least, max(a // quotient, least))
    return f"{a}{operator}{b}"
