"""The chapter on CAEF: its live experiment, and the paper's claims beside our records."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import torch

from dfst_book.caef import results
from dfst_book.caef.results import cell, counts, rival, share
from dfst_book.claims import Claim, Finding
from dfst_book.page import NOT_RUN
from dfst_lib.errors import BadInput
from dfst_lib.learn.interval import wilson
from dfst_studies.caef.data import examples
from dfst_studies.caef.model import Shape, SmallModel
from dfst_studies.caef.notation import ADAPTERS
from dfst_studies.caef.plans import BUDGETS, Lesson
from dfst_studies.caef.scoring import Scored, margins
from dfst_studies.caef.study import PROBLEMS
from dfst_studies.caef.train import teach

#: The base's lesson. `paper` trains on operands as long as the paper's.
PROFILES = {
    "quick": Lesson(250, 8, 2000, digits=8, length=112, muon_rate=0.02),
    "full": BUDGETS["short"].rival_base[0],
    "paper": replace(BUDGETS["short"].rival_base[0], digits=100, length=1536),
}
TEST_DIGITS, TEST_QUERIES = (8, 100), 50
SHIPPED = "our shipped tiny model, whose hand-written layout lines the digits up"


class Live(NamedTuple):
    """The result of the live experiment."""

    lesson: Lesson
    losses: list[float]
    #: For operands of up to so many digits, the share of fresh queries that are right.
    shares: dict[int, float]


def teach_part(
    part: str, positions: str, profile: str, seed: int, steps: int | None = None
) -> Live:
    """Teach a fresh model one adapter's work: its base for `steps`, then its adapter a tenth."""
    choices = (("part", part, ADAPTERS), ("positions", positions, ("columns", "rotary")))
    for name, value, known in choices:
        if value not in known:
            raise BadInput(f"{name} must be one of {', '.join(known)}, not {value!r}")
    lesson = replace(PROFILES[profile], seed=seed, steps=steps or PROFILES[profile].steps)
    lesson = replace(lesson, rows=min(lesson.rows, lesson.steps * lesson.batch))
    torch.manual_seed(seed)
    model = SmallModel(Shape(positions=positions, adapters=(part,)))
    history = teach(model, lesson, part)
    adapting = replace(BUDGETS["short"].rival_adapters, digits=lesson.digits, length=lesson.length)
    teach(model, replace(adapting, steps=-(-lesson.steps // 10), batch=lesson.batch), None)
    tests = {d: list(islice(examples(part, d, "live"), TEST_QUERIES)) for d in TEST_DIGITS}
    shares = {d: float((margins(model, queries) > 0).mean()) for d, queries in tests.items()}
    return Live(lesson, [loss for _, loss in history["losses"]], shares)


def _beats(stepping: str, others: list[str], digits: int, part: str = "pipeline") -> Finding:
    """Whether the 95% interval of one adding-only model lies above that of each other."""
    scored = [c for name in (stepping, *others) if (c := rival(name, digits))]
    if len(scored) <= len(others):
        return Finding.NOT_RUN
    (least, _), *intervals = (wilson(*counts([c], part)) for c in scored)
    return Finding.of(*(most < least for _, most in intervals))


def _percent(scored: Scored | None, part: str = "pipeline") -> str:
    return f"{share(scored, part):g}%" if scored else NOT_RUN


def _reaches(claim: str, paper: float, scored: list[Scored | None], part: str) -> Claim:
    """Whether our 95% interval reaches the paper's figure.

    The paper's model has no layout to help it. So ours counts only partly, unless its steps beat
    a single query that has the same layout.
    """
    whole = [c for c in scored if c and c["problems"] >= PROBLEMS]
    if len(whole) < len(scored):
        return Claim(claim, f"{paper}%", NOT_RUN, Finding.NOT_RUN)
    finding = Finding.of(*(100 * wilson(*counts([c], part))[1] >= paper for c in whole))
    if finding == Finding.REPRODUCED != _beats("columns", ["reversed"], 100):
        finding = Finding.PARTLY
    ours = " and ".join("{} of {}".format(*counts([c], part)) for c in whole)
    return Claim(claim, f"{paper}%, by LLaMA 3.1-8B", f"{ours}, by {SHIPPED}", finding)


def main_claim() -> Claim:
    """The paper's main claim, with the control that bears on it."""
    sums, steps, one_go = cell("+", 100), rival("columns", 100), rival("reversed", 100)
    return Claim(
        "A language model that imitates a Turing machine, step by step, can add 100-digit numbers",
        f"{results.PAPER_ADD_100}% right, with a large model",
        f"{_percent(sums)} right with a tiny model, but we line the digits up for it; with that "
        f"help and a shorter training for both, a model that answers at once gets "
        f"{_percent(one_go)}, and one that works step by step {_percent(steps)}",
        _reaches("", results.PAPER_ADD_100, [sums], "pipeline").finding,
    )


def _comparisons() -> list[Claim]:
    """The claims that we test on the models that only add."""
    seen = results.training_digits(results.RIVAL_PLAN)
    plain = (_percent(rival(name, seen)) for name in ("rotary", "direct", "scratchpad"))
    lined_up = (_percent(rival(name, 100)) for name in ("columns", "reversed"))
    aligners = (_percent(rival(name, seen), "in") for name in ("merged", "columns"))
    paper, models = "one query is weak from 10 digits, in large models", "tiny adding-only models"
    return [
        Claim(
            "Steps beat one query, with plain positions",
            paper,
            "steps {}, a direct answer {}, a scratchpad {}".format(*plain)
            + f"; {models}, at {seen} digits",
            _beats("rotary", ["direct", "scratchpad"], seen),
        ),
        Claim(
            "Steps beat one query, with our layout (the control)",
            paper,
            "steps {}, one query {}".format(*lined_up) + f"; {models}, at 100 digits",
            _beats("columns", ["reversed"], 100),
        ),
        Claim(
            "Merging adapters harms the input aligner",
            "sharply",
            "merged {}, apart {}".format(*aligners)
            + f"; {models}, at {seen} digits, whose layout does the reversing",
            _beats("columns", ["merged"], seen, "in"),
        ),
    ]


def claims() -> list[Claim]:
    """Each claim of the paper, with our figure and verdict. Our long methods have no part."""
    sums, loops = [cell("+", 100)], [cell("*", 10, "mixed"), cell("//", 10, "authors")]
    repeats = "{:,} of {:,} right".format(*counts(results.cells("repeated")))
    repeats += ", by our shipped tiny model, which trains on them and never has to count"
    prompted = "{} of {} right, by SmolLM2 with 135M weights".format(
        *counts(results.outcomes("prompted"))
    )
    return [
        _reaches("The executor adds 100 digits", results.PAPER_ADD_EXECUTOR[100], sums, "executor"),
        _reaches("The pipeline adds 100 digits", results.PAPER_ADD_100, sums, "pipeline"),
        _reaches("It multiplies and divides 1–10 digits", results.PAPER_LOOPS, loops, "pipeline"),
        *_comparisons(),
        Claim("Repeated digits cause errors", "yes", repeats, Finding.UNTESTABLE),
        Claim(
            "Prompting alone fails", "near 0%, by LLaMA and GPT-4o", prompted, Finding.UNTESTABLE
        ),
    ]
