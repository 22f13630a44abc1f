"""SE-RRM (Freinschlag et al., 2026): a recurrent state with a vector for each symbol and cell.

Grids are integer tensors `[batch, row, column]` of symbols, the special ones first.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn
from torch.nn.functional import dropout, pad

from dfst_lib.errors import BadInput
from dfst_studies.neural.blocks import Attention, SwiGLU, attend, linear, normalised, rotary_angles


@dataclass(frozen=True)
class Architecture:
    """A model's sizes. The defaults are the paper's for 9×9 Sudoku, but for `prefix` and `drop`."""

    symbols: int = 11  #: K, the special ones included; an equivariant model takes any other too
    specials: int = 2  #: the first symbols, each with an embedding of its own
    width: int = 256
    heads: int = 4
    symbol_heads: int = 2
    head_width: int = 64
    inner: int = 768
    blocks: int = 2
    rounds: int = 3  #: H: a step is H·L cycles
    cycles: int = 6  #: L: only a step's last L cycles have gradients
    rotary_base: float = 10_000.0
    drop: float = 0.0  #: the dropout rate of attention weights
    prefix: int = 0  #: extra positions beside the cells, learned and not rotated
    tasks: int = 0  #: rows of the table of task embeddings
    equivariant: bool = True  #: if not, each symbol has its own embedding and the head sees all
    grouped: bool = False  #: true only in some stored files; see `sudoku.stored`

    def __post_init__(self) -> None:
        if self.head_width % 4:
            raise BadInput(f"head_width must be a multiple of 4, not {self.head_width}")


class SymbolAttention(Attention):
    """In each cell, the symbols attend to each other."""

    def over_symbols(
        self,
        z: Float[Tensor, "batch symbol position width"],
        sharpness: Float[Tensor, " batch"] | None = None,
    ) -> Tensor:
        """`sharpness` multiplies each grid's logits."""
        qkv = self.qkv(z).unflatten(-1, (3, self.heads, -1)).transpose(1, 2)
        query, key, value = qkv.flatten(0, 1).permute(2, 0, 3, 1, 4)
        if sharpness is not None:
            query = query * sharpness.to(query.dtype).repeat_interleave(z.shape[2]).view(
                -1, 1, 1, 1
            )
        mix = attend_by_sums if z.is_cuda and torch.compiler.is_compiling() else attend
        mixed = mix(query, key, value, drop=self.drop * self.training).transpose(1, 2)
        return self.out(mixed.unflatten(0, (len(z), -1)).transpose(1, 2).flatten(3))


def attend_by_sums(query: Tensor, key: Tensor, value: Tensor, drop: float = 0.0) -> Tensor:
    """`attend` as sums that a compiler fuses. A GPU's own kernels pad ten tokens to a hundred."""
    logits = (query[..., :, None, :].float() * key[..., None, :, :]).sum(-1)
    weights = dropout((logits * query.shape[-1] ** -0.5).softmax(-1), drop, drop > 0)
    return (weights[..., None] * value[..., None, :, :]).sum(-2).to(value.dtype)


def added(z: Tensor, change: Tensor) -> Tensor:
    """Add a sublayer's output to the state, and normalise the sum."""
    return normalised(z + change).to(z.dtype)


