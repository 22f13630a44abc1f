"""The small transformer's answers on a CPU, with each distinct prefix of a batch computed once.

A causal model's features at a token depend on the prefix alone, and short problems share many.
Padding is skipped too, as is most of the last layer on tokens that predict no answer.
`Transformer.forward` is the plain reference.
"""

from typing import Any

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from numpy import ndarray
from torch import Tensor
from torch.nn.functional import linear

from dfst_studies.neural.blocks import normalised
from dfst_studies.zero.kernels import Gate, PathAttention
from dfst_studies.zero.model import HEADS, Transformer
from dfst_studies.zero.text import SYMBOLS


def _tree(tokens: ndarray, wanted: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """The number of each token's prefix; and for each prefix, a row and a place where it ends."""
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


def wanted_logits(
    model: Transformer, tokens: Int[Tensor, "batch token"], wanted: Bool[Tensor, "batch token"]
) -> Float[Tensor, "wanted symbol"]:
    """`model(tokens)[wanted]`"""
    nodes, rows, places = _tree(tokens.numpy(), wanted.numpy())
    # The first layer's queries, keys and values depend only on a symbol and its place.
    pairs, pair = np.unique(places * len(SYMBOLS) + tokens.numpy()[rows, places], False, True)
    x = _rows(model.embed_symbol, pairs % len(SYMBOLS))
    x = x + _rows(model.embed_place, pairs // len(SYMBOLS))
    layers: list[Any] = [*zip(model.decoder.attentions, model.decoder.mixers, strict=True)]
    for index, (attention, mixer) in enumerate(layers):
        qkv = attention.qkv(normalised(x)).float().unflatten(1, (3, HEADS, -1))
        if index == 0:
            x, qkv = _rows(x, pair), _rows(qkv, pair)
        if index == len(layers) - 1:
            rows, places = map(np.ascontiguousarray, wanted.numpy().nonzero())
            x = _rows(x, nodes[rows, places])
        x = x + attention.out(PathAttention.apply(qkv, nodes[rows], places).flatten(1))
        x = x + mixer.down(Gate.apply(mixer.up(normalised(x)).float().unflatten(1, (2, -1))))
    return linear(normalised(x), model.embed_symbol)
