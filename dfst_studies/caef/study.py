"""The jobs of `dfst reproduce caef`: what each one measures, and which a profile has."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from dfst_lib.api.solving import solve
from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.extras import require
from dfst_lib.storage.saved_model import load_model as load_dfst
from dfst_studies.caef.data import TRAINING, UNSEEN
from dfst_studies.caef.driver import Driver
from dfst_studies.caef.huggingface import prompted_job, tuned_job
from dfst_studies.caef.machines import reference
from dfst_studies.caef.model import SmallModel, by_adapter, load_model, reply
from dfst_studies.caef.notation import ADAPTERS, OPERATORS
from dfst_studies.caef.plans import LONG_PLANS, RIVALS, Json, main_plan, rival_plan
from dfst_studies.caef.scoring import (
    Cell,
    cell_problems,
    cell_runs,
    margins,
    run_margins,
    score_cells,
    score_wordings,
    scorer,
)
from dfst_studies.caef.solve import SHIPPED, SHIPPED_LONG
from dfst_studies.caef.train import (
    long_model,
    scored_long_model,
    scored_model,
    trained,
)
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.harness.shipping import Shipment

STUDY = "caef"
LENGTHS, RIVAL_LENGTHS, PROBLEMS = (5, 10, 50, 100), (5, 8, 10, 20, 100), 200
LONG_REPEATS = 40  # problems in a cell of 100 repeated digits
LOOPS = ("*", "//")
PAPER_MODEL, SMALL_PRETRAINED = "meta-llama/Llama-3.1-8B", "HuggingFaceTB/SmolLM2-135M"
UNTUNED = f"{SMALL_PRETRAINED}-Instruct"
#: The long methods' tests: an operator and a length. Each has `PROBLEMS` random problems, and half
#: as many of each other kind, in jobs of `LONG_BATCH`.
LONG_TESTS, LONG_BATCH = (("*", 10), ("//", 20), ("*", 30)), 50


def model_job(folder: Path, plan: Json, each: int, seed: int, device: str = "cpu") -> Outcome:
    """The training's history, the router's scores, and what the base can do without adapters.

    Both tests have `each` problems for each operator.
    """
    path, outcome = trained(folder, plan, device)
    model = load_model(path).to(device)
    groups = {"training": TRAINING, "unseen": UNSEEN}
    bare = partial(margins, model, adapted=False)
    cells = [Cell(operator, 5, "random", each) for operator in OPERATORS]
    return outcome | {
        "wordings": {
            name: score_wordings(partial(margins, model), group, each, seed)
            for name, group in groups.items()
        },
        "adapted": score_cells(partial(margins, model), cells, seed),
        "base_alone": score_cells(bare, cells, seed),
    }


def table_job(
    folder: Path, plan: Json, cells: list[Cell], seed: int, device: str = "cpu"
) -> Outcome:
    """The planned model's scores on some cells."""
    path, outcome = scored_model(folder, plan, device)
    score = partial(margins, load_model(path).to(device))
    return {"weights": outcome["weights"], "cells": score_cells(score, cells, seed)}


def base_job(
    folder: Path, plan: Json, cells: list[Cell], seed: int, device: str = "cpu"
) -> Outcome:
    """Long problems, with the adapters and without."""
    model = load_model(scored_model(folder, plan, device)[0]).to(device)
    scorers = {
        "adapted": partial(margins, model),
        "base_alone": partial(margins, model, adapted=False),
    }
    return {name: score_cells(score, cells, seed) for name, score in scorers.items()}


def rival_job(
    folder: Path, plan: Json, style: str, cells: list[Cell], seed: int, device: str = "cpu"
) -> Outcome:
    """Another way to add, on the same sums."""
    path, outcome = trained(folder, plan, device)
    score = partial(margins, load_model(path).to(device))
    return outcome | {"cells": score_cells(score, cells, seed, style)}


