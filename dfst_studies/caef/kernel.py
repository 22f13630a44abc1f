"""The small model's greedy decoding as one kernel. `model.reply` is its reference.

Every token's keys and values are kept, and a token attends only to the few that it may see. Tokens
go through in blocks: those of the prompt, and then drafts copied from it, which the model checks.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from dfst_lib.kernels.product import LANES, Floats, Offsets, aligned_zeros, padded, product
from dfst_lib.kernels.vectorised import ZERO, exp, sigmoid
from dfst_studies.caef import tokens as marks

BLOCK = 12  # tokens that share one pass over the weights
kernel: Callable[[Any], Any] = njit(cache=True, fastmath=True, error_model="numpy", _nrt=False)


class Weights(NamedTuple):
    """The model under one adapter. Matrices are `[layer, from, to]`, padded to whole vectors."""

    qkv: Floats
    out: Floats
    up: Floats
    down: Floats
    head: Floats  #: as of one layer
    embed: Floats
    embed_label: Floats
    embed_line: Floats
    turns: Floats  #: the angle of each pair of a head's features, for one step of position
    columns: bool  #: whether positions are columns, or places in the text


class Memory(NamedTuple):
    """What one query needs. Rows are padded to whole vectors."""

    caches: Floats  #: [layer, token, query | key | value]
    x: Floats  #: the residual stream, for each token of a block
    normal: Floats  #: what goes into a matrix
    mixed: Floats  #: what comes out of one
    angles: Floats  #: [(cos, sin), position, pair]
    spread: Floats  #: [feature, head]: the query, in its own head's column
    logits: Floats  #: [key, head]
    shares: Floats  #: one head's share for each key
    read: Floats  #: what that head reads
    columns: Offsets  #: each token's
    #: Before each token: the places of the latest word, query, reply, newline and slash, and the
    #: column of the line's furthest head.
    latest: Offsets
    units: Offsets  #: 0, 1, 2, ...
    offsets: Offsets  #: three rows of room for tables of offsets

    @classmethod
    def allocate(cls, w: Weights, tokens: int) -> "Memory":
        (layers, width, row), pairs = w.qkv.shape, len(w.turns)
        lanes, wide = padded(width // (2 * pairs)), max(w.up.shape[2], w.head.shape[2], row)
        angles = np.arange(marks.PERIOD if w.columns else tokens)[:, None] * w.turns
        return cls(
            aligned_zeros(layers, tokens + 1, row),
            aligned_zeros(BLOCK, padded(width)),
            aligned_zeros(BLOCK, wide),
            aligned_zeros(BLOCK, wide),
            np.array([np.cos(angles), np.sin(angles)], np.float32),
            aligned_zeros(width, lanes),
            aligned_zeros(tokens, lanes),
            aligned_zeros(tokens + LANES),
            aligned_zeros(padded(width)),
            columns=np.zeros(tokens, np.int64),
            latest=np.zeros((tokens + 1, 6), np.int64),
            units=np.arange(max(tokens, wide), dtype=np.int64),
            offsets=np.zeros((3, max(tokens, wide)), np.int64),
        )


@kernel
def _locate(m: Memory, tokens: Offsets, place: int, known: int) -> tuple[int, int]:
    """`layout.lay_out` for one token, after those before it. Return its label and line."""
    word, first, reply, newline, slash, furthest = m.latest[place]
    token = tokens[place]
    word = place if token >= marks.FIRST_WORD else word
    first = place if token in (marks.PROMPT, marks.MIRRORED) else first
    reply = place if token == marks.REPLY else reply
    newline = place if token == marks.NEWLINE else newline
    slash = place if token == marks.SLASH else slash
    line_start, column = max(first, reply, newline), place - word
    if tokens[first] == marks.MIRRORED and reply <= first:
        column = 0
        while place + column + 1 < known and tokens[place + column] < marks.FIRST_WORD:
            column += 1
    if place == line_start:
        furthest = 0
    elif marks.FIRST_HEAD <= token < marks.FIRST_WORD:
        furthest = max(furthest, column)
    for index, value in enumerate((word, first, reply, newline, slash, furthest)):
        m.latest[place + 1, index] = value
    m.columns[place] = furthest if slash > line_start else column
    return tokens[word], 2 * (reply > first) + (newline > max(first, reply))


@kernel
def _normalise(x: Floats, out: Floats, width: int) -> None:
    for row in range(len(x)):
        total = ZERO
        for unit in range(width):
            total += x[row, unit] * x[row, unit]
        scale = np.float32(1 / np.sqrt(total / width + 1e-5))
        for unit in range(width):
            out[row, unit] = x[row, unit] * scale


@kernel
def _rotate(features: Floats, cos: Floats, sin: Floats) -> None:
    """In each head, turn each pair of features (j, j + half) by its angle."""
    half = len(cos)
    for start in range(0, len(features), 2 * half):
        lower, upper = features[start:], features[start + half :]
        for j in range(half):
            x, y = lower[j], upper[j]
            lower[j], upper[j] = x * cos[j] - y * sin[j], x * sin[j] + y * cos[j]


@kernel
def _ramp(out: Offsets, count: int, step: int) -> Offsets:
    """Begin `out` with `count` multiples of `step`."""
    for index in range(count):
        out[index] = index * step
    return out


@kernel
def _times(m: Memory, out: Floats, x: Floats, matrix: Floats, add: bool) -> None:
    """`x @ matrix`, written or added to `out`."""
    inputs, outputs = matrix.shape
    out_rows = _ramp(m.offsets[0], len(out), out.shape[1])
    rows, lines = _ramp(m.offsets[1], len(out), x.shape[1]), _ramp(m.offsets[2], inputs, outputs)
    product(out, out_rows[: len(out)], x, rows, m.units[:inputs], matrix, lines, outputs, add)


@kernel
def _attend(w: Weights, m: Memory, tokens: Offsets, layer: int, place: int, out: Floats) -> None:
    """What a token reads. The heads stand side by side, so that one product gives all logits."""
    (width, row), lanes, size = w.qkv.shape[1:], m.spread.shape[1], 2 * len(w.turns)
    cache, columns, logits, units = m.caches[layer].reshape(-1), m.columns, m.logits, m.units
    seen, count, column = m.offsets[0], 0, columns[place]
    for key in range(m.latest[place + 1, 1], place + 1):
        seen[count] = key * row
        near = abs(columns[key] - column) <= marks.WINDOW
        count += near | (tokens[key] >= marks.FIRST_WORD) | (not w.columns)
    heads, scale, query = width // size, np.float32(1 / np.sqrt(size)), cache[place * row :]
    for head in range(heads):
        for unit in range(head * size, (head + 1) * size):
            m.spread[unit, head] = query[unit] * scale
    keys, values = cache[width:], cache[2 * width :]
    lines = _ramp(m.offsets[1], max(width, count), lanes)
    product(logits, lines[:count], keys, seen, units[:width], m.spread, lines, lanes, False)
    own, read = m.shares, m.read
    for head in range(heads):
        top, total = logits[0, head], ZERO
        for key in range(count):
            own[key] = logits[key, head]
            top = max(top, own[key])
        own[count : count + LANES] = top
        for key in range(-(-count // LANES) * LANES):  # whole vectors leave no slow remainder
            own[key] = exp(own[key] - top)
        for key in range(count):
            total += own[key]
        wide, part = -(-size // LANES) * LANES, values[head * size :]
        product(read, units[:1], own, units[:1], units[:count], part, seen, wide, False)
        for unit in range(size):
            out[head * size + unit] = read[unit] / total


@kernel
def _read_block(w: Weights, m: Memory, tokens: Offsets, start: int, stop: int, known: int) -> None:
    """Take these tokens through the layers. If no known token follows, `x` has their features."""
    (layers, width, _), inner, count = w.qkv.shape, w.down.shape[1], stop - start
    x, normal, mixed = m.x[:count], m.normal[:count], m.mixed[:count]
    for place in range(start, stop):
        label, line = _locate(m, tokens, place, known)
        own, embedded = x[place - start], w.embed[tokens[place]]
        for unit in range(width):
            own[unit] = embedded[unit]
        for unit in range(width * w.columns):
            own[unit] += w.embed_label[label, unit] + w.embed_line[line, unit]
    for layer in range(layers):
        _normalise(x, normal, width)
        _times(m, m.caches[layer, start:stop], normal, w.qkv[layer], False)
        for place in range(start, stop):
            position = m.columns[place] % marks.PERIOD if w.columns else place
            features = m.caches[layer, place, : 2 * width]
            _rotate(features, m.angles[0, position], m.angles[1, position])
        if layer == layers - 1 and stop < known:
            return  # no token is chosen here, so only the keys and values were needed
        for place in range(start, stop):
            _attend(w, m, tokens, layer, place, normal[place - start])
        _times(m, x, normal, w.out[layer], True)
        _normalise(x, normal, width)
        _times(m, mixed, normal, w.up[layer], False)
        for row in range(count):
            gates, values, out = mixed[row], mixed[row, inner:], normal[row]
            for unit in range(inner):
                out[unit] = gates[unit] * sigmoid(gates[unit]) * values[unit]
        _times(m, x, normal, w.down[layer], True)


@kernel
def _draft(tokens: Offsets, prompt: int, known: int, most: int) -> int:
    """Guess up to `most` more tokens, and return how many. A step mostly copies its prompt.

    The guess is what follows the prompt's longest match with the latest tokens. The longer that
    match is, the more is guessed.
    """
    longest, source = 0, 0
    for after in range(1, prompt):
        length = 0
        while (
            length < min(after, 2 * BLOCK)
            and tokens[after - 1 - length] == tokens[known - 1 - length]
        ):
            length += 1
        if length > longest:
            longest, source = length, after
    count = min(longest - 1, most, prompt - 1 - source) if longest else 0
    for index in range(count):
        tokens[known + index] = tokens[source + index]
    return count


@kernel
def decode(w: Weights, m: Memory, tokens: Offsets, prompt: int) -> int:
    """Fill `tokens` after the prompt's, up to the end mark. Return how many there then are."""
    for start in range(0, prompt - 1, BLOCK):
        _read_block(w, m, tokens, start, min(start + BLOCK, prompt - 1), prompt)
    known = prompt
    while known < len(tokens) and tokens[known - 1] != marks.END:
        count = 1 + _draft(tokens, prompt, known, min(BLOCK, len(tokens) - known) - 1)
        _read_block(w, m, tokens, known - 1, known - 1 + count, known)
        _normalise(m.x[:count], m.normal, w.embed.shape[1])
        _times(m, m.mixed[:count], m.normal, w.head[0], False)
        for row in range(count):  # each choice is the model's own, after tokens that it chose
            logits, best, guess = m.mixed[row], 0, tokens[known]
            for token in range(len(w.embed)):
                best = token if logits[token] > logits[best] else best
            tokens[known], known = best, known + 1
            if best != guess:
                break
    return known
