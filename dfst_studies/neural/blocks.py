"""Transformer parts. Each study adds its own embeddings, positions and head."""

from collections.abc import Callable

import torch
from jaxtyping import Bool, Float
from torch import Tensor, nn
from torch.nn.functional import dropout, rms_norm, scaled_dot_product_attention, silu

#: Makes a layer from (inputs, outputs). A study passes its own to add adapters, say.
Linear = Callable[[int, int], nn.Module]
#: The keys and values of the tokens so far, for decoding. Start each layer with an empty list.
Cache = list[Tensor]


def linear(inputs: int, outputs: int) -> nn.Linear:
    """A linear layer with no bias, and truncated-normal weights of variance 1/inputs."""
    layer = nn.Linear(inputs, outputs, bias=False)
    spread = inputs**-0.5 / 0.8796  # a normal cut off at ±2σ has a deviation of 0.8796σ
    nn.init.trunc_normal_(layer.weight, std=spread, a=-2 * spread, b=2 * spread)
    return layer


def normalised(x: Tensor) -> Tensor:
    """Divide by the root mean square of the last axis: RMSNorm with no learned gain."""
    return rms_norm(x, x.shape[-1:], eps=1e-5)


def rotary_angles(
    positions: Float[Tensor, "*shape"], pairs: int, base: float = 10_000.0
) -> Float[Tensor, "*shape pair"]:
    """The angles of rotary position embedding: position × base^(−j/pairs) for feature pair j.

    On a grid, concatenate the angles of the row and those of the column.
    """
    powers = torch.arange(pairs, device=positions.device) / pairs
    return positions[..., None] * torch.pow(base, -powers)


def rotated(x: Tensor, angles: Tensor) -> Tensor:
    """Turn each pair of features (j, j + half) by its angle."""
    (first, second), cos, sin = x.chunk(2, dim=-1), angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1).to(x.dtype)


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    allowed: Tensor | None = None,
    causal: bool = False,
    drop: float = 0.0,
) -> Tensor:
    """Attention over `[..., token, feature]`.

    With `causal`, the queries are the last of the keys' tokens. Training on a CPU spells the
    steps out, as the backward pass of torch's own kernel is several times slower there in bfloat16.
    """
    (queries, size), keys = query.shape[-2:], key.shape[-2]
    scale, by_hand = size**-0.5, query.is_cpu and query.requires_grad
    if causal and (by_hand or allowed is not None or queries != keys):
        earlier = query.new_ones(queries, keys, dtype=torch.bool).tril(keys - queries)
        allowed, causal = earlier if allowed is None else allowed & earlier, False
    if not by_hand:
        return scaled_dot_product_attention(query, key, value, allowed, drop, causal, scale=scale)
    logits = (query * scale) @ key.mT
    if allowed is not None:
        logits = logits.masked_fill(~allowed, -torch.inf)
    return dropout(logits.softmax(-1), drop, training=drop > 0).to(value.dtype) @ value


class Attention(nn.Module):
    """Self-attention over the tokens of `[batch, token, width]`."""

    def __init__(
        self,
        width: int,
        heads: int,
        head_width: int | None = None,
        drop: float = 0.0,
        layer: Linear = linear,
    ) -> None:
        super().__init__()
        self.heads, self.drop, inner = heads, drop, heads * (head_width or width // heads)
        self.qkv, self.out = layer(width, 3 * inner), layer(inner, width)

    def forward(
        self,
        x: Float[Tensor, "batch token width"],
        angles: Float[Tensor, "*#batch_head token pair"] | None = None,
        allowed: Bool[Tensor, "*#batch_head token key"] | None = None,
        causal: bool = False,
        cache: Cache | None = None,
    ) -> Float[Tensor, "batch token width"]:
        """`allowed` says which keys each token may attend to, and must leave it at least one."""
        query, key, value = self.qkv(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if angles is not None:
            query, key = rotated(query, angles), rotated(key, angles)
        if cache:
            key, value = torch.cat([cache[0], key], -2), torch.cat([cache[1], value], -2)
        if cache is not None:
            cache[:] = key, value
        mixed = attend(query, key, value, allowed, causal, self.drop * self.training)
        return self.out(mixed.transpose(1, 2).flatten(2))


class SwiGLU(nn.Module):
    """The feed-forward layer: `down(silu(gate) * value)`, where `up` makes gate and value."""

    def __init__(self, width: int, inner: int, layer: Linear = linear) -> None:
        super().__init__()
        self.up, self.down = layer(width, 2 * inner), layer(inner, width)

    def forward(self, x: Tensor) -> Tensor:
        gate, value = self.up(x).chunk(2, dim=-1)
        return self.down(silu(gate) * value)


class Decoder(nn.Module):
    """Causal pre-norm blocks, from embeddings to normalised features.

    The default `inner` gives a block about 12 width² weights, as GPT-2's has.
    """

    def __init__(
        self, width: int, layers: int, heads: int, inner: int | None = None, layer: Linear = linear
    ) -> None:
        super().__init__()
        inner = inner or round(width / 3) * 8
        self.attentions = nn.ModuleList(Attention(width, heads, layer=layer) for _ in range(layers))
        self.mixers = nn.ModuleList(SwiGLU(width, inner, layer) for _ in range(layers))

    def forward(
        self,
        x: Float[Tensor, "batch token width"],
        angles: Tensor | None = None,
        allowed: Tensor | None = None,
        caches: list[Cache] | None = None,
    ) -> Float[Tensor, "batch token width"]:
        for index, (attention, mixer) in enumerate(zip(self.attentions, self.mixers, strict=True)):
            cache = None if caches is None else caches[index]
            x = x + attention(normalised(x), angles, allowed, causal=True, cache=cache)
            x = x + mixer(normalised(x))
        return normalised(x)
