"""Attention along the paths of a prefix tree, and SwiGLU's gate, each as one pass on a CPU."""

from typing import Any

import numpy as np
import torch
from numba import njit
from numpy import ndarray
from torch import Tensor
from torch.autograd import Function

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
    """From `[node, 3, head, feature]` queries, keys and values to `[path, head, feature]`.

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
    """`silu(both[:, 0]) * both[:, 1]`"""

    @staticmethod
    def forward(ctx: Any, both: Tensor) -> Tensor:
        ctx.kept = both.detach().numpy(), both[:, 0].sigmoid().numpy()
        return torch.from_numpy(_gate(*ctx.kept))

    @staticmethod
    def backward(ctx: Any, *back: Tensor) -> Tensor:
        return torch.from_numpy(_gate_back(*ctx.kept, back[0].contiguous().numpy()))
