import json
import math
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import papermill
import pytest
import torch

from dfst_book.sudoku import figures
from dfst_book.sudoku.results import Results
from dfst_lib.errors import DFSTError, DFSTWarning
from dfst_lib.files import file_digest
from dfst_studies.harness.records import PUBLISHED, Records, finished_record
from dfst_studies.serrm.model import TrainingAids
from dfst_studies.serrm.sudoku import costs, data, jobs, study
from dfst_studies.serrm.sudoku.data import generate
from dfst_studies.serrm.sudoku.jobs import Place
from dfst_studies.serrm.sudoku.model import SHIPPED, SHIPPED_NAMES, build
from dfst_studies.serrm.sudoku.study import PAPER, PROFILES, QUICK, SHIPPED_JOBS, Scale, shortened
from dfst_studies.serrm.sudoku.train import Hint, SudokuPlan


@pytest.fixture
def toy(monkeypatch):
    """The quick profile, cut down to two sizes and a few updates."""
    plans = {name: shortened(plan, 2, batch=2) for name, plan in QUICK.plans.items()}
    amounts = data.Amounts(4, 2, 0.5, (1, 1, 0, 0), (2, 2, 0, 0))
    monkeypatch.setitem(study.PROFILES, "quick", {"tiny": Scale(plans, amounts, 2)})
    corpus = data.build_corpus(amounts, ["4x4", "9x9 minimal"])
    monkeypatch.setattr(jobs, "stored_corpus", lambda *_: corpus)
    monkeypatch.setattr(study, "GENERATED", corpus.test)
    monkeypatch.setattr(study, "PUBLIC", {"9x9 top1465": data.PUBLIC["9x9 top1465"]})
    return corpus


def test_a_run_without_data_says_so_and_a_later_one_adds_the_public_sets(dfst, toy):
    status, out, err = dfst("reproduce", "sudoku", "--only", "*-serrm-*")
    assert (status, out) == (0, "3 of 3 jobs are done\n")
    assert "not the complete study" in err and "--data" in err
    results = Results(Records.read("sudoku", "runs/quick"), "tiny")
    assert results.scores("Rescaled", "4x4")["count"] == 2
    assert results.outcome(results.place("Rescaled"))["adjustments"]["4"]["scale"] == 1.5
    assert results.fsr("SE-RRM", "9x9 top1465") == "not run"
    assert "not run" in figures.set_table(results, "9x9 top1465").markdown

    Path("data/sudoku").mkdir(parents=True)
    assert dfst("reproduce", "sudoku", "--data", "data").refused("top1465", "dfst download")
    seen = (10 - toy.training.grids[0]) % 10  # relabelled
    lines = ("".join(map(str, grid.ravel())) for grid in (seen, *generate(9, 1, 7).grids))
    Path("data/sudoku", data.PUBLIC["9x9 top1465"]).write_text("\n".join(lines))
    status, out, err = dfst("reproduce", "sudoku", "--only", "*-serrm-*", "--data", "data")
    assert (status, out) == (0, "4 of 4 jobs are done\n") and "warning" not in err
    assert (
        Results(Records.read("sudoku", "runs/quick"), "tiny").about("9x9 top1465").items()
        >= {"seen": 1, "count": 1}.items()
    )


def test_the_other_models_train_and_are_scored(dfst, toy):
    assert dfst("reproduce", "sudoku", "--only", "*d-*-4x4").out == "4 of 4 jobs are done\n"


def test_the_stored_corpus_is_the_built_one():
    amounts = data.Amounts(2, 2, 0.5, (1,) * 4, (1,) * 4)
    stored, built = data.stored_corpus(Path("job"), amounts), data.build_corpus(amounts)
    assert (stored.training.grids == built.training.grids).all()
    assert all((stored.test[name].grids == built.test[name].grids).all() for name in data.GENERATED)
    assert all((stored.validation[n].grids == p.grids).all() for n, p in built.validation.items())


@pytest.mark.parametrize(("name", "millions"), [("serrm", 2), ("vanilla", 7)])
def test_the_papers_models_have_its_sizes_and_take_a_step(name, millions, monkeypatch):
    plan = PAPER.plans[name]
    assert SudokuPlan.from_json(asdict(plan)) == plan
    assert round(sum(p.numel() for p in build(plan.architecture).parameters()) / 1e6) == millions
    brief = replace(plan, architecture=replace(plan.architecture, rounds=2, cycles=1))
    monkeypatch.setattr(costs, "_FEW", replace(costs._FEW, training=2))
    found = costs.trial_job(Path(), asdict(shortened(brief, 2, batch=1)), 0, "cpu")
    assert len(found["losses"]) == 2 and found["losses"][0][1] > 0


