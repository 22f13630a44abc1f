"""Our SE-RRM with the authors' choices put back: an ablation, and the final model that it chose.

Every run starts from random weights. The ablation is scored with none of our corrections, and on
validation puzzles alone.
"""

from dataclasses import asdict, replace
from typing import Any

from dfst_lib.records.sweep import Job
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

UPDATES = 3_000
AMOUNTS = Amounts(10_000, 12, 0.5, validation=(200, 0, 32, 6), test=(0, 0, 0, 0))
#: For each choice, the settings that change in each part of a plan, or in the `mix` of its puzzles.
CHOICES: dict[str, dict[str, dict[str, Any]]] = {
    "ours": {},
    "rotary": {"architecture": {"head_width": 64, "rotary_base": 10_000.0}},
    "dropout": {"architecture": {"drop": 0.2}},
    "rounds": {"architecture": {"rounds": 3}},
    "width": {"architecture": {"width": 256, "inner": 768}},
    "padding": {"architecture": {"symbols": 11, "specials": 2}},
    "stablemax": {"supervision": {"stablemax": True}},
    "adam": {"recipe": {"optimizer": "adam-atan2", "rate": 0.002, "clip": 0, "average": 0.99}},
    "decay": {"recipe": {"weight_decay": 1.0}},
    "mild-decay": {"recipe": {"weight_decay": 0.25}},
    "extreme": {"mix": {"extreme": True}},
    "scrambled": {"mix": {"scrambled": 0.25}},  # ours, not the authors'
}
#: Each run's choices, joined by "+", and its number of seeds.
RUNS = dict.fromkeys((name for name in CHOICES if name != "decay"), 1) | {
    "adam+decay": 1,
    "rotary+dropout+mild-decay": 1,
    "rotary+dropout+adam+decay": 1,
    "rotary+dropout+rounds+padding+stablemax+adam+decay+extreme": 1,
}

FINAL, FINAL_UPDATES, FINAL_SEEDS = "ours", 20_000, range(3)
#: The final model's test sets, and at most how many puzzles of each.
FINAL_SETS = {
    "4x4 Black-Phoenix": 288,
    "9x9 top1465": 1465,
    "16x16 goomii17": 100,
    "25x25 Lloyd": 30,
}


def with_choices(ours: SudokuPlan, choices: str, updates: int, seed: int) -> Config:
    """The config of a model that trains by `ours`, but for some of the `CHOICES`."""
    config = asdict(replace(ours, recipe=replace(ours.recipe, steps=updates)))
    config["mix"] = {"extreme": False, "scrambled": 0.0}
    for choice in choices.split("+"):
        for part, changes in CHOICES[choice].items():
            config[part] |= changes
    return {"mix": config.pop("mix"), "plan": config, "amounts": asdict(AMOUNTS), "seed": seed}


def choice_jobs(ours: SudokuPlan, device: str, data: str | None) -> list[Job]:
    """The jobs `choice-NAME-seedN`."""
    where, found = {"device": device, "data": data}, []
    for run, seeds in RUNS.items():
        for seed in range(seeds):
            config = with_choices(ours, run, UPDATES, seed)
            found.append(Job("sudoku", f"choice-{run}-seed{seed}", validation_job, config, where))
    return found


def final_jobs(ours: SudokuPlan, device: str, data: str | None) -> list[Job]:
    """The jobs `final-*`, and `guessing`, the baselines on the same puzzles."""
    found = [Job("sudoku", "guessing", guessing_job, {"sets": FINAL_SETS}, {"data": data})]
    where = {"device": device, "data": data}
    for seed in FINAL_SEEDS:
        config = with_choices(ours, FINAL, FINAL_UPDATES, seed)
        found.append(Job("sudoku", f"final-seed{seed}-train", train_job, config, where))
        for puzzles, count in FINAL_SETS.items():
            scoring = {"puzzles": puzzles, "count": count, "most_steps": STEPS, "settle": 0}
            name = job_name("final", f"seed{seed}", puzzles)
            found.append(Job("sudoku", name, scoring_job, config | scoring, where))
    return found
