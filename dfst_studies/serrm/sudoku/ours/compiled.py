"""The network of `network.py`, compiled by numba. It needs no torch."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dfst_lib.kernels.product import product
from dfst_lib.kernels.vectorised import ONE, ZERO, exp, sigmoid, vectorised
from dfst_studies.serrm.sudoku.ours.candidates import CHANNELS, CYCLES, FLOOR, HIDDEN, KINDS, WIDTH

HEARD = KINDS * CHANNELS
#: Each layer's numbers of inputs and of outputs.
LAYERS = {
    "send": (WIDTH, HEARD),
    "think": (WIDTH + HEARD, HIDDEN),
    "change": (HIDDEN, WIDTH),
    "digit_head": (WIDTH, 1),
    "alarm_head": (WIDTH, 1),
}
EPSILON = np.finfo(np.float32).eps  # of torch's `rms_norm`


class Compiled(NamedTuple):
    """The weights. Each layer is one float32 array: a row for each input, then a row of biases."""

    first: np.ndarray
    send: np.ndarray
    think: np.ndarray
    change: np.ndarray
    digit_head: np.ndarray
    alarm_head: np.ndarray

    @classmethod
    def of(cls, tensors: Mapping[str, ArrayLike]) -> "Compiled":
        """From a `Deducer`'s state dict. Its shapes are checked, as the kernels check no bounds."""
        arrays = {name: np.asarray(tensor, np.float32) for name, tensor in tensors.items()}
        layers = [np.vstack([arrays[f"{n}.weight"].T, arrays[f"{n}.bias"]]) for n in LAYERS]
        found = cls(*map(np.ascontiguousarray, [arrays["first"], *layers]))
        shapes = [(WIDTH,), *((inputs + 1, outputs) for inputs, outputs in LAYERS.values())]
        if [a.shape for a in found] != shapes or not all(np.isfinite(a).all() for a in found):
            raise ValueError("these are not the weights of a Deducer")
        return found

    def start(self, candidates: int) -> np.ndarray:
        """The first state."""
        return np.tile(self.first, (candidates, 1))

    def step(self, state: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        """The state after `CYCLES` cycles, each candidate's chance, and the alarm's logit."""
        state = cycles(self, state, groups, CYCLES)
        chances = _chances(self.digit_head, state, groups)
        return state, chances, np.log(chances @ _odds(self.alarm_head, state))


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
def _multiply(out: np.ndarray, inputs: np.ndarray, matrix: np.ndarray, add: bool) -> None:
    """Write or add `inputs @ matrix`, with as many of the matrix's rows as there are inputs."""
    rows, terms, width = np.arange(len(out)), np.arange(inputs.shape[1]), out.shape[1]
    product(out, rows * width, inputs, rows * len(terms), terms, matrix, terms * width, width, add)


@vectorised
def _odds(head: np.ndarray, state: np.ndarray) -> np.ndarray:
    """The exponential of a head's output."""
    weights, odds = head.ravel(), np.empty(len(state), np.float32)
    for row in range(len(state)):
        logit = weights[WIDTH]
        for column in range(state.shape[1]):
            logit += state[row, column] * weights[column]
        odds[row] = logit
    for row in range(len(odds)):
        odds[row] = exp(odds[row])
    return odds


@vectorised
def _chances(head: np.ndarray, state: np.ndarray, groups: np.ndarray) -> np.ndarray:
    odds, sums = _odds(head, state), np.zeros(groups[:, 0].max() + 1, np.float32)
    for row in range(len(odds)):
        sums[groups[row, 0]] += odds[row]
    for row in range(len(odds)):
        odds[row] /= sums[groups[row, 0]]
    return odds


@vectorised
def _exchange(messages: np.ndarray, groups: np.ndarray, sums: np.ndarray) -> None:
    """Replace what each candidate sends by what it hears."""
    flat, sent, members = messages.ravel(), messages.reshape(-1, CHANNELS), groups.ravel()
    sums[:] = 0
    for member in range(len(members)):
        group = np.uint64(members[member])
        for channel in range(CHANNELS):
            sums[group, channel] += sent[member, channel]
    for member in range(len(members)):
        group = np.uint64(members[member])
        for channel in range(CHANNELS):
            sent[member, channel] = sums[group, channel] - sent[member, channel]
    for at in range(len(flat)):
        flat[at] = _log(np.float32(FLOOR) + flat[at])


@vectorised
def cycles(weights: Compiled, state: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The state after `count` calls of `Deducer.cycle`."""
    state, sums = state.copy(), np.empty((groups.max() + 1, CHANNELS), np.float32)
    messages = np.empty((len(state), HEARD), np.float32)
    thought = np.empty((len(state), HIDDEN), np.float32)
    send_bias, think_bias, change_bias = weights.send[-1], weights.think[-1], weights.change[-1]
    for _ in range(count):
        chances = _chances(weights.digit_head, state, groups)
        _multiply(messages, state, weights.send, False)
        for row in range(len(state)):
            chance = chances[row]
            for column in range(len(send_bias)):
                messages[row, column] = chance * sigmoid(messages[row, column] + send_bias[column])
        _exchange(messages, groups, sums)
        _multiply(thought, state, weights.think, False)
        _multiply(thought, messages, weights.think[WIDTH:], True)
        for row in range(len(state)):
            for column in range(len(think_bias)):
                thought[row, column] = max(thought[row, column] + think_bias[column], ZERO)
        _multiply(state, thought, weights.change, True)
        for row in range(len(state)):
            square = ZERO
            for column in range(len(change_bias)):
                state[row, column] += change_bias[column]
                square += state[row, column] * state[row, column]
            scale = ONE / np.sqrt(square / np.float32(WIDTH) + EPSILON)
            for column in range(len(change_bias)):
                state[row, column] *= scale
    return state
