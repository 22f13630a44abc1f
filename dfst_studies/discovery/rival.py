"""What the learners that use gradients share. Their examples and restarts are the search's."""

from abc import ABC, abstractmethod

import numpy as np

from dfst_lib.discovery.attempt import ROOMS, Attempt
from dfst_lib.discovery.examples import Packed
from dfst_lib.discovery.kernel import put_rule, score


class Rival(Attempt, ABC):
    """Learns logits for each rule's write, step and next state. Its draft takes the likeliest."""

    rooms = ROOMS[:1]  # the plainest, which is enough for every task that a rival is given

    def __init__(self, examples: Packed, symbols: int, states: int, seed: int, number: int) -> None:
        super().__init__(examples, symbols, states, seed, number)
        self.choices = np.array([self.room.symbols, 3, states * self.room.rows])
        self.logits = 0.5 * self.rng.standard_normal((len(self.rules), 3, self.choices.max()))

    @abstractmethod
    def learn(self) -> None:
        """Improve the logits a little."""

    def spell(self) -> int:
        self.learn()
        for key, logits in enumerate(self.logits):
            write, step, after = (int(logits[f, :n].argmax()) for f, n in enumerate(self.choices))
            put_rule.py_func(self.rules, self.room, key, write, step - 1, after)
        return score(self.rules, self.room, self.examples, self.bench, len(self.bench.chosen))

    def shrink(self, stopped: object) -> None:
        """Shrinking is annealing, so a rival goes without."""
