import json
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import papermill
import pytest
import torch

from dfst_book.sudoku import figures
from dfst_book.sudoku.results import Results
from dfst_lib.errors import DFSTError
from dfst_studies.harness.records import PUBLISHED, Records, finished_record
from dfst_studies.serrm.sudoku import jobs, plans, study
from dfst_studies.serrm.sudoku.data import PUBLIC, Amounts, generate
from dfst_studies.serrm.sudoku.model import Network, build
from dfst_studies.serrm.sudoku.train import SudokuPlan, learn

FEW = Amounts(4, 2, 0.5)


@pytest.fixture
def toy(monkeypatch):
    """The quick profile, cut down to a few updates and steps."""
    brief = {name: plans.shortened(plan, 2) for name, plan in plans.ONE_STAGE["quick"].items()}
    monkeypatch.setitem(plans.ONE_STAGE, "quick", brief)
    monkeypatch.setitem(plans.AMOUNTS, "quick", FEW)
    monkeypatch.setattr(study, "STEPS", dict.fromkeys(study.STEPS, 2))


def test_a_run_without_data_says_so_and_a_later_one_adds_the_public_sets(dfst, toy):
    status, out, err = dfst("reproduce", "sudoku", "--only", "vanilla-*")
    assert (status, out) == (0, "2 of 2 jobs are done\n")
    assert "not the complete study" in err and "--data" in err

    Path("data/sudoku").mkdir(parents=True)
    command = "reproduce", "sudoku", "--only", "*-seed0-top1465", "--data", "data"
    assert dfst(*command).refused("is missing", "dfst download")
    seen = (10 - FEW.pool().grids[0]) % 10  # a training puzzle, relabelled
    lines = ["".join(map(str, grid.ravel())) for grid in (seen, *generate(9, 1, 7).grids)]
    for name in PUBLIC.values():
        Path("data/sudoku", name).write_text("\n".join(lines))
    assert dfst(*command).out == "2 of 2 jobs are done\n"
    found = json.loads(Path("runs/quick/sudoku/serrm-seed0-top1465.json").read_text())["outcome"]
    assert (found["count"], found["steps"]) == (1, [1, 2])


def test_a_point_of_a_curve_has_its_baselines(dfst, toy):
    assert dfst("reproduce", "sudoku", "--only", "*-16x16-20").out == "1 of 1 jobs are done\n"
    found = Records.read("sudoku", "runs/quick").outcomes[0]
    scores = [each["blanks"] for each in (found["scores"][-1], *found["baselines"].values())]
    assert scores == sorted(scores) and scores[-1] > 0.9


def test_the_spread_stage_goes_on_from_the_first():
    first, second = (
        plans.shortened(p, 1).to_json() for p in (plans.FIRST_STAGE, plans.SPREAD_STAGE)
    )
    base = {"plan": first, "amounts": asdict(FEW), "seed": 5}
    outcome = jobs.train_job(Path("job"), base | {"plan": second, "base": base, "seed": 6}, "cpu")
    assert outcome["base"]["digest"] != outcome["digest"]
    one, other = (Network.load(path).model for path in Path().glob("stage-*/model.safetensors"))
    torch.testing.assert_close(one.head.weight, other.head.weight, atol=0.01, rtol=0)


@pytest.mark.parametrize(("name", "millions"), [("serrm", 2), ("vanilla", 7)])
def test_the_papers_models_have_its_sizes_and_take_a_step(name, millions):
    plan = plans.ONE_STAGE["paper"][name]
    assert SudokuPlan.from_json(plan.to_json()) == plan and not plan.spread.slots
    assert round(sum(p.numel() for p in build(plan.architecture).parameters()) / 1e6) == millions
    brief = replace(plan, architecture=replace(plan.architecture, rounds=2, cycles=1), batch=1)
    _, history = learn(plans.shortened(brief, 2), FEW.pool())
    assert len(history.losses) == 2 and history.losses[0][1] > 0


def test_the_rival_gets_the_compute_of_both_stages():
    assert (
        1 <= plans.VANILLA.flops() / (plans.FIRST_STAGE.flops() + plans.SPREAD_STAGE.flops()) < 1.05
    )


def test_every_job_of_the_full_profile_is_published():
    assert all(finished_record(job, PUBLISHED) for job in study.jobs("full", data="elsewhere"))
    tables = figures.solved_table(), figures.seeds_table(), figures.ablation_table()
    assert not any("not run" in table.markdown for table in tables)


def test_records_of_different_models_do_not_mix():
    path = Path(shutil.copytree(PUBLISHED / "sudoku", "mixed/sudoku"), "serrm-seed0-train.json")
    record = json.loads(path.read_text())
    record["outcome"]["digest"] = "0" * 16
    path.write_text(json.dumps(record))
    with pytest.raises(DFSTError, match="top1465 tested another model"):
        Results(records=Records.read("sudoku", "mixed")).solved("top1465")


def test_the_chapter_takes_parameters(root):
    parameters = {"seed": 3, "steps": 2, "model": "vanilla"}
    notebook = root / "notebooks/11_sudoku.ipynb"
    done = papermill.execute_notebook(notebook, "out.ipynb", parameters, progress_bar=False)
    printed = "".join(o.get("text", "") for cell in done.cells for o in cell.get("outputs", ()))
    assert "vanilla, profile quick, seed 3: 2 updates" in printed
