"""The vanilla recurrent model, after TRM (Jolicoeur-Martineau, 2025): one vector for each cell."""

import torch
from jaxtyping import Float
from torch import Tensor, nn

from dfst_lib.errors import BadInput
from dfst_studies.neural.blocks import Attention, SwiGLU, linear, rotary_angles
from dfst_studies.serrm.layers import Architecture, added
from dfst_studies.serrm.model import (
    UNADJUSTED,
    Adjustment,
    Recurrent,
    Step,
    in_working_precision,
    unit_normal,
)


class PlainBlock(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.positions = Attention(shape.width, shape.heads, shape.head_width, shape.drop)
        self.mixer = SwiGLU(shape.width, shape.inner)

    def forward(self, z: Tensor, angles: Tensor) -> Tensor:
        z = added(z, self.positions(z, angles))
        return added(z, self.mixer(z))


class Vanilla(Recurrent):
    """Its state is an answer y and a scratchpad z. The first prefix position says when to halt."""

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

    def step(
        self, state: Tensor, embedded: Tensor, size: torch.Size, adjust: Adjustment = UNADJUSTED
    ) -> Step:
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
