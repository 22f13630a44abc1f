"""The jobs of `dfst reproduce caef`: what each one measures, and which a profile has."""

import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, NotRequired, TypedDict

from threadpoolctl import threadpool_limits

from dfst_lib.api.solving import solve
from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.extras import require
from dfst_lib.files import file_digest
from dfst_lib.storage.saved_model import load_model as load_dfst
from dfst_studies.caef.data import TRAINING, UNSEEN
from dfst_studies.caef.decoding import Decoding
from dfst_studies.caef.driver import Driver
from dfst_studies.caef.huggingface import Tuning, prompted_job, tuned_job
from dfst_studies.caef.machines import reference
from dfst_studies.caef.model import SmallModel, load_model
from dfst_studies.caef.notation import OPERATORS, ROUTER
from dfst_studies.caef.plans import LONG_PLANS, RIVALS, LongPlan, ModelPlan, main_plan, rival_plan
from dfst_studies.caef.scoring import (
    Cell,
    Margins,
    cell_problems,
    margins,
    score_cells,
    score_wordings,
    tally,
)
from dfst_studies.caef.solve import SHIPPED, SHIPPED_LONG
from dfst_studies.caef.train import long_model, scored_model, trained
from dfst_studies.harness.job import Config, Job
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.harness.shipping import Shipment

STUDY = "caef"
LENGTHS, RIVAL_LENGTHS, PROBLEMS = (5, 10, 50, 100), (5, 8, 10, 20, 100), 200
LONG_REPEATS = 40  # problems in a cell of 100 repeated digits
LOOPS = ("*", "//")
PAPER_MODEL, UNTUNED = "meta-llama/Llama-3.1-8B", "HuggingFaceTB/SmolLM2-135M-Instruct"
#: The long methods' tests: an operator and a length. Each has `PROBLEMS` random problems, and half
#: as many of each other kind, in jobs of `LONG_BATCH`.
LONG_TESTS, LONG_BATCH = (("*", 10), ("//", 20), ("*", 30)), 50
Role = Literal["model", "table", "base", "rival", "decoding", "tuned", "prompted"]


class Place(NamedTuple):
    """A job's place in the study."""

    role: Role
    long: bool = False  #: whether it is of our long multiplication and division
    rival: str | None = None  #: one of `RIVALS`
    test: tuple[str, int] | None = None  #: one of `LONG_TESTS`


class Timed(TypedDict):
    """One answer."""

    right: bool
    seconds: float  #: of CPU time, on one thread


class Decoded(Timed):
    """One answer that the model wrote out by itself, token by token."""

    same_run: bool  #: whether every reply was right
    one_pass: bool  #: whether scoring says so too
    queries: int
    operator: NotRequired[str]
    digits: NotRequired[int]
    dfst: NotRequired[Timed]  #: on the same sum


def model_job(folder: Path, plan: Config, each: int, seed: int, device: str = "cpu") -> Outcome:
    """Train the model. Test its router, and its adapters, on `each` problems for each operator."""
    path, outcome = trained(folder, ModelPlan.from_json(plan), device)
    model, groups = load_model(path).to(device), {"training": TRAINING, "unseen": UNSEEN}
    score = partial(margins, model)
    wordings = {name: score_wordings(score, group, each, seed) for name, group in groups.items()}
    cells = [Cell(operator, 5, "random", each) for operator in OPERATORS]
    return {**outcome, "wordings": wordings, **_with_and_without_adapters(model, cells, seed)}


def _with_and_without_adapters(model: SmallModel, cells: list[Cell], seed: int) -> Outcome:
    return {
        "adapted": score_cells(partial(margins, model), cells, seed),
        "base_alone": score_cells(partial(margins, model, adapted=False), cells, seed),
    }


def base_job(
    folder: Path, plan: Config, cells: list[Cell], seed: int, device: str = "cpu"
) -> Outcome:
    """Score the model with its adapters, and its base alone."""
    path = scored_model(folder, ModelPlan.from_json(plan), device)
    return _with_and_without_adapters(load_model(path).to(device), cells, seed)


def table_job(
    folder: Path, plan: Config, cells: list[Cell], seed: int, device: str = "cpu"
) -> Outcome:
    """Score the model on some cells."""
    path = scored_model(folder, ModelPlan.from_json(plan), device)
    score = partial(margins, load_model(path).to(device))
    return {"weights": file_digest(path), "cells": score_cells(score, cells, seed)}