class Block(nn.Module):
    """Attention over positions, attention over symbols, then SwiGLU."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        width, head_width, drop = shape.width, shape.head_width, shape.drop
        self.positions: nn.Module = Attention(width, shape.heads, head_width, drop)
        self.symbols = SymbolAttention(width, shape.symbol_heads, head_width, drop)
        self.mixer = SwiGLU(shape.width, shape.inner)

    def forward(
        self,
        z: Float[Tensor, "batch symbol position width"],
        angles: Float[Tensor, "... position pair"],
        sharpness: Float[Tensor, " batch"] | None = None,
    ) -> Float[Tensor, "batch symbol position width"]:
        z = added(z, self.positions(z.flatten(0, 1), angles).view_as(z))
        z = added(z, self.symbols.over_symbols(z, sharpness))
        return added(z, self.mixer(z))


class Step(NamedTuple):
    """The state after a step, and what is read out of it."""

    state: Tensor
    logits: Float[Tensor, "batch row column symbol"]
    halt: Float[Tensor, " batch"] | None = None  #: a logit, if the model learns when to stop


class Recurrent(nn.Module):
    """What training and prediction need: `embed` a grid, `start` a state, `step` it."""

    shape: Architecture
    blocks: nn.ModuleList
    _compiled: Callable[..., Tensor] | None = None

    def embed(self, grids: Tensor, tasks: Tensor | None = None, symbols: int = 0) -> Tensor:
        """The input of every step. `symbols` is K, if it is not the architecture's."""
        raise NotImplementedError

    def start(self, embedded: Tensor) -> Tensor:
        """The state before the first step."""
        raise NotImplementedError

    def step(self, state: Tensor, embedded: Tensor, size: torch.Size) -> Step:
        """Advance the state by one step, and read it out. `size` is the grids' (rows, columns)."""
        raise NotImplementedError

    def unroll(
        self, grids: Int[Tensor, "batch row column"], steps: int, symbols: int = 0
    ) -> Iterator[Float[Tensor, "batch row column symbol"]]:
        """The logits after each step."""
        state = self.start(embedded := self.embed(grids, None, symbols))
        for _ in range(steps):
            state, logits, _ = self.step(state.detach(), embedded, grids.shape[1:])
            yield logits

    def compile_blocks(self) -> None:
        """Train through `torch.compile` from now on. Prediction stays as it is."""
        self._compiled = torch.compile(type(self.blocks[0]).forward, dynamic=False)

    def through_blocks(self, z: Tensor, *arguments: Tensor | None) -> Tensor:
        """Apply each block once."""
        for block in self.blocks:
            compiled = self._compiled if self.training else None
            z = compiled(block, z, *arguments) if compiled else block(z, *arguments)
        return z


def in_working_precision(x: Tensor) -> Tensor:
    """`x` in bfloat16 if mixed precision is on, or else unchanged."""
    kind = x.device.type
    return x.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else x


def unit_normal(*size: int) -> Tensor:
    """Truncated-normal random numbers of variance 1."""
    return nn.init.trunc_normal_(torch.empty(size)) / 0.8796  # as in `linear`


def _row_per_symbol(table: Tensor, symbols: int) -> Tensor:
    """A row for each symbol: all those past the table's last row share it."""
    return torch.cat([table, table[-1].expand(symbols - len(table), *table.shape[1:])])


class SERRM(Recurrent):
    """The paper's model. All cells share its weights, so it takes a grid of any size.

    If it is equivariant, all ordinary symbols share them too, so it takes any number of those.
    """

    first: Tensor  #: the fixed random vector with which every state starts
    #: for each task a vector, then a scalar for each symbol; `train.Slots` updates it by sign-SGD
    task_table: Tensor
    spacing = 1.0  #: the distance between neighbouring cells, in rotary coordinates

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
        embedded = holds * _row_per_symbol(self.embedding, symbols)[:, None]
        if self.prefix_embedding is not None:
            prefix = _row_per_symbol(self.prefix_embedding, symbols).expand(len(grids), -1, -1, -1)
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

    def angles(
        self, size: torch.Size, lines: Tensor | None = None
    ) -> Float[Tensor, "... position pair"]:
        """Rotary angles: half of the feature pairs turn with the row, half with the column."""
        shape, cells = self.shape, torch.arange(size.numel(), device=self.first.device)
        rows, columns = cells // size[1], cells % size[1]
        if lines is not None:  # as [example and symbol, head, cell]
            lines = lines[:, None, None].expand(-1, shape.symbols, 1, -1, -1).flatten(0, 1)
            rows, columns = lines[..., 0, rows], lines[..., 1, columns]
        places = (torch.stack([rows, columns], -1) + 0.5) * self.spacing - 0.5
        angles = rotary_angles(places, shape.head_width // 4, shape.rotary_base).flatten(-2)
        return pad(angles, (0, 0, 0, shape.prefix))

    def step(
        self,
        state: Tensor,
        embedded: Tensor,
        size: torch.Size,
        lines: Float[Tensor, "batch 2 line"] | None = None,
        sharpness: Float[Tensor, " batch"] | None = None,
    ) -> Step:
        """Only our Sudoku training gives the last two arguments. For each grid, they are the
        coordinates of its rows and columns, and a factor on its logits of attention over symbols.
        """
        shape, angles = self.shape, self.angles(size, lines)
        with torch.no_grad():
            for _ in range((shape.rounds - 1) * shape.cycles):
                state = self.through_blocks(state + embedded, angles, sharpness)
        for _ in range(shape.cycles):
            state = self.through_blocks(state + embedded, angles, sharpness)
        cells = state[:, :, : size.numel()].transpose(1, 2)
        with torch.autocast(state.device.type, enabled=False):  # bfloat16 logits would tie
            logits = self.head((cells if shape.equivariant else cells.flatten(2)).to(self.first))
        return Step(state, logits.reshape(len(state), *size, -1))
