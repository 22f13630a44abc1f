"""Compiled optimiser steps. `learn.optimizers` has the torch reference of each."""

import numpy as np

from dfst_lib.kernels.fused import kernel
from dfst_lib.kernels.product import Floats, Offsets, product


@kernel
def adam_direction(gradient: Floats, mean: Floats, square: Floats, numbers: Floats) -> None:
    """Update the moments, and replace `gradient` by the step to subtract."""
    scale, beta1, beta2, step_size, epsilon = numbers
    g, m, v = gradient.reshape(-1), mean.reshape(-1), square.reshape(-1)
    one = np.float32(1)
    for index in range(len(g)):
        value = scale * g[index]
        m[index] = beta1 * m[index] + (one - beta1) * value
        v[index] = beta2 * v[index] + (one - beta2) * value * value
        g[index] = step_size * m[index] / (np.sqrt(v[index]) + epsilon)


@kernel
def _subtract(weights: Floats, step: Floats) -> None:
    w, s = weights.reshape(-1), step.reshape(-1)
    for index in range(len(w)):
        w[index] -= s[index]


@kernel
def adam_step(
    weights: Floats, gradient: Floats, mean: Floats, square: Floats, numbers: Floats
) -> None:
    adam_direction(gradient, mean, square, numbers)
    _subtract(weights, gradient)


@kernel
def soap_step(
    weights: Floats,
    gradient: Floats,
    mean: Floats,
    square: Floats,
    left: Floats,
    right: Floats,
    right_transposed: Floats,
    scratch: Floats,
    ramps: Offsets,
    numbers: Floats,
) -> None:
    """Adam on `left.T @ gradient @ right`, with the step turned back."""
    symbols, hidden, width = weights.shape
    units, lines, left_lines = ramps[0], ramps[1], ramps[2]
    rows, inner, outputs = lines[:hidden], units[:hidden], units[: right.shape[1]]
    for x in range(symbols):
        g = gradient[x]
        product(scratch, rows, left[x], units, left_lines[:hidden], g, lines, width, False)
        product(g, rows, scratch, rows, outputs, right[x], lines, width, False)
        adam_direction(g, mean[x], square[x], numbers)
        product(scratch, rows, left[x], left_lines, inner, g, lines, width, False)
        product(g, rows, scratch, rows, outputs, right_transposed[x], lines, width, False)
        _subtract(weights[x], g)
