"""The fused recurrence for a GPU, in Triton: one program walks one trace, forward or backward.

Importing this module needs the `gpu` extra. With TRITON_INTERPRET=1 it runs on the CPU.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from jaxtyping import Float, Int
from torch import Tensor

from dfst_lib.errors import BadInput

MAX_HIDDEN = 256  # a program holds a whole matrix


@triton.jit
def _walk(
    matrices: "Any",
    reads: "Any",
    lengths: "Any",
    vectors: "Any",
    time: "Any",
    hidden: "Any",
    BACKWARD: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    """Forward: v[t+1] = M[x[t]] v[t]. Backward: v[t] += M[x[t]] v[t+1]. Both in place."""
    trace = tl.program_id(0).to(tl.int64)
    units = tl.arange(0, BLOCK)
    inside = units < hidden
    entries, entry_inside = (
        units[:, None] * hidden + units[None, :],
        inside[:, None] & inside[None, :],
    )
    own = vectors + trace * time * hidden + units
    left = tl.load(lengths + trace) - 1  # steps that lead to another state of this trace
    step = tl.maximum(left, 0) if BACKWARD else left * 0
    vector = tl.load(own + step * hidden, mask=inside, other=0.0)
    while left > 0:
        after = step - 1 if BACKWARD else step + 1
        symbol = tl.load(reads + trace * time + tl.minimum(step, after))
        matrix = tl.load(
            matrices + symbol * hidden * hidden + entries, mask=entry_inside, other=0.0
        )
        vector = tl.sum(matrix * vector[None, :], axis=1)
        if BACKWARD:
            vector += tl.load(own + after * hidden, mask=inside, other=0.0)
        tl.store(own + after * hidden, vector, mask=inside)
        step = after
        left -= 1


def _launch(
    matrices: Tensor, reads: Tensor, lengths: Tensor, vectors: Tensor, backward: bool
) -> None:
    batch, time, hidden = vectors.shape
    block = triton.next_power_of_2(hidden)
    arguments = matrices.contiguous(), reads, lengths, vectors, time, hidden, backward, block
    _walk[(batch,)](*arguments, num_warps=min(max(block // 16, 1), 16))


class TritonStates(torch.autograd.Function):
    """The state before each step, and zeros past each trace's length."""

    @staticmethod
    def forward(
        ctx: Any,
        A: Float[Tensor, "symbol state state"],
        h0: Float[Tensor, "state"],
        reads: Int[Tensor, "batch time"],
        lengths: Int[Tensor, "batch"],
    ) -> Float[Tensor, "batch time state"]:
        if len(h0) > MAX_HIDDEN or A.dtype != torch.float32:
            raise BadInput(f"the Triton kernel needs float32, and a width of at most {MAX_HIDDEN}")
        reads, lengths = reads.contiguous(), lengths.to(reads.device).contiguous()
        states = h0.new_zeros(*reads.shape, len(h0))
        states[:, 0] = h0
        _launch(A, reads, lengths, states, backward=False)
        ctx.save_for_backward(A, reads, lengths, states)
        return states

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, state_adjoints: Tensor) -> tuple[Tensor, Tensor, None, None]:
        A, reads, lengths, states = ctx.saved_tensors
        within = torch.arange(reads.shape[1], device=reads.device) < lengths[:, None]
        adjoints = (state_adjoints * within[..., None]).contiguous()
        _launch(A.mT, reads, lengths, adjoints, backward=True)
        # Each symbol's gradient is one product over the steps that read it.
        read = torch.nn.functional.one_hot(reads[:, :-1], len(A)).to(A.dtype)
        by_symbol = (read[..., None] * adjoints[:, 1:, None]).flatten(2).flatten(0, 1)
        gradient = by_symbol.T @ states[:, :-1].flatten(0, 1)
        return gradient.view_as(A), adjoints[:, 0].sum(0), None, None
