"""Where the time goes: the optimiser's share, the share of the core's peak, and evaluation."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from dfst_lib.api.sources import task_dataset
from dfst_lib.grid.run import TableRun
from dfst_lib.grid.table import MOVES, encode
from dfst_lib.kernels.fused import kernel
from dfst_lib.kernels.product import Floats, Offsets, aligned_zeros, product
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.generalisation import find_mistake
from dfst_lib.learn.planning import new_trainer
from dfst_lib.learn.trainer import Trainer
from dfst_lib.model.dfst import DFST
from dfst_lib.model.onehot import table_to_dfst
from dfst_lib.tasks import get_task
from dfst_studies.dfst.bench import BATCH, passes
from dfst_studies.harness.timing import milliseconds


@kernel
def _products(out: Floats, square: Floats, rows: Offsets, units: Offsets, count: int) -> None:
    for _ in range(count):
        product(out, rows[:48], square, rows, units, square, rows, len(units), False)


def training_costs(name: str) -> dict[str, float]:
    """Milliseconds in a step of the fast recipe, and GFLOP/s of the kernel beside two peaks.

    The peaks are a large `torch.mm`, and our own product on matrices that stay in the L1 cache.
    """
    task = get_task(name)
    trainer = new_trainer(task, data := task_dataset(task))
    assert isinstance(trainer, Trainer) and trainer.config.refresh
    hidden, period = trainer.config.hidden, trainer.config.refresh
    steps = np.arange(period) + trainer.config.steps // period // 2 * period  # one change of basis
    batches, optimizer = trainer.batches(steps), trainer.optimizer
    sample = task_dataset(task, sampler="random")
    batch = Dataset(sample.traces[-BATCH:], data.symbols)
    large, small, units = torch.rand(1024, 1024), aligned_zeros(64, 64), np.arange(64)
    small[:] = np.random.default_rng(0).random((64, 64))

    def train() -> None:
        for step, picks in zip(steps.tolist(), batches, strict=True):
            trainer.backprop(picks)
            optimizer.step(step, 1e-5)

    with one_fast_thread():
        calls: dict[str, Callable[[], object]] = {
            "step": train,
            "backprop": lambda: [trainer.backprop(picks) for picks in batches],
            "fused": passes(batch, hidden)("fused", len(batch.traces)),
            "mm": partial(torch.mm, large, large),
            "l1": partial(_products, aligned_zeros(64, 64), small, units * 64, units, 1000),
        }
        times = milliseconds(calls)
    flops = 6 * int(batch.ends[-1]) * hidden * (hidden + len(data.symbols) + len(MOVES))
    work = {"fused": flops, "mm": 2 * 1024**3, "l1": 2 * 48 * 64 * 64 * 1000}
    return {f"{key}_ms": times[key] / len(steps) for key in ("step", "backprop")} | {
        f"{key}_gflops": round(count / times[key] / 1e6, 1) for key, count in work.items()
    }


@torch.no_grad()
def follow_in_torch(model: DFST, reads: list[int]) -> list[tuple[int, int]]:
    """The plain way to evaluate: a network's (write, move) at each step of one run."""
    matrices, state, actions = model.stacked().unbind(), model.h0, []
    for read in reads:
        state, writes, moves = (matrices[read] @ state).split(
            [model.hidden, len(matrices), len(MOVES)]
        )
        actions.append((int(writes.argmax()), int(moves.argmax())))
    return actions


def evaluation_costs(name: str, size: int) -> dict[str, float]:
    """Nanoseconds a step on the task's RLG inputs: on one thread, on all, and in a torch loop."""
    task, rng = get_task(name), np.random.default_rng(0)
    model = table_to_dfst(task.table)
    inputs = [task.sample(rng, size) for _ in range(10)] + list(task.hard_inputs(size))
    runs = [TableRun(task.table, text) for text in inputs]
    steps = sum(run.advance(task.step_limit(run.text)) for run in runs)
    reads = encode(TableRun(task.table, inputs[0]).record(2000).read, model.symbols).tolist()
    with one_fast_thread():
        calls: dict[str, Callable[[], object]] = {
            "one_thread": partial(find_mistake, model, task, inputs, 1),
            "all_threads": partial(find_mistake, model, task, inputs),
            "torch_loop": partial(follow_in_torch, model, reads),
        }
        times = milliseconds(calls, rounds=3, wall=True)
    counts = {"one_thread": steps, "all_threads": steps, "torch_loop": len(reads)}
    return {f"{key}_ns": round(1e6 * times[key] / count, 1) for key, count in counts.items()}
