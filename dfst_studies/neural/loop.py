"""The training loop of the studies' networks: any model, on a CPU or a GPU, resumable."""

import json
import math
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from shutil import which
from sysconfig import get_path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from dfst_lib.errors import BadInput
from dfst_lib.files import check_version, write_atomic
from dfst_lib.learn.rounds import Diverged, require_device
from dfst_lib.progress import progress_bar
from dfst_studies.neural.optimizer import Optimizer, Recipe

FORMAT_VERSION = 1
CHECKPOINT_SECONDS = 120.0

#: Makes the batch of a step. Its generator depends on the seed and the round, so a run can resume.
Batches = Callable[[int, np.random.Generator], Sequence[Tensor | np.ndarray]]


@dataclass
class History:
    """What training has done so far. `dataclasses.asdict` turns it into JSON for a record."""

    step: int = 0
    seconds: float = 0.0  #: of training alone: CPU time on a CPU, wall time on a GPU
    losses: list[list[float]] = field(default_factory=list)  #: [step, mean loss] of each round
    curve: list[dict[str, Any]] = field(default_factory=list)  #: what `watch` returned, with "step"


@cache
def _cpu_has_bfloat16() -> bool:
    """Without these instructions bfloat16 is emulated, and far slower than float32."""
    found: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()
    return any(found.get(name) for name in ("avx512_bf16", "amx_bf16"))


def mixed_precision(device: str | torch.device) -> torch.autocast:
    """A context that computes in bfloat16, if this device has instructions for it."""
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


def _save(path: Path, tensors: dict[str, Tensor], history: History, device: str) -> None:
    random_state = (torch.cuda if device == "cuda" else torch).get_rng_state()
    tensors = tensors | {f"random.{device}": random_state}
    copies = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    notes = {"format_version": str(FORMAT_VERSION), "history": json.dumps(asdict(history))}
    write_atomic(path, save(copies, notes))


def _resume(path: Path, tensors: dict[str, Tensor], device: str) -> History:
    try:
        with safe_open(path, "pt") as file, torch.no_grad():
            check_version(path, int(file.metadata()["format_version"]), FORMAT_VERSION)
            for name, tensor in tensors.items():
                tensor.copy_(file.get_tensor(name))
            if (name := f"random.{device}") in list(file.keys()):
                (torch.cuda if device == "cuda" else torch).set_rng_state(file.get_tensor(name))
            return History(**json.loads(file.metadata()["history"]))
    except (SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise BadInput(f"{path} is not a checkpoint of this run ({error}); delete it") from None


def fit(
    model: nn.Module,
    loss: Callable[..., Tensor],
    batches: Batches,
    recipe: Recipe,
    *,
    seed: int = 0,
    device: str = "cpu",
    rounds: int = 20,
    watch: Callable[[int], dict[str, Any]] | None = None,
    checkpoint: Path | None = None,
    mixed: bool = True,
    replay: bool = True,
    progress: bool = False,
    until: int | None = None,
    optimizer_class: type[Optimizer] = Optimizer,
) -> History:
    """Minimise `loss(*batch)` over `model`, already on `device`, and leave it in eval mode.

    The steps are split into `rounds`. After each, `watch(step)` may measure the model, and what it
    returns goes into the history's curve. Training resumes from `checkpoint`, if that exists.
    It holds the trained parameters and the buffers, so keep any state that lasts from step to step
    in buffers, and change it in place. `mixed` allows bfloat16. With `until`, training stops
    after that step of the recipe, and saves the checkpoint.

    With `replay`, steps on a GPU are `Replayed`: batches must come in few shapes, `loss` must not
    read values back (no `item`, no boolean indexing), and its Python runs only the first times.

    Raises `Diverged` if the loss stops being finite, and `BadInput` for another run's checkpoint.
    """
    require_device(device)
    torch.manual_seed(seed)
    optimizer = optimizer_class(model, recipe)
    share, total = torch.zeros((), device=device), torch.zeros((), device=device)

    def take_step(*batch: Tensor) -> None:
        with mixed_precision(device) if mixed else nullcontext():
            value = loss(*(tensor.to(device) for tensor in batch))
        total.add_(value.detach())
        optimizer.step(
            torch.autograd.grad(value, optimizer.parameters, materialize_grads=True), share
        )

    trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
    tensors = trained | dict(model.named_buffers())
    tensors |= {f"optimizer.{name}": tensor for name, tensor in optimizer.state.items()}
    resuming = checkpoint is not None and checkpoint.exists()
    history = _resume(checkpoint, tensors, device) if checkpoint and resuming else History()
    run = Replayed(take_step) if device == "cuda" and replay else take_step
    clock = time.perf_counter if device == "cuda" else time.process_time
    length, saved_at = -(-recipe.steps // rounds), time.monotonic()
    last = recipe.steps if until is None else until
    with progress_bar(progress, desc="training", total=last, initial=history.step) as bar:
        while history.step < last:
            steps = range(history.step, min(history.step + length, last))
            rng, started = np.random.default_rng([seed, steps.start]), clock()
            model.train()
            total.zero_()
            for step in steps:
                share.fill_(recipe.relative_rate(step))
                run(*map(torch.as_tensor, batches(step, rng)))
                bar.update()
            if not math.isfinite(mean := total.item() / len(steps)):
                raise Diverged(f"training diverged before step {steps.stop:,}; try a lower rate")
            history.step = steps.stop
            history.seconds = round(history.seconds + clock() - started, 3)
            history.losses.append([history.step, float(f"{mean:.4g}")])
            if watch:
                model.eval()
                optimizer.swap_average()
                with torch.no_grad():
                    history.curve.append({"step": history.step, **watch(history.step)})
                optimizer.swap_average()
            due = resuming or time.monotonic() - saved_at > CHECKPOINT_SECONDS
            if checkpoint and (due or history.step == until):
                _save(checkpoint, tensors, history, device)
                resuming, saved_at = True, time.monotonic()  # a long run saves every round
    optimizer.swap_average()
    model.eval()
    return history
