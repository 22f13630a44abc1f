"""Our small SE-RRM, trained further with the authors' choices: an ablation, and a final model.

From random weights, a model this small needs thousands of updates just to find the boxes. So each
run starts from the trained one. The ablation is scored with no corrections, on validation puzzles.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

from dfst_studies.harness.job import Job
from dfst_studies.serrm.sudoku.data import Amounts
from dfst_studies.serrm.sudoku.jobs import (
    ModelConfig,
    Place,
    guessing_job,
    scoring_job,
    train_job,
    validation_job,
)
from dfst_studies.serrm.sudoku.train import STEPS, SudokuPlan

UPDATES = 640
#: For each choice, the settings that change in each part of a plan, or in the job's puzzles.
CHOICES: dict[str, dict[str, dict[str, Any]]] = {
    "ours": {},
    "rotary": {"architecture": {"head_width": 64, "rotary_base": 10_000.0}},
    "dropout": {"architecture": {"drop": 0.2}},
    "decay": {"recipe": {"weight_decay": 1.0}},
    "mild-decay": {"recipe": {"weight_decay": 0.25}},
    "cycles": {"architecture": {"rounds": 3}},
    "padding": {"architecture": {"symbols": 11, "specials": 2}},
    "stablemax": {"supervision": {"stablemax": True}},
    "adam": {"recipe": {"optimizer": "adam-atan2", "rate": 0.001, "clip": 0, "average": 0.99}},
    "extreme": {"puzzles": {"extreme": True}},
    # Ours: do large grids fail because of their other boxes, or of their longer distances?
    "scrambled": {"puzzles": {"scrambled": 0.5}},
    "spread": {"puzzles": {"scrambled": 0.5, "spread": 25}},
}
#: Each run's choices, joined by "+".
RUNS = (
    *(name for name in CHOICES if name != "mild-decay"),
    *("adam+decay", "dropout+decay", "dropout+mild-decay"),
    *("dropout+spread", "mild-decay+spread", "rotary+scrambled", "rotary+spread"),
)

#: The models that go on to the test: their choices, updates and seeds. Validation chose "final"
#: among the authors' choices, and "spread" among all.
TESTED = {
    "final": ("dropout", UPDATES, range(3)),
    "extreme": ("dropout+extreme", 1_500, range(1)),
    "spread": ("rotary+spread", UPDATES, range(3)),
    "longer-spread": ("rotary+spread", 2_400, range(2)),
}
#: Their test sets, and how many puzzles of each.
FINAL_SETS = {"4x4 Black-Phoenix": 200, "9x9 top1465": 200, "16x16 goomii17": 40, "25x25 Lloyd": 10}


def further(
    ours: SudokuPlan, amounts: Amounts, choices: str, updates: int, seed: int
) -> ModelConfig:
    """The config of a model that trains by `ours`, and then further with some of the `CHOICES`."""
    plan = replace(ours, recipe=replace(ours.recipe, steps=updates, warm_up=30, hold=0.3))
    settings: dict[str, Any] = asdict(plan) | {"puzzles": {"extreme": False}}
    for choice in choices.split("+"):
        for part, changes in CHOICES[choice].items():
            settings[part] |= changes
    base = ModelConfig(plan=asdict(ours), amounts=asdict(amounts), seed=seed)
    data: ModelConfig = settings.pop("puzzles")
    return {**base, **data, "plan": settings, "base": base}


def choice_jobs(
    ours: SudokuPlan, amounts: Amounts, device: str, data: str | None
) -> Iterator[Job[Place]]:
    """The ablation, the jobs of the `TESTED` models, and the baselines on their test sets."""
    where = {"device": device, "data": data}
    for run in RUNS:
        config = further(ours, amounts, run, UPDATES, 0)
        needed = where if config.get("extreme") else {"device": device}
        yield Place("validate", "choice", run).job(validation_job, config, **needed)
    yield Place("guessing").job(guessing_job, {"sets": FINAL_SETS}, data=data)
    for label, (choices, updates, seeds) in TESTED.items():
        for seed in seeds:
            config = further(ours, amounts, choices, updates, seed)
            yield Place("train", label, seed=seed).job(train_job, config, **where)
            for puzzles, count in FINAL_SETS.items():
                test = {"puzzles": puzzles, "count": count, "most_steps": STEPS, "settle": 0}
                place = Place("score", label, seed=seed, puzzles=puzzles)
                yield place.job(scoring_job, {**config, **test}, **where)
