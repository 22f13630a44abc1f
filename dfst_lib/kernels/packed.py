"""Traces as arrays of indices, end to end, which is how the kernels read them."""

from collections.abc import Sequence

import numpy as np

from dfst_lib.errors import BadInput
from dfst_lib.grid.table import MOVES, encode
from dfst_lib.grid.trace import Trace


class PackedTraces:
    """Trace i is `steps[(read, write, move), starts[i]:ends[i]]`."""

    def __init__(self, traces: Sequence[Trace], symbols: str) -> None:
        if not traces:
            raise BadInput("there are no traces")
        if any(not 0 < len(t.read) == len(t.write) == len(t.move) for t in traces):
            raise BadInput("each trace needs a step or more, and as many writes and moves as reads")
        self.traces, self.symbols = traces, symbols
        fields = zip(zip(*traces, strict=True), (symbols, symbols, MOVES), strict=True)
        self.steps = np.stack([encode("".join(field), order) for field, order in fields])
        self.lengths = np.array([trace.steps for trace in traces], dtype=np.int64)
        self.ends = self.lengths.cumsum()
        self.starts = self.ends - self.lengths
