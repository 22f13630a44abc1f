"""Make the most of a device: bfloat16 where it is fast, and whole steps replayed on a GPU."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from sysconfig import get_path

import torch
from torch import Tensor


@cache
def _cpu_has_bfloat16() -> bool:
    """Without these instructions bfloat16 is emulated, and far slower than float32."""
    found: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return any(found.get(name) for name in ("avx512_bf16", "amx_bf16"))


def mixed_precision(device: str | torch.device) -> torch.autocast:
    kind = torch.device(device).type
    fast = torch.cuda.is_bf16_supported(False) if kind == "cuda" else _cpu_has_bfloat16()
    # A CUDA graph must record each cast of a weight, so none may come from the cache.
    return torch.autocast(kind, torch.bfloat16, enabled=fast, cache_enabled=kind == "cpu")


def can_compile(device: str) -> bool:
    """Whether `torch.compile` has its tools here. TORCHDYNAMO_DISABLE=1 turns it off anyway."""
    tools = which("g++") and Path(get_path("include"), "Python.h").exists()
    return bool(sys.platform == "linux" and tools and (device == "cpu" or find_spec("triton")))


class Replayed:
    """A function of tensors, run on a GPU as one CUDA graph for each set of their shapes.

    A small network's step is otherwise all launch time. The function must return nothing, keep its
    effects in tensors that outlive it, and never read a value back from the device.
    """

    WARM_UP = 2  # ordinary calls for each set of shapes, in which libraries set themselves up

    def __init__(self, function: Callable[..., None]) -> None:
        self.function, self.stream = function, torch.cuda.Stream()
        self.pool = torch.cuda.graph_pool_handle()
        self.calls: Counter[tuple[torch.Size, ...]] = Counter()
        self.graphs: dict[tuple[torch.Size, ...], tuple[torch.cuda.CUDAGraph, list[Tensor]]] = {}

    def __call__(self, *tensors: Tensor) -> None:
        shapes = tuple(tensor.shape for tensor in tensors)
        if shapes not in self.graphs:
            inputs = [tensor.to("cuda", copy=True) for tensor in tensors]
            self.calls[shapes] += 1
            if self.calls[shapes] <= self.WARM_UP:
                self.stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self.stream):
                    self.function(*inputs)
                torch.cuda.current_stream().wait_stream(self.stream)
                return
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, self.pool, self.stream, "thread_local"):
                self.function(*inputs)
            self.graphs[shapes] = graph, inputs
        graph, inputs = self.graphs[shapes]
        for place, tensor in zip(inputs, tensors, strict=True):
            place.copy_(tensor, non_blocking=True)
        graph.replay()
