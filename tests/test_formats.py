"""Files that the releases wrote. They stay as they are, and every later release must open them."""

import shutil
from pathlib import Path

import pytest
import torch

import dfst_lib
from dfst_lib.discovery.examples import read_examples
from dfst_studies.caef import model as caef
from dfst_studies.harness.records import read_record
from dfst_studies.neural.loop import fit
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.serrm.maze import train as maze
from dfst_studies.serrm.sudoku.model import Network

V1, V2 = (Path(__file__).parent / "fixtures" / version for version in ("v1", "v2"))


@pytest.mark.parametrize("release", [V1, V2], ids=lambda path: path.name)
def test_a_finished_run_with_its_table_traces_and_certificate(release):
    saved = dfst_lib.load_model(release / "run")
    assert dfst_lib.solve("101+11", model=saved) == "1000" and len(saved.traces()) == 20
    assert dfst_lib.run(release / "run/exact/table.csv", "101+11") == "1000"
    assert dfst_lib.check(release / "run/exact").startswith("valid")
    assert dfst_lib.collect(release / "run").status[0] == "done"


def test_an_unfinished_run_of_an_agent_table_resumes():
    run = dfst_lib.train(out=shutil.copytree(V1 / "unfinished", "run"), resume=True)
    assert run.history["losses"][-1][0] == run.config.steps
    assert dfst_lib.solve("1011", model=run.exact) == "1100"


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("unfinished", {"recipe": "settled", "steps": 200, "hidden": 6}),
        ("unfinished-gru", {"controller": "gru", "steps": 20, "hidden": 8}),
    ],
)
def test_an_unfinished_run_resumes_with_the_settings_of_a_new_one(name, settings):
    brief = {"eval_digits": 1, "prove": False}
    with pytest.warns(dfst_lib.DFSTWarning, match=f"checkpoint at step {settings['steps'] // 2}$"):
        dfst_lib.load_model(V2 / name)
    resumed = dfst_lib.train(out=shutil.copytree(V2 / name, "run"), resume=True, **brief)
    unbroken = dfst_lib.train("add2", samples=5, **settings, **brief)
    assert resumed.config == unbroken.config and resumed.steps == settings["steps"]
    first, *_, last = (loss for _, loss in resumed.history["losses"])
    assert last < first  # not the very weights, as another processor took the first half


def test_a_run_of_another_controller():
    saved = dfst_lib.load_model(V2 / "gru")
    assert (saved.network.hidden, saved.task.name, len(saved.traces())) == (8, "add2", 20)


def test_a_learned_turing_machine(root):
    machine, learned = root / "examples/machines/palindrome.jff", V2 / "acceptor/exact"
    assert dfst_lib.check(learned).startswith("valid")
    outcomes = (dfst_lib.run_machine(machine, text, model=learned) for text in ("abba", "ab"))
    assert [outcome.accepted for outcome in outcomes] == [True, False]


@pytest.mark.parametrize("name", ["adder.certificate.json", "softmax"])
def test_the_certificate_of_a_tables_file_and_of_a_network(name):
    assert dfst_lib.check(V2 / name).startswith("valid")


def test_an_executed_notebook():
    (row,) = dfst_lib.collect(V2 / "executed.ipynb").to_dict("records")
    assert (row["status"], row["task"], row["verdict"]) == ("done", "add2", "proved")


def test_a_record():
    assert read_record(V1 / "record.json")["outcome"]["verdict"] == "proved"
    assert read_record(V2 / "record.json")["outcome"]["leaks"][-1]["verdict"] == "proved"


def test_the_studies_models():
    """Both releases write these files alike, byte for byte."""
    folder = V1 / "studies"
    assert Network.load(folder / "sudoku.safetensors").adjustments[4].sharpness == 0.6
    assert maze.load_model(folder / "maze.safetensors").shape.width == 8
    assert caef.load_model(folder / "caef.safetensors").slots == {"add": 0}


def test_our_sudoku_network():
    path = V1.with_name("v3") / "sudoku-ours.safetensors"
    assert next(dfst_lib.solve_sudoku(["1..4..1.2......1"], 200, path)).valid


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


def test_a_discovered_table_with_its_examples_and_proof():
    folder = V1.with_name("v3") / "discovered"
    assert dfst_lib.check(folder).startswith("valid")
    assert dfst_lib.solve("0110/1011", model=folder) == "10001"
    assert ("0/1", "1") in read_examples(folder / "fitted.csv").pairs
