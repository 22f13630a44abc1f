"""The one training loop of the studies: any model, any device, resumable."""

import json
import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from dfst_lib.errors import BadInput
from dfst_lib.files import check_version, write_atomic
from dfst_lib.learn.module_optimizer import Optimizer, Recipe
from dfst_lib.learn.trainer import Diverged, require_device
from dfst_lib.progress import progress_bar
from dfst_studies.neural.devices import Replayed, mixed_precision

FORMAT_VERSION = 1
CHECKPOINT_SECONDS = 120.0

#: From the step and a generator that depends on nothing but the seed and the round, a batch.
Batches = Callable[[int, np.random.Generator], Sequence[Tensor | np.ndarray]]


@dataclass
class History:
    """A run so far. `asdict` of it can go in a record."""

    step: int = 0
    seconds: float = 0.0  #: of training alone: CPU time on a CPU, wall time on a GPU
    losses: list[list[float]] = field(default_factory=list)  #: [step, mean loss] of each round
    curve: list[dict[str, Any]] = field(default_factory=list)  #: what `watch` returned, with "step"


def _random_state(device: str) -> Tensor:
    return torch.cuda.get_rng_state() if device == "cuda" else torch.get_rng_state()


def _save(path: Path, tensors: dict[str, Tensor], history: History, device: str) -> None:
    tensors = tensors | {f"random.{device}": _random_state(device)}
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
) -> History:
    """Minimise `loss(*batch)` over `model`, already on `device`, and leave it in eval mode.

    After each round `watch(step)` measures the model.
    A `checkpoint` file holds the trained parameters and the buffers, so state that lasts from
    step to step belongs in buffers, changed in place. `mixed` allows bfloat16.

    With `replay`, steps on a GPU are `Replayed`: batches must come in few shapes, `loss` must not
    read values back (no `item`, no boolean indexing), and its Python runs only the first times.
    """
    require_device(device)
    torch.manual_seed(seed)
    optimizer = Optimizer(model, recipe)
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
    with progress_bar(progress, desc="training", total=recipe.steps, initial=history.step) as bar:
        while history.step < recipe.steps:
            steps = range(history.step, min(history.step + length, recipe.steps))
            rng, started = np.random.default_rng([seed, steps.start]), clock()
            model.train()
            total.zero_()
            for step in steps:
                share.fill_(recipe.share(step))
                run(*map(torch.as_tensor, batches(step, rng)))
                bar.update()
            if not math.isfinite(mean := total.item() / len(steps)):
                raise Diverged(f"training diverged before step {steps.stop:,}; try a lower rate")
            history.step, history.seconds = (
                steps.stop,
                round(history.seconds + clock() - started, 3),
            )
            history.losses.append([history.step, float(f"{mean:.4g}")])
            if watch:
                model.eval()
                optimizer.swap_average()
                with torch.no_grad():
                    history.curve.append({"step": history.step, **watch(history.step)})
                optimizer.swap_average()
            if checkpoint and (resuming or time.monotonic() - saved_at > CHECKPOINT_SECONDS):
                _save(checkpoint, tensors, history, device)
                resuming, saved_at = True, time.monotonic()  # a long run saves every round
    optimizer.swap_average()
    model.eval()
    return history