def rival_job(
    folder: Path, plan: Config, style: str, cells: list[Cell], seed: int, device: str = "cpu"
) -> Outcome:
    """Train and score a model that only adds."""
    path, outcome = trained(folder, ModelPlan.from_json(plan), device)
    score = partial(margins, load_model(path).to(device))
    return {**outcome, "cells": score_cells(score, cells, seed, style)}


def _timed(work: Callable[[], str], answer: str) -> Timed:
    with threadpool_limits(1):
        started = time.process_time()
        try:
            right = work() == answer
        except DFSTError:
            right = False
        return {"right": right, "seconds": round(time.process_time() - started, 5)}


def _holders(paths: list[Path], device: str) -> dict[str, SmallModel]:
    """The model that holds each adapter."""
    return {name: model.to(device) for model in map(load_model, paths) for name in model.slots}


def _scorer(holders: dict[str, SmallModel]) -> Margins:
    return lambda queries: margins(holders[queries[0].adapter], queries)


def _decoded(paths: list[Path], problem: str, long: bool = False) -> Decoded:
    """Solve a problem as the command does, with the adapters in these model files."""
    run, holders = reference(problem, long), _holders(paths, "cpu")
    decoders = {name: model for model in map(Decoding, paths) for name in model.slots}
    decoders[ROUTER].reply(ROUTER, "1+1")  # compiles its kernel
    driver = Driver(lambda name, prompt: decoders[name].reply(name, prompt), long=long)
    return {
        **_timed(partial(driver.solve, problem), run[-1].reply.rpartition("=")[2]),
        "same_run": driver.queries == run,
        "one_pass": not tally(_scorer(holders), [run])["wrong_queries"],
        "queries": len(driver.queries),
    }


def decoding_job(
    folder: Path, plan: Config, cells: list[Cell], seed: int, device: str = "cpu"
) -> Outcome:
    """Let the model write out its answers on a CPU, and time them. The DFST gets the sums too."""
    path = scored_model(folder, ModelPlan.from_json(plan), device)
    rows = []
    dfst = partial(solve, model=load_dfst("add10"))
    dfst("1+1")  # compiles its kernels
    for cell in cells:
        for problem in cell_problems(cell, seed):
            row = _decoded([path], problem)
            row["operator"], row["digits"] = cell[:2]
            if row["operator"] == "+":
                row["dfst"] = _timed(partial(dfst, problem), str(sum(map(int, problem.split("+")))))
            rows.append(row)
    return {"weights": file_digest(path), "problems": rows}


def long_model_job(
    folder: Path, plan: Config, long: Config, seed: int, device: str = "cpu"
) -> Outcome:
    """Train the long methods' adapters. `long` is their plan, and `plan` that of their base."""
    return long_model(folder, ModelPlan.from_json(plan), LongPlan.from_json(long), device)[1]


def long_job(
    folder: Path,
    plan: Config,
    long: Config,
    cell: Cell,
    decode: bool,
    seed: int,
    device: str = "cpu",
) -> Outcome:
    """Score a cell under the long methods; or, with `decode`, write out its answers on a CPU."""
    base = ModelPlan.from_json(plan)
    path, _ = long_model(folder, base, LongPlan.from_json(long), device, shipped=True)
    paths = [scored_model(folder, base, device), path]
    if decode:
        rows = [_decoded(paths, problem, True) for problem in cell_problems(cell, seed, True)]
        return {"weights": file_digest(path), "problems": rows}
    return {
        "weights": file_digest(path),
        "cells": score_cells(_scorer(_holders(paths, device)), [cell], seed, "long"),
    }


def _job(
    device: str, name: str, function: Callable[..., Outcome], place: Place, **config: object
) -> Job[Place]:
    return Job(STUDY, name, function, {"seed": 0, **config}, {"device": device}, place)


def _cells(lengths: tuple[int, ...] = LENGTHS, count: int = PROBLEMS) -> list[Cell]:
    """The paper's table, its range of lengths for products and quotients, and repeated digits."""
    cells = [Cell(sign, digits, "random", count) for digits in lengths for sign in OPERATORS]
    cells += [Cell(sign, lengths[1], "mixed", count) for sign in LOOPS]
    for digits in lengths[1::2]:
        repeats = count if digits < 100 else LONG_REPEATS
        cells += [Cell(sign, digits, "repeated", repeats) for sign in OPERATORS]
    return sorted(cells, key=lambda cell: cell.digits)


