"""The jobs that train and score the small model, and its rivals."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from dfst_studies.caef import wordings
from dfst_studies.caef.measuring import Cell, cell_runs, score_cells, score_wordings
from dfst_studies.caef.model import Shape, SmallModel, load_model, save_model
from dfst_studies.caef.notation import OPERATORS
from dfst_studies.caef.scoring import margins, tally
from dfst_studies.caef.training import Lesson, train_adapters, train_base
from dfst_studies.neural.stages import shared_stage, shipped_stage

WEIGHTS, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"
#: All that decides a model: the fields of its "shape", the base's "mixture", the fields of each
#: "base" lesson and of the "adapters" lesson, and validation sums to "watch" as the base learns.
Plan = dict[str, Any]


def _base(folder: Path, plan: Plan, device: str) -> tuple[SmallModel, list[dict[str, Any]]]:
    """The base after its lessons, and the history of each."""
    shape = replace(Shape(**plan["shape"]), rank=1, adapters=("unused",))
    *earlier, lesson = plan["base"]
    torch.manual_seed(lesson["seed"])
    fresh = SmallModel(shape), list[dict[str, Any]]()
    model, histories = _base(folder, plan | {"base": earlier}, device) if earlier else fresh

    def make(place: Path) -> dict[str, Any]:
        runs = cell_runs(plan["watch"], "validation") if plan["watch"] else None
        history = train_base(
            model,
            plan["mixture"],
            Lesson(**lesson),
            device,
            checkpoint=place / CHECKPOINT,
            watch=runs and (lambda _: tally(partial(margins, model, adapted=False), runs)),
        )
        save_model(model, place / WEIGHTS)
        return history

    config = plan | {"shape": vars(shape), "adapters": None}
    place, history = shared_stage(folder, "base", config, make)
    return load_model(place / WEIGHTS), [*histories, history]


def trained(folder: Path, plan: Plan, device: str = "cpu") -> tuple[Path, dict[str, Any]]:
    """The weights file of the planned model, and how it was trained. It is made only once."""

    def make(place: Path) -> dict[str, Any]:
        base, base_history = _base(folder, plan, device)
        torch.manual_seed(plan["adapters"]["seed"])
        model = SmallModel(Shape(**plan["shape"]))
        model.load_state_dict(base.base_weights(), strict=False)
        lesson = Lesson(**plan["adapters"])
        history = train_adapters(model, lesson, device, checkpoint=place / CHECKPOINT)
        return {
            "weights": save_model(model, place / WEIGHTS),
            "parameters": model.sizes(),
            "base": base_history,
            "adapters": history,
        }

    place, outcome = shared_stage(folder, "model", plan, make)
    return place / WEIGHTS, outcome


def scored_model(folder: Path, plan: Plan, device: str = "cpu") -> tuple[Path, dict[str, Any]]:
    """As `trained`, but the shipped model will do, if it is the planned one."""
    return shipped_stage(folder, "caef", plan, {"plan": plan}) or trained(folder, plan, device)


def model_job(
    folder: Path, plan: Plan, each: int, seed: int, device: str = "cpu"
) -> dict[str, Any]:
    """The training's history, the router's scores, and what the base can do without adapters.

    Both tests have `each` problems for each operator.
    """
    path, outcome = trained(folder, plan, device)
    model = load_model(path).to(device)
    groups = {"training": wordings.TRAINING, "unseen": wordings.UNSEEN}
    bare = partial(margins, model, adapted=False)
    cells = [(operator, 5, "random", each) for operator in OPERATORS]
    return outcome | {
        "wordings": {
            name: score_wordings(partial(margins, model), group, each, seed)
            for name, group in groups.items()
        },
        "adapted": score_cells(partial(margins, model), cells, seed),
        "base_alone": score_cells(bare, cells, seed),
    }


def table_job(
    folder: Path, plan: Plan, cells: list[Cell], seed: int, device: str = "cpu"
) -> dict[str, Any]:
    path, outcome = scored_model(folder, plan, device)
    score = partial(margins, load_model(path).to(device))
    return {"weights": outcome["weights"], "cells": score_cells(score, cells, seed)}


def base_job(
    folder: Path, plan: Plan, cells: list[Cell], seed: int, device: str = "cpu"
) -> dict[str, Any]:
    """Long problems, with the adapters and without."""
    model = load_model(scored_model(folder, plan, device)[0]).to(device)
    scorers = {
        "adapted": partial(margins, model),
        "base_alone": partial(margins, model, adapted=False),
    }
    return {name: score_cells(score, cells, seed) for name, score in scorers.items()}


def rival_job(
    folder: Path, plan: Plan, style: str, cells: list[Cell], seed: int, device: str = "cpu"
) -> dict[str, Any]:
    """Another way to add, on the same sums."""
    path, outcome = trained(folder, plan, device)
    score = partial(margins, load_model(path).to(device))
    return outcome | {"cells": score_cells(score, cells, seed, style)}
