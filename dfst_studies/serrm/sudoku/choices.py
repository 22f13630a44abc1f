"""Our small SE-RRM, trained further with the authors' choices: an ablation, and a final model.

From random weights, a model this small needs thousands of updates just to find the boxes. So each
run starts from the trained one, but for `fresh_jobs` and `deep_jobs`. The ablation is scored as
published, on validation puzzles alone.
"""

from dataclasses import asdict, replace
from typing import Any

from dfst_studies.harness.job import Job
from dfst_studies.serrm.sudoku.data import Amounts
from dfst_studies.serrm.sudoku.jobs import (
    Config,
    guessing_job,
    job_name,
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
    # These are ours. They ask whether the harm comes from trust in the boxes, or from distances.
    "scrambled": {"puzzles": {"scrambled": 0.5}},
    "spread": {"puzzles": {"scrambled": 0.5, "spread": 25}},
}
#: Each run's choices, joined by "+".
RUNS = (
    *(name for name in CHOICES if name != "mild-decay"),
    *("adam+decay", "dropout+decay", "dropout+mild-decay"),
    *("dropout+spread", "mild-decay+spread", "rotary+scrambled", "rotary+spread"),
)
FRESH_UPDATES = 3_000
FRESH_AMOUNTS = Amounts(10_000, 12, 0.5, validation=(200, 200, 32, 6), test=(0, 0, 0, 0))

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


def with_choices(plan: SudokuPlan, amounts: Amounts, choices: str, seed: int) -> Config:
    """The config of a model that trains by `plan`, but for some of the `CHOICES`."""
    settings = asdict(plan) | {"puzzles": {"extreme": False}}
    for choice in choices.split("+"):
        for part, changes in CHOICES[choice].items():
            settings[part] |= changes
    return settings.pop("puzzles") | {"plan": settings, "amounts": asdict(amounts), "seed": seed}


def further(ours: SudokuPlan, amounts: Amounts, choices: str, updates: int, seed: int) -> Config:
    """The config of a model that trains by `ours`, and then further with some of the `CHOICES`."""
    plan = replace(ours, recipe=replace(ours.recipe, steps=updates, warm_up=30, hold=0.3))
    base = {"plan": asdict(ours), "amounts": asdict(amounts), "seed": seed}
    return with_choices(plan, amounts, choices, seed) | {"base": base}


def fresh_jobs(ours: SudokuPlan, device: str, data: str | None) -> list[Job]:
    """The jobs `fresh-NAME`: the same ablation from random weights, which wants a GPU."""
    plan = replace(ours, recipe=replace(ours.recipe, steps=FRESH_UPDATES))
    configs = {name: with_choices(plan, FRESH_AMOUNTS, name, 0) for name in RUNS}
    return _validation_jobs("fresh", configs, device, data)


def choice_jobs(ours: SudokuPlan, amounts: Amounts, device: str, data: str | None) -> list[Job]:
    """The jobs `choice-NAME`. They are one seed each."""
    configs = {name: further(ours, amounts, name, UPDATES, 0) for name in RUNS}
    return _validation_jobs("choice", configs, device, data)


def _validation_jobs(
    label: str, configs: dict[str, Config], device: str, data: str | None
) -> list[Job]:
    return [
        Job("sudoku", f"{label}-{name}", validation_job, config, {"device": device, "data": data})
        for name, config in configs.items()
    ]


def final_jobs(ours: SudokuPlan, amounts: Amounts, device: str, data: str) -> list[Job]:
    """The jobs of the `TESTED` models, and `guessing`, the baselines on the same puzzles."""
    found = [Job("sudoku", "guessing", guessing_job, {"sets": FINAL_SETS}, {"data": data})]
    for label, (choices, updates, seeds) in TESTED.items():
        for seed in seeds:
            found += _test_jobs(label, further(ours, amounts, choices, updates, seed), device, data)
    return found


def deep_jobs(large: SudokuPlan, device: str, data: str) -> list[Job]:
    """The jobs `deep-*`, for hard 9×9 puzzles: a large model with three rounds, on a GPU."""
    return _test_jobs("deep", with_choices(large, FRESH_AMOUNTS, "cycles+extreme", 0), device, data)


def _test_jobs(label: str, config: Config, device: str, data: str) -> list[Job]:
    seed, where = f"seed{config['seed']}", {"device": device, "data": data}
    found = [Job("sudoku", f"{label}-{seed}-train", train_job, config, where)]
    for puzzles, count in FINAL_SETS.items():
        scoring = config | {"puzzles": puzzles, "count": count, "most_steps": STEPS, "settle": 0}
        found.append(Job("sudoku", job_name(label, seed, puzzles), scoring_job, scoring, where))
    return found
