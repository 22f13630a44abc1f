"""The jobs that use a Hugging Face model: tuned as in the paper, and merely prompted."""

from itertools import islice
from pathlib import Path
from random import Random
from typing import Any

import torch

from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.caef.descriptions import description
from dfst_studies.caef.driver import Query
from dfst_studies.caef.expert import reference
from dfst_studies.caef.huggingface import ARROW, STOP, Pretrained
from dfst_studies.caef.measuring import Cell, cell_runs, score_cells
from dfst_studies.caef.problems import problem
from dfst_studies.neural.stages import shared_stage


def _tune(
    folder: Path,
    device: str,
    model: str,
    adapters: list[str],
    rank: int,
    steps: list[int],
    rate: float,
    batch: int,
    digits: int,
    seed: int,
) -> dict[str, Any]:
    """`steps` are those of the stage with prose, and of the stage without."""
    tuned, histories = Pretrained(model, device), {}
    for adapter in adapters:
        torch.manual_seed(seed)
        tuned.add_adapter(adapter, rank)
        for stage, count in zip(("prose", "plain"), steps, strict=True):
            recipe = Recipe(count, rate, warm_up=count // 20)
            checkpoint = folder / f"{adapter}-{stage}.safetensors"
            histories[f"{adapter} {stage}"] = tuned.train(
                adapter, recipe, batch, digits, stage == "prose", seed, checkpoint
            )
    tuned.save(folder)
    return histories


def tuned_job(
    folder: Path, tuning: dict[str, Any], cells: list[Cell], seed: int, device: str = "cpu"
) -> dict[str, Any]:
    """Tune the adapters, once for all jobs, and score the cells."""
    place, training = shared_stage(
        folder, "tuned", tuning, lambda place: _tune(place, device, **tuning)
    )
    scored = score_cells(Pretrained.load(place, device).margins, cells, seed) if cells else []
    return {"folder": place.name, "training": training, "cells": scored}


def _shots(query: Query, count: int, digits: int) -> str:
    """A description, then worked examples of the same part. An executor's span a whole run."""
    rng = Random("shots")
    runs = (reference(problem(rng, "+", digits)) for _ in range(count))
    alike = [[q for q in run if q.part == query.part] for run in runs]
    shown = (steps[(0, 1, -2, -1)[i % 4] % len(steps)] for i, steps in enumerate(alike))
    worked = (shot.prompt + ARROW + shot.reply for shot in shown)
    return STOP.join([description(query.adapter), *worked, query.prompt])


def prompted_job(
    folder: Path, model: str, shots: int, digits: int, problems: int, seed: int, device: str = "cpu"
) -> dict[str, Any]:
    """An untuned model adds step by step. Each part is scored up to its first wrong reply."""
    untuned = Pretrained(model, device)
    right = dict.fromkeys(("in", "executor", "out", "pipeline"), 0)

    def passes(query: Query) -> bool:
        """By its text: an untuned model may spell a right reply, or its end, in other tokens."""
        prompt = _shots(query, shots, digits)
        return (
            untuned.reply(query.adapter, prompt, "\n", len(query.reply) + 1).strip() == query.reply
        )

    for run in cell_runs(("+", digits, "random", problems), seed):
        parts = {p: all(passes(q) for q in run if q.part == p) for p in islice(right, 3)}
        for part, passed in (parts | {"pipeline": all(parts.values())}).items():
            right[part] += bool(passed)
    return {"problems": problems, "right": right}
