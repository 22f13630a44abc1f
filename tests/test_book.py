"""The notebooks, the README and the shipped models agree with their sources and records."""

from pathlib import Path

import jupytext
import pytest

import dfst_lib
from dfst_book import summary
from dfst_lib import load_model, shipped_models
from dfst_studies.dfst.runs import weights_digest
from dfst_studies.harness.records import PUBLISHED, finished_record, read_record
from dfst_studies.harness.registry import STUDIES, study_jobs

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("script", sorted(ROOT.glob("notebooks/[0-9]*.py")), ids=lambda p: p.stem)
def test_a_notebook_is_its_script_with_clean_outputs(script):
    source, notebook = jupytext.read(script), jupytext.read(script.with_suffix(".ipynb"))
    cells = [
        [(c.cell_type, c.source, c.metadata.get("tags")) for c in n.cells]
        for n in (source, notebook)
    ]
    assert cells[0] == cells[1], "run: make notebooks"
    assert notebook.metadata.kernelspec.name == "python3"
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        assert cell.execution_count
        for output in cell.outputs:
            assert output.get("name") != "stderr"
            assert "image/png" not in output.get("data", {}) or output.metadata["image/png"]["alt"]


@pytest.mark.parametrize("name", summary.PAGES)
def test_a_pages_figures_are_the_records(name):
    page = (ROOT / name).read_text(encoding="utf-8")
    assert summary.refreshed(page) == page, "run: python -m dfst_book.summary"
    assert summary.refreshed(page.replace("0 of", "1 of")) == page != page.replace("0 of", "1 of")


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_is_the_one_that_its_record_describes(name):
    saved = load_model(name)
    outcome = read_record(PUBLISHED / f"{saved.config['record']}.json")["outcome"]
    assert weights_digest(saved.folder) == (outcome["exact"] if saved.table else outcome)["weights"]
    if not saved.table:
        assert dfst_lib.evaluate(saved, cap := min(saved.tested_digits, 20)).robust == cap
    if (
        name == "universal"
        or name.endswith("-softmax")
        or (saved.table and saved.task.walk_grammar)
    ):
        assert dfst_lib.check(name).startswith("valid") and dfst_lib.prove(name).verdict == "proved"


@pytest.mark.parametrize("study", STUDIES)
def test_every_record_is_of_a_job_that_a_profile_runs(study):
    options = {"data": "elsewhere", "device": "cuda"} if study in ("sudoku", "maze", "arc") else {}
    jobs = {job.name: job for p in ("paper", "full") for job in study_jobs(study, p, **options)}
    paths = list((PUBLISHED / study).glob("*.json"))
    assert paths and all(finished_record(jobs[path.stem], PUBLISHED) for path in paths)
