"""The chapter's live experiment: a fresh base and one adapter learn one part of the pipeline."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import torch

from dfst_lib.errors import BadInput
from dfst_studies.caef.examples import examples
from dfst_studies.caef.model import Shape, SmallModel
from dfst_studies.caef.notation import ADAPTERS
from dfst_studies.caef.plans import BUDGETS
from dfst_studies.caef.scoring import margins
from dfst_studies.caef.training import Lesson, train_adapters, train_base

#: The base's lesson. `paper` trains on operands as long as the paper's.
PROFILES = {
    "quick": Lesson(250, 8, 2000, digits=8, length=112, muon_rate=0.02),
    "full": BUDGETS["short"].rival_base[0],
    "paper": replace(BUDGETS["short"].rival_base[0], digits=100, length=1536),
}
TEST_DIGITS, TEST_QUERIES = (8, 100), 50


class Taught(NamedTuple):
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
    """The base takes `steps` steps, and then the adapter a tenth as many."""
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