def _label(cell: Cell) -> str:
    return f"{cell.kind}-{OPERATORS[cell.operator].lower()}{cell.digits}"


def _sample(operator: str) -> list[Cell]:
    """The few problems to write out, which is far slower than scoring."""
    counts = {5: 1, 10: 1} if operator in LOOPS else {5: 2, 10: 2, 20: 1, 50: 1, 100: 1}
    return [Cell(operator, digits, "random", count) for digits, count in counts.items()]


def _rival_jobs(budget: str, device: str) -> Iterator[Job[Place]]:
    for name, (_, _, style) in RIVALS.items():
        counts = {100: 10} if name == "rotary" else {}  # it is slow to score
        sums = [Cell("+", d, "random", counts.get(d, PROBLEMS)) for d in RIVAL_LENGTHS]
        cells = [Cell("+", 3, "random", 2)] if budget == "quick" else sums
        config = {"plan": rival_plan(budget, name).to_json(), "style": style, "cells": cells}
        yield _job(
            device, f"{budget}-rival-{name}", rival_job, Place("rival", rival=name), **config
        )


def _small_jobs(budget: str, device: str) -> Iterator[Job[Place]]:
    job, quick = partial(_job, device, plan=main_plan(budget).to_json()), budget == "quick"
    yield job(f"{budget}-model", model_job, Place("model"), each=1 if quick else 15)
    yield from _rival_jobs(budget, device)
    for cell in _cells((2, 3), 2) if quick else [*_cells(), Cell("//", 10, "authors", PROBLEMS)]:
        yield job(f"{budget}-{_label(cell)}", table_job, Place("table"), cells=[cell])
    if not quick:
        cells = [Cell(sign, 50, "random", 20) for sign in "+->"]
        yield job("short-base-alone", base_job, Place("base"), cells=cells)
        cells = [cell for sign in OPERATORS for cell in _sample(sign)]
        yield job("decoding-short", decoding_job, Place("decoding"), cells=cells)


def _long_jobs(budget: str, device: str) -> Iterator[Job[Place]]:
    job = partial(_job, device, plan=main_plan(budget).to_json(), long=LONG_PLANS[budget].to_json())
    yield job(f"{budget}-long-model", long_model_job, Place("model", long=True))
    scoring = partial(job, function=long_job, place=Place("table", long=True), decode=False)
    if budget == "quick":
        yield scoring("quick-long-random-mul2", cell=Cell("*", 2, "random", 2))
        return
    for test in LONG_TESTS:
        for kind in ("random", "zeros", "repeated"):
            cell = Cell(*test, kind, LONG_BATCH)
            for seed in range(PROBLEMS // LONG_BATCH // (1 if kind == "random" else 2)):
                yield scoring(f"{budget}-long-{_label(cell)}-seed{seed}", cell=cell, seed=seed)
        cell = Cell(*test, "random", 3 if test[1] == 10 else 1)
        place = Place("decoding", long=True, test=test)
        yield job(f"decoding-long-{_label(cell)}", long_job, place, cell=cell, decode=True)


def jobs(profile: str, device: str = "cpu", model: str | None = None) -> list[Job[Place]]:
    """The jobs of a profile. `paper` tunes a Hugging Face `model`, by default the paper's."""
    if profile == "paper":
        require("the paper profile", "pretrained", "transformers", "peft")
        job = partial(_job, device, tuning=asdict(Tuning(model or PAPER_MODEL)))
        tests = {n.lower(): [c for c in _cells() if c.operator == s] for s, n in OPERATORS.items()}
        return [job(f"tuned-{n}", tuned_job, Place("tuned"), cells=c) for n, c in tests.items()]
    if model is not None:
        raise BadInput("only the paper profile takes --model; the others train the small model")
    if profile == "quick":
        return [*_small_jobs("quick", device), *_long_jobs("quick", device)]
    prompting = {"model": UNTUNED, "shots": 4, "digits": 5, "problems": 20}
    prompted = _job(device, "prompted", prompted_job, Place("prompted"), **prompting)
    return [*_small_jobs("short", device), *_long_jobs("short", device), prompted]


def shipments() -> list[Shipment]:
    """The recorded model, and its long adapters."""
    return [
        Shipment(record, record["outcome"]["weights"], target)
        for long, target in ((False, SHIPPED), (True, SHIPPED_LONG))
        for record in Records.read(STUDY).of(jobs("full"), role="model", long=long)
    ]
