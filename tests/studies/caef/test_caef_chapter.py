"""The records, and what the chapter makes of them."""

import papermill
import pytest

from dfst_book.caef import claims, display, main_claim, results, teach_part
from dfst_book.claims import Finding
from dfst_lib.errors import BadInput
from dfst_lib.files import file_digest
from dfst_studies.caef.solve import SHIPPED, SHIPPED_LONG
from dfst_studies.caef.study import jobs
from dfst_studies.harness.records import PUBLISHED, finished_record


def test_the_shipped_model_is_the_recorded_one():
    for long, path in ((False, SHIPPED), (True, SHIPPED_LONG)):
        for role in ("model", "table", "decoding"):
            assert {found["weights"] for found in results.outcomes(role, long)} == {
                file_digest(path)
            }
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
    return {("table", None): [{"cells": cells}]}


def loops(products, quotients):
    return table(scored(products, "*", 10, "mixed"), scored(quotients, "//", 10, "authors"))


def rivals(digits=8, **right):
    return {("rival", name): [{"cells": [scored(n, digits=digits)]}] for name, n in right.items()}


STEPS_WIN, STEPS_LOSE = rivals(100, columns=200, reversed=92), rivals(100, columns=92, reversed=200)
PLAIN, CONTROL = "Steps beat one query, with plain", "Steps beat one query, with our layout"


@pytest.mark.parametrize(
    ("claim", "made_up", "finding"),
    [
        ("The executor", table(scored(198)) | STEPS_WIN, Finding.REPRODUCED),
        ("The executor", table(scored(197)) | STEPS_WIN, Finding.NOT_REPRODUCED),
        ("The pipeline", table(scored(194)) | STEPS_WIN, Finding.REPRODUCED),
        ("The pipeline", table(scored(200)) | STEPS_LOSE, Finding.PARTLY),
        ("The pipeline", table(scored(200)), Finding.PARTLY),
        ("The pipeline", table(scored(193)) | STEPS_WIN, Finding.NOT_REPRODUCED),
        ("The pipeline", table(scored(10, problems=10)), Finding.NOT_RUN),
        ("It multiplies", loops(197, 197) | STEPS_WIN, Finding.REPRODUCED),
        ("It multiplies", loops(197, 196) | STEPS_WIN, Finding.PARTLY),
        (PLAIN, rivals(rotary=170, direct=100, scratchpad=100), Finding.REPRODUCED),
        (PLAIN, rivals(rotary=170, direct=100, scratchpad=160), Finding.PARTLY),
        (PLAIN, rivals(rotary=170, direct=100), Finding.NOT_RUN),
        (CONTROL, STEPS_WIN, Finding.REPRODUCED),
        (CONTROL, STEPS_LOSE, Finding.NOT_REPRODUCED),
        ("Merging", rivals(columns=200, merged=180), Finding.REPRODUCED),
        ("Merging", rivals(columns=200, merged=198), Finding.NOT_REPRODUCED),
        ("Prompting", {("prompted", None): [scored(0)]}, Finding.UNTESTABLE),
    ],
)
def test_a_verdict_follows_the_records(claim, made_up, finding, monkeypatch):
    def outcomes(role, long=False, rival=None):
        return made_up.get((role, rival), [])

    monkeypatch.setattr(results, "outcomes", outcomes)
    assert [c.finding for c in claims() if c.claim.startswith(claim)] == [finding]
    if claim == "The pipeline":
        assert main_claim().finding == finding


def test_the_main_claim_gives_its_control():
    shares = (results.share(results.rival(name, 100)) for name in ("reversed", "columns"))
    control = "at once gets {:g}%, and one that works step by step {:g}%".format(*shares)
    assert control in main_claim().ours


def test_bad_choices():
    with pytest.raises(BadInput, match="part must be one of"):
        teach_part("power", "columns", "quick", 0, None)
    with pytest.raises(BadInput, match="only the paper profile"):
        jobs("quick", model="gpt2")


def test_the_chapter_takes_parameters(root):
    parameters = {"seed": 3, "steps": 2, "part": "router", "positions": "rotary", "problem": "9>10"}
    notebook = root / "notebooks/13_caef.ipynb"
    done = papermill.execute_notebook(notebook, "out.ipynb", parameters, progress_bar=False)
    printed = "".join(o.get("text", "") for cell in done.cells for o in cell.get("outputs", ()))
    assert "router, rotary positions, seed 3: 2 steps" in printed and "answer: False" in printed
