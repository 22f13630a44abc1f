"""Files that version 1 wrote. They stay as they are, and every release must open them."""

import shutil
from pathlib import Path

import dfst_lib
from dfst_lib.records.record import read_record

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
