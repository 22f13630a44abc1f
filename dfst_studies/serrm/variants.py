"""SE-RRM's relatives: the vanilla baseline, our model for mazes, and one that saves memory."""

from math import isqrt

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.utils.checkpoint import checkpoint

from dfst_lib.errors import BadInput
from dfst_studies.neural.blocks import Attention, SwiGLU, linear, rotary_angles
from dfst_studies.serrm.model import (
    SERRM,
    Architecture,
    Recurrent,
    Step,
    added,
    in_working_precision,
    unit_normal,
)


class PlainBlock(nn.Module):
    """Attention over positions, then SwiGLU."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.positions = Attention(shape.width, shape.heads, shape.head_width, shape.drop)
        self.mixer = SwiGLU(shape.width, shape.inner)

    def forward(self, z: Tensor, angles: Tensor) -> Tensor:
        z = added(z, self.positions(z, angles))
        return added(z, self.mixer(z))


class Vanilla(Recurrent):
    """The baseline, after TRM (Jolicoeur-Martineau, 2025): one vector for each cell.

    Its state is an answer y and a scratchpad z. The first prefix position says when to halt.
    """

    first: Tensor

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        if shape.tasks or not shape.prefix:
            raise BadInput("the vanilla model needs a prefix, and takes no tasks")
        self.shape = shape
        self.embedding = nn.Parameter(unit_normal(shape.symbols, shape.width))
        self.prefix_embedding = nn.Parameter(torch.zeros(shape.prefix, shape.width))
        self.blocks = nn.ModuleList(PlainBlock(shape) for _ in range(shape.blocks))
        self.head, self.halt_head = linear(shape.width, shape.symbols), nn.Linear(shape.width, 1)
        nn.init.zeros_(self.halt_head.weight)
        nn.init.constant_(self.halt_head.bias, -5.0)
        self.register_buffer("first", unit_normal(2, 1, shape.width))

    def embed(
        self, grids: Tensor, tasks: Tensor | None = None, symbols: int = 0
    ) -> Float[Tensor, "batch position width"]:
        if symbols not in (0, self.shape.symbols):
            raise BadInput(f"this model knows {self.shape.symbols} symbols, not {symbols}")
        holds = grids.flatten(1)[..., None] == torch.arange(self.shape.symbols, device=grids.device)
        cells = holds.to(self.embedding.dtype) @ self.embedding
        prefix = self.prefix_embedding.expand(len(grids), -1, -1).to(cells.dtype)
        return in_working_precision(torch.cat([prefix, cells], 1))

    def start(self, embedded: Tensor) -> Float[Tensor, "batch 2 position width"]:
        return self.first.to(embedded.dtype).expand(len(embedded), 2, *embedded.shape[1:])

    def step(self, state: Tensor, embedded: Tensor, size: torch.Size) -> Step:
        shape, (y, z) = self.shape, state.unbind(1)
        places = torch.arange(embedded.shape[1], device=embedded.device)
        angles = rotary_angles(places, shape.head_width // 2, shape.rotary_base)
        for left in reversed(range(shape.rounds)):
            with torch.set_grad_enabled(torch.is_grad_enabled() and not left):
                for _ in range(shape.cycles):
                    z = self.through_blocks(z + y + embedded, angles)
                y = self.through_blocks(y + z, angles)
        with torch.autocast(state.device.type, enabled=False):
            answer = y.to(self.first)
            logits, halt = self.head(answer[:, shape.prefix :]), self.halt_head(answer[:, 0])
        return Step(torch.stack([y, z], 1), logits.unflatten(1, size), halt[:, 0])


class NeighbourHeads(nn.Module):
    """Attention over a square grid by four heads, each confined to one neighbour of a cell.

    With one cell to see, a head needs no query, key or position code. Off the grid it sees zeros.
    """

    def __init__(self, width: int, head_width: int) -> None:
        super().__init__()
        self.value, self.out = linear(width, 4 * head_width), linear(4 * head_width, width)

    def forward(
        self, x: Float[Tensor, "batch cell width"], angles: Tensor
    ) -> Float[Tensor, "batch cell width"]:
        values = self.value(x).unflatten(1, (isqrt(x.shape[1]), -1))
        up, down, left, right = pad(values, (0, 0, 1, 1, 1, 1)).chunk(4, -1)
        seen = up[:, :-2, 1:-1], down[:, 2:, 1:-1], left[:, 1:-1, :-2], right[:, 1:-1, 2:]
        return self.out(torch.cat(seen, -1).flatten(1, 2))


class Neighbours(SERRM):
    """Our SE-RRM for mazes. `NeighbourHeads` tell it which cells are next to each other."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__(shape)
        for block in self.blocks:
            block.positions = NeighbourHeads(shape.width, shape.head_width)


class Chunked(SERRM):
    """SE-RRM in less memory: blocks take a few examples at a time, and run again for gradients."""

    def __init__(self, shape: Architecture, chunk: int) -> None:
        super().__init__(shape)
        self.chunk = chunk

    def through_blocks(self, z: Tensor, *arguments: Tensor | None) -> Tensor:
        blocks, parts = super().through_blocks, z.split(self.chunk)
        return torch.cat([checkpoint(blocks, p, *arguments, use_reentrant=False) for p in parts])
