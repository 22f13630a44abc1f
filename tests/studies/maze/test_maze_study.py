import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from dfst_lib import reproduce
from dfst_lib.errors import BadInput, DFSTWarning
from dfst_studies.harness.registry import study_jobs
from dfst_studies.neural.blocks import attend
from dfst_studies.serrm.maze import study
from dfst_studies.serrm.maze.data import SYMBOLS, WALL, generate
from dfst_studies.serrm.maze.study import Amounts
from dfst_studies.serrm.maze.train import load_model, save_model
from dfst_studies.serrm.variants import NeighbourHeads

TINY = {"width": 8, "heads": 1, "symbol_heads": 1, "head_width": 4, "inner": 8, "blocks": 1}


def tiny(plan, **changes):
    shape = replace(plan.shape, **TINY, rounds=min(plan.shape.rounds, 2), cycles=1)
    return replace(plan.with_steps(2), **{"shape": shape, "batch": 2, "test_steps": 1} | changes)


@pytest.fixture
def data():
    Path("data/maze").mkdir(parents=True)
    for seed, part in enumerate(("train", "test")):
        pairs = zip(*generate(2, 30, seed), strict=True)
        rows = [["".join(SYMBOLS[cell] for cell in grid.flat) for grid in pair] for pair in pairs]
        with Path(f"data/maze/maze_30x30_hard_{part}.csv").open("w") as file:
            csv.writer(file).writerows([["question", "answer"], *rows])
    return "data"


def test_the_paper_profile_has_the_papers_size_and_runs_on_30x30(data, monkeypatch):
    assert round(sum(p.numel() for p in study.PAPER.model(0).parameters()) / 1e6) == 2
    monkeypatch.setattr(study, "PAPER", tiny(study.PAPER))
    (record,) = reproduce("maze", "paper", data=data)
    assert record["error"] is None and record["outcome"]["history"]["step"] == 2
    assert record["outcome"]["steps"]["1"]["mazes"] == 2 and record["outcome"]["moves"] >= 60


def test_the_full_profile_tests_one_model_at_every_size(data, monkeypatch):
    run = replace(tiny(study.SMALL), batch=9), Amounts(8, 10, 2, 3, (9,), 1)
    monkeypatch.setattr(study, "FULL", {"serrm-8": run})
    monkeypatch.setattr(study, "ON_HARD", {"tested": 1, "steps": 1})
    with pytest.warns(DFSTWarning, match="paper-trial"):
        records = {r["job"]: r for r in reproduce("maze", "full", data=data)}
    assert [r["error"] for r in records.values()] == [None] * 3
    own, hard = (records[job]["outcome"] for job in ("serrm-8", "serrm-8-on-hard"))
    assert own["digest"] == hard["digest"]
    assert {n: at["steps"]["2"]["mazes"] for n, at in own["sizes"].items()} == {"8": 3, "9": 1}


@pytest.mark.parametrize("more", [(), ("--data", ".")])
def test_the_paper_profile_asks_for_its_data(dfst, more):
    assert dfst("reproduce", "maze", "--profile", "paper", *more).refused("dfst download maze")


@pytest.mark.parametrize("name", ["maze", "arc"])
def test_data_that_the_profile_would_not_use_is_refused(name):
    with pytest.raises(BadInput, match="uses no public data"):
        study_jobs(name, "quick", data="elsewhere")


def test_no_maze_is_in_two_parts(monkeypatch):
    monkeypatch.setattr(study, "generate", lambda count, size, *_, **__: generate(count, size))
    parts = study.generated(Amounts(6, 30, 20, 5))
    assert [len(part.answers) for part in parts] == [10, 15, 5]
    assert len({walls.tobytes() for part in parts for walls in part.questions == WALL}) == 30


def test_neighbour_heads_are_attention_confined_to_one_cell():
    torch.manual_seed(0)
    heads, x = NeighbourHeads(8, 3), torch.randn(2, 16, 8)
    cells = torch.cartesian_prod(torch.arange(4), torch.arange(4))
    moves = torch.tensor([[-1, 0], [1, 0], [0, -1], [0, 1]])
    allowed = (cells[:, None] + moves[:, None, None] == cells).all(-1)
    values = heads.value(x).unflatten(-1, (4, 3)).transpose(1, 2).detach()
    mixed = attend(values, values, values, allowed).nan_to_num() * allowed.any(-1, keepdim=True)
    torch.testing.assert_close(heads(x, None), heads.out(mixed.transpose(1, 2).flatten(2)))


def logits(model, grids):
    return next(model.unroll(torch.as_tensor(grids).long(), 1))


def test_chunks_change_neither_logits_nor_gradients():
    questions, found = generate(3, 6).questions, []
    for chunk in (0, 2):
        model = tiny(study.PAPER, chunk=chunk).model(0)
        value = logits(model, questions)
        found.append((value, torch.autograd.grad(value.square().sum(), [*model.parameters()])))
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-4)


def test_equivariance_is_off():
    model, questions = tiny(study.PAPER).model(0), generate(1, 6).questions
    swap = np.array([0, 1, 2, 4, 3, 5])
    assert not torch.allclose(
        logits(model, swap[questions]), logits(model, questions)[..., swap], atol=0.01
    )


@pytest.mark.parametrize("neighbours", [False, True])
def test_a_saved_model_answers_as_before(neighbours):
    model, questions = (
        tiny(study.QUICK, neighbours=neighbours).model(1),
        generate(2, 6).questions,
    )
    save_model(Path("model.safetensors"), model)
    assert torch.equal(logits(load_model("model.safetensors"), questions), logits(model, questions))
