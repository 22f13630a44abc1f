"""A transformer's answers on a CPU, with each distinct prefix of a batch computed once.

A causal model's features at a token depend on the prefix alone, and short problems share many.
Padding is skipped too, as is most of the last layer on tokens that predict no answer.
`wanted_logits` is the entry point, and the model's `forward` its plain reference.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from numba import njit
from numpy import ndarray
from torch import Tensor
from torch.autograd import Function
from torch.nn.functional import linear

from dfst_studies.neural.blocks import Attention, SwiGLU, normalised
from dfst_studies.zero.english import SYMBOLS
from dfst_studies.zero.gpt2 import TrimmedGPT2
from dfst_studies.zero.model import Transformer

Step = Callable[[Tensor], Tensor]

_kernel = njit(cache=True, fastmath=True, error_model="numpy")


@_kernel
def _attend(qkv: ndarray, paths: ndarray, depths: ndarray) -> tuple[ndarray, ndarray]:
    heads, size = qkv.shape[2:]
    weights = np.zeros((len(paths), heads, paths.shape[1]), np.float32)
    mixed, scale = np.zeros((len(paths), heads, size), np.float32), np.float32(size**-0.5)
    for row in range(len(paths)):
        node, count = paths[row, depths[row]], depths[row] + 1
        for head in range(heads):
            top, total = np.float32(-1e30), np.float32(0)
            for step in range(count):
                other, logit = paths[row, step], np.float32(0)
                for i in range(size):
                    logit += qkv[node, 0, head, i] * qkv[other, 1, head, i]
                weights[row, head, step], top = logit * scale, max(top, logit * scale)
            for step in range(count):
                weights[row, head, step] = np.exp(weights[row, head, step] - top)
                total += weights[row, head, step]
            for step in range(count):
                other, weight = paths[row, step], weights[row, head, step] / total
                weights[row, head, step] = weight
                for i in range(size):
                    mixed[row, head, i] += weight * qkv[other, 2, head, i]
    return mixed, weights


@_kernel
def _attend_back(
    qkv: ndarray, paths: ndarray, depths: ndarray, weights: ndarray, mixed: ndarray, back: ndarray
) -> ndarray:
    heads, size = qkv.shape[2:]
    found, scale = np.zeros_like(qkv), np.float32(size**-0.5)
    for row in range(len(paths)):
        node = paths[row, depths[row]]
        for head in range(heads):
            mean = np.float32(0)
            for i in range(size):
                mean += back[row, head, i] * mixed[row, head, i]
            for step in range(depths[row] + 1):
                other, weight, dot = paths[row, step], weights[row, head, step], np.float32(0)
                for i in range(size):
                    dot += back[row, head, i] * qkv[other, 2, head, i]
                logit = weight * (dot - mean) * scale
                for i in range(size):
                    found[node, 0, head, i] += logit * qkv[other, 1, head, i]
                for i in range(size):
                    found[other, 1, head, i] += logit * qkv[node, 0, head, i]
                for i in range(size):
                    found[other, 2, head, i] += weight * back[row, head, i]
    return found


class PathAttention(Function):
    """Attention in a prefix tree, from `[node, 3, head, feature]` to `[path, head, feature]`.

    The query of a path is its node number `depth`, and the keys are its nodes up to that one.
    """

    @staticmethod
    def forward(ctx: Any, qkv: Tensor, paths: ndarray, depths: ndarray) -> Tensor:
        mixed, weights = _attend(qkv.detach().numpy(), paths, depths)
        ctx.kept = qkv.detach().numpy(), paths, depths, weights, mixed
        return torch.from_numpy(mixed)

    @staticmethod
    def backward(ctx: Any, *back: Tensor) -> tuple[Tensor, None, None]:
        return torch.from_numpy(_attend_back(*ctx.kept, back[0].contiguous().numpy())), None, None


@_kernel
def _gate(both: ndarray, opened: ndarray) -> ndarray:
    found = np.empty_like(opened)
    for row in range(len(both)):
        for i in range(opened.shape[1]):
            found[row, i] = both[row, 0, i] * opened[row, i] * both[row, 1, i]
    return found


@_kernel
def _gate_back(both: ndarray, opened: ndarray, back: ndarray) -> ndarray:
    found, one = np.empty_like(both), np.float32(1)
    for row in range(len(both)):
        for i in range(opened.shape[1]):
            gate, passed = both[row, 0, i], back[row, i] * opened[row, i]
            found[row, 0, i] = passed * both[row, 1, i] * (one + gate * (one - opened[row, i]))
        for i in range(opened.shape[1]):
            found[row, 1, i] = back[row, i] * opened[row, i] * both[row, 0, i]
    return found


class Gate(Function):
    """SwiGLU's gate in one pass: `silu(both[:, 0]) * both[:, 1]`."""

    @staticmethod
    def forward(ctx: Any, both: Tensor) -> Tensor:
        ctx.kept = both.detach().numpy(), both[:, 0].sigmoid().numpy()
        return torch.from_numpy(_gate(*ctx.kept))

    @staticmethod
    def backward(ctx: Any, *back: Tensor) -> Tensor:
        return torch.from_numpy(_gate_back(*ctx.kept, back[0].contiguous().numpy()))


