"""Two networks as a user would write them, on which to time the traced kernel."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, softplus

from dfst_lib.grid.table import MOVES
from dfst_lib.model.controller import Controller, State, Step


class LSTM(Controller):
    """Torch's own cell. The state is its output and its memory, side by side."""

    def __init__(self, symbols: str, hidden: int) -> None:
        super().__init__(symbols, hidden)
        self.embed, self.cell = nn.Embedding(len(symbols), hidden), nn.LSTMCell(hidden, hidden)
        self.write, self.move = nn.Linear(hidden, len(symbols)), nn.Linear(hidden, len(MOVES))

    def start(self, batch: int) -> State:
        return torch.zeros(batch, 2 * self.hidden)

    def step(self, state: State, read: Tensor) -> Step:
        output, memory = self.cell(self.embed(read), state.chunk(2, dim=1))
        return torch.cat([output, memory], dim=1), self.write(output), self.move(output)


class StateSpace(Controller):
    """A selective, diagonal state-space model: the symbol sets how fast each unit decays."""

    def __init__(self, symbols: str, hidden: int) -> None:
        super().__init__(symbols, hidden)
        self.embed, self.select = nn.Embedding(len(symbols), hidden), nn.Linear(hidden, 2 * hidden)
        self.log_rate = nn.Parameter(torch.linspace(-3, 0, hidden))
        self.mix = nn.Linear(hidden, hidden)
        self.write, self.move = nn.Linear(hidden, len(symbols)), nn.Linear(hidden, len(MOVES))

    def start(self, batch: int) -> State:
        return torch.zeros(batch, self.hidden)

    def step(self, state: State, read: Tensor) -> Step:
        pace, given = self.select(x := self.embed(read)).chunk(2, dim=1)
        pace = softplus(pace)
        state = torch.exp(-pace * self.log_rate.exp()) * state + pace * given
        output = gelu(self.mix(state) + x)
        return state, self.write(output), self.move(output)
