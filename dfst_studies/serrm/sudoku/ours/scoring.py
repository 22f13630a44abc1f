"""Measure the search: with the network, with less of it, and with nothing learned."""

import time
from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import NamedTuple

import numpy as np
import torch

from dfst_studies.harness.timing import milliseconds
from dfst_studies.serrm.sudoku import search as plain
from dfst_studies.serrm.sudoku.ours.candidates import CYCLES, candidates_of, groups_of
from dfst_studies.serrm.sudoku.ours.compiled import Compiled, cycles
from dfst_studies.serrm.sudoku.ours.network import Deducer
from dfst_studies.serrm.sudoku.ours.search import Judge, Settings, search
from dfst_studies.serrm.sudoku.rules import is_valid


class Effort(NamedTuple):
    """What one puzzle took."""

    solved: bool
    steps: int = 0  #: each is `CYCLES` cycles
    guesses: int = 0
    candidates: int = 0  #: summed over the steps; the network's arithmetic is proportional to it
    seconds: float = 0.0  #: of CPU time


class Singles(NamedTuple):
    """The control: naked and hidden singles, in the network's place."""

    side: int

    def start(self, candidates: int) -> np.ndarray:
        """It keeps no state."""
        return np.empty((candidates, 0))

    def step(self, state: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """Apply singles until none is left. The alarm is a contradiction."""
        cells, bits = groups[:, 0], 1 << groups[:, 1] % self.side
        board = np.bincount(cells, bits).astype(np.int64)
        consistent = plain.fill_singles(board, plain.units_of(self.side))
        alive = board[cells] & bits > 0
        return state, alive / np.bincount(cells, alive)[cells], -inf if consistent else inf


def searched(grid: np.ndarray, judge: Judge, how: Settings, most: int, seconds: float) -> Effort:
    """Search until the grid is valid, or for `most` steps, or for so many CPU `seconds`."""
    started, guesses, candidates = time.process_time(), 0, 0
    for steps, step in enumerate(search(grid, judge, how), 1):
        guesses, candidates = guesses + step.guessed, candidates + step.candidates
        solved, spent = is_valid(step.grid, grid), time.process_time() - started
        if solved or steps == most or spent > seconds:
            break
    return Effort(solved, steps, guesses, candidates, round(spent, 5))


def classical(grid: np.ndarray, most: int) -> Effort:
    """The plain compiled solver that makes our puzzles: singles, and up to `most` branches."""
    started, board = time.process_time(), plain.board_of(grid)
    plain.complete(board, plain.units_of(len(grid)), np.zeros_like(board), most)
    spent = time.process_time() - started
    return Effort(is_valid(plain.grid_of(board), grid), seconds=round(spent, 6))


def solver(
    method: str, network: Compiled, how: Settings, most: int, seconds: float
) -> Callable[[np.ndarray], Effort]:
    """One way of solving, by the name that it has in the records."""
    if method == "classical":
        return lambda grid: classical(grid, most)
    if method == "singles":
        at_once = replace(how, patience=1)
        return lambda grid: searched(grid, Singles(len(grid)), at_once, most, seconds)
    changed = {
        "network": how,
        "no-alarm": replace(how, alarm=inf),
        "no-guesses": replace(how, alarm=inf, settled=0, patience=inf),
    }[method]
    return lambda grid: searched(grid, network, changed, most, seconds)


@torch.no_grad()
def cycle_times(network: Deducer, grid: np.ndarray, rounds: int) -> dict[str, float]:
    """A cycle in eager torch and compiled, on the candidates that four steps leave of a puzzle."""
    fast, groups = Compiled.of(network.state_dict()), groups_of(len(grid))
    groups = groups[candidates_of(grid).ravel()]
    state = fast.start(len(groups))
    for _ in range(4):
        state, chances, _ = fast.step(state, groups)
        state, groups = state[chances >= Settings.drop], groups[chances >= Settings.drop]
    tensors = torch.tensor(state), torch.tensor(groups)
    calls = {
        "eager_ms": lambda: [network.cycle(*tensors) for _ in range(CYCLES)],
        "compiled_ms": lambda: cycles(fast, state, groups, CYCLES),
    }
    times = {name: step / CYCLES for name, step in milliseconds(calls, rounds).items()}
    return {"candidates": len(state), **times}
