"""A decorator that compiles with fast maths, and the functions that such kernels share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

vectorised: Callable[[Any], Any] = njit(cache=True, fastmath=True, error_model="numpy")
ZERO, ONE = np.float32(0), np.float32(1)


@vectorised
def exp(x: np.float32) -> np.float32:
    """e^x, with x clipped to ±60. A call of `np.exp` would stop a loop from vectorising."""
    x = min(max(x, np.float32(-60)), np.float32(60))
    twos = np.floor(x * np.float32(1 / np.log(2)) + np.float32(0.5))
    rest, series = x - twos * np.float32(np.log(2)), ONE
    for term in range(6, 0, -1):
        series = ONE + series * rest * np.float32(1 / term)
    return series * np.int32((np.int32(twos) + 127) << 23).view(np.float32)


@vectorised
def sigmoid(x: np.float32) -> np.float32:
    return ONE / (ONE + exp(-x))


@vectorised
def tanh(x: np.float32) -> np.float32:
    half = sigmoid(x + x)
    return half + half - ONE
