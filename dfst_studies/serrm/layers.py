"""SE-RRM's block: attention over positions, attention over symbols, SwiGLU."""

from dataclasses import dataclass
from math import isqrt

import torch
from jaxtyping import Float
from torch import Tensor, nn
from torch.nn.functional import dropout

from dfst_lib.errors import BadInput
from dfst_studies.neural.blocks import Attention, SwiGLU, attend, normalised


@dataclass(frozen=True)
class Architecture:
    """The defaults are the paper's, for 9×9 Sudoku, less its prefix and dropout."""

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
    drop: float = 0.0  #: of attention weights
    prefix: int = 0  #: learned positions, which are not rotated
    tasks: int = 0  #: rows of the table of task embeddings
    equivariant: bool = True  #: if not, each symbol has its own embedding and the head sees all
    grouped: bool = False  #: ours: each head sees one Sudoku row, column or box, with no rotary

    def __post_init__(self) -> None:
        if self.head_width % 4:
            raise BadInput(f"head_width must be a multiple of 4, not {self.head_width}")
        if self.grouped and (self.heads % 3 or self.prefix):
            raise BadInput("a grouped model needs a multiple of 3 heads, and no prefix")


class ShortAttention(Attention):
    """Attention within the short sequences of `[..., token, width]`."""

    def mix(self, qkv: Tensor, sharpness: float) -> Tensor:
        """From `[sequence, token, 3, head, feature]` to `[sequence, token, head, feature]`."""
        query, key, value = qkv.permute(2, 0, 3, 1, 4)
        drop = self.drop * self.training
        if qkv.is_cuda and torch.compiler.is_compiling():
            return attend_by_sums(query, key, value, sharpness, drop).transpose(1, 2)
        return attend(query, key, value, sharpness=sharpness, drop=drop).transpose(1, 2)

    def over_symbols(self, z: Tensor, sharpness: float) -> Tensor:
        qkv = self.qkv(z).unflatten(-1, (3, self.heads, -1)).transpose(1, 2)
        mixed = self.mix(qkv.flatten(0, 1), sharpness).unflatten(0, (len(z), -1))
        return self.out(mixed.transpose(1, 2).flatten(3))

    def over_units(self, z: Tensor, sharpness: float) -> Tensor:
        """A third of the heads each within the rows, the columns and the boxes of a Sudoku."""
        box = isqrt(side := isqrt(z.shape[2]))
        cells = (-1, box, box, box, box)  # band, row in it, stack, column in it
        thirds = (whole := self.qkv(z)).view(*cells, 3, 3, whole.shape[-1] // 9).unbind(-2)
        parts = []
        for third, order in zip(thirds, ((1, 2, 3, 4), (3, 4, 1, 2), (1, 3, 2, 4)), strict=True):
            qkv = third.permute(0, *order, 5, 6).reshape(-1, side, 3, third.shape[-1])
            mixed = self.mix(qkv.unflatten(-1, (self.heads // 3, -1)), sharpness)
            parts.append(mixed.reshape(*cells, third.shape[-1]).permute(0, *order, 5))
        return self.out(torch.cat(parts, -1).view(*z.shape[:3], -1))


def attend_by_sums(
    query: Tensor, key: Tensor, value: Tensor, sharpness: float, drop: float = 0.0
) -> Tensor:
    """`attend` as sums that a compiler fuses. A GPU's own kernels pad ten tokens to a hundred."""
    logits = (query[..., :, None, :].float() * key[..., None, :, :]).sum(-1)
    weights = dropout((logits * (sharpness * query.shape[-1] ** -0.5)).softmax(-1), drop, drop > 0)
    return (weights[..., None] * value[..., None, :, :]).sum(-2).to(value.dtype)


def added(z: Tensor, change: Tensor) -> Tensor:
    """A sublayer's post-norm residual, in the state's precision."""
    return normalised(z + change).to(z.dtype)


class Block(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        kind = ShortAttention if shape.grouped else Attention
        self.positions = kind(shape.width, shape.heads, shape.head_width, shape.drop)
        self.symbols = ShortAttention(shape.width, shape.symbol_heads, shape.head_width, shape.drop)
        self.mixer = SwiGLU(shape.width, shape.inner)

    def forward(
        self,
        z: Float[Tensor, "batch symbol position width"],
        angles: Float[Tensor, "position pair"],
        sharpness: float = 1.0,
        symbol_sharpness: float = 1.0,
    ) -> Float[Tensor, "batch symbol position width"]:
        if isinstance(self.positions, ShortAttention):
            z = added(z, self.positions.over_units(z, sharpness))
        else:
            z = added(z, self.positions(z.flatten(0, 1), angles, sharpness=sharpness).view_as(z))
        z = added(z, self.symbols.over_symbols(z, symbol_sharpness))
        return added(z, self.mixer(z))
