"""Two things that a stored Sudoku model may have, though the study trains none with them."""

from copy import deepcopy
from dataclasses import dataclass
from math import isqrt

import torch
from jaxtyping import Float
from torch import Tensor

from dfst_studies.neural.blocks import Attention, attend
from dfst_studies.serrm.model import SERRM, Architecture, Recurrent


class UnitAttention(Attention):
    """A third of the heads attend within rows, a third within columns, a third within boxes."""

    def forward(self, x: Float[Tensor, "batch cell width"], *_: object) -> Tensor:
        box = isqrt(side := isqrt(x.shape[1]))
        cells = (len(x), box, box, box, box)  # band, row in it, stack, column in it
        thirds, parts = self.qkv(x).view(*cells, 3, 3, -1).unbind(-2), []
        for third, order in zip(thirds, ((1, 2, 3, 4), (3, 4, 1, 2), (1, 3, 2, 4)), strict=True):
            qkv = third.permute(0, *order, 5, 6).reshape(
                len(x) * side, side, 3, self.heads // 3, -1
            )
            mixed = attend(*qkv.permute(2, 0, 3, 1, 4)).transpose(1, 2)
            parts.append(mixed.reshape(*cells, -1).permute(0, *order, 5))
        return self.out(torch.cat(parts, -1).view(*x.shape[:2], -1))


class Grouped(SERRM):
    """An SE-RRM that is told the rows, columns and boxes, and has no rotary positions."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        for block in self.blocks:
            block.positions = UnitAttention(shape.width, shape.heads, shape.head_width)


@dataclass(frozen=True)
class Adjustment:
    """Test-time corrections for grids of one size. Each is a factor."""

    scale: float = 1.0  #: on the rotary coordinates
    sharpness: float = 1.0  #: on the logits of attention over positions
    symbol_sharpness: float = 1.0  #: on the logits of attention over symbols
    strength: float = 1.0  #: on the embedding


@torch.no_grad()
def adjusted(model: Recurrent, by: Adjustment | None) -> Recurrent:
    """A copy of the model with the corrections in its weights; with none, the model itself."""
    if by is None or not isinstance(model, SERRM):
        return model
    model = deepcopy(model)
    model.spacing = by.scale
    for name, weight in model.named_parameters():
        if name.endswith("embedding"):
            weight.mul_(by.strength)
        elif name.endswith("qkv.weight"):  # its first third makes the queries
            factor = by.sharpness if "positions" in name else by.symbol_sharpness
            weight[: len(weight) // 3].mul_(factor)
    return model
