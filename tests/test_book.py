"""The notebooks, the README and the shipped models agree with their sources and records."""

import re
import shlex
from pathlib import Path

import jupytext
import papermill
import pytest

import dfst_lib
from dfst_lib import load_model, shipped_models
from dfst_lib.records.record import PUBLISHED, read_record
from dfst_lib.show.headline import with_headline
from dfst_lib.studies.registry import STUDIES, study_jobs
from dfst_lib.studies.runs import weights_digest

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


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


def run_notebook(name, **parameters):
    done = papermill.execute_notebook(
        ROOT / f"notebooks/{name}.ipynb", "out.ipynb", parameters, progress_bar=False
    )
    return "".join(
        output.get("text", "") for cell in done.cells for output in cell.get("outputs", ())
    )


def test_papermill_from_another_folder():
    printed = run_notebook(
        "02_add10",
        seed=3,
        steps=5e3,
        hidden=24,
        samples=150,
        max_digits=2,
        eval_digits=9,
        out_dir="mine",
    )
    assert "seed 3, 5,000 steps on cpu; width 24" in printed and "150 traces of up to 2" in printed
    assert load_model("mine").tested_digits <= 9


def test_a_notebook_survives_a_network_that_has_learned_nothing():
    assert "recipe paper, seed 0, 10 steps" in run_notebook("03_mult2", profile="paper", steps=10)


@pytest.mark.parametrize(
    "parameter", [{"sede": 3}, {"steps": "1,2"}, {"profile": "fast"}, {"hidden": False}]
)
def test_a_bad_parameter_fails_with_its_name(parameter):
    with pytest.raises(papermill.PapermillExecutionError) as failure:
        run_notebook("01_add2", **parameter)
    assert failure.value.ename == "BadInput" and next(iter(parameter)) in failure.value.evalue


def test_the_readmes_figures_are_the_records():
    assert "| add10 |" in README and with_headline(README) == README


def test_the_manuals_examples_run(dfst):
    examples = re.findall(r"^\$ dfst (.*)\n(.*\n)", README, re.MULTILINE)
    assert (
        [dfst(*shlex.split(words)).out for words, _ in examples]
        == [out for _, out in examples]
        != []
    )
    manual = README + (ROOT / "book/commands.md").read_text(encoding="utf-8")
    for code in re.findall(r"(?s)```python\n(.*?)```", manual):
        exec(code, {})


@pytest.mark.parametrize("name", shipped_models())
def test_a_shipped_model_is_the_one_that_its_record_describes(name):
    saved = load_model(name)
    outcome = read_record(PUBLISHED / f"{saved.config['record']}.json")["outcome"]
    assert weights_digest(saved.folder) == (outcome["exact"] if saved.table else outcome)["weights"]
    if not saved.table:
        assert dfst_lib.evaluate(saved, cap := min(saved.tested_digits, 20)).robust == cap
    elif saved.task.walk_grammar:
        assert dfst_lib.check(name).startswith("valid") and dfst_lib.prove(name).verdict == "proved"


@pytest.mark.parametrize("study", STUDIES)
def test_every_record_is_of_a_job_that_a_profile_runs(study):
    jobs = {job.name: job for profile in ("paper", "full") for job in study_jobs(study, profile)}
    paths = list((PUBLISHED / study).glob("*.json"))
    assert paths and all(jobs[path.stem].is_finished(PUBLISHED) for path in paths)
