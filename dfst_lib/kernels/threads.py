"""The processor's settings under which training is fast, and gives the same weights each time."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from threadpoolctl import threadpool_limits


@contextmanager
def one_fast_thread() -> Iterator[None]:
    """One thread, so that sums have one order; and no denormals, which some CPUs crawl through."""
    threads, flushing = torch.get_num_threads(), np.float32(2e-38) / np.float32(8) == 0
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with threadpool_limits(1):
            yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(bool(flushing))
