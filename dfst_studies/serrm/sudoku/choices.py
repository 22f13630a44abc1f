"""The ablation: our small SE-RRM, trained further with the authors' choices put back.

From random weights, a model this small needs thousands of updates just to find the boxes. So each
run starts from the trained one, and is scored as published, on validation puzzles alone.
"""

from dataclasses import asdict, replace
from typing import Any

from dfst_lib.records.sweep import Job
from dfst_studies.serrm.sudoku.data import Amounts
from dfst_studies.serrm.sudoku.jobs import Config, validation_job
from dfst_studies.serrm.sudoku.train import SudokuPlan

UPDATES = 640
#: For each choice, the settings that change in each part of a plan.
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
    "extreme": {},
}
#: Each run's choices, joined by "+".
RUNS = (*(name for name in CHOICES if name != "mild-decay"), "dropout+decay", "dropout+mild-decay")


def further(ours: SudokuPlan, amounts: Amounts, choices: str, updates: int, seed: int) -> Config:
    """The config of a model that trains by `ours`, and then further with some of the `CHOICES`."""
    plan = replace(ours, recipe=replace(ours.recipe, steps=updates, warm_up=30, hold=0.3))
    for choice in choices.split("+"):
        parts = CHOICES[choice].items()
        plan = replace(plan, **{part: replace(vars(plan)[part], **new) for part, new in parts})
    base = {"plan": asdict(ours), "amounts": asdict(amounts), "seed": seed}
    return base | {"plan": asdict(plan), "base": base, "extreme": "extreme" in choices}


def choice_jobs(ours: SudokuPlan, amounts: Amounts, device: str, data: str | None) -> list[Job]:
    """The jobs `choice-NAME`. Without `data`, none trains on Sudoku-Extreme."""
    configs = {name: further(ours, amounts, name, UPDATES, 0) for name in RUNS}
    return [
        Job("sudoku", f"choice-{name}", validation_job, config, {"device": device, "data": data})
        for name, config in configs.items()
        if data or not config["extreme"]
    ]
