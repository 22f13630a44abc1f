"""Time one forward and backward pass, loss included, by each method, on the same traces."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch

from dfst_lib.errors import BadInput
from dfst_lib.kernels.fused import Stack
from dfst_lib.kernels.fused_autograd import fused_scores
from dfst_lib.kernels.gpu import gpu_method
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.learn.data import Dataset, expert_traces
from dfst_lib.learn.gradients import action_loss, fastest_backprop, torch_backprop
from dfst_lib.learn.rounds import require_device
from dfst_lib.model.dfst import DFST
from dfst_lib.progress import progress_bar
from dfst_lib.tasks import get_task
from dfst_studies.harness.timing import milliseconds

PAPER_TASKS = ("add2", "add10", "mult2", "mult10")
BATCH = 32
SCAN_FLOATS = 2**24  # on the CPU, the scan is timed on as many traces as fit in so many floats


def busy_model(symbols: str, hidden: int) -> DFST:
    """Dense weights under which the state neither dies nor overflows."""
    model, generator = DFST(symbols, hidden), torch.Generator().manual_seed(0)
    for weights in (model.A, model.B, model.C):
        weights.data = torch.randn(weights.shape, generator=generator) / hidden**0.5
    model.A.data = torch.linalg.qr(model.A.data).Q.contiguous()
    return model


def passes(
    data: Dataset, hidden: int, device: str = "cpu"
) -> Callable[[str, int], Callable[[], object]]:
    """Return `make(method, count)`, which builds a callable that passes over `count` traces."""
    start = Stack.of(model := busy_model(data.symbols, hidden))
    weights = [torch.tensor(array, device=device) for array in start]
    gradient = [torch.zeros_like(tensor) for tensor in weights]

    def by_autograd(picks: np.ndarray) -> object:
        (reads, writes, moves), lengths = data.padded(picks)
        scores = torch.cat(fused_scores(model, reads, lengths), dim=-1)
        return torch.autograd.grad(
            action_loss(scores, writes, moves, lengths), [*model.parameters()]
        )

    def make(method: str, count: int) -> Callable[[], object]:
        if method == "fused":
            return partial(fastest_backprop(data, weights, gradient, count), np.arange(count))
        if method == "autograd":
            return partial(by_autograd, np.arange(count))
        return partial(torch_backprop(data, weights, gradient, method), np.arange(count))

    return make


def random_batch(name: str) -> tuple[Dataset, int]:
    """A batch of a task's training traces, and the width of its network."""
    task, rng = get_task(name), np.random.default_rng(0)
    inputs = [task.sample_up_to(rng, task.train_size) for _ in range(BATCH)]
    return expert_traces(task.table, inputs), len(task.table.states) + 1


def bench_task(name: str, compiled: bool = False, device: str = "cpu") -> dict[str, float]:
    """One task's part of what `bench` returns."""
    data, hidden = random_batch(name)
    longest = int(data.lengths.max())
    if device == "cuda" and gpu_method(len(data.symbols), hidden) != "triton":
        raise BadInput(f"the Triton kernel is missing or turned off, or {name} is too wide for it")
    few = BATCH if device == "cuda" else min(max(SCAN_FLOATS // (longest * hidden**2), 1), BATCH)
    methods = ["fused", "loop", "scan"] + ["autograd"] * (device == "cpu") + ["compiled"] * compiled
    if compiled:
        torch.compiler.reset()  # after a few shapes it would silently stop compiling
    with one_fast_thread():
        make = passes(data, hidden, device)
        calls = {method: make(method, few if method == "scan" else BATCH) for method in methods}
        times = milliseconds(calls, wall=device == "cuda")
    # The scan's work follows the padded batch: its traces times the longest of them.
    times["scan"] *= BATCH * longest / (few * int(data.lengths[:few].max()))
    sizes = {"batch": BATCH, "steps": int(data.ends[-1]), "hidden": hidden, "scan_traces": few}
    return {f"{method}_ms": round(value, 4) for method, value in times.items()} | sizes


def bench(
    task: str | Sequence[str] | None = None,
    *,
    compiled: bool = False,
    device: str = "cpu",
    progress: bool = False,
) -> dict[str, dict[str, float]]:
    """Milliseconds a pass on one thread, by task: `fused_ms`, `loop_ms`, `scan_ms` and more.

    `fused_ms` is the kernel as training calls it (on CUDA, the Triton kernel). On the CPU,
    `autograd_ms` is that kernel as a torch function. If `scan_traces` is less than `batch`, the
    scan was timed on that many traces and scaled up. `compiled` adds the compiled loop.
    """
    require_device(device)
    names = [task] if isinstance(task, str) else task or PAPER_TASKS
    for name in names:
        get_task(name)
    bar = progress_bar(progress, iterable=names, desc="timing")
    return {name: bench_task(name, compiled, device) for name in bar}
