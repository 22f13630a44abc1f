"""Files that version 1 wrote. They stay as they are, and every release must open them."""

import shutil
from pathlib import Path

import pytest
import torch

import dfst_lib
from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.caef import model as caef
from dfst_studies.harness.records import read_record
from dfst_studies.neural.loop import fit
from dfst_studies.serrm.maze import train as maze
from dfst_studies.serrm.sudoku.model import Network

V1 = Path(__file__).parent / "fixtures" / "v1"


def test_a_finished_run_with_its_table_traces_and_certificate():
    saved = dfst_lib.load_model(V1 / "run")
    assert dfst_lib.solve("101+11", model=saved) == "1000" and len(saved.traces()) == 20
    assert dfst_lib.run(V1 / "run/exact/table.csv", "101+11") == "1000"
    assert dfst_lib.check(V1 / "run/exact").startswith("valid")


def test_an_unfinished_run_of_an_agent_table_resumes():
    run = dfst_lib.train(out=shutil.copytree(V1 / "unfinished", "run"), resume=True)
    assert run.history["losses"][-1][0] == run.config.steps
    assert dfst_lib.solve("1011", model=run.exact) == "1100"


def test_a_record():
    assert read_record(V1 / "record.json")["outcome"]["verdict"] == "proved"


def test_the_studies_models():
    folder = V1 / "studies"
    assert Network.load(folder / "sudoku.safetensors").adjustments[4].sharpness == 0.6
    assert maze.load_model(folder / "maze.safetensors").shape.width == 8
    assert caef.load_model(folder / "caef.safetensors").slots == {"add": 0}


def test_a_studys_checkpoint_resumes():
    path = Path(shutil.copy(V1 / "studies/checkpoint.safetensors", "checkpoint.safetensors"))
    model, seen = torch.nn.Linear(1, 1), []

    def batches(step, _):
        seen.append(step)
        return [torch.tensor([[1.0], [-1.0]])]

    def loss(x):
        return (model(x) - 2 * x).square().mean()

    fit(model, loss, batches, Recipe(100, 0.1, warm_up=0), rounds=5, checkpoint=path, mixed=False)
    assert seen[0] == 20 and model.weight.item() == pytest.approx(2, abs=0.05)
