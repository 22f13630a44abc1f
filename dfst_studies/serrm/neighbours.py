"""Our variant for mazes: the network is told which cells are next to each other."""

from math import isqrt

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import pad

from dfst_studies.neural.blocks import linear
from dfst_studies.serrm.model import SERRM, Architecture


class NeighbourHeads(nn.Module):
    """Attention over a square grid by four heads, each confined to one neighbour of a cell.

    With one cell to see, a head needs no query, key or position code. Off the grid it sees zeros.
    """

    def __init__(self, width: int, head_width: int) -> None:
        super().__init__()
        self.value, self.out = linear(width, 4 * head_width), linear(4 * head_width, width)

    def forward(
        self, x: Float[Tensor, "batch cell width"], angles: Tensor, sharpness: float = 1.0
    ) -> Float[Tensor, "batch cell width"]:
        values = self.value(x).unflatten(1, (isqrt(x.shape[1]), -1))
        up, down, left, right = pad(values, (0, 0, 1, 1, 1, 1)).chunk(4, -1)
        seen = up[:, :-2, 1:-1], down[:, 2:, 1:-1], left[:, 1:-1, :-2], right[:, 1:-1, 2:]
        return self.out(torch.cat(seen, -1).flatten(1, 2))


class Neighbours(SERRM):
    """SE-RRM with `NeighbourHeads` as its attention over positions."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        for block in self.blocks:
            block.positions = NeighbourHeads(shape.width, shape.head_width)
