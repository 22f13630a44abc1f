"""SE-RRM (Freinschlag et al., 2026): a recurrent state with a vector for each symbol and cell.

Grids are integer tensors `[batch, row, column]` of symbols, the special ones first.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.functional import pad

from dfst_lib.errors import BadInput
from dfst_studies.neural.blocks import linear, rotary_angles
from dfst_studies.serrm.layers import Architecture, Block

__all__ = ["SERRM", "Adjustment", "Architecture", "Recurrent", "Step"]


@dataclass(frozen=True)
class Adjustment:
    """Our test-time corrections for grids of a new size. The paper has none."""

    scale: float = 1.0  #: of the rotary coordinates, about the grid's top left corner
    sharpness: float = 1.0  #: multiplies the logits of attention over positions
    symbol_sharpness: float = 1.0
    strength: float = 1.0  #: multiplies the embedding


UNADJUSTED = Adjustment()


class Step(NamedTuple):
    state: Tensor
    logits: Float[Tensor, "batch row column symbol"]
    halt: Float[Tensor, " batch"] | None = None  #: a logit, if the model learns when to stop


class Recurrent(nn.Module):
    """What training and prediction need: `embed` a grid, `start` a state, `step` it."""

    shape: Architecture
    blocks: nn.ModuleList
    _compiled: Callable[..., Tensor] | None = None
    spy: Callable[..., None] | None = None  #: is shown each block, and what goes into it

    def embed(self, grids: Tensor, tasks: Tensor | None = None, symbols: int = 0) -> Tensor:
        raise NotImplementedError

    def start(self, embedded: Tensor) -> Tensor:
        raise NotImplementedError

    def step(
        self, state: Tensor, embedded: Tensor, size: torch.Size, adjust: Adjustment = UNADJUSTED
    ) -> Step:
        """`size` is the grids' (rows, columns)."""
        raise NotImplementedError

    def unroll(
        self,
        grids: Int[Tensor, "batch row column"],
        steps: int,
        tasks: Int[Tensor, " batch"] | None = None,
        symbols: int = 0,
        adjust: Adjustment = UNADJUSTED,
    ) -> Iterator[Float[Tensor, "batch row column symbol"]]:
        """The logits after each step. `symbols` is K, if it is not the architecture's."""
        embedded = self.embed(grids, tasks, symbols) * adjust.strength
        state = self.start(embedded)
        for _ in range(steps):
            state, logits, _ = self.step(state.detach(), embedded, grids.shape[1:], adjust)
            yield logits

    def compile_blocks(self) -> None:
        """Train through `torch.compile` from now on. Prediction stays as it is."""
        self._compiled = torch.compile(type(self.blocks[0]).forward, dynamic=False)

    def through_blocks(self, z: Tensor, *arguments: Tensor | float) -> Tensor:
        for block in self.blocks:
            if self.spy:
                self.spy(block, z, *arguments)
            compiled = self._compiled if self.training else None
            z = compiled(block, z, *arguments) if compiled else block(z, *arguments)
        return z


def in_working_precision(x: Tensor) -> Tensor:
    kind = x.device.type
    return x.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else x


def unit_normal(*size: int) -> Tensor:
    return nn.init.trunc_normal_(torch.empty(size)) / 0.8796  # as in `linear`


def _for_each(table: Tensor, symbols: int) -> Tensor:
    """A row for each symbol: all those past the table's last row share it."""
    return torch.cat([table, table[-1].expand(symbols - len(table), *table.shape[1:])])


class SERRM(Recurrent):
    first: Tensor
    #: for each task a vector, then a scalar for each symbol; `training` updates it by sign-SGD
    task_table: Tensor

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        kinds = shape.specials + 1 if shape.equivariant else shape.symbols
        self.embedding = nn.Parameter(unit_normal(kinds, width))
        self.prefix_embedding = (
            nn.Parameter(unit_normal(kinds, shape.prefix, width)) if shape.prefix else None
        )
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.blocks))
        self.head = linear(width, 1) if shape.equivariant else linear(kinds * width, kinds)
        self.register_buffer("first", unit_normal(width))
        if shape.tasks:
            self.register_buffer("task_table", torch.zeros(shape.tasks, width + shape.symbols))

    def embed(
        self, grids: Tensor, tasks: Tensor | None = None, symbols: int = 0
    ) -> Float[Tensor, "batch symbol position width"]:
        shape, symbols = self.shape, symbols or self.shape.symbols
        if symbols != shape.symbols and (shape.tasks or not shape.equivariant):
            raise BadInput(f"this model knows {shape.symbols} symbols, not {symbols}")
        every = torch.arange(symbols, device=grids.device)
        holds = grids.flatten(1)[:, None, :, None] == every[:, None, None]
        embedded = holds * _for_each(self.embedding, symbols)[:, None]
        if self.prefix_embedding is not None:
            prefix = _for_each(self.prefix_embedding, symbols).expand(len(grids), -1, -1, -1)
            embedded = torch.cat([embedded, prefix], 2)
        embedded = embedded * symbols**0.5
        if shape.tasks:
            if tasks is None:
                raise BadInput("this model needs each grid's task")
            vector, scalars = self.task_table[tasks.long()].split([shape.width, symbols], -1)
            embedded = embedded + vector[:, None, None] + scalars[..., None, None]
        return in_working_precision(embedded)

    def start(self, embedded: Tensor) -> Tensor:
        return self.first.to(embedded.dtype).expand_as(embedded)

    def angles(self, size: torch.Size, scale: float = 1.0) -> Float[Tensor, "position pair"]:
        """Half of the pairs turn with the row, and half with the column."""
        shape, cells = self.shape, torch.arange(size.numel(), device=self.first.device)
        places = (torch.stack([cells // size[1], cells % size[1]], -1) + 0.5) * scale - 0.5
        angles = rotary_angles(places, shape.head_width // 4, shape.rotary_base).flatten(1)
        return pad(angles, (0, 0, 0, shape.prefix))

    def step(
        self, state: Tensor, embedded: Tensor, size: torch.Size, adjust: Adjustment = UNADJUSTED
    ) -> Step:
        shape = self.shape
        arguments = self.angles(size, adjust.scale), adjust.sharpness, adjust.symbol_sharpness
        with torch.no_grad():
            for _ in range((shape.rounds - 1) * shape.cycles):
                state = self.through_blocks(state + embedded, *arguments)
        for _ in range(shape.cycles):
            state = self.through_blocks(state + embedded, *arguments)
        cells = state[:, :, : size.numel()].transpose(1, 2)
        with torch.autocast(state.device.type, enabled=False):  # bfloat16 logits would tie
            logits = self.head((cells if shape.equivariant else cells.flatten(2)).to(self.first))
        return Step(state, logits.reshape(len(state), *size, -1))
