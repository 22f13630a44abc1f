"""The chapter's live experiment: teach the shipped, frozen base one adapter afresh."""

from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import torch

from dfst_lib.errors import BadInput
from dfst_lib.studies.caef.examples import examples
from dfst_lib.studies.caef.model import SmallModel, load_model
from dfst_lib.studies.caef.notation import ADAPTERS
from dfst_lib.studies.caef.scoring import margins
from dfst_lib.studies.caef.solving import SHIPPED
from dfst_lib.studies.caef.study import LESSONS
from dfst_lib.studies.caef.training import Lesson, train_adapters

FULL = LESSONS["full"][1]
#: `paper` trains on operands as long as the paper's.
PROFILES = {
    "quick": replace(FULL, steps=300, batch=4, rows=600, digits=8, length=160),
    "full": FULL,
    "paper": replace(FULL, digits=100, length=1280),
}
TEST_DIGITS, TEST_QUERIES = (8, 100), 100


class Taught(NamedTuple):
    lesson: Lesson
    history: dict[str, Any]
    #: For operands of up to so many digits, the share of fresh queries that are right.
    before: dict[int, float]
    after: dict[int, float]


def teach(adapter: str, profile: str = "quick", seed: int = 0, steps: int | None = None) -> Taught:
    if adapter not in ADAPTERS:
        raise BadInput(f"adapter must be one of {', '.join(ADAPTERS)}, not {adapter!r}")
    lesson = replace(PROFILES[profile], seed=seed, steps=steps or PROFILES[profile].steps)
    shipped = load_model(SHIPPED)
    torch.manual_seed(seed)
    model = SmallModel(replace(shipped.shape, adapters=(adapter,)))
    model.load_state_dict(shipped.base_weights(), strict=False)
    tests = {d: list(islice(examples(adapter, d, "live"), TEST_QUERIES)) for d in TEST_DIGITS}

    def shares() -> dict[int, float]:
        return {d: float((margins(model, queries) > 0).mean()) for d, queries in tests.items()}

    before, history = shares(), train_adapters(model, lesson)
    return Taught(lesson, history, before, shares())
