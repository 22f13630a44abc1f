"""A rival that learns a draft by REINFORCE. Its reward is minus the search's cost."""

import numpy as np
from numba import njit

from dfst_lib.discovery.draft import NEXT, STEP, WRITE, Room, Rules
from dfst_lib.discovery.examples import Packed
from dfst_lib.discovery.kernel import Bench, put_rule, score
from dfst_studies.discovery.rival import Rival

RATE, ENTROPY, EPISODES = 0.1, 0.02, 3000
MEMORY = 0.95  # of each example's mean cost, which is the baseline


class Reinforce(Rival):
    """An episode draws every rule, runs every example, and credits the rules that each fired."""

    def learn(self) -> None:
        problem = self.rules, self.room, self.examples, self.bench
        _episodes(*problem, self.logits, self.choices, self.rng, RATE, ENTROPY, EPISODES)


@njit(nogil=True, fastmath=True, error_model="numpy")
def _episodes(
    rules: Rules,
    room: Room,
    examples: Packed,
    bench: Bench,
    logits: np.ndarray,
    choices: np.ndarray,
    rng: np.random.Generator,
    rate: float,
    entropy: float,
    episodes: int,
) -> None:
    chances, drawn = np.zeros_like(logits), np.zeros((len(rules), 3), np.int64)
    count, baseline = len(bench.chosen), np.zeros(len(bench.chosen))
    for episode in range(episodes):
        for key in range(len(rules)):
            for field, options in enumerate(choices):
                drawn[key, field] = _draw(logits[key, field], chances[key, field], options, rng)
            put_rule(rules, room, key, drawn[key, WRITE], drawn[key, STEP] - 1, drawn[key, NEXT])
        score(rules, room, examples, bench, count)
        for key in range(len(rules)):
            advantage = 0.0
            for each in range(count):
                if bench.fired[0, each, key >> 6] >> np.uint64(key & 63) & np.uint64(1):
                    advantage += baseline[each] - bench.costs[0, each]
            if episode and advantage:
                for field, options in enumerate(choices):
                    own, chance = logits[key, field], chances[key, field]
                    _ascend(
                        own, chance, options, drawn[key, field], rate * advantage, rate * entropy
                    )
        for each in range(count):
            baseline[each] += (bench.costs[0, each] - baseline[each]) * (1 - MEMORY * (episode > 0))


@njit(fastmath=True, error_model="numpy", inline="always")
def _draw(logits: np.ndarray, chances: np.ndarray, options: int, rng: np.random.Generator) -> int:
    """Fill `chances` with the softmax of the first few logits, and draw from it."""
    total = 0.0
    for option in range(options):
        chances[option] = np.exp(min(logits[option], 50.0))
        total += chances[option]
    left, drawn = rng.random(), 0
    for option in range(options):
        chances[option] /= total
        drawn, left = option if left >= 0 else drawn, left - chances[option]
    return drawn


@njit(fastmath=True, error_model="numpy", inline="always")
def _ascend(
    logits: np.ndarray, chances: np.ndarray, options: int, drawn: int, gain: float, bonus: float
) -> None:
    """Go up the log chance of `drawn` by `gain`, and up the entropy by `bonus`."""
    mean = 0.0
    for option in range(options):
        mean += chances[option] * logits[option]
    for option in range(options):
        spread = chances[option] * (mean - logits[option])
        logits[option] += gain * ((option == drawn) - chances[option]) + bonus * spread
