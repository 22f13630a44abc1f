"""Which method a GPU uses, and evaluation by the scan."""

import os
import warnings
from functools import cache
from importlib.util import find_spec

import numpy as np
import torch

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.extras import require
from dfst_lib.grid.table import MOVES
from dfst_lib.kernels.fused import Stack
from dfst_lib.kernels.product import Offsets
from dfst_lib.model.scan import read_out, states_scan

VARIABLE = "DFST_GPU_METHOD"
TRITON_OUTPUTS = 128  # width + symbols + moves, as one program holds a whole matrix
SCAN_FLOATS = 2**26  # in the matrices of the steps that are scanned at once


def triton_fits(symbols: int, hidden: int) -> bool:
    return hidden + symbols + len(MOVES) <= TRITON_OUTPUTS


@cache
def _triton_starts() -> bool:
    """Triton builds its driver with a C compiler and Python's headers, which a machine may lack."""
    if not torch.cuda.is_available():
        return True  # only its interpreter can run here, which builds nothing
    try:
        from triton.runtime import driver

        driver.active.get_current_target()
    except Exception as error:
        message = (
            f"Triton cannot start ({excerpt(str(error), 120)}), so the slower torch scan is used; "
            "it needs a C compiler and Python's headers"
        )
        warnings.warn(message, DFSTWarning, stacklevel=3)
        return False
    return True


def gpu_method(symbols: int, hidden: int) -> str:
    """The name of the method: Triton's only if it is installed and can take this network."""
    chosen = os.environ.get(VARIABLE)
    if chosen not in (None, "", "scan", "triton"):
        raise BadInput(f"{VARIABLE} must be scan or triton, not {excerpt(chosen)}")
    if chosen == "triton":
        require("the Triton kernel", "gpu", "triton")
    possible = triton_fits(symbols, hidden) and find_spec("triton")
    return "triton" if possible and chosen != "scan" and _triton_starts() else "scan"


class ScanFollower:
    """As `stepping.Follower`, in torch."""

    def __init__(self, weights: Stack, traces: int, device: str = "cuda") -> None:
        symbols, hidden, _ = weights.matrices.shape
        stacked = torch.tensor(weights.matrices, device=device).mT
        self.A, self.readout = stacked[:, :hidden], stacked[:, hidden:][:, : symbols + len(MOVES)]
        self.states = torch.tensor(weights.h0[:hidden], device=device).repeat(traces, 1)
        self.window = max(SCAN_FLOATS // (traces * hidden * max(hidden, symbols)), 1)

    def follow(self, logs: np.ndarray, lengths: Offsets) -> Offsets:
        device, symbols = self.A.device, len(self.A)
        right, every = torch.tensor(lengths, device=device), torch.arange(len(logs), device=device)
        for start in range(0, longest := int(lengths.max()), self.window):
            part = logs[:, :, start : min(start + self.window, longest)]
            reads, writes, moves = torch.tensor(part, device=device).long().unbind(1)
            steps = start + torch.arange(reads.shape[1], device=device)
            reads = reads * (steps < right[:, None])  # past its end, a log holds anything
            states = states_scan(self.A, self.states, torch.nn.functional.pad(reads, (0, 1)), True)
            scores = read_out(self.readout, states[:, :-1], reads)
            write, move = (s.argmax(-1) for s in scores.split([symbols, len(MOVES)], -1))
            acts = scores.isfinite().all(-1) & states[:, 1:].isfinite().all(-1)
            acts &= scores.any(-1) | states[:, 1:].any(-1)
            wrong = ~acts | (write != writes) | (move != moves)
            right = right.minimum(torch.where(wrong, steps, longest).amin(1))
            self.states = states[every, (right - start).clamp(0, len(steps))]
        return right.cpu().numpy()
