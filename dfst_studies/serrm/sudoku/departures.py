"""The ablation: our small SE-RRM, with the authors' choices put back one at a time.

Each job trains briefly, and scores the model as it was trained, on validation puzzles alone.
"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from dfst_lib.records.sweep import Job
from dfst_studies.records import Outcome
from dfst_studies.serrm.sudoku.data import Amounts, stored_corpus
from dfst_studies.serrm.sudoku.extreme import with_extreme
from dfst_studies.serrm.sudoku.train import STEPS, SudokuPlan, describe, learn, score
from dfst_studies.serrm.train import CHECKPOINT, WEIGHTS, summary

UPDATES = 1_200
AMOUNTS = Amounts(5_000, 6, 0.5, validation=(100, 48, 8, 1), test=(200, 200, 200, 100))
#: For each choice, the settings that change in each part of a plan.
CHOICES: dict[str, dict[str, dict[str, Any]]] = {
    "ours": {},
    "rotary": {"architecture": {"head_width": 64, "rotary_base": 10_000.0}},
    "dropout": {"architecture": {"drop": 0.2}},
    "decay": {"recipe": {"weight_decay": 1.0}},
    "cycles": {"architecture": {"rounds": 3}},
    "width": {"architecture": {"width": 96, "inner": 192}},
    "padding": {"architecture": {"symbols": 11, "specials": 2}},
    "stablemax": {"supervision": {"stablemax": True}},
    "adam": {"recipe": {"optimizer": "adam-atan2", "clip": 0, "average": 0.99}},
    "extreme": {},
}
#: Each run's choices, joined by "+", and its seeds.
RUNS = dict.fromkeys(CHOICES, 1)


def with_choices(plan: SudokuPlan, choices: str) -> SudokuPlan:
    """The plan with some of the `CHOICES`, named as in "dropout+decay"."""
    for choice in choices.split("+"):
        parts = CHOICES[choice].items()
        plan = replace(plan, **{part: replace(vars(plan)[part], **new) for part, new in parts})
    return plan


def departure_job(
    folder: Path,
    plan: dict[str, Any],
    amounts: dict[str, Any],
    extreme: bool,
    seed: int,
    device: str,
    data: str,
) -> Outcome:
    corpus = stored_corpus(folder, Amounts(**amounts))
    corpus = with_extreme(corpus, data)[0] if extreme else corpus
    options = {"watch": None, "checkpoint": folder / CHECKPOINT}
    network, history = learn(SudokuPlan.from_json(plan), corpus, seed, device, **options)
    network.save(folder / WEIGHTS)
    scores = {
        side: {"plain": score(network, part, [STEPS])} | describe(part)
        for side, part in corpus.validation.items()
    }
    return summary(network.model, history) | {"validation": scores}


def departure_jobs(ours: SudokuPlan, device: str, data: str | None) -> list[Job]:
    """The jobs `choice-NAME-seedN`. Without `data`, none trains on Sudoku-Extreme."""
    found, where = [], {"device": device, "data": data}
    for name, seeds in RUNS.items():
        config = {"plan": asdict(with_choices(ours, name)), "amounts": asdict(AMOUNTS)}
        extreme = "extreme" in name
        for seed in range(seeds if data or not extreme else 0):
            settings = config | {"extreme": extreme, "seed": seed}
            found.append(Job("sudoku", f"choice-{name}-seed{seed}", departure_job, settings, where))
    return found
