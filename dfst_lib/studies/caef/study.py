"""The jobs of `dfst reproduce caef`."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from dfst_lib.errors import BadInput
from dfst_lib.extras import require
from dfst_lib.records.sweep import Job
from dfst_lib.studies.caef.measuring import Cell
from dfst_lib.studies.caef.model import Shape
from dfst_lib.studies.caef.notation import ADAPTERS, OPERATORS
from dfst_lib.studies.caef.pretrained_jobs import prompted_job, tuned_job
from dfst_lib.studies.caef.small_jobs import Plan, model_job, rival_job, table_job
from dfst_lib.studies.caef.timing_jobs import cost_job, decoding_job
from dfst_lib.studies.caef.training import Lesson

STUDY = "caef"
LENGTHS = (5, 10, 50, 100)
LOOPS = ("*", "//")
PAPER_MODEL, SMALL_PRETRAINED = "meta-llama/Llama-3.1-8B", "HuggingFaceTB/SmolLM2-135M"
UNTUNED = f"{SMALL_PRETRAINED}-Instruct"
#: The base's lesson and the adapters'.
LESSONS = {
    "quick": (Lesson(40, 4, 100, 4, 96), Lesson(10, 1, 10, 4, 96)),
    "full": (Lesson(600, 48, 4000), Lesson(6000, 8, 6000)),
}
#: Ways to add: their positions, their adapters, and the style of their runs.
RIVALS = {
    "columns": ("columns", ("add-aligner", "add"), "unrouted"),
    "merged": ("columns", ("add-aligner+add",), "unrouted"),
    "reversed": ("columns", ("reversed",), "reversed"),
    "rotary": ("rotary", ("add-aligner", "add"), "unrouted"),
    "direct": ("rotary", ("direct",), "direct"),
    "scratchpad": ("rotary", ("scratchpad",), "scratchpad"),
}


def plan_of(shape: Shape, base: Lesson, adapters: Lesson, **more: Any) -> Plan:
    return {"shape": asdict(shape), "base": asdict(base), "adapters": asdict(adapters), **more}


def main_plan(profile: str) -> Plan:
    watch = ("+", 50, "random", 100) if profile == "full" else ("+", 3, "random", 1)
    return plan_of(Shape(), *LESSONS[profile], watch=watch)


def _rival_plan(profile: str, positions: str, adapters: Sequence[str]) -> Plan:
    """For equal size and compute, one adapter in place of two gets twice the rank and rows."""
    (base, lesson), share = LESSONS[profile], 2 // len(adapters)
    shape = Shape(rank=Shape.rank * share, positions=positions, adapters=adapters)
    return plan_of(
        shape, base, replace(lesson, batch=lesson.batch * share, rows=lesson.rows * share)
    )


def _cells(operator: str, lengths: Sequence[int], count: int) -> list[Cell]:
    """The paper's table, then repeated digits; a loop has the paper's range of lengths too."""
    cells: list[Cell] = [(operator, digits, "random", count) for digits in lengths]
    cells += [(operator, digits, "repeated", count) for digits in lengths[1::2]]
    return cells + [(operator, lengths[1], "up to", 5 * count)] * (operator in LOOPS)


def _sample(operator: str) -> list[Cell]:
    """The problems to decode freely, which is far slower than scoring."""
    counts = {5: 3, 10: 2} if operator in LOOPS else {5: 5, 10: 5, 20: 3, 50: 2, 100: 1}
    return [(operator, digits, "random", count) for digits, count in counts.items()]


def _tuning(model: str, **changes: Any) -> dict[str, Any]:
    """The rank is the paper's. Its steps and rate are unknown to us, so these are our own."""
    sizes = {"rank": 8, "steps": [2000, 8000], "rate": 1e-4, "batch": 8, "digits": 100}
    return {"model": model, "adapters": list(ADAPTERS), **sizes, "seed": 0} | changes


def jobs(profile: str, device: str = "cpu", model: str | None = None) -> list[Job]:
    def job(name: str, function: Any, **config: Any) -> Job:
        return Job(STUDY, name, function, config | {"seed": 0}, {"device": device})

    if profile == "paper":
        require("the paper profile", "pretrained", "transformers", "peft")
        tuning = _tuning(model or PAPER_MODEL)
        return [
            job(f"tuned-{name.lower()}", tuned_job, tuning=tuning, cells=_cells(sign, LENGTHS, 200))
            for sign, name in OPERATORS.items()
        ]
    if model is not None:
        raise BadInput("only the paper profile takes --model; the others train the small model")
    full, plan = profile == "full", main_plan(profile)
    lengths, count = (LENGTHS, 200) if full else ((2, 3), 2)
    made = [job("model", model_job, plan=plan, wordings_each=15 if full else 1)]
    for sign, name in OPERATORS.items():
        cells = _cells(sign, lengths, count) + [(sign, 300, "random", 20)] * (full and sign == "+")
        made.append(job(f"table-{name.lower()}", table_job, plan=plan, cells=cells))
    sums = [("+", digits, "random", count) for digits in sorted({*lengths, 2 * lengths[1]})]
    for name, (positions, adapters, style) in RIVALS.items():
        rival = _rival_plan(profile, positions, adapters)
        made.append(job(f"rival-{name}", rival_job, plan=rival, style=style, cells=sums))
    if full:
        sample = [cell for sign in OPERATORS for cell in _sample(sign)]
        smoke = _tuning(SMALL_PRETRAINED, adapters=["add"], steps=[4, 40], rate=1e-3, batch=2)
        made += [
            job("decoding", decoding_job, plan=plan, cells=sample, noise=0.1),
            Job(STUDY, "cost", cost_job, {"plan": plan, "steps": 4, "seed": 0}),
            job("smoke", tuned_job, tuning=smoke | {"digits": 2}, cells=[]),
            job("prompted", prompted_job, model=UNTUNED, shots=4, digits=5, problems=20),
        ]
    return made
