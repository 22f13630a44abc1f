"""The small model's forward pass on a CPU, in time linear in the query's length.

Under column positions a token sees only the words and a few columns of cells. So with the tokens
sorted by column, each run of `LANES` of them needs only a short list of keys. Activations are
`[feature, token]`, which lets every loop vectorise over tokens. `SmallModel.forward` is the plain
reference: it scores every pair of tokens, and masks most of them.
"""

import numpy as np
import torch
from torch import Tensor

from dfst_lib.kernels.product import LANES, Floats, Offsets, product
from dfst_lib.kernels.vectorised import ONE, ZERO, exp, sigmoid, vectorised
from dfst_studies.caef.layout import PERIOD, WINDOW, Layout
from dfst_studies.caef.model import SmallModel

UNSEEN = np.float32(-1e30)  # the score of a key that a token may not see


@vectorised
def _times(matrix: Floats, x: Floats) -> Floats:
    (rows, terms), width = matrix.shape, x.shape[1]
    out, ramp = np.empty((rows, width), np.float32), np.arange(max(rows, terms))
    lines = ramp * width
    product(out, lines[:rows], matrix, ramp * terms, ramp[:terms], x, lines, width, False)
    return out


@vectorised
def _normalised(x: Floats) -> Floats:
    squares = np.zeros(x.shape[1], np.float32)
    for unit in range(len(x)):
        for token in range(len(squares)):
            squares[token] += x[unit, token] * x[unit, token]
    scale, out = ONE / np.sqrt(squares / np.float32(len(x)) + np.float32(1e-5)), np.empty_like(x)
    for unit in range(len(x)):
        for token in range(len(scale)):
            out[unit, token] = x[unit, token] * scale[token]
    return out


@vectorised
def _gated(both: Floats) -> Floats:
    gates, values = both.reshape(2, -1)[0], both.reshape(2, -1)[1]
    for index in range(len(gates)):
        values[index] *= gates[index] * sigmoid(gates[index])
    return both[len(both) // 2 :]


@vectorised
def _rotate(heads: Floats, cos: Floats, sin: Floats) -> None:
    halves = heads.reshape(-1, cos.size)
    for half in range(0, len(halves), 2):
        first, second = halves[half], halves[half + 1]
        for index in range(cos.size):
            a, b, c, s = first[index], second[index], cos.flat[index], sin.flat[index]
            first[index], second[index] = a * c - b * s, a * s + b * c


@vectorised
def _neighbours(place: Offsets, column: Offsets, word: np.ndarray) -> list[tuple[Offsets, Floats]]:
    """For each run: the keys that any of its tokens sees, and a `[key, token]` bias that hides
    each from the others."""
    runs, words = [], np.flatnonzero(word)
    for start in range(0, len(place), LANES):
        places, columns = place[start : start + LANES], column[start : start + LANES]
        low = np.searchsorted(column, columns[0] - WINDOW)
        high = np.searchsorted(column, columns[-1] + WINDOW, side="right")
        keys = np.concatenate((words, low + np.flatnonzero(~word[low:high])))
        keys = keys[place[keys] <= places.max()]
        bias = np.empty((len(keys), LANES), np.float32)
        for slot, key in enumerate(keys):
            for token in range(LANES):
                near = word[key] | (abs(column[key] - columns[token]) <= WINDOW)
                bias[slot, token] = ZERO if near & (place[key] <= places[token]) else UNSEEN
        runs.append((keys, bias))
    return runs


@vectorised
def _weigh(scores: Floats, bias: Floats, scale: np.float32, tops: Floats) -> None:
    """Softmax over the keys of `[key, token]`, in place, but for the division by the sum."""
    tops[:] = UNSEEN
    for key in range(len(bias)):
        for token in range(len(tops)):
            scores[key, token] = score = scores[key, token] * scale + bias[key, token]
            tops[token] = max(tops[token], score)
    for key in range(len(bias)):
        for token in range(len(tops)):
            scores[key, token] = exp(scores[key, token] - tops[token])


@vectorised
def _attend(qkv: Floats, size: int, runs: list[tuple[Offsets, Floats]]) -> Floats:
    width, length = len(qkv) // 3, qkv.shape[1]
    out, scale = np.empty((width, length), np.float32), np.float32(size**-0.5)
    scores, tops = np.empty((length, LANES), np.float32), np.empty(LANES, np.float32)
    lines, slots = np.arange(3 * width) * length, np.arange(length) * LANES
    totals, ones = np.empty((width // size, length), np.float32), np.ones(length, np.float32)
    for run, (keys, bias) in enumerate(runs):
        count, start = len(keys), run * LANES
        moved = lines + start
        for head, first in enumerate(range(0, width, size)):
            key, value = lines[width + first :][:size], lines[2 * width + first :][:size]
            product(scores, slots[:count], qkv, keys, key, qkv, moved[first:], LANES, False)
            _weigh(scores, bias, scale, tops)
            product(out, moved[first:][:size], qkv, value, keys, scores, slots, LANES, False)
            product(totals, moved[head:][:1], ones, lines, keys, scores, slots, LANES, False)
    for unit in range(width):
        total = totals[unit // size]
        for token in range(length):
            out[unit, token] /= total[token]
    return out


@vectorised
def _decode(
    x: Floats,
    blocks: tuple[tuple[Floats, ...], ...],
    angles: tuple[Floats, Floats],
    tokens: tuple[Offsets, Offsets, np.ndarray],
    wanted: Offsets,
) -> Floats:
    runs = _neighbours(*tokens)
    for layer, (to_qkv, mix, up, down) in enumerate(blocks):
        qkv = _times(to_qkv, _normalised(x))
        _rotate(qkv[: 2 * len(x)], *angles)
        x += _times(mix, _attend(qkv, 2 * len(angles[0]), runs))
        if layer == len(blocks) - 1:
            x = np.ascontiguousarray(x[:, wanted])
        x += _times(down, _gated(_times(up, _normalised(x))))
    return _normalised(x)


def _whole_runs(indices: Offsets) -> Offsets:
    return np.concatenate([indices, indices[-1:].repeat(-len(indices) % LANES)])


class Windowed:
    """A model under column positions, with its one active adapter, if any, merged in."""

    def __init__(self, model: SmallModel) -> None:
        *inner, self.head = (layer.merged().numpy() for layer in model.adapted)
        half = len(inner) // 2  # the attentions' matrices come first, then the mixers'
        self.blocks = tuple(
            (*inner[i : i + 2], *inner[half + i : half + i + 2]) for i in range(0, half, 2)
        )
        self.model, angles = model, model.turns[:, None] * torch.arange(PERIOD)
        self.waves = angles.cos().numpy(), angles.sin().numpy()

    def scored_logits(self, tokens: Tensor, layout: Layout) -> Tensor:
        """The logits after each scored token of `[1, token]`, which holds one query."""
        column, word, scored = (x[0].numpy() for x in (layout.column, layout.word, layout.scored))
        order = _whole_runs(column.argsort(kind="stable"))
        # The copies that fill the last run stand after every real token, so none sees them.
        place = np.concatenate([order[: len(column)], np.arange(len(column), len(order))])
        wanted = place.argsort()[: len(column)][scored]
        x = np.ascontiguousarray(self.model.embedded(tokens, layout)[0].numpy()[order].T)
        angles = tuple(wave.take(column[order] % PERIOD, 1) for wave in self.waves)
        x = _decode(
            x, self.blocks, angles, (place, column[order], word[order]), _whole_runs(wanted)
        )
        return torch.from_numpy(_times(self.head, x)[:, : len(wanted)].T)
