"""`dfst reproduce sudoku`: train each model on 9×9 puzzles, and test it at all four sizes.

A model has three records: `train-NAME`, `generated-NAME` and, given `--data`, `public-NAME`.
"""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dfst_lib.errors import DFSTWarning
from dfst_lib.records.sweep import Job
from dfst_lib.studies.neural.stages import shared_stage
from dfst_lib.studies.serrm.sudoku import costs
from dfst_lib.studies.serrm.sudoku.data import PUBLIC, Amounts, public, public_path, stored_corpus
from dfst_lib.studies.serrm.sudoku.learning import Plan, learn
from dfst_lib.studies.serrm.sudoku.network import Network
from dfst_lib.studies.serrm.sudoku.profiles import PAPER, PROFILES, shortened
from dfst_lib.studies.serrm.sudoku.puzzles import Puzzles, pattern
from dfst_lib.studies.serrm.sudoku.reading import SIZES
from dfst_lib.studies.serrm.sudoku.scoring import STEPS, accuracy, calibrate, describe, score

WEIGHTS = "model.safetensors"
#: The sets on which the steps go on doubling past the paper's 16. Only Grouped gains at 16×16.
SCALED = ("9x9 minimal", "9x9 top1465")
SCALED_IF_GROUPED = ("16x16", "16x16 goomii17")
WHOLE = "9x9 top1465"  # other public sets are cut to the length of the generated ones
Json = dict[str, Any]


def trained(folder: Path, plan: Json, amounts: Json, seed: int, device: str) -> tuple[Path, Json]:
    """The model's file and the story of its training, which is done once on each machine."""

    def make(stage: Path) -> Json:
        corpus = stored_corpus(folder, Amounts(**amounts))
        checkpoint = stage / "checkpoint.safetensors"
        network, history = learn(Plan.from_json(plan), corpus, seed, device, checkpoint=checkpoint)
        for side, puzzles in corpus.validation.items():
            if side != 9 and network.model.shape.equivariant:
                network.adjustments[side] = calibrate(network.model, puzzles)
        return {
            "digest": network.save(stage / WEIGHTS),
            "parameters": sum(p.numel() for p in network.model.parameters()),
            "training_puzzles": len(corpus.training.grids),
            "history": asdict(history),
            "adjustments": {side: asdict(adjust) for side, adjust in network.adjustments.items()},
            "validation": {
                side: accuracy(network, puzzles)
                for side, puzzles in corpus.validation.items()
                if network.takes(side)
            },
        }

    config = {"plan": plan, "amounts": amounts, "seed": seed}
    stage, outcome = shared_stage(folder, "model", config, make)
    return stage / WEIGHTS, outcome


def train_job(folder: Path, device: str, **config: Any) -> Json:
    return trained(folder, device=device, **config)[1]


def _scores(network: Network, name: str, puzzles: Puzzles, most_steps: int) -> Json:
    """Under "plain", the model as trained; under "adjusted", with our corrections for the size."""
    side, grouped = puzzles.grids.shape[-1], network.model.shape.grouped
    most = most_steps if name in SCALED + SCALED_IF_GROUPED * grouped else min(STEPS, most_steps)
    steps = [2**power for power in range(most.bit_length())]
    found = describe(puzzles)
    if side in network.adjustments:
        found["adjusted"] = score(network, puzzles, steps)
    if network.takes(side) and not (grouped and "adjusted" in found):
        found["plain"] = score(Network(network.model), puzzles, steps)
    return found


def scoring_job(
    folder: Path, most_steps: int, device: str, data: str | None = None, **config: Any
) -> Json:
    """On the generated test sets, or on the public ones less any puzzle that training had."""
    weights, training = trained(folder, device=device, **config)
    amounts = Amounts(**config["amounts"])
    corpus, network = stored_corpus(folder, amounts), Network.load(weights, device)
    sets, dropped = corpus.test, {}
    if data is not None:
        sets, seen = {}, {*map(pattern, corpus.training.grids)}
        seen.update(pattern(grid) for part in corpus.validation.values() for grid in part.grids)
        for name in PUBLIC:
            count = amounts.test[SIZES.index(int(name.split("x")[0]))]
            puzzles = public(data, name, 3 * count if name == WHOLE else count)
            sets[name] = puzzles.without(seen)
            dropped[name] = len(puzzles.grids) - len(sets[name].grids)
    scores = {name: _scores(network, name, puzzles, most_steps) for name, puzzles in sets.items()}
    return {"digest": training["digest"], "dropped_as_seen": dropped, "sets": scores}


def _leave_out(what: str) -> None:
    warnings.warn(f"this run is not the complete study: it leaves out {what}", DFSTWarning, 3)


def jobs(profile: str, device: str = "cpu", data: str | None = None) -> list[Job]:
    (plans, amounts, most_steps), where = PROFILES[profile], {"device": device}
    if data is None:
        _leave_out("the public sets (jobs public-*); run `dfst download`, and add --data data")
    elif Path(data).exists():  # if not, it is on a cluster's workers
        for name in PUBLIC:
            public_path(data, name)
    configs = {
        name: {"plan": asdict(plan), "amounts": asdict(amounts), "seed": 0}
        for name, plan in plans.items()
    }
    found = [Job("sudoku", f"train-{n}", train_job, config, where) for n, config in configs.items()]
    for kind, source in [("generated", None), *([("public", data)] if data else [])]:
        for name, config in configs.items():
            scoring = config | {"most_steps": most_steps}
            found += [
                Job("sudoku", f"{kind}-{name}", scoring_job, scoring, where | {"data": source})
            ]
    if profile == "full":
        every = {name: config["plan"] for name, config in configs.items()}
        found.append(Job("sudoku", "cost-training", costs.training_job, {"plans": every}))
        found.append(Job("sudoku", "cost-solving", costs.solving_job, {"puzzles": 50}))
        if device == "cuda":
            trial = {"plan": asdict(shortened(PAPER.plans["serrm"], 60)), "seed": 0}
            found.append(Job("sudoku", "paper-trial", costs.trial_job, trial, where))
        else:
            _leave_out(
                "the trial of the paper's model (job paper-trial), which needs --device cuda"
            )
    return found
