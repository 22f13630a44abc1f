"""What a user waits for. Each entry has our CPU seconds and a yardstick's, taken in turns."""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from dfst_lib.api.sources import task_dataset
from dfst_lib.grid.table_csv import write_table
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.learn.planning import new_trainer
from dfst_lib.learn.trainer import ControllerTrainer
from dfst_lib.model.runner import Runner
from dfst_lib.tasks import get_task
from dfst_studies.dfst.bench import BATCH, PAPER_TASKS, passes, random_batch
from dfst_studies.dfst.networks import LSTM, StateSpace
from dfst_studies.harness.provenance import CHECKOUT
from dfst_studies.harness.timing import milliseconds

Waits = dict[str, dict[str, float]]
DFST = "-m", "dfst_lib"
#: `dfst caef solve`, by the kernel's reference.
CAEF_IN_TORCH = """
import sys
from dfst_studies.caef import driver, model, solve
models = map(model.load_model, (solve.SHIPPED, solve.SHIPPED_LONG))
holders = {name: holder for holder in models for name in holder.slots}
ask = lambda name, prompt: model.reply(holders[name], name, prompt)
print(driver.Driver(ask, long=True).solve(sys.argv[1]))
"""


def process(*words: object) -> tuple[float, str]:
    """The CPU seconds and the output of a new Python process on one thread, which must succeed."""
    before, command = os.times(), [sys.executable, *map(str, words)]
    settings = os.environ | {"OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, capture_output=True, check=True, env=settings, encoding="utf-8")
    after = os.times()
    seconds = after.children_user + after.children_system
    return round(seconds - before.children_user - before.children_system, 2), done.stdout


def _side_by_side(ours: Sequence[object], yardstick: Sequence[object]) -> dict[str, float]:
    """Two processes that must print the same."""
    (seconds, output), (other_seconds, other) = process(*ours), process(*yardstick)
    if output != other:
        raise RuntimeError(f"one process printed {output!r}, and the other {other!r}")
    return {"seconds": seconds, "yardstick_seconds": other_seconds}


def table_commands(folder: Path, task: str, rounds: int) -> Waits:
    """Whole commands on a table, against loading torch and nothing else."""
    times = []
    for _ in range(rounds):
        shutil.rmtree(files := folder / "files", ignore_errors=True)
        files.mkdir(parents=True)
        write_table(get_task(task).table, table := files / "table.csv")
        commands: Mapping[str, Sequence[object]] = {
            "torch": ("-c", "import torch"),
            "prove": (*DFST, "prove", table, "--task", task),
            "check": (*DFST, "check", files / "table.certificate.json"),
            "play": (*DFST, "play", table, "1+1", "--out", files / "play.html"),
        }
        times.append({name: process(*words)[0] for name, words in commands.items()})
    median = {name: statistics.median(turn[name] for turn in times) for name in times[0]}
    loading = median.pop("torch")
    return {
        name: {"seconds": seconds, "yardstick_seconds": loading} for name, seconds in median.items()
    }


def _in_turns(ours: Callable[[], object], yardstick: Callable[[], object]) -> dict[str, float]:
    with one_fast_thread():
        times = milliseconds({"seconds": ours, "yardstick_seconds": yardstick}, rounds=5)
    return {name: value / 1000 for name, value in times.items()}


def own_networks(_: Path, task: str, steps: int) -> Waits:
    """A whole training step of a user's network: traced, against the plain loop."""
    chosen, found = get_task(task), {}
    data = task_dataset(chosen)
    for kind in (LSTM, StateSpace):
        traced, plain = (new_trainer(chosen, data, kind) for _ in range(2))
        assert isinstance(traced, ControllerTrainer) and isinstance(plain, ControllerTrainer)
        plain.runner = Runner(plain.model)
        middle = traced.config.steps // 2 + np.arange(steps), np.full(steps, traced.config.rate)
        times = _in_turns(*(partial(trainer._take_steps, *middle) for trainer in (traced, plain)))
        found[kind.__name__] = {name: seconds / steps for name, seconds in times.items()}
    return found


def fused_passes(_: Path) -> Waits:
    """The pass of `bench`: the fused kernel, against the torch loop."""
    makers = {name: passes(*random_batch(name)) for name in PAPER_TASKS}
    return {n: _in_turns(make("fused", BATCH), make("loop", BATCH)) for n, make in makers.items()}


def caef_answers(_: Path, sum_digits: int, product_digits: int) -> Waits:
    """The whole of `dfst caef solve`, against a process that decodes in torch."""
    process(*DFST, "caef", "solve", "1+1")  # compiles the kernel
    rng, found = Random(0), {}
    for name, sign, digits in (("sum", "+", sum_digits), ("product", "*", product_digits)):
        problem = sign.join(str(rng.randrange(10 ** (digits - 1), 10**digits)) for _ in range(2))
        ours, yardstick = (*DFST, "caef", "solve", problem), ("-c", CAEF_IN_TORCH, problem)
        found[name] = _side_by_side(ours, yardstick)
    return found


def universal_copy(_: Path, bits: int) -> Waits:
    """The copying machine as the universal agent runs it, against the machine by itself."""
    text = "".join(Random(0).choices("01", k=bits))
    run = *DFST, "run", CHECKOUT / "examples/machines/copy.tm"
    process(*run, text[:30], "--universal")  # compiles the kernel
    return {"copy": _side_by_side((*run, text, "--universal"), (*run, text))}
