"""The jobs of `dfst reproduce caef`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from dfst_lib.errors import BadInput
from dfst_lib.extras import require
from dfst_lib.records.sweep import Job
from dfst_studies.caef.measuring import Cell
from dfst_studies.caef.notation import ADAPTERS, OPERATORS
from dfst_studies.caef.plans import RIVALS, main_plan, rival_plan
from dfst_studies.caef.pretrained_jobs import prompted_job, tuned_job
from dfst_studies.caef.small_jobs import base_job, model_job, rival_job, table_job
from dfst_studies.caef.timing_jobs import decoding_job

STUDY = "caef"
LENGTHS, RIVAL_LENGTHS, PROBLEMS = (5, 10, 50, 100), (5, 8, 10, 20, 100), 200
LONG_REPEATS = 40  # problems in a cell of 100 repeated digits
LOOPS = ("*", "//")
PAPER_MODEL, SMALL_PRETRAINED = "meta-llama/Llama-3.1-8B", "HuggingFaceTB/SmolLM2-135M"
UNTUNED = f"{SMALL_PRETRAINED}-Instruct"


def _job(device: str, name: str, function: Callable[..., dict[str, Any]], **config: Any) -> Job:
    return Job(STUDY, name, function, config | {"seed": 0}, {"device": device})


def _cells(lengths: tuple[int, ...] = LENGTHS, count: int = PROBLEMS) -> list[Cell]:
    """The paper's table, its range of lengths for the loops, and repeated digits."""
    cells = [(sign, digits, "random", count) for digits in lengths for sign in OPERATORS]
    cells += [(sign, lengths[1], "mixed", count) for sign in LOOPS]
    for digits in lengths[1::2]:
        repeats = count if digits < 100 else LONG_REPEATS
        cells += [(sign, digits, "repeated", repeats) for sign in OPERATORS]
    return sorted(cells, key=lambda cell: cell[1])


def _sample(operator: str) -> list[Cell]:
    """The problems to decode freely, which is far slower than scoring."""
    counts = {5: 1, 10: 1} if operator in LOOPS else {5: 2, 10: 2, 20: 1, 50: 1, 100: 1}
    return [(operator, digits, "random", count) for digits, count in counts.items()]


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
    for cell in _cells((2, 3), 2) if quick else [*_cells(), ("+", 300, "random", 2)]:
        name = f"{budget}-{cell[2]}-{OPERATORS[cell[0]].lower()}{cell[1]}"
        yield job(name, table_job, plan=plan, cells=[cell])
    if budget == "short":
        yield job(
            "short-base-alone", base_job, plan=plan, cells=[(s, 50, "random", 20) for s in "+->"]
        )
        sample = [cell for sign in OPERATORS for cell in _sample(sign)]
        yield job(f"decoding-{budget}", decoding_job, plan=plan, cells=sample, noise=0.15)
        yield job(f"damaged-{budget}", decoding_job, plan=plan, cells=[], noise=0.3)


def _tuning(model: str, **changes: Any) -> dict[str, Any]:
    """The rank is the paper's. Its steps and rate are unknown to us, so these are our own."""
    sizes = {"rank": 8, "steps": [2000, 8000], "rate": 1e-4, "batch": 8, "digits": 100}
    return {"model": model, "adapters": list(ADAPTERS), **sizes, "seed": 0} | changes


def jobs(profile: str, device: str = "cpu", model: str | None = None) -> list[Job]:
    job = partial(_job, device)
    if profile == "paper":
        require("the paper profile", "pretrained", "transformers", "peft")
        tuned = partial(job, function=tuned_job, tuning=_tuning(model or PAPER_MODEL))
        return [
            tuned(f"tuned-{name.lower()}", cells=[cell for cell in _cells() if cell[0] == sign])
            for sign, name in OPERATORS.items()
        ]
    if model is not None:
        raise BadInput("only the paper profile takes --model; the others train the small model")
    if profile == "quick":
        return list(_small_jobs("quick", device))
    smoke = _tuning(SMALL_PRETRAINED, adapters=["add"], steps=[4, 40], rate=1e-3, batch=2, digits=2)
    return [
        *_small_jobs("short", device),
        job("smoke", tuned_job, tuning=smoke, cells=[]),
        job("prompted", prompted_job, model=UNTUNED, shots=4, digits=5, problems=20),
    ]