def _timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The result, or None for a refusal; and the CPU seconds on one thread."""
    with threadpool_limits(1):
        started = time.process_time()
        try:
            result = work()
        except DFSTError:
            result = None
        return result, round(time.process_time() - started, 5)


def _decoded(models: list[SmallModel], problem: str, long: bool = False) -> Outcome:
    """Let the models solve a problem as the command does, and compare with the one-pass score."""
    holders, run = by_adapter(*models), reference(problem, long)
    driver = Driver(lambda name, prompt: reply(holders[name], name, prompt), long=long)
    answer, seconds = _timed(partial(driver.solve, problem))
    return {
        "right": answer == run[-1].reply.rpartition("=")[2],
        "same_run": driver.queries == run,
        "one_pass": min(run_margins(scorer(*models), [run])[0]) > 0,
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
    folder: Path, plan: Json, cells: list[Cell], noise: float, seed: int, device: str = "cpu"
) -> Outcome:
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
            rows.append({"operator": cell[0], "digits": cell[1]} | _decoded([model], problem))
            if cell[0] == "+":
                answer, seconds = _timed(partial(dfst, problem))
                right = answer == str(sum(map(int, problem.split("+"))))
                rows[-1]["dfst"] = {"right": right, "seconds": seconds}
    hurt = _agreement(damaged(model, noise, seed), Cell("+", 5, "random", 10), seed)
    return {"weights": outcome["weights"], "problems": rows, "damaged": hurt}


def long_model_job(folder: Path, plan: Json, long: Json, seed: int, device: str = "cpu") -> Outcome:
    """Train the long methods' adapters. `long` is their plan, and `plan` that of their base."""
    return long_model(folder, plan, long, device)[1]


def long_job(
    folder: Path, plan: Json, long: Json, cell: Cell, decode: bool, seed: int, device: str = "cpu"
) -> Outcome:
    """Score a cell under the long methods; or, with `decode`, decode it freely on a CPU."""
    path, outcome = scored_long_model(folder, plan, long, device)
    models = [load_model(scored_model(folder, plan, device)[0]), load_model(path)]
    if decode:
        rows = [_decoded(models, problem, True) for problem in cell_problems(cell, seed, True)]
        return {"weights": outcome["weights"], "problems": rows}
    score = scorer(*(model.to(device) for model in models))
    return {"weights": outcome["weights"], "cells": score_cells(score, [cell], seed, "long")}


def _job(device: str, name: str, function: Callable[..., dict[str, Any]], **config: Any) -> Job:
    return Job(STUDY, name, function, {"seed": 0} | config, {"device": device})


def _cells(lengths: tuple[int, ...] = LENGTHS, count: int = PROBLEMS) -> list[Cell]:
    """The paper's table, its range of lengths for the loops, and repeated digits."""
    cells = [Cell(sign, digits, "random", count) for digits in lengths for sign in OPERATORS]
    cells += [Cell(sign, lengths[1], "mixed", count) for sign in LOOPS]
    for digits in lengths[1::2]:
        repeats = count if digits < 100 else LONG_REPEATS
        cells += [Cell(sign, digits, "repeated", repeats) for sign in OPERATORS]
    return sorted(cells, key=lambda cell: cell.digits)


def _label(cell: Cell) -> str:
    return f"{cell.kind}-{OPERATORS[cell.operator].lower()}{cell.digits}"


def _sample(operator: str) -> list[Cell]:
    """The problems to decode freely, which is far slower than scoring."""
    counts = {5: 1, 10: 1} if operator in LOOPS else {5: 2, 10: 2, 20: 1, 50: 1, 100: 1}
    return [Cell(operator, digits, "random", count) for digits, count in counts.items()]


def _rival_jobs(budget: str, device: str) -> Iterator[Job]:
    job, quick = partial(_job, device), budget == "quick"
    for name, (positions, _, style) in RIVALS.items():
        dear = (positions, style) == ("rotary", "unrouted")  # many queries, and dense attention
        counts = {100: 10} if dear else {}
        sums = [("+", digits, "random", counts.get(digits, PROBLEMS)) for digits in RIVAL_LENGTHS]
        config = {"style": style, "cells": [("+", 3, "random", 2)] if quick else sums}
        yield job(f"{budget}-rival-{name}", rival_job, plan=rival_plan(budget, name), **config)


