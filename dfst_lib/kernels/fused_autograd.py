"""The fused CPU kernel as a differentiable torch function."""

from typing import Any

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor

from dfst_lib.kernels import fused


def to_stack(matrices: Float[Tensor, "read out from"], h0: Float[Tensor, "state"]) -> fused.Stack:
    """A copy of the stacked [A; B; C] and `h0` in the kernels' layout."""
    symbols, outputs, hidden = matrices.shape
    stack = fused.Stack.zeros(symbols, hidden)
    stack.matrices[:, :, :outputs] = matrices.detach().mT.cpu().numpy()
    stack.h0[:hidden] = h0.detach().cpu().numpy()
    return stack


class FusedScores(torch.autograd.Function):
    """Scores `[batch, time, write | move]`. Steps past a trace's length are never computed."""

    @staticmethod
    def forward(
        ctx: Any,
        matrices: Float[Tensor, "read out from"],
        h0: Float[Tensor, "state"],
        reads: Int[Tensor, "batch time"],
        lengths: Int[Tensor, "batch"],
    ) -> Float[Tensor, "batch time score"]:
        symbols, outputs, hidden = matrices.shape
        batch, time = reads.shape
        ctx.weights = to_stack(matrices, h0)
        ctx.tape = tape = fused.Tape.allocate(symbols, hidden, batch, int(lengths.sum()))
        starts = np.arange(batch, dtype=np.int64) * time
        fused.plan(tape, reads.to(torch.uint8).flatten().numpy(), starts, starts + lengths.numpy())
        fused.forward(tape, ctx.weights)
        scores = np.zeros((batch * time, outputs - hidden), dtype=np.float32)
        scores[tape.steps[batch:]] = tape.values[batch:, hidden:outputs]
        return torch.from_numpy(scores.reshape(batch, time, -1))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, score_adjoints: Tensor) -> tuple[Tensor, Tensor, None, None]:
        tape, batch = ctx.tape, len(score_adjoints)
        symbols, hidden, _ = ctx.weights.matrices.shape
        outputs = hidden + score_adjoints.shape[-1]
        tape.adjoints[:] = 0
        by_step = score_adjoints.flatten(0, 1).numpy()
        tape.adjoints[batch:, hidden:outputs] = by_step[tape.steps[batch:]]
        gradient = fused.Stack.zeros(symbols, hidden)
        fused.backward(tape, ctx.weights, gradient)
        matrices, h0 = map(torch.from_numpy, gradient)
        return matrices[:, :, :outputs].mT, h0[:hidden], None, None
