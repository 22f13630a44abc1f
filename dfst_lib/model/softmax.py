"""A DFST whose state stays a probability distribution over its units."""

import math
from typing import ClassVar

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from dfst_lib.grid.table import MOVES
from dfst_lib.model.controller import Controller, State, Step


class SoftmaxDFST(Controller):
    """On reading x in state h: the next state is softmax(A[x] h), and the scores are linear in h.

    The softmax pulls the state back towards a single unit at every step, so it does not drift.
    """

    GAIN = 4.0  # multiplies every weight, so that weights of ordinary size can make a sharp choice
    default_settings: ClassVar = {"rate": 0.05, "jitter": 0.01, "hardening": 0.02}
    trained_as = "softmax"

    def __init__(self, symbols: str, hidden: int) -> None:
        super().__init__(symbols, hidden)
        count = len(symbols)
        keep_the_state = torch.eye(hidden).repeat(count, 1) * math.log(hidden) / self.GAIN
        #: [read and to, from]; it is one matrix, as the Muon optimiser takes only matrices
        self.A = nn.Parameter(0.25 * torch.randn(count * hidden, hidden) + keep_the_state)
        #: [read, from, write | move]
        self.head = nn.Parameter(torch.zeros(count, hidden, count + len(MOVES)))

    def start(self, batch: int) -> State:
        return torch.eye(self.hidden)[0].to(self.A).repeat(batch, 1)

    def step(self, state: State, read: Int[Tensor, " batch"]) -> Step:
        A = self.GAIN * self.A.view(-1, self.hidden, self.hidden)[read]
        scores = (state[:, None] @ (self.GAIN * self.head[read]))[:, 0]
        write, move = scores.split([len(self.symbols), len(MOVES)], dim=1)
        return (A @ state[:, :, None])[..., 0].softmax(dim=1), write, move

    def stacked(self) -> Float[Tensor, "symbol state output"]:
        """The weights with their gain. A state times one matrix gives [logits | write | move]."""
        A = self.A.detach().view(-1, self.hidden, self.hidden)
        return self.GAIN * torch.cat([A.mT, self.head.detach()], dim=2)
