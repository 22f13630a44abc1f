import csv
import io
import json
from pathlib import Path

import papermill
import pytest

import dfst_lib
from dfst_book import training
from dfst_studies.harness.collecting import RESULTS_MIME

ERROR = {"output_type": "error", "ename": "BadInput", "evalue": "no such recipe"}


def kept(settings, results, version=1):
    content = {"version": version, "settings": settings, "results": results}
    return {"output_type": "display_data", "data": {RESULTS_MIME: content}}


def notebook(name, *outputs, status="completed", **parameters):
    cell = {
        "cell_type": "code",
        "source": "pass",
        "metadata": {"papermill": {"status": status}},
    }
    cells = [cell | {"outputs": [o], "execution_count": n} for n, o in enumerate(outputs, 1)]
    metadata = {"papermill": {"parameters": parameters}}
    Path(name).write_text(json.dumps({"cells": cells, "metadata": metadata}))


def test_a_row_for_each_notebook_with_columns_named_as_the_parameters():
    notebook("a.ipynb", kept({"seed": 0}, {"robust": 400}), kept({}, {"verdict": "proved"}))
    notebook("b.ipynb", kept({"seed": 1}, {"robust": 12, "seconds": {"fit": 0.5}}), steps=10)
    table = dfst_lib.collect("*.ipynb")
    assert table[["file", "seed", "robust"]].values.tolist() == [
        ["a.ipynb", 0, 400],
        ["b.ipynb", 1, 12],
    ]
    assert (table.verdict[0], table.steps[1], table["seconds.fit"][1]) == ("proved", 10, 0.5)


def test_old_outputs_below_a_failure_are_not_taken_for_results():
    notebook("failed.ipynb", ERROR, kept({"seed": 0}, {"robust": 400}), seed=7)
    notebook("killed.ipynb", kept({"seed": 0}, {"robust": 400}), status="pending", seed=8)
    table = dfst_lib.collect(["failed.ipynb", "killed.ipynb"])
    assert table[["status", "seed"]].values.tolist() == [["failed", 7], ["unfinished", 8]]
    assert "robust" not in table and "no such recipe" in table.error[0]


def test_a_prepared_notebook_has_not_run_until_every_cell_has(root):
    chapter = root / "notebooks/01_add2.ipynb"
    prepared = papermill.execute_notebook(chapter, "out.ipynb", {"seed": 7}, prepare_only=True)
    assert dfst_lib.collect("out.ipynb").to_dict("records") == [
        {"file": "out.ipynb", "status": "not run", "seed": 7}
    ]
    for count, cell in enumerate([c for c in prepared.cells if c.cell_type == "code"][:2], 1):
        cell.execution_count = count  # as if a reader had run just the cells of parameters
    Path("out.ipynb").write_text(json.dumps(prepared))
    assert dfst_lib.collect("out.ipynb").to_dict("records") == [
        {"file": "out.ipynb", "status": "unfinished", "seed": 7}
    ]


def test_the_command_writes_run_folders_and_notebooks_as_safe_csv(dfst, add2_run, root):
    notebook("a.ipynb", kept({"problem": "=1+1", "seed": 3}, {"change": -2}))
    folders = add2_run.folder, root / "dfst_lib/pretrained/add2-exact"
    printed = dfst("collect", "a.ipynb", *folders).out
    first, run, shipped = csv.DictReader(io.StringIO(printed))
    assert (first["problem"], first["seed"], first["change"]) == ("'=1+1", "3", "-2")
    assert (run["task"], run["seed"], run["steps"], run["tested_digits"]) == (
        "add2",
        "0",
        "8000",
        "20",
    )
    assert Path(shipped["certificate"]).exists()
    assert dfst("collect", "a.ipynb", *folders, "--out", "t.csv").status == 0
    assert Path("t.csv").read_text(encoding="utf-8") == printed
    assert dfst("collect", "a.ipynb", "--out", "t.csv").refused("already exists")
    assert dfst("collect", "a.ipynb", "--out", "t.xlsx").refused(".csv")


@pytest.mark.parametrize(
    ("text", "cause"), [("{}", "not a Jupyter notebook"), ('{"cells": [', "cut off")]
)
def test_what_is_no_notebook_is_refused(dfst, text, cause):
    Path("a.ipynb").write_text(text)
    assert dfst("collect", "a.ipynb").refused(cause)


def test_a_newer_format_and_a_missing_file_are_refused(dfst):
    notebook("a.ipynb", kept({}, {}, version=2))
    assert dfst("collect", "a.ipynb").refused("upgrade")
    assert dfst("collect", "out/*.ipynb").refused("cannot read")


def test_run_folders_are_named_by_their_seed():
    run = dfst_lib.train("add2", seed=3, steps=10, eval_digits=1, prove=False)
    assert run.folder.name.startswith("add2-seed3-")


def test_a_run_folder_has_the_columns_of_a_chapter_with_results_first(add2_run, monkeypatch):
    monkeypatch.setattr(training, "keep_results", lambda *row: notebook("a.ipynb", kept(*row)))
    training.report(add2_run, {})
    folder, chapter = map(dfst_lib.collect, (add2_run.folder, "a.ipynb"))
    assert list(folder) == list(chapter)
    assert list(folder)[:5] == ["file", "status", "robust", "probabilistic", "verdict"]
    found = add2_run.generalisation
    assert folder.loc[0, ["robust", "probabilistic", "eval_digits", "wrong_steps"]].tolist() == [
        found.robust,
        found.probabilistic,
        20,
        0,
    ]


def test_a_later_proof_counts_once_its_certificate_is_checked(run_copy):
    config = json.loads((run_copy / "config.json").read_text("utf-8"))
    del config["results"]["verdict"]
    (run_copy / "config.json").write_text(json.dumps(config))
    assert dfst_lib.collect(run_copy).verdict[0] == "proved"
    (run_copy / "exact/certificate.json").write_text("{}")
    assert dfst_lib.collect(run_copy).verdict.isna().all()
