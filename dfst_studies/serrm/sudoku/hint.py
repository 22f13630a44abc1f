"""Our short cut to training the paper's architecture: early on, show each head where to look.

Left alone, the model must find the rows, columns and boxes from the answers, which is slow.
"""

import torch
from torch import Tensor, nn

from dfst_studies.neural.blocks import rotated
from dfst_studies.serrm.layers import Block
from dfst_studies.serrm.sudoku.search import units_of


class Hint(nn.Module):
    """A loss for heads that do not attend evenly to a cell's row, column and box, in turn.

    Its weight falls to nothing over `updates`. It is no part of the trained model.
    """

    wanted: Tensor
    weight: Tensor

    def __init__(self, heads: int, weight: float, updates: int) -> None:
        super().__init__()
        wanted = torch.zeros(3, 81, 81)
        for index, unit in enumerate(torch.from_numpy(units_of(9))):
            wanted[index // 9, unit[:, None], unit] = 1 / 9
        self.register_buffer("wanted", wanted[torch.arange(heads) % 3])
        self.register_buffer("weight", torch.tensor(weight))
        self.fall, self.costs = weight / updates, list[Tensor]()

    def see(self, block: Block, z: Tensor, angles: Tensor, *_: float) -> None:
        """Called with each block's input. One digit of two puzzles is sample enough."""
        if z.requires_grad:
            layer = block.positions
            qkv = layer.qkv(z[:2, -1, :81]).unflatten(-1, (3, layer.heads, -1))
            query, key = rotated(qkv.permute(2, 0, 3, 1, 4)[:2].float(), angles[:81])
            logits = (query @ key.mT).float() * query.shape[-1] ** -0.5
            self.costs.append(-(logits.log_softmax(-1) * self.wanted).sum(-1).mean())

    def forward(self) -> Tensor:
        """The loss for the blocks seen since the last call."""
        cost, self.costs = torch.stack(self.costs).mean(), []
        return cost * self.weight.sub_(self.fall).clamp(min=0)
