"""The jobs that always run on a CPU: free decoding, and its time."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from dfst_lib.api.solving import solve
from dfst_lib.errors import DFSTError
from dfst_lib.records.run_folder import load_model as load_dfst
from dfst_studies.caef.decoding import reply
from dfst_studies.caef.driver import Driver
from dfst_studies.caef.expert import reference
from dfst_studies.caef.measuring import Cell, cell_problems, cell_runs
from dfst_studies.caef.model import SmallModel, load_model
from dfst_studies.caef.scoring import margins, run_margins
from dfst_studies.caef.small_jobs import Plan, scored_model


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The result, or None for a refusal; and the CPU seconds on one thread."""
    with threadpool_limits(1):
        started = time.process_time()
        try:
            result = work()
        except DFSTError:
            result = None
        return result, round(time.process_time() - started, 5)


def _decoded(model: SmallModel, problem: str) -> dict[str, Any]:
    driver, run = Driver(partial(reply, model)), reference(problem)
    answer, seconds = _timed(partial(driver.solve, problem))
    return {
        "right": answer == run[-1].reply.rpartition("=")[2],
        "same_run": driver.queries == run,
        "one_pass": min(run_margins(partial(margins, model), [run])[0]) > 0,
        "queries": len(driver.queries),
        "seconds": seconds,
    }


def damaged(model: SmallModel, noise: float, seed: int) -> SmallModel:
    """With noise added to each matrix of its base, in proportion to the matrix's size."""
    generator = torch.Generator().manual_seed(seed)
    for weight in model.base_weights().values():
        weight += noise * weight.std() * torch.randn(weight.shape, generator=generator)
    return model


def _agreement(model: SmallModel, cell: Cell, seed: int) -> dict[str, int]:
    queries = [query for run in cell_runs(cell, seed) for query in run]
    scored = [
        margin > 0 for (margin,) in run_margins(partial(margins, model), [[q] for q in queries])
    ]
    free = [reply(model, query.adapter, query.prompt) == query.reply for query in queries]
    agreed = sum(one == other for one, other in zip(scored, free, strict=True))
    return {"queries": len(queries), "right": sum(free), "agreed": agreed}


def decoding_job(
    folder: Path, plan: Plan, cells: list[Cell], noise: float, seed: int, device: str = "cpu"
) -> dict[str, Any]:
    """Decode the first problems of the table's cells freely. The DFST gets the sums too.

    A model that is always right cannot show that the two scorings fail together, so a damaged copy
    is scored as well. `device` is only for training, if that is not yet done.
    """
    path, outcome = scored_model(folder, plan, device)
    model, rows = load_model(path), []
    dfst = partial(solve, model=load_dfst("add10"))
    dfst("1+1")  # compiles its kernels
    for cell in cells:
        for problem in cell_problems(cell, seed):
            rows.append({"operator": cell[0], "digits": cell[1]} | _decoded(model, problem))
            if cell[0] == "+":
                answer, seconds = _timed(partial(dfst, problem))
                right = answer == str(sum(map(int, problem.split("+"))))
                rows[-1]["dfst"] = {"right": right, "seconds": seconds}
    hurt = _agreement(damaged(model, noise, seed), ("+", 5, "random", 10), seed)
    return {"weights": outcome["weights"], "problems": rows, "damaged": hurt}
