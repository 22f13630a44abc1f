"""`dfst reproduce sudoku`: train each model on 9×9 puzzles, and test it at all four sizes.

Jobs are named SCALE-MODEL-train, SCALE-MODEL-generated-SET and SCALE-MODEL-public-SET.
"""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dfst_lib.records.sweep import Job
from dfst_studies.neural.stages import shared_stage, shipped_stage
from dfst_studies.serrm.plan import leave_out
from dfst_studies.serrm.sudoku import costs
from dfst_studies.serrm.sudoku.data import (
    GENERATED,
    PUBLIC,
    Amounts,
    public,
    public_path,
    side_of,
    stored_corpus,
)
from dfst_studies.serrm.sudoku.learning import Plan, learn
from dfst_studies.serrm.sudoku.network import Network
from dfst_studies.serrm.sudoku.profiles import PAPER, PROFILES, Scale, shortened
from dfst_studies.serrm.sudoku.puzzles import pattern
from dfst_studies.serrm.sudoku.reading import SIZES
from dfst_studies.serrm.sudoku.scoring import STEPS, calibrate, describe, score

WEIGHTS = "model.safetensors"
#: The sets on which the steps go on doubling past the paper's 16. Only Grouped gains at 16×16.
SCALED = ("9x9 minimal",)
SCALED_IF_GROUPED = ("16x16", "16x16 goomii17")
MOST_STEPS_BEYOND_NINE = 32
Json = dict[str, Any]


def _learned(folder: Path, config: Json, device: str) -> tuple[Path, Json]:
    def make(stage: Path) -> Json:
        corpus = stored_corpus(folder, Amounts(**config["amounts"]))
        plan, checkpoint = Plan.from_json(config["plan"]), stage / "checkpoint.safetensors"
        network, history = learn(plan, corpus, config["seed"], device, checkpoint=checkpoint)
        network.save(stage / WEIGHTS)
        return {
            "parameters": sum(p.numel() for p in network.model.parameters()),
            "training_puzzles": len(corpus.training.grids),
            "history": asdict(history),
        }

    return shared_stage(folder, "learned", config, make)


def trained(folder: Path, config: Json, device: str) -> tuple[Path, Json]:
    """A model's file, with its corrections for each size, and the story of its training."""

    def make(stage: Path) -> Json:
        source, story = _learned(folder, config, device)
        network = Network.load(source / WEIGHTS, device)
        for side, puzzles in stored_corpus(folder, Amounts(**config["amounts"])).validation.items():
            if side != 9 and network.model.shape.equivariant:
                network.adjustments[side] = calibrate(network.model, puzzles)
        adjustments = {side: asdict(adjust) for side, adjust in network.adjustments.items()}
        return {"digest": network.save(stage / WEIGHTS), "adjustments": adjustments, **story}

    stage, outcome = shared_stage(folder, "model", config, make)
    return stage / WEIGHTS, outcome


def train_job(folder: Path, device: str, **config: Any) -> Json:
    return trained(folder, config, device)[1]


def scoring_job(
    folder: Path,
    puzzles: str,
    count: int,
    most_steps: int,
    settle: float,
    device: str,
    data: str | None = None,
    **config: Any,
) -> Json:
    """One model on one set: "plain" as it was trained, and "adjusted" with our corrections."""
    shipped = shipped_stage(folder, "sudoku", config, config)
    weights, training = shipped or trained(folder, config, device)
    corpus = stored_corpus(folder, Amounts(**config["amounts"]))
    if data is None:
        chosen = kept = corpus.test[puzzles].take(slice(count))
    else:
        used = (corpus.training, *corpus.validation.values())
        chosen = public(data, puzzles, count)
        kept = chosen.without({pattern(grid) for part in used for grid in part.grids})
    found = {"digest": training["digest"], "seen": len(chosen.grids) - len(kept.grids)}
    network, steps = Network.load(weights, device), [2**n for n in range(most_steps.bit_length())]
    if side_of(puzzles) in network.adjustments:
        found["adjusted"] = score(network, kept, steps, settle)
    ours = network.model.shape.grouped or config["plan"]["hint"]
    if not (ours and "adjusted" in found):
        found["plain"] = score(Network(network.model), kept, steps, settle)
    return found | describe(kept)


def job_name(scale: str, model: str, puzzles: str) -> str:
    source = "public" if puzzles in PUBLIC else "generated"
    return f"{scale}-{model}-{source}-{puzzles.replace(' ', '-').lower()}"


def _model_jobs(
    name: str, scale: Scale, model: str, device: str, data: str | None
) -> Iterator[Job]:
    plan = scale.plans[model]
    config = {"plan": asdict(plan), "amounts": asdict(scale.amounts), "seed": 0}
    yield Job("sudoku", f"{name}-{model}-train", train_job, config, {"device": device})
    scaled = SCALED + SCALED_IF_GROUPED * plan.architecture.grouped
    for puzzles in [*GENERATED, *(PUBLIC if data else ())]:
        side = side_of(puzzles)
        if side <= 9 or plan.architecture.equivariant:
            steps = scale.most_steps if puzzles in scaled else min(STEPS, scale.most_steps)
            steps = min(steps, MOST_STEPS_BEYOND_NINE) if side > 9 else steps
            count = scale.amounts.test[SIZES.index(side)]
            scoring = config | {"puzzles": puzzles, "count": count, "most_steps": steps}
            scoring["settle"] = scale.settle
            where = {"device": device, "data": data if puzzles in PUBLIC else None}
            yield Job("sudoku", job_name(name, model, puzzles), scoring_job, scoring, where)


def jobs(profile: str, device: str = "cpu", data: str | None = None) -> list[Job]:
    if data is None:
        leave_out("the public sets (jobs *-public-*); run `dfst download`, and add --data data")
    elif Path(data).exists():  # if not, it is on a cluster's workers
        for name in PUBLIC:
            public_path(data, name)
    found: list[Job] = []
    for name, scale in PROFILES[profile].items():
        for model in scale.plans:
            found += _model_jobs(name, scale, model, device, data)
        if profile == "full":
            plans = {model: asdict(plan) for model, plan in scale.plans.items()}
            found.append(Job("sudoku", f"{name}-cost", costs.training_job, {"plans": plans}))
    if profile == "full":
        found.append(Job("sudoku", "solving-cost", costs.solving_job, {"puzzles": 50}))
        if device == "cuda":
            trial = {"plan": asdict(shortened(PAPER.plans["serrm"], 48, batch=136)), "seed": 0}
            found.append(Job("sudoku", "paper-trial", costs.trial_job, trial, {"device": device}))
        else:
            leave_out("the trial of the paper's model (paper-trial), which needs --device cuda")
    return found
