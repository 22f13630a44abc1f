"""Problems such as `7+5-3=9`, and how one digit is held out of them."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dfst_lib.errors import BadInput
from dfst_lib.learn.config import checked, whole_number

#: Training problems in each base. Base 8 has only 6,093 clean ones when 1 is held out.
TRAINING = {10: 10_000, 8: 5000}
VALIDATION, TESTS = 1000, 2000
DONORS = 1024  #: held-out problems that are never tested, so that they can serve as examples
SHOWINGS = 3  #: how often a late example is shown; the 4-layer model sees each about as often
PRETRAININGS = ("none", "filtered", "unfiltered")
PUBLISHED = "published"  # the weights that a Hugging Face model comes with


class Problem(NamedTuple):
    """One problem. It prints as `7+5-3=9`."""

    question: str  #: such as `7+5-3=`
    answer: str
    totals: tuple[int, ...]  #: the running totals before the last

    def __str__(self) -> str:
        return self.question + self.answer

    @property
    def operands(self) -> str:
        return self.question[::2]

    def pool(self, digit: int | None) -> Literal["held out", "discarded", "clean"]:
        """The hold-out rule. A clean problem has `digit` only as a two-digit answer's last."""
        if digit is None:
            return "clean"
        if str(digit) in (*self.operands, self.answer):
            return "held out"
        return "discarded" if digit in self.totals or self.answer[0] == str(digit) else "clean"

    def role(self, digit: int | None) -> str:
        """Whether a held-out problem has `digit` as an "operand", as the "answer" or "both"."""
        if self.answer != str(digit):
            return "operand"
        return "both" if str(digit) in self.operands else "answer"


@cache
def all_problems(base: int) -> tuple[Problem, ...]:
    """Every way to add and subtract two to four digits, left to right, with no negative total."""
    found: list[Problem] = []
    sums = [(str(digit), (digit,)) for digit in range(base)]
    for _ in range(3):
        sums = [
            (f"{text}{'+' if sign > 0 else '-'}{digit}", (*totals, total))  # type: ignore[misc]
            for (text, totals), sign, digit in product(sums, (1, -1), range(base))
            if (total := totals[-1] + sign * digit) >= 0
        ]
        found += (Problem(f"{t}=", np.base_repr(s[-1], base), s[1:-1]) for t, s in sums)
    return tuple(found)


@cache
def pools(base: int, digit: int | None) -> dict[str, NDArray[np.intp]]:
    """The problems in each pool, as indices into `all_problems(base)`."""
    kinds = np.array([problem.pool(digit) for problem in all_problems(base)])
    return {kind: np.flatnonzero(kinds == kind) for kind in ("held out", "discarded", "clean")}


@dataclass(frozen=True)
class Run:
    """What one model is trained on. `digit` is the one held out, or None to hold none out."""

    base: int = 10
    digit: int | None = 0
    examples: int = 0  #: training problems that are replaced by held-out ones
    pretraining: str = "none"
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("base", "digit", "examples", "seed"):
            if name != "digit" or self.digit is not None:
                object.__setattr__(self, name, whole_number(name, getattr(self, name)))
        checked("seed", self.seed)
        if self.base not in TRAINING:
            raise BadInput(f"base must be 10 or 8, not {self.base}")
        if self.digit is not None and not 0 <= self.digit < self.base:
            raise BadInput(
                f"base {self.base} has no digit {self.digit} to hold out; "
                f"choose from 0 to {self.base - 1}"
            )
        if not 0 <= self.examples <= DONORS:
            raise BadInput(
                f"examples must be from 0 to {DONORS:,}, the held-out problems that are kept "
                f"apart from the test, not {self.examples:,}"
            )
        if self.examples and self.digit is None:
            raise BadInput("examples show the held-out digit, but no digit is held out")
        if self.pretraining not in (*PRETRAININGS, PUBLISHED):
            raise BadInput(
                f"pretraining must be one of {', '.join(PRETRAININGS)}, not {self.pretraining!r}"
            )

    def splits(self) -> dict[str, NDArray[np.intp]]:
        """The "train", "validation" and "test" problems, as indices into `all_problems(base)`.

        The examples replace the first training problems, and change nothing else.
        """
        rng, found = np.random.default_rng([self.seed, 0]), pools(self.base, self.digit)
        ends = [VALIDATION, VALIDATION + TRAINING[self.base]]
        validation, train, unused = np.split(rng.permutation(found["clean"]), ends)
        held = unused if self.digit is None else rng.permutation(found["held out"])
        train[: self.examples] = held[: self.examples]
        return {"train": train, "validation": validation, "test": held[DONORS : DONORS + TESTS]}

    def batches(self, steps: int, batch: int, late: int = 0, group: int = 1) -> NDArray[np.intp]:
        """`[step, batch]` problem indices: whole epochs, in an order set by the seed alone.

        With `late`, the problems that examples can replace appear only in that many last steps, up
        to `SHOWINGS` times each. So the earlier steps are the same for any number of examples.
        The other problems then come in groups of `group` that start alike, which is faster.
        """
        rng, train = np.random.default_rng([self.seed, 1]), self.splits()["train"]

        def epochs(problems: NDArray[np.intp], groups: int) -> NDArray[np.intp]:
            count = groups * group // len(problems) + 1
            rolled = [np.roll(problems, epoch % group).reshape(-1, group) for epoch in range(count)]
            return np.concatenate([*map(rng.permutation, rolled)])[:groups]

        usual = train[DONORS:] if late else train
        if late and group > 1:
            usual = usual[np.argsort([all_problems(self.base)[place].question for place in usual])]
        order = epochs(usual, steps * batch // group)
        if late:
            last = order[-late * batch // group :]
            places = np.sort(rng.permutation(len(last))[: SHOWINGS * DONORS // group])
            last[places] = epochs(train[:DONORS], len(places))
        return order.reshape(steps, batch)
