"""The differentiable finite-state transducer."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from dfst_lib.errors import BadInput
from dfst_lib.extras import require
from dfst_lib.grid.table import BLANK, MAX_SYMBOLS, MOVES
from dfst_lib.kernels.fused import Stack
from dfst_lib.kernels.fused_autograd import FusedScores, to_stack
from dfst_lib.kernels.gpu import gpu_method
from dfst_lib.model.scan import read_out, states_loop, states_scan

METHODS = ("fused", "loop", "scan", "compiled", "triton")
MAX_HIDDEN = 1024


class Scores(NamedTuple):
    """An action is the argmax of each."""

    write: Float[Tensor, "batch time symbol"]
    move: Float[Tensor, "batch time 5"]


class DFST(nn.Module):
    """On reading x in state h: the next state is A[x] h, and the scores are B[x] h and C[x] h.

    A new model has the paper's starting point: A = identity and B = C = 0.

    >>> DFST("λ+01", hidden=12).parameter_count
    1020
    """

    def __init__(self, symbols: str, hidden: int, seed: int = 0) -> None:
        super().__init__()
        if BLANK not in symbols or not len(set(symbols)) == len(symbols) <= MAX_SYMBOLS:
            raise BadInput(f"symbols must be at most {MAX_SYMBOLS}, distinct, and include {BLANK}")
        if not 1 <= hidden <= MAX_HIDDEN:
            raise BadInput(f"hidden must be from 1 to {MAX_HIDDEN}, not {hidden}")
        self.symbols, self.hidden, count = symbols, hidden, len(symbols)
        self.A = nn.Parameter(torch.eye(hidden).repeat(count, 1, 1))  # [read, to, from]
        self.B = nn.Parameter(torch.zeros(count, count, hidden))  # [read, write, from]
        self.C = nn.Parameter(torch.zeros(count, len(MOVES), hidden))  # [read, move, from]
        h0 = torch.randn(hidden, generator=torch.Generator().manual_seed(seed))
        self.h0 = nn.Parameter(h0 / h0.norm())

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def forward(
        self,
        reads: Int[Tensor, "batch time"],
        lengths: Int[Tensor, "batch"] | None = None,
        method: str | None = None,
    ) -> Scores:
        """The scores at every step of a batch of traces, and zeros past each trace's length.

        `method` is "fused" (the default for float32 on the CPU), "scan", "triton", "loop" or
        "compiled" (the loop under `torch.compile`, which needs a C++ compiler). On a GPU,
        `gpu_method` gives the default.
        """
        if reads.ndim != 2 or not reads.numel():
            raise BadInput(f"reads must have the shape [batch, time], not {list(reads.shape)}")
        if reads.min() < 0 or reads.max() >= len(self.symbols):
            raise BadInput(f"reads must be symbol indices from 0 to {len(self.symbols) - 1}")
        batch, time = reads.shape
        lengths = torch.full((batch,), time) if lengths is None else lengths
        if lengths.shape != (batch,) or lengths.min() < 0 or lengths.max() > time:
            raise BadInput(f"lengths must be {batch} numbers from 0 to {time}")
        scores = stacked_scores(self.stacked(), self.h0, reads.long(), lengths.long(), method)
        return Scores(*scores.split([len(self.symbols), len(MOVES)], dim=-1))

    def stacked(self) -> Float[Tensor, "read out from"]:
        """[A; B; C] for each symbol."""
        return torch.cat([self.A, self.B, self.C], dim=1)

    def to_stack(self) -> Stack:
        """A copy of the weights in the kernels' layout."""
        return to_stack(self.stacked(), self.h0)

    @classmethod
    def from_stack(cls, symbols: str, matrices: Tensor, h0: Tensor) -> "DFST":
        """The inverse of `to_stack`, on the CPU."""
        model = cls(symbols, hidden := matrices.shape[1])
        sizes = [hidden, len(symbols), len(MOVES)]
        A, B, C = matrices[:, :, : sum(sizes)].mT.split(sizes, dim=1)
        model.load_state_dict({"A": A, "B": B, "C": C, "h0": h0[:hidden]})
        return model

    def extra_repr(self) -> str:
        return f"symbols={self.symbols!r}, hidden={self.hidden}"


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
