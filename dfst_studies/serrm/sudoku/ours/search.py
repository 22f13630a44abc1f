"""Guess, and take a guess back when the network raises its alarm. No rule of Sudoku is here."""

from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from itertools import count
from math import log
from typing import NamedTuple, Protocol

import numpy as np

from dfst_studies.serrm.sudoku.ours.candidates import candidates_of, groups_of

REMEMBERED = 64  # only so many of the latest guesses can be taken back, which bounds the memory


class Judge(Protocol):
    """What the search consults: the network, or a control in its place."""

    def start(self, candidates: int) -> np.ndarray:
        """The first state, with a row for each candidate."""

    def step(self, state: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The next state, each candidate's chance within its cell, and the alarm's logit."""


@dataclass(frozen=True)
class Settings:
    """How to search. The defaults were chosen on validation puzzles."""

    drop: float = 2e-3  #: a candidate less likely than this is dropped
    alarm: float = 1.2  #: a logit above this takes the last guess back
    caution: float = 0.5  #: added to `alarm` whenever the judge has refuted every branch
    sure: float = 0.9  #: a cell is doubtful while no digit is this likely
    settled: float = 0.3  #: guess once no chance has moved by this much in a step,
    patience: float = 2  #: or else after this many steps
    noise: float = 0.3  #: in the choice of a cell, so that each start goes its own way
    retreats: float = 2_000  #: start again after taking so many guesses back,
    large_retreats: float = 4  #: or so many above 9×9, where an early mistake lies too deep,
    growth: float = 1.2  #: and then allow this many times more


class Step(NamedTuple):
    """What one step of the judge gave."""

    grid: np.ndarray  #: the likeliest digit of each cell
    candidates: int  #: how many it worked on
    guessed: bool  #: whether it came straight after a guess


def _descend(
    grid: np.ndarray, judge: Judge, how: Settings, retreats: float, rng: np.random.Generator
) -> Generator[Step, None, bool]:
    """Search depth first. Returns True if no branch is left, or False after so many `retreats`."""
    side, groups = len(grid), groups_of(len(grid))
    live = np.flatnonzero(candidates_of(grid))
    state, before = judge.start(len(live)), np.zeros((grid.size, side))
    untried = deque[tuple[np.ndarray, np.ndarray]](maxlen=REMEMBERED)
    waited, guessed = 0, False
    while True:
        chances = np.zeros_like(before)
        state, chances.flat[live], alarm = judge.step(state, groups[live])
        digits, best = chances.argmax(1), chances.max(1)
        yield Step(digits.reshape(grid.shape) + 1, len(live), guessed)
        waited += 1
        stuck = waited >= how.patience or np.abs(chances - before).max() < how.settled
        doubtful, keep, before = best < how.sure, chances.flat[live] >= how.drop, chances
        guessed = False
        if alarm > how.alarm or (stuck and not doubtful.any()):
            if not untried or retreats < 1:
                return not untried
            (live, state), retreats, waited = untried.pop(), retreats - 1, 0
            continue
        if stuck:
            cell = (doubtful * (best + how.noise * rng.random(grid.size))).argmax()
            guess = live == cell * side + digits[cell]
            untried.append((live[keep & ~guess], state[keep & ~guess]))
            keep &= guess | (live // side != cell)
            waited, guessed = 0, True
        live, state = live[keep], state[keep]


def search(grid: np.ndarray, judge: Judge, how: Settings) -> Iterator[Step]:
    """Steps without end. The caller stops at a valid grid."""
    retreats = how.retreats if len(grid) <= 9 else how.large_retreats
    # The alarm sums over cells. On a large grid with few givens, mere doubt can thus set it off.
    scaled_alarm = how.alarm + log(grid.size / 9**2)
    for start in count():
        if (yield from _descend(grid, judge, how, retreats, np.random.default_rng(start))):
            # If there is a solution, the judge has ruled it out by mistake: trust it less.
            how = replace(how, alarm=how.alarm + how.caution, drop=how.drop / 2)
        else:
            how, retreats = replace(how, alarm=max(how.alarm, scaled_alarm)), retreats * how.growth
