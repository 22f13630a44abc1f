import json
from pathlib import Path

import pytest

from dfst_studies.harness.records import PUBLISHED
from dfst_studies.harness.registry import expected_cost, study_jobs
from dfst_studies.harness.verification import compare

CONTROL = "add2-untrained-identity-seed0"


def record(outcome):
    return {"job": "job", "status": "done", "outcome": outcome}


@pytest.mark.parametrize(
    ("recorded", "new", "agrees"),
    [
        ({"test": {"robust": 400}}, {"test": {"robust": 361}}, True),
        ({"test": {"robust": 400}}, {"test": {"robust": 359}}, False),
        ({"share": [0.0]}, {"share": [0.0009]}, True),
        ({"share": [0.0]}, {"share": [0.002]}, False),
        ({"verdict": "proved"}, {"verdict": "unknown"}, False),
        ({"solved": True}, {"solved": False}, False),
        ({"exact": {"states": 9}}, {}, False),
        ({"n": 1, "seconds": {"data": 1}, "step_ms": 1}, {"n": 1, "seconds": {"data": 9}}, True),
    ],
)
def test_outcomes_agree_within_a_tenth_and_times_are_left_out(recorded, new, agrees):
    assert compare(record(recorded), record(new)).agrees == agrees


def test_a_job_that_now_fails_disagrees():
    failed = {"job": "job", "status": "failed", "error": "Diverged", "outcome": None}
    found = compare(record({"n": 1}), failed)
    assert not found.agrees and "Diverged" in str(found)


def test_the_command_checks_a_published_record_from_anywhere_and_writes_nothing(dfst):
    status, out, err = dfst("reproduce", "exactness", "--verify", "--only", CONTROL)
    assert status == 0 and "1 of 1 jobs agree" in out and "verdict" in out
    assert "1 job to run; CPU time when recorded" in err and not list(Path().iterdir())


def test_a_false_record_exits_with_1_and_is_left_as_it_was(dfst):
    false = json.loads((PUBLISHED / "exactness" / f"{CONTROL}.json").read_text(encoding="utf-8"))
    false["outcome"]["verdict"] = "proved"
    (path := Path("results/exactness", f"{CONTROL}.json")).parent.mkdir(parents=True)
    path.write_text(json.dumps(false))
    status, out, _ = dfst("reproduce", "exactness", "--profile", "full", "--verify")
    assert status == 1 and "DISAGREES" in out and json.loads(path.read_text()) == false


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["exactness", "--profile", "quick"], "no record"),
        (["exactness", "--tolerance", -1], "tolerance"),
        (["speed", "--only", "scaling-*"], "only times"),
    ],
)
def test_verifying_nothing_is_no_success(dfst, words, cause):
    assert dfst("reproduce", *words, "--verify").refused(cause)


def test_the_cost_counts_only_records_of_the_same_settings(tmp_path):
    jobs = study_jobs("exactness", "quick")
    jobs[0].path(tmp_path).parent.mkdir()
    made = {"format_version": 1, "config": jobs[0].config, "cpu_seconds": 3725}
    jobs[0].path(tmp_path).write_text(json.dumps(record({}) | made))
    assert "1:02:05, but for 1 with no record" in expected_cost(jobs, tmp_path, PUBLISHED)
    assert "no record says" in expected_cost(jobs, PUBLISHED)
