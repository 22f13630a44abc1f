"""The ways to compute a linear DFST's scores on whole traces, and the choice between them."""

from collections.abc import Callable

import torch
from jaxtyping import Float, Int
from torch import Tensor

from dfst_lib.errors import BadInput
from dfst_lib.extras import require
from dfst_lib.kernels.fused_autograd import FusedScores
from dfst_lib.kernels.gpu import gpu_method
from dfst_lib.model.scan import read_out, states_loop, states_scan

METHODS = ("fused", "loop", "scan", "compiled", "triton")


def _triton_states() -> Callable[..., Tensor]:
    require("the Triton kernel", "gpu", "triton")
    from dfst_lib.kernels.triton_kernels import TritonStates

    return TritonStates.apply


def stacked_scores(
    matrices: Float[Tensor, "read out from"],
    h0: Float[Tensor, "state"],
    reads: Int[Tensor, "batch time"],
    lengths: Int[Tensor, "batch"],
    method: str | None = None,
) -> Float[Tensor, "batch time score"]:
    """`DFST.forward` as a function of the stacked weights."""
    fusable = matrices.is_cpu and matrices.dtype == torch.float32
    on_gpu = matrices.is_cuda and matrices.dtype == torch.float32
    fallback = gpu_method(len(matrices), len(h0)) if on_gpu else "scan"
    method = method or ("fused" if fusable else fallback)
    if method not in METHODS:
        raise BadInput(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if method == "fused":
        if not fusable:
            raise BadInput("the fused kernel needs float32 weights on the CPU")
        return FusedScores.apply(matrices, h0, reads, lengths)
    A, readout = matrices[:, : len(h0)], matrices[:, len(h0) :]
    within = torch.arange(reads.shape[1], device=reads.device) < lengths.to(reads.device)[:, None]
    # Padding reads an extra symbol whose matrices are zero. Under a real symbol's matrix the
    # state could overflow there, and 0 * inf would then spoil the gradient.
    padded = torch.cat([A, torch.zeros_like(A[:1])]), h0, reads.where(within, len(A))
    if method == "triton":
        states = _triton_states()(A, h0, reads, lengths)
    elif method == "scan":
        states = states_scan(*padded)
    else:
        states = states_loop(*padded, compiled=method == "compiled")
    return read_out(readout, states, reads) * within[..., None]