def _tree(tokens: ndarray, wanted: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """Number the distinct prefixes. Returns each token's number, and each one's row and column."""
    needed = np.logical_or.accumulate(wanted[:, ::-1], axis=1)[:, ::-1]
    nodes, ends = np.zeros(tokens.shape, np.int64), list[ndarray]()
    for place in range(tokens.shape[1]):
        rows, count = np.flatnonzero(needed[:, place]), sum(map(len, ends))
        keys = nodes[rows, max(place - 1, 0)] * len(SYMBOLS) + tokens[rows, place]
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        nodes[rows, place] = count + which
        ends.append(rows[first])
    return nodes, np.concatenate(ends), np.repeat(np.arange(len(ends)), [*map(len, ends)])


def _rows(x: Tensor, numbers: ndarray) -> Tensor:
    return x.index_select(0, torch.from_numpy(numbers))


def _mix(mixer: SwiGLU, x: Tensor) -> Tensor:
    return mixer.down(Gate.apply(mixer.up(normalised(x)).float().unflatten(1, (2, -1))))


def _parts(model: Any) -> tuple[list[tuple[Step, Attention, Step]], Step]:
    """Each layer's first norm, its attention and its mixer; and the step that makes logits."""
    if isinstance(model, Transformer):
        pairs: Any = zip(model.decoder.attentions, model.decoder.mixers, strict=True)
        layers: Any = [(normalised, attention, partial(_mix, mixer)) for attention, mixer in pairs]
        return layers, lambda x: linear(normalised(x), model.embed_symbol)
    return [
        (each.before_attention, each.attention, each.mix) for each in model.layers
    ], model.logits


def wanted_logits(
    model: Transformer | TrimmedGPT2,
    tokens: Int[Tensor, "batch token"],
    wanted: Bool[Tensor, "batch token"],
) -> Float[Tensor, "wanted symbol"]:
    """The same as `model(tokens)[wanted]`, but faster."""
    nodes, rows, places = _tree(tokens.numpy(), wanted.numpy())
    # The first layer's queries, keys and values depend only on a symbol and its place.
    pairs, pair = np.unique(places * len(SYMBOLS) + tokens.numpy()[rows, places], False, True)
    x = _rows(model.embed_symbol, pairs % len(SYMBOLS))
    x = x + _rows(model.embed_place, pairs // len(SYMBOLS))
    layers, logits = _parts(model)
    for index, (norm, attention, mix) in enumerate(layers):
        qkv = attention.qkv(norm(x)).float().unflatten(1, (3, attention.heads, -1))
        if index == 0:
            x, qkv = _rows(x, pair), _rows(qkv, pair)
        if index == len(layers) - 1:
            rows, places = map(np.ascontiguousarray, wanted.numpy().nonzero())
            x = _rows(x, nodes[rows, places])
        x = x + attention.out(PathAttention.apply(qkv, nodes[rows], places).flatten(1))
        x = x + mix(x)
    return logits(x)
