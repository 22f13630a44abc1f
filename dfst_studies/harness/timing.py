"""Timing that is fair between methods on a machine whose speed comes and goes."""

import statistics
import time
from collections.abc import Callable, Mapping

import torch

TURN = 0.05  # seconds


def _seconds(call: Callable[[], object], clock: Callable[[], float]) -> float:
    """The mean time of a call, over one turn."""
    started, end, count = clock(), time.perf_counter() + TURN, 0
    while not count or time.perf_counter() < end:
        call()
        if torch.cuda.is_initialized():
            torch.cuda.synchronize()
        count += 1
    return (clock() - started) / count


def milliseconds(
    calls: Mapping[str, Callable[[], object]], rounds: int = 7, wall: bool = False
) -> dict[str, float]:
    """Each call's median time, as the calls take turns after a warm-up.

    It is this thread's CPU time, which other programs disturb least. Work on more threads, or
    on a GPU, needs the `wall` clock.
    """
    clock = time.perf_counter if wall else time.thread_time
    times = [{name: _seconds(calls[name], clock) for name in calls} for _ in range(1 + rounds)][1:]
    return {name: float(f"{1e3 * statistics.median(t[name] for t in times):.4g}") for name in calls}
