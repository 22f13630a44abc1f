"""The Sudoku study's jobs that measure what training and solving cost."""

import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from dfst_lib.files import file_digest, write_atomic
from dfst_studies.harness.job import Config
from dfst_studies.harness.records import Outcome
from dfst_studies.serrm.model import Architecture
from dfst_studies.serrm.sudoku.data import TEST, Amounts, build_corpus, generate
from dfst_studies.serrm.sudoku.model import SHIPPED, Network, build
from dfst_studies.serrm.sudoku.reading import Puzzle
from dfst_studies.serrm.sudoku.solve import default_steps, solve_sudoku
from dfst_studies.serrm.sudoku.train import SudokuPlan, learn
from dfst_studies.serrm.train import size_of

_FEW = Amounts(1_000, 4, 0.0, validation=(0,) * 4, test=(0,) * 4)
LARGE_COPIES = 700  # of three puzzles, in the file whose first few are solved
_PEAK = """import itertools, sys, dfst_lib
list(itertools.islice(dfst_lib.solve_sudoku(sys.argv[1]), 3))
if sys.platform == "win32":
    import psutil
    print(psutil.Process().memory_info().peak_wset)
else:
    import resource
    unit = 1 if sys.platform == "darwin" else 1024
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
"""


def flops(shape: Architecture) -> int:
    """The floating-point operations of the matrix products in one update on one 9×9 puzzle."""
    model, grid = build(shape), torch.zeros(1, 9, 9, dtype=torch.long)
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        next(model.unroll(grid, 1)).sum().backward()
    return counter.get_total_flops()


def training_job(folder: Path, plans: Config) -> Outcome:
    """Each plan's arithmetic, and its CPU time as estimated from the fastest of four updates."""
    corpus, found = build_corpus(_FEW, ()), {}
    options: dict[str, Any] = {"rounds": 5, "watch": lambda _: {"at": time.process_time()}}
    for name, fields in plans.items():
        plan = SudokuPlan.from_json(fields)
        network, history = learn(plan.with_steps(5), corpus, **options)
        seconds = np.diff([point["at"] for point in history.curve]).min()
        found[name] = {
            "parameters": size_of(network.model),
            "flops": flops(plan.architecture) * plan.batch * plan.recipe.steps,
            "cpu_hours": round(seconds * plan.recipe.steps / 3600, 2),
        }
    return found


def solving_job(folder: Path, puzzles: int) -> Outcome:
    """What `dfst sudoku solve` takes: CPU seconds at 9×9, and peak memory at 25×25."""
    network, seconds = Network.load("grouped"), []
    for grid in generate(9, puzzles, [TEST, 99]).grids:
        started = time.process_time()
        next(solve_sudoku([Puzzle(1, grid)], model=network))
        seconds.append(time.process_time() - started)
    lines = [",".join(map(str, grid.ravel())) for grid in generate(25, 3, [TEST, 99], 187).grids]
    write_atomic(path := folder / "large.csv", "\n".join(lines * LARGE_COPIES))
    peak = subprocess.check_output([sys.executable, "-c", _PEAK, path])
    return {
        "digest": file_digest(SHIPPED / "grouped.safetensors"),
        "steps": default_steps(network, 9),
        "median_seconds": round(float(np.median(seconds)), 3),
        "most_seconds": round(max(seconds), 3),
        "peak_bytes": int(peak),
    }


def trial_job(folder: Path, plan: Config, seed: int, device: str) -> Outcome:
    """Train briefly, to show that a plan runs, and to record its speed and memory."""
    corpus, rounds = build_corpus(_FEW, ()), 12
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
    options: dict[str, Any] = {"rounds": rounds, "watch": lambda _: {"at": time.perf_counter()}}
    network, history = learn(SudokuPlan.from_json(plan), corpus, seed, device, **options)
    steps, times = zip(*((point["step"], point["at"]) for point in history.curve), strict=True)
    return {
        "parameters": size_of(network.model),
        "losses": history.losses,
        "seconds_per_update": np.round(np.diff(times) / np.diff(steps), 4).tolist(),
        "peak_bytes": torch.cuda.max_memory_allocated() if device == "cuda" else None,
    }
