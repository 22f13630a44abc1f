"""A network of your own: dfst train add2 --controller examples/gru.py:MyGRU"""

import torch
from torch import Tensor, nn

from dfst_lib import Controller


class MyGRU(Controller):
    def __init__(self, symbols: str, hidden: int) -> None:
        super().__init__(symbols, hidden)
        self.embed = nn.Embedding(len(symbols), hidden)
        self.cell = nn.GRUCell(hidden, hidden)
        self.write = nn.Linear(hidden, len(symbols))
        self.move = nn.Linear(hidden, 5)

    def start(self, batch: int) -> Tensor:
        return torch.zeros(batch, self.hidden)

    def step(self, state: Tensor, read: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        state = self.cell(self.embed(read), state)
        return state, self.write(state), self.move(state)
