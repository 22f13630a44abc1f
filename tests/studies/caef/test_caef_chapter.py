"""The records, and what the chapter makes of them."""

import papermill
import pytest

from dfst_book.caef import claims, display, results, teach
from dfst_book.claims import Finding
from dfst_lib.errors import BadInput
from dfst_lib.files import file_digest
from dfst_studies.caef.solve import SHIPPED, SHIPPED_LONG
from dfst_studies.caef.study import jobs
from dfst_studies.harness.records import PUBLISHED, Records, finished_record


def test_the_shipped_model_is_the_recorded_one():
    for record in results.recorded():
        if record["job"] in (results.MODEL, "decoding-short") or "long" in record["config"]:
            path = SHIPPED_LONG if "long" in record["config"] else SHIPPED
            assert record["outcome"]["weights"] == file_digest(path)
    assert SHIPPED.stat().st_size + SHIPPED_LONG.stat().st_size < 5_000_000


def test_every_record_is_of_a_job_of_the_full_profile():
    finished = {job.name for job in jobs("full") if finished_record(job, PUBLISHED)}
    assert finished == {path.stem for path in (PUBLISHED / "caef").glob("*.json")}


def test_a_sample_and_a_missing_cell_say_what_they_are():
    cells = [{"right": {"pipeline": n}, "problems": n} for n in (200, 10)]
    whole, sample, missing = map(display.entry, (*cells, None))
    assert "[" not in whole and sample.endswith("[10/10]") and missing == "not run"


def scored(right, operator="+", digits=100, kind="random", problems=200):
    parts = dict.fromkeys(("in", "executor", "pipeline"), right)
    named = {"operator": operator, "digits": digits, "kind": kind}
    return named | {"problems": problems, "right": parts}


def table(*cells):
    return {"short-model": {"weights": "same", "cells": cells}}


def loops(products, quotients):
    return table(scored(products, "*", 10, "mixed"), scored(quotients, "//", 10, "authors"))


def rivals(**right):
    return {f"short-rival-{name}": {"cells": [scored(n, digits=8)]} for name, n in right.items()}


@pytest.mark.parametrize(
    ("claim", "outcomes", "finding"),
    [
        ("The executor", table(scored(198)), Finding.REPRODUCED),
        ("The executor", table(scored(197)), Finding.NOT_REPRODUCED),
        ("The pipeline", table(scored(194)), Finding.REPRODUCED),
        ("The pipeline", table(scored(193)), Finding.NOT_REPRODUCED),
        ("The pipeline", table(scored(10, problems=10)), Finding.NOT_RUN),
        ("It multiplies", loops(197, 197), Finding.REPRODUCED),
        ("It multiplies", loops(197, 196), Finding.PARTLY),
        ("One query", rivals(rotary=170, direct=100, scratchpad=100), Finding.REPRODUCED),
        ("One query", rivals(rotary=170, direct=100, scratchpad=160), Finding.PARTLY),
        ("One query", rivals(rotary=170, direct=100), Finding.NOT_RUN),
        ("Merging", rivals(columns=200, merged=180), Finding.REPRODUCED),
        ("Merging", rivals(columns=200, merged=198), Finding.NOT_REPRODUCED),
        ("Prompting", {"prompted": scored(19)}, Finding.REPRODUCED),
        ("Prompting", {"prompted": scored(20)}, Finding.NOT_REPRODUCED),
        ("Prompting", {}, Finding.NOT_RUN),
    ],
)
def test_a_verdict_follows_the_records(claim, outcomes, finding, monkeypatch):
    made_up = [{"job": job, "outcome": found} for job, found in (table() | outcomes).items()]
    monkeypatch.setattr(results, "recorded", lambda: Records(made_up))
    assert [c.finding for c in claims() if c.claim.startswith(claim)] == [finding]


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
