"""Timing that is fair between methods on a machine whose speed comes and goes."""

import statistics
import time
from collections.abc import Callable, Mapping

import torch


def _seconds(call: Callable[[], object], repeats: int) -> float:
    started = time.perf_counter()
    for _ in range(repeats):
        call()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return (time.perf_counter() - started) / repeats


def milliseconds(calls: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Each call's median time. After a warm-up, the calls take turns, some 50 ms at a time."""
    for call in calls.values():
        _seconds(call, 1)
    repeats = {name: max(int(0.05 / _seconds(call, 1)), 1) for name, call in calls.items()}
    times = [{name: _seconds(calls[name], repeats[name]) for name in calls} for _ in range(rounds)]
    return {name: float(f"{1e3 * statistics.median(t[name] for t in times):.4g}") for name in calls}
