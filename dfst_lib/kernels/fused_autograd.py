"""The fused CPU kernel as a differentiable torch function, for a training loop of your own."""

from typing import Any

import numpy as np
import torch
from jaxtyping import Int
from torch import Tensor

from dfst_lib.errors import BadInput
from dfst_lib.grid.table import MOVES
from dfst_lib.kernels import fused
from dfst_lib.model.controller import Scores, checked_lengths, defining_class
from dfst_lib.model.dfst import DFST


def fused_scores(
    model: DFST, reads: Int[Tensor, "batch time"], lengths: Int[Tensor, " batch"] | None = None
) -> Scores:
    """The same as `model(reads, lengths)`, several times faster."""
    if defining_class(model) is not DFST or not model.A.is_cpu or model.A.dtype != torch.float32:
        raise BadInput("the fused kernel needs a linear DFST with float32 weights on the CPU")
    batch = reads, checked_lengths(model, reads, lengths)
    scores = _Fused.apply(model.stacked(), model.h0, fused.Stack.of(model), *batch)
    return Scores(*scores.split([len(model.symbols), len(MOVES)], dim=-1))


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        matrices, _, ctx.weights, reads, lengths = arguments
        (symbols, outputs, hidden), (batch, time) = matrices.shape, reads.shape
        ctx.tape = tape = fused.Tape.allocate(symbols, hidden, batch, int(lengths.sum()))
        starts = np.arange(batch, dtype=np.int64) * time
        fused.plan(tape, reads.to(torch.uint8).flatten().numpy(), starts, starts + lengths.numpy())
        fused.forward(tape, ctx.weights)
        scores = np.zeros((batch * time, outputs - hidden), dtype=np.float32)
        scores[tape.steps[batch:]] = tape.values[batch:, hidden:outputs]
        return torch.from_numpy(scores.reshape(batch, time, -1))

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, errors: Tensor) -> tuple[Tensor | None, ...]:
        tape, batch, hidden = ctx.tape, len(errors), ctx.weights.matrices.shape[1]
        outputs = hidden + errors.shape[-1]
        tape.adjoints[:] = 0
        tape.adjoints[batch:, hidden:outputs] = errors.flatten(0, 1).numpy()[tape.steps[batch:]]
        gradient = fused.Stack(*map(np.zeros_like, ctx.weights))
        fused.backward(tape, ctx.weights, gradient)
        matrices, h0 = map(torch.from_numpy, gradient)
        return matrices[:, :, :outputs].mT, h0[:hidden], None, None, None
