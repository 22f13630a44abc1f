"""Time and memory of the three methods, against the length of the traces and the width."""

import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from dfst_lib.grid.table import MOVES, decode
from dfst_lib.grid.trace import Trace
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.learn.data import Dataset
from dfst_studies.dfst.bench import passes
from dfst_studies.harness.timing import milliseconds

SYMBOLS = "λ+0123456789"
METHODS = ("fused", "loop", "scan")


def _held_megabytes(make: Callable[[], Callable[[], object]]) -> float:
    """What a pass holds between forward and backward: autograd's tensors, or the kernel's tape."""
    saved: dict[int, int] = {}

    def note(tensor: torch.Tensor) -> torch.Tensor:
        saved[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    tracemalloc.start()  # sees NumPy's arrays, but not torch's
    call = make()
    tape = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        call()
    return round((tape + sum(saved.values())) / 2**20, 3)


def scaling_point(length: int, hidden: int, batch: int) -> dict[str, dict[str, float]]:
    """One pass over `batch` random traces that all have this length, so that none is padded."""
    rng = np.random.default_rng(0)

    def text(symbols: str) -> str:
        return decode(rng.integers(len(symbols), size=length, dtype=np.uint8), symbols)

    data = Dataset(
        [Trace(text(SYMBOLS), text(SYMBOLS), text(MOVES)) for _ in range(batch)], SYMBOLS
    )
    with one_fast_thread():
        make = passes(data, hidden)
        times = milliseconds({method: make(method, batch) for method in METHODS}, rounds=3)
        memory = {m: _held_megabytes(partial(make, m, batch)) for m in METHODS}
    return {"ms": times, "megabytes": memory}
