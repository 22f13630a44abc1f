"""The chapter on CAEF: its live experiment, and the paper's claims beside our records."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import torch

from dfst_book.caef import results
from dfst_book.caef.results import Scored, cell, counts, rival, share
from dfst_book.claims import Claim, Finding
from dfst_book.page import NOT_RUN
from dfst_lib.errors import BadInput
from dfst_studies.caef.data import examples
from dfst_studies.caef.model import Shape, SmallModel
from dfst_studies.caef.notation import ADAPTERS
from dfst_studies.caef.plans import BUDGETS, Lesson
from dfst_studies.caef.scoring import margins
from dfst_studies.caef.study import PROBLEMS
from dfst_studies.caef.train import train_adapters, train_base
from dfst_studies.harness.proportion import wilson

#: The base's lesson. `paper` trains on operands as long as the paper's.
PROFILES = {
    "quick": Lesson(250, 8, 2000, digits=8, length=112, muon_rate=0.02),
    "full": BUDGETS["short"].rival_base[0],
    "paper": replace(BUDGETS["short"].rival_base[0], digits=100, length=1536),
}
TEST_DIGITS, TEST_QUERIES = (8, 100), 50


class Taught(NamedTuple):
    """The result of the live experiment."""

    lesson: Lesson
    losses: list[float]
    #: For operands of up to so many digits, the share of fresh queries that are right.
    shares: dict[int, float]


def teach(
    part: str,
    positions: str = "columns",
    profile: str = "quick",
    seed: int = 0,
    steps: int | None = None,
) -> Taught:
    """Teach a fresh model one adapter's work: its base for `steps`, then its adapter a tenth."""
    choices = (("part", part, ADAPTERS), ("positions", positions, ("columns", "rotary")))
    for name, value, known in choices:
        if value not in known:
            raise BadInput(f"{name} must be one of {', '.join(known)}, not {value!r}")
    lesson = replace(PROFILES[profile], seed=seed, steps=steps or PROFILES[profile].steps)
    lesson = replace(lesson, rows=min(lesson.rows, lesson.steps * lesson.batch))
    torch.manual_seed(seed)
    model = SmallModel(Shape(positions=positions, adapters=(part,)))
    history = train_base(model, part, lesson)
    adapting = replace(BUDGETS["short"].rival_adapters, digits=lesson.digits, length=lesson.length)
    train_adapters(model, replace(adapting, steps=-(-lesson.steps // 10), batch=lesson.batch))
    tests = {d: list(islice(examples(part, d, "live"), TEST_QUERIES)) for d in TEST_DIGITS}
    shares = {d: float((margins(model, queries) > 0).mean()) for d, queries in tests.items()}
    return Taught(lesson, [loss for _, loss in history["losses"]], shares)


def _reaches(claim: str, paper: float, scored: list[Scored | None], part: str) -> Claim:
    """Reproduced where the paper's figure is not above our 95% interval. A sample cannot say."""
    whole = [c for c in scored if c and c["problems"] >= PROBLEMS]
    checks = [100 * wilson(*counts(c, part))[1] >= paper for c in whole]
    finding = Finding.of(*checks) if len(checks) == len(scored) else Finding.NOT_RUN
    ours = "; ".join("{} of {}".format(*counts(c, part)) if c else NOT_RUN for c in scored)
    return Claim(claim, f"{paper}%", ours, finding)


def _worse(claim: str, paper: str, names: list[str], than: str, part: str) -> Claim:
    """Reproduced where a rival's interval lies below that of CAEF with the same positions."""
    digits = results.rival_digits()
    own, others = rival(than, digits), [c for name in names if (c := rival(name, digits))]
    if own is None or len(others) < len(names):
        return Claim(claim, paper, NOT_RUN, Finding.NOT_RUN)
    ours = ", ".join(f"{name} {share(c, part):g}%" for name, c in zip(names, others, strict=True))
    ours += f", against CAEF's {share(own, part):g}%"
    checks = (wilson(*counts(c, part))[1] < wilson(*counts(own, part))[0] for c in others)
    return Claim(claim, paper, f"{ours} at {digits} digits", Finding.of(*checks))


def _repeats() -> Claim:
    claim, paper = "Repeated digits cause errors", "yes"
    if not (repeated := results.cells("repeated")):
        return Claim(claim, paper, NOT_RUN, Finding.NOT_RUN)
    ours = "{:,} of {:,} right; ours trains on them, and never has to count".format(
        *counts(repeated)
    )
    return Claim(claim, paper, ours, Finding.UNTESTABLE)


def _prompting() -> Claim:
    claim, paper = "Prompting alone fails", "near 0%"
    if not (scored := results.outcome("prompted")):
        return Claim(claim, paper, NOT_RUN, Finding.NOT_RUN)
    right, total = counts(scored)
    ours = f"{right} of {total}, with 135M parameters"
    return Claim(claim, paper, ours, Finding.of(right < 0.1 * total))


def claims() -> list[Claim]:
    """Each claim of the paper, with our figure and verdict. Our long methods have no part."""
    sums, loops = [cell("+", 100)], [cell("*", 10, "mixed"), cell("//", 10, "authors")]
    baselines = ["direct", "scratchpad"]
    merging = _worse("Merging harms the input aligner", "sharply", ["merged"], "columns", "in")
    return [
        _reaches("The executor adds 100 digits", results.PAPER_ADD_EXECUTOR[100], sums, "executor"),
        _reaches("The pipeline adds 100 digits", results.PAPER_ADD_100, sums, "pipeline"),
        _reaches("It multiplies and divides 1–10 digits", results.PAPER_LOOPS, loops, "pipeline"),
        _worse("One query does worse", "weak from 10 digits", baselines, "rotary", "pipeline"),
        merging._replace(ours=f"{merging.ours}; our positions do the reversing"),
        _repeats(),
        _prompting(),
    ]
