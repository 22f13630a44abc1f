"""One attempt: anneal a random draft until it fits every example or stalls, and then shrink it."""

from collections.abc import Callable
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from dfst_lib.discovery.draft import Room, Rules, random_draft
from dfst_lib.discovery.examples import Packed
from dfst_lib.discovery.kernel import Aim, anneal, new_bench, score

#: Attempts take these in turn: (blank rows, spare symbols, margin, quadratic), as in `Room`.
#: A table that seldom changes column is the easiest to prove, so a first round keeps to the first.
ROOMS = ((0, 0, 0, 0), (0, 1, 0, 2), (0, 0, 0, 0), (1, 0, 0, 2), (0, 0, 1, 2), (0, 0, 0, 2))
FITTING = Aim(rule_cost=0.06, temperature=0.25, insistence=0.1)
SHRINKING = Aim(rule_cost=0.12, temperature=0.08, insistence=0.0)
EXAMPLES_PER_SYMBOL = 20  # at the start
WIDTHS = 4  # the first examples have this many different widths, if there are enough of them
ADDED = 3  # failing examples at a time
ROUNDS = 10  # in one spell of annealing, which cannot be interrupted
PATIENCE = 6  # spells without a gain, before the first attempts give up
YARDSTICK = 300  # examples on which failed attempts are compared


class Result(NamedTuple):
    """The best draft of an attempt."""

    wrong: float  #: 0 if it is right on every example; otherwise about the share that it fails
    rules: Rules
    room: Room
    used: list[int]  #: the rules that fired
    fitted: list[int]  #: the examples that it was annealed on


def first_examples(widths: np.ndarray, wanted: int, rng: np.random.Generator) -> np.ndarray:
    """About as many of each of the smallest widths, and none of the longest third."""
    _, rank, alike = np.unique(widths[: 2 * len(widths) // 3], False, True, True)
    order = np.lexsort(
        (rng.exponential(size=len(rank)) * alike[rank], np.maximum(rank, WIDTHS - 1))
    )
    return order[: np.clip((rank < WIDTHS).sum(), wanted // 2, wanted)]


class Attempt:
    """What it finds depends only on the examples, the seed and its number."""

    rooms: tuple[tuple[int, int, int, int], ...] = ROOMS

    def __init__(self, examples: Packed, symbols: int, states: int, seed: int, number: int) -> None:
        rounds, turn = divmod(number, len(self.rooms))
        blank_rows, spare, margin, quadratic = self.rooms[turn if rounds else 0]
        rows = examples.rows + blank_rows
        self.room = Room(rows, symbols + spare, margin, symbols * rows + 4, quadratic)
        self.examples, self.patience = examples, PATIENCE * (1 + rounds) ** 0.5
        self.rng = np.random.default_rng([seed, number])
        self.rules = random_draft(self.room, states, self.rng)
        self._choose(first_examples(examples.widths, EXAMPLES_PER_SYMBOL * (symbols - 1), self.rng))
        self.best, self.right = self.rules.copy(), False

    def _choose(self, chosen: np.ndarray) -> None:
        seed = int(self.rng.integers(2**63))
        self.bench = new_bench(self.rules, self.room, self.examples, chosen, seed)

    def _anneal(self, aim: Aim, goal: int, rounds: int = ROUNDS) -> tuple[int, int]:
        return anneal(self.rules, self.room, self.examples, self.bench, aim, goal, rounds)

    def _passes_the_rest(self) -> bool:
        """Whether the draft is right on every example. If not, the shortest failures are added."""
        every = np.arange(len(self.examples.widths))
        test = new_bench(self.rules, self.room, self.examples, every, 0)
        if score(self.rules, self.room, self.examples, test, ADDED):
            self._choose(np.append(self.bench.chosen, np.flatnonzero(test.costs[0])))
            return False
        return True

    def spell(self) -> int:
        """Improve the draft for a while, and return how many of the chosen examples it fails."""
        return self._anneal(FITTING, len(self.rules))[0]

    def run(self, stopped: Callable[[], bool]) -> Result:
        """Work until there is nothing more to gain, or until `stopped`."""
        lowest, last_gain = inf, 0
        for spell in count():
            wrong = self.spell()
            total, size = self.bench.costs[0].sum(), len(self.bench.chosen)
            if total < 0.95 * lowest:
                self.best, lowest, last_gain = self.rules.copy(), total, spell
            if not wrong:
                lowest, self.right = inf, self._passes_the_rest()
            patience = self.patience * (3 if lowest < size / 10 else 1)
            if self.right or stopped() or spell - last_gain > patience:
                break
        if self.right:
            self.shrink(stopped)
        return self._result()

    def shrink(self, stopped: Callable[[], bool]) -> None:
        """Anneal on with a higher cost for each rule, and keep the smallest right draft."""
        idle, (_, used) = 0, self._anneal(SHRINKING, 0, rounds=0)
        while idle < PATIENCE and not stopped():
            wrong, now_used = self._anneal(SHRINKING, used - 1)
            if wrong or now_used >= used:
                idle += 1
            elif self._passes_the_rest():
                self.best, used, idle = self.rules.copy(), now_used, 0
            else:
                self.rules[:] = self.best
                _, used = self._anneal(SHRINKING, 0, rounds=0)

    def _result(self) -> Result:
        chosen = np.arange(len(self.examples.widths))
        if not self.right:
            chosen = chosen[: 2 * len(chosen) // 3 : 1 + len(chosen) // YARDSTICK]
        test = new_bench(self.best, self.room, self.examples, chosen, 0)
        wrong, used = anneal(self.best, self.room, self.examples, test, FITTING, 0, 0)
        share = 0.0 if self.right else (wrong + 1) / (len(chosen) + 1)
        fitted = sorted(self.bench.chosen.tolist())
        return Result(share, self.best, self.room, test.lists[0, :used].tolist(), fitted)
