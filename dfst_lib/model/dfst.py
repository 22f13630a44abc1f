"""The differentiable finite-state transducer."""

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from dfst_lib.grid.table import MOVES
from dfst_lib.model.controller import Controller, Scores, State, Step, checked_lengths
from dfst_lib.model.scan import stacked_scores


class DFST(Controller):
    """On reading x in state h: the next state is A[x] h, and the scores are B[x] h and C[x] h.

    A new model has the paper's starting point: A = identity and B = C = 0. `seed` chooses the
    start vector `h0`; the other arguments are those of `Controller`.

    >>> DFST("λ+01", hidden=12).parameter_count
    1020
    """

    trained_as = "linear"

    def __init__(self, symbols: str, hidden: int, seed: int = 0) -> None:
        super().__init__(symbols, hidden)
        count = len(symbols)
        self.A = nn.Parameter(torch.eye(hidden).repeat(count, 1, 1))  # [read, to, from]
        self.B = nn.Parameter(torch.zeros(count, count, hidden))  # [read, write, from]
        self.C = nn.Parameter(torch.zeros(count, len(MOVES), hidden))  # [read, move, from]
        h0 = torch.randn(hidden, generator=torch.Generator().manual_seed(seed))
        self.h0 = nn.Parameter(h0 / h0.norm())

    def start(self, batch: int) -> State:
        return self.h0.expand(batch, -1)

    def step(self, state: State, read: Int[Tensor, " batch"]) -> Step:
        h = state[:, :, None]
        return (self.A[read] @ h)[..., 0], (self.B[read] @ h)[..., 0], (self.C[read] @ h)[..., 0]

    def forward(
        self,
        reads: Int[Tensor, "batch time"],
        lengths: Int[Tensor, " batch"] | None = None,
        method: str | None = None,
    ) -> Scores:
        """The scores at every step of a batch of traces, and zeros past each trace's length.

        `method` is "loop" (the default on the CPU), "scan" (the default on a GPU) or "compiled"
        (the loop under `torch.compile`, which needs a C++ compiler). A subclass with its own
        `start` or `step` always runs by those.
        """
        if (type(self).start, type(self).step) != (DFST.start, DFST.step):
            return super().forward(reads, lengths)
        lengths = checked_lengths(self, reads, lengths)
        scores = stacked_scores(self.stacked(), self.h0, reads.long(), lengths, method)
        return Scores(*scores.split([len(self.symbols), len(MOVES)], dim=-1))

    def stacked(self) -> Float[Tensor, "read out from"]:
        """For each symbol, one matrix with the rows of A, then B, then C."""
        return torch.cat([self.A, self.B, self.C], dim=1)
