"""The records, and what the chapter makes of them."""

import papermill
import pytest

from dfst_book.caef import records, tables
from dfst_book.caef.live import teach
from dfst_lib.errors import BadInput
from dfst_lib.records.record import PUBLISHED
from dfst_studies.caef.solving import SHIPPED
from dfst_studies.caef.study import jobs
from dfst_studies.neural.weights import file_digest


def test_the_shipped_model_is_the_recorded_one():
    for job in (records.MODEL, "decoding-short"):
        assert records.outcome(job)["weights"] == file_digest(SHIPPED)
    assert SHIPPED.stat().st_size < 5_000_000


def test_every_record_is_of_a_job_of_the_full_profile():
    finished = {job.name for job in jobs("full") if job.is_finished(PUBLISHED)}
    assert finished == {path.stem for path in (PUBLISHED / "caef").glob("*.json")}


def test_a_sample_and_a_missing_cell_say_what_they_are():
    cells = [{"right": {"pipeline": n}, "problems": n} for n in (200, 10)]
    expected = ["100 (98.1–100)", "100 (72.2–100) [10/10]", "not run"]
    assert [tables.entry(cell) for cell in (*cells, None)] == expected


def test_bad_choices():
    with pytest.raises(BadInput, match="part must be one of"):
        teach("power")
    with pytest.raises(BadInput, match="only the paper profile"):
        jobs("quick", model="gpt2")


def test_the_chapter_takes_parameters(root):
    parameters = {"seed": 3, "steps": 2, "part": "router", "positions": "rotary", "problem": "9>10"}
    notebook = root / "notebooks/13_caef.ipynb"
    done = papermill.execute_notebook(notebook, "out.ipynb", parameters, progress_bar=False)
    printed = "".join(o.get("text", "") for cell in done.cells for o in cell.get("outputs", ()))
    assert "router, rotary positions, seed 3: 2 steps" in printed and "answer: False" in printed
