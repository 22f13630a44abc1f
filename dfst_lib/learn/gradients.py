"""The loss on a batch and its gradient: by a fused kernel, or by torch on any device."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import one_hot

from dfst_lib.grid.table import MOVES
from dfst_lib.kernels import fused
from dfst_lib.kernels.gpu import gpu_method
from dfst_lib.learn.data import Dataset
from dfst_lib.model.scan import stacked_scores

#: Given the indices of some traces, overwrites the gradient and returns the loss. On a GPU that is
#: a tensor, as reading its value would make the host wait.
Backprop = Callable[[NDArray[np.int64]], float | Tensor]


def action_loss(scores: Tensor, writes: Tensor, moves: Tensor, lengths: Tensor) -> Tensor:
    """The mean squared error of `[batch, time, write | move]` against one-hot actions."""
    count = scores.shape[-1]
    targets = one_hot(writes, count) + one_hot(moves + (count - len(MOVES)), count)
    within = torch.arange(scores.shape[1], device=scores.device) < lengths[:, None]
    return ((scores - targets) * within[..., None]).square().sum() / (lengths.sum() * count)


def fastest_backprop(
    data: Dataset, weights: list[Tensor], gradient: list[Tensor], batch: int
) -> Backprop:
    """By the fused kernel of the weights' device, or else by the scan; for up to `batch` traces."""
    (symbols, hidden, _), starts, lengths = weights[0].shape, data.starts, data.lengths
    if weights[0].is_cpu:
        tape = fused.Tape.allocate(symbols, hidden, batch, batch * int(lengths.max()))
        stacks = [fused.Stack(*(t.numpy() for t in pair)) for pair in (weights, gradient)]
        on_cpu = partial(fused.loss_and_gradient, tape, *stacks, data.steps)
        return lambda picks: on_cpu(starts[picks], data.ends[picks])
    if gpu_method(symbols, hidden) == "scan":
        return torch_backprop(data, weights, gradient, "scan")
    from dfst_lib.kernels.triton_fused import loss_and_gradient

    steps = torch.tensor(data.steps, device=weights[0].device).contiguous()
    return lambda picks: loss_and_gradient(weights, gradient, steps, starts[picks], lengths[picks])


def torch_backprop(
    data: Dataset, weights: list[Tensor], gradient: list[Tensor], method: str
) -> Backprop:
    """By autograd, through any of `DFST.forward`'s methods."""
    symbols, hidden, _ = weights[0].shape

    def backprop(picks: NDArray[np.int64]) -> float | Tensor:
        (reads, writes, moves), lengths = (
            t.to(weights[0].device, non_blocking=True) for t in data.padded(picks)
        )
        matrices, h0 = leaves = [tensor.detach().requires_grad_() for tensor in weights]
        stacked = matrices[:, :, : hidden + symbols + len(MOVES)].mT
        scores = stacked_scores(stacked, h0[:hidden], reads, lengths, method)
        loss = action_loss(scores, writes, moves, lengths)
        for target, value in zip(gradient, torch.autograd.grad(loss, leaves), strict=True):
            target.copy_(value)
        return loss.item() if loss.is_cpu else loss.detach()

    return backprop
