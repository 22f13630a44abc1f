"""The network of `network.py`, compiled by numba. It needs no torch."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dfst_lib.kernels.product import product
from dfst_lib.kernels.vectorised import ONE, ZERO, sigmoid, vectorised
from dfst_studies.serrm.sudoku.ours.candidates import CHANNELS, FLOOR, KINDS, WIDTH

EPSILON = np.finfo(np.float32).eps  # of torch's `rms_norm`


class Weights(NamedTuple):
    """Each layer is one float32 array: a row for each input, and then a row of biases."""

    first: np.ndarray
    send: np.ndarray
    think: np.ndarray
    change: np.ndarray
    heads: np.ndarray

    @classmethod
    def of(cls, tensors: Mapping[str, np.ndarray]) -> "Weights":
        """From the arrays of a `Deducer`'s state dict."""
        layers = (
            np.vstack([tensors[f"{n}.weight"].T, tensors[f"{n}.bias"]]) for n in cls._fields[1:]
        )
        return cls(*(np.ascontiguousarray(a, np.float32) for a in (tensors["first"], *layers)))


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
def cycles(weights: Weights, state: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The state after `count` calls of `Deducer.cycle`."""
    state, totals = state.copy(), np.empty((groups.max() + 1, CHANNELS), np.float32)
    messages = np.empty((len(state), KINDS * CHANNELS), np.float32)
    thought = np.empty((len(state), weights.think.shape[1]), np.float32)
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
def read(weights: Weights, state: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, float]:
    """Each candidate's chance among those of its cell, and the logit of the alarm."""
    heads, cells = weights.heads.T.copy(), groups[:, 0]
    odds, totals, alarm = np.empty(len(state)), np.zeros(cells.max() + 1), 0.0
    for row in range(len(state)):
        digit, wrong = heads[0, -1], heads[1, -1]
        for column in range(state.shape[1]):
            digit += state[row, column] * heads[0, column]
            wrong += state[row, column] * heads[1, column]
        odds[row] = np.exp(np.float64(digit))  # a normalised state keeps this far from overflow
        totals[cells[row]] += odds[row]
        alarm += np.exp(np.float64(wrong))
    return odds / totals[cells], np.log(alarm)