@pytest.mark.parametrize("scale", PROFILES["full"].values())
def test_the_baselines_get_the_compute_of_the_papers_architecture(scale):
    spent = {
        n: costs.flops(p.architecture) * p.batch * p.recipe.steps for n, p in scale.plans.items()
    }
    for name in ("ablated", "vanilla", "vanilla-augmented"):
        assert 1 <= spent[name] / spent["serrm"] < 1.05


def test_the_published_records_are_jobs_of_the_full_profile(monkeypatch):
    monkeypatch.setattr(study, "public_path", lambda *_: None)
    every = study.jobs("full", "cuda", "elsewhere")
    assert {job.name for job in every if finished_record(job, PUBLISHED)} == {
        r["job"] for r in Results().records
    }
    assert all(job.path(PUBLISHED).exists() for job in every)
    with pytest.warns(DFSTWarning, match="paper-trial"):
        study.jobs("full", data="elsewhere")
    with pytest.warns(DFSTWarning, match="your own copy of sudoku.9x9_extreme"):
        assert not any(job.config.get("extreme") for job in study.jobs("full", "cuda", "."))


def test_the_shipped_models_are_the_recorded_ones():
    results, paths = Results(), {name: SHIPPED / f"{name}.safetensors" for name in SHIPPED_NAMES}
    for name, path in paths.items():
        assert file_digest(path) == results.outcome(SHIPPED_JOBS[name])["digest"]
    assert file_digest(paths["grouped"]) == results.outcome(Place("cost", "solving"))["digest"]
    assert {shipment.target for shipment in study.shipments()} == {*paths.values()}
    assert sum(path.stat().st_size for path in paths.values()) < 3e6


@pytest.mark.parametrize("scale", PROFILES["full"])
def test_each_scale_has_every_model_on_every_set_that_it_can_take(scale):
    results = Results(scale=scale)
    shown = figures.overview(results, [*data.GENERATED, *data.PUBLIC]).markdown
    assert "not run" not in shown + figures.costs(results).markdown
    cell = results.cell("Grouped", "16x16 goomii17")
    assert f"{100 * cell.fsr.value:.0f} / {100 * cell.blanks.value:.0f}" in shown


def test_records_of_different_models_do_not_mix():
    path = Path(shutil.copytree(PUBLISHED / "sudoku", "mixed/sudoku"), "small-hinted-train.json")
    record = json.loads(path.read_text())
    record["outcome"]["digest"] = "0" * 16
    path.write_text(json.dumps(record))
    with pytest.raises(DFSTError, match="top1465 tested another model"):
        Results(Records.read("sudoku", "mixed"), "small").fsr("Hinted", "9x9 top1465")


def test_the_chapter_takes_parameters(root):
    parameters = {"seed": 3, "steps": 2, "model": "vanilla"}
    notebook = root / "notebooks/11_sudoku.ipynb"
    done = papermill.execute_notebook(notebook, "out.ipynb", parameters, progress_bar=False)
    printed = "".join(o.get("text", "") for cell in done.cells for o in cell.get("outputs", ()))
    assert "vanilla, profile quick, seed 3: 2 updates" in printed


def test_the_hint_turns_heads_to_the_units_and_then_fades():
    torch.manual_seed(0)
    model, hint = build(QUICK.plans["hinted"].architecture), Hint(3, 1.0, 1000)
    optimizer, found = torch.optim.Adam(model.parameters(), 0.02), []

    def take_step():
        embedded = model.embed(grid := torch.zeros(1, 9, 9, dtype=torch.long))
        aids = TrainingAids(before_block=hint.see)
        model.step(model.start(embedded), embedded, grid.shape[1:], aids=aids)

    for _ in range(15):
        take_step()
        optimizer.zero_grad()
        (cost := hint()).backward()
        optimizer.step()
        found.append(cost.item())
    assert found[-1] < 0.8 * math.log(81)  # which is what even attention to all cells costs
    cells = [[*range(9, 18)], [*range(1, 81, 9)], [0, 1, 2, 9, 10, 11, 18, 19, 20]]
    assert [head[10].nonzero().flatten().tolist() for head in hint.wanted] == cells
    hint.weight.zero_()
    take_step()
    assert hint() == 0
