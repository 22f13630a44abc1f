"""The network of `network.py`, compiled by numba. It needs no torch."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dfst_lib.kernels.product import product
from dfst_lib.kernels.vectorised import ONE, ZERO, sigmoid, vectorised
from dfst_studies.serrm.sudoku.ours.candidates import CHANNELS, FLOOR, HIDDEN, KINDS, WIDTH

CYCLES = 5  #: in a step
HEARD = KINDS * CHANNELS
SHAPES = [
    (WIDTH,),
    (WIDTH + 1, HEARD),
    (WIDTH + HEARD + 1, HIDDEN),
    (HIDDEN + 1, WIDTH),
    (WIDTH + 1, 2),
]
LARGEST = 20  # a weight below this keeps every logit within ±700, and so its exponential finite
EPSILON = np.finfo(np.float32).eps  # of torch's `rms_norm`


class Compiled(NamedTuple):
    """The weights. Each layer is one float32 array: a row for each input, then a row of biases."""

    first: np.ndarray
    send: np.ndarray
    think: np.ndarray
    change: np.ndarray
    heads: np.ndarray

    @classmethod
    def of(cls, tensors: Mapping[str, ArrayLike]) -> "Compiled":
        """From a `Deducer`'s state dict. Its shapes are checked, as the kernels check no bounds."""
        arrays = {name: np.asarray(tensor, np.float32) for name, tensor in tensors.items()}
        layers = (
            np.vstack([arrays[f"{n}.weight"].T, arrays[f"{n}.bias"]]) for n in cls._fields[1:]
        )
        found = cls(*map(np.ascontiguousarray, (arrays["first"], *layers)))
        if [a.shape for a in found] != SHAPES or not all((abs(a) < LARGEST).all() for a in found):
            raise ValueError("these are not the weights of a Deducer")
        return found

    def start(self, candidates: int) -> np.ndarray:
        """The first state."""
        return np.tile(self.first, (candidates, 1))

    def step(self, state: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The state after `CYCLES` cycles, each candidate's chance, and the alarm's logit."""
        state = cycles(self, state, groups, CYCLES)
        return state, *_read(self.heads, state, groups)


@vectorised
def _log(x: np.float32) -> np.float32:
    """The logarithm of a positive number. A call of `np.log` would stop a loop from vectorising."""
    bits = np.float32(x).view(np.int32)
    twos = np.int32(bits - 0x3F3504F3) >> 23  # the constant is the bits of √½
    rest = np.int32(bits - (twos << 23)).view(np.float32)
    ratio = (rest - ONE) / (rest + ONE)
    series = ZERO
    for power in range(7, 0, -2):
        series = series * ratio * ratio + np.float32(2 / power)
    return ratio * series + np.float32(np.int32(twos)) * np.float32(np.log(2))


@vectorised
def _add_product(out: np.ndarray, inputs: np.ndarray, matrix: np.ndarray) -> None:
    """`out += inputs @ matrix`, with as many of the matrix's first rows as there are inputs."""
    rows, terms, width = np.arange(len(out)), np.arange(inputs.shape[1]), out.shape[1]
    product(out, rows * width, inputs, rows * len(terms), terms, matrix, terms * width, width, True)


@vectorised
def _linear(out: np.ndarray, inputs: np.ndarray, layer: np.ndarray) -> None:
    bias = layer[-1]
    for row in range(len(out)):
        for column in range(len(bias)):
            out[row, column] = bias[column]
    _add_product(out, inputs, layer)


@vectorised
def _hear(messages: np.ndarray, groups: np.ndarray, totals: np.ndarray) -> None:
    """Replace the logits of the messages that each candidate sends by what it hears."""
    flat, sent, members = messages.ravel(), messages.reshape(-1, CHANNELS), groups.ravel()
    for at in range(len(flat)):
        flat[at] = sigmoid(flat[at])
    totals[:] = 0
    for member in range(len(members)):
        group = np.uint64(members[member])
        for channel in range(CHANNELS):
            totals[group, channel] += sent[member, channel]
    for member in range(len(members)):
        group = np.uint64(members[member])
        for channel in range(CHANNELS):
            sent[member, channel] = totals[group, channel] - sent[member, channel]
    for at in range(len(flat)):
        flat[at] = _log(np.float32(FLOOR) + flat[at])


@vectorised
def cycles(weights: Compiled, state: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The state after `count` calls of `Deducer.cycle`."""
    state, totals = state.copy(), np.empty((groups.max() + 1, CHANNELS), np.float32)
    messages = np.empty((len(state), HEARD), np.float32)
    thought = np.empty((len(state), HIDDEN), np.float32)
    change, flat = np.empty_like(state), thought.ravel()
    for _ in range(count):
        _linear(messages, state, weights.send)
        _hear(messages, groups, totals)
        _linear(thought, state, weights.think)
        _add_product(thought, messages, weights.think[WIDTH:])
        for at in range(len(flat)):
            flat[at] = max(flat[at], ZERO)
        _linear(change, thought, weights.change)
        for row in range(len(state)):
            square = ZERO
            for column in range(state.shape[1]):
                state[row, column] += change[row, column]
                square += state[row, column] * state[row, column]
            scale = ONE / np.sqrt(square / np.float32(WIDTH) + EPSILON)
            for column in range(state.shape[1]):
                state[row, column] *= scale
    return state


@vectorised
def _read(layer: np.ndarray, state: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, float]:
    """Each candidate's chance among those of its cell, and the logit of the alarm."""
    heads, cells = layer.T.copy(), groups[:, 0]
    odds, totals, alarm = np.empty(len(state)), np.zeros(cells.max() + 1), 0.0
    for row in range(len(state)):
        digit, wrong = heads[0, -1], heads[1, -1]
        for column in range(state.shape[1]):
            digit += state[row, column] * heads[0, column]
            wrong += state[row, column] * heads[1, column]
        odds[row] = np.exp(np.float64(digit))
        totals[cells[row]] += odds[row]
        alarm += np.exp(np.float64(wrong))
    return odds / totals[cells], np.log(alarm)