def _small_jobs(budget: str, device: str) -> Iterator[Job]:
    job, plan, quick = partial(_job, device), main_plan(budget), budget == "quick"
    yield job(f"{budget}-model", model_job, plan=plan, each=1 if quick else 15)
    yield from _rival_jobs(budget, device)
    extra = Cell("+", 300, "random", 2), Cell("//", 10, "authors", PROBLEMS)
    for cell in _cells((2, 3), 2) if quick else [*_cells(), *extra]:
        name = f"{budget}-{_label(cell)}"
        yield job(name, table_job, plan=plan, cells=[cell])
    if budget == "short":
        yield job(
            "short-base-alone", base_job, plan=plan, cells=[(s, 50, "random", 20) for s in "+->"]
        )
        sample = [cell for sign in OPERATORS for cell in _sample(sign)]
        yield job(f"decoding-{budget}", decoding_job, plan=plan, cells=sample, noise=0.15)
        yield job(f"damaged-{budget}", decoding_job, plan=plan, cells=[], noise=0.3)


def _long_jobs(budget: str, device: str) -> Iterator[Job]:
    job = partial(_job, device, plan=main_plan(budget), long=LONG_PLANS[budget].to_json())
    yield job(f"{budget}-long-model", long_model_job)
    if budget == "quick":
        yield job("quick-long-random-mul2", long_job, cell=Cell("*", 2, "random", 2), decode=False)
        return
    for sign, digits in LONG_TESTS:
        for kind in ("random", "zeros", "repeated"):
            cell = Cell(sign, digits, kind, LONG_BATCH)
            for seed in range(PROBLEMS // LONG_BATCH // (1 if kind == "random" else 2)):
                name = f"{budget}-long-{_label(cell)}-seed{seed}"
                yield job(name, long_job, cell=cell, decode=False, seed=seed)
        cell = Cell(sign, digits, "random", 3 if digits == 10 else 1)
        yield job(f"decoding-long-{_label(cell)}", long_job, cell=cell, decode=True)


def _tuning(model: str, **changes: Any) -> Json:
    """The rank is the paper's. Its steps and rate are unknown to us, so these are our own."""
    sizes = {"rank": 8, "steps": [2000, 8000], "rate": 1e-4, "batch": 8, "digits": 100}
    return {"model": model, "adapters": list(ADAPTERS), **sizes, "seed": 0} | changes


def jobs(profile: str, device: str = "cpu", model: str | None = None) -> list[Job]:
    """The jobs of a profile. `paper` tunes a Hugging Face `model`, by default the paper's."""
    job = partial(_job, device)
    if profile == "paper":
        require("the paper profile", "pretrained", "transformers", "peft")
        tuned = partial(job, function=tuned_job, tuning=_tuning(model or PAPER_MODEL))
        return [
            tuned(
                f"tuned-{name.lower()}", cells=[cell for cell in _cells() if cell.operator == sign]
            )
            for sign, name in OPERATORS.items()
        ]
    if model is not None:
        raise BadInput("only the paper profile takes --model; the others train the small model")
    if profile == "quick":
        return [*_small_jobs("quick", device), *_long_jobs("quick", device)]
    smoke = _tuning(SMALL_PRETRAINED, adapters=["add"], steps=[4, 40], rate=1e-3, batch=2, digits=2)
    return [
        *_small_jobs("short", device),
        *_long_jobs("short", device),
        job("smoke", tuned_job, tuning=smoke, cells=[]),
        job("prompted", prompted_job, model=UNTUNED, shots=4, digits=5, problems=20),
    ]


def shipments() -> list[Shipment]:
    """The recorded model, and its long adapters."""
    records = Records.read(STUDY).by_job
    chosen = (records["short-model"], SHIPPED), (records["short-long-model"], SHIPPED_LONG)
    return [Shipment(record, record["outcome"]["weights"], target) for record, target in chosen]
