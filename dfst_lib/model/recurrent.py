"""The textbook recurrent networks as controllers: torch's tanh RNN and GRU, on one-hot symbols."""

from typing import ClassVar

import torch
from jaxtyping import Int
from torch import Tensor, nn

from dfst_lib.grid.table import MOVES
from dfst_lib.model.controller import Controller, State, Step, defining_class


class RNN(Controller):
    """The next state is tanh(W h + b + E[x]), and the scores are a linear function of it."""

    GATES = 1
    default_settings: ClassVar = {"optimizer": "muon", "jitter": 0.3}

    def __init__(self, symbols: str, hidden: int) -> None:
        super().__init__(symbols, hidden)
        rows, bound = self.GATES * hidden, hidden**-0.5
        self.matrix = nn.Parameter(torch.empty(rows, hidden).uniform_(-bound, bound))  # W
        self.bias = nn.Parameter(torch.zeros(rows))  # b
        self.embed = nn.Parameter(torch.empty(len(symbols), rows).uniform_(-1, 1))  # E
        self.head = nn.Linear(hidden, len(symbols) + len(MOVES))

    def start(self, batch: int) -> State:
        return self.bias.new_zeros(batch, self.hidden)

    def step(self, state: State, read: Int[Tensor, " batch"]) -> Step:
        return self._with_scores((state @ self.matrix.T + self.bias + self.embed[read]).tanh())

    def _with_scores(self, state: State) -> Step:
        write, move = self.head(state).split([len(self.symbols), len(MOVES)], dim=1)
        return state, write, move

    def _with_noise(self, step: Step, noise: State) -> Step:
        """The scores are read from the next state, so they see its noise too."""
        if defining_class(self) in (RNN, GRU):
            return self._with_scores(step[0] + noise)
        return super()._with_noise(step, noise)


class GRU(RNN):
    """A gated recurrent unit: one gate resets the state, and another says how much to keep."""

    GATES = 3

    def step(self, state: State, read: Int[Tensor, " batch"]) -> Step:
        mixed = (state @ self.matrix.T + self.bias).chunk(3, dim=1)
        given = self.embed[read].chunk(3, dim=1)
        reset, keep = (mixed[0] + given[0]).sigmoid(), (mixed[1] + given[1]).sigmoid()
        fresh = (given[2] + reset * mixed[2]).tanh()
        return self._with_scores(keep * state + (1 - keep) * fresh)
