"""The estimator, the records, the shipped weights and the chapter's parameters."""

from pathlib import Path

import numpy as np
import papermill
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfst_book.zero.live import read_run
from dfst_book.zero.results import Results, book_jobs
from dfst_book.zero.saving import THRESHOLDS, needed, savings
from dfst_lib.errors import BadInput
from dfst_lib.files import file_digest, write_json
from dfst_lib.learn.rounds import Diverged
from dfst_studies.harness.records import PUBLISHED, Records, finished_record
from dfst_studies.harness.registry import study_jobs
from dfst_studies.zero import jobs, study
from dfst_studies.zero.study import EXAMPLES, SHIPPED, shipped

PLACES = np.log1p(EXAMPLES)
DEFAULTS = {"profile": "quick", "seed": 0, "steps": None, "base": 10, "digit": 0, "examples": 0}
DEFAULTS |= {"pretraining": "none"}


@pytest.fixture(scope="module")
def records():
    return Records.read("zero")


def curves(*shifts):
    """Straight in log(1 + examples), so that interpolation is exact."""
    return (PLACES + np.array(shifts)[:, None]) / 7


@given(st.floats(-0.5, 1.5))
def test_the_saving_is_that_of_known_curves_whatever_its_sign(shift):
    *each, overall = savings(EXAMPLES, curves(0, 0, 0), curves(shift, shift, shift))
    wanted = [1 - np.expm1(7 * t - shift) / np.expm1(7 * t) for t in THRESHOLDS]
    assert [found.value for found in each] == pytest.approx(wanted, abs=1e-9)
    assert overall == pytest.approx([np.mean(wanted)] * 3 + [0], abs=1e-9)


def test_seeds_are_resampled_in_pairs():
    seeds = curves(0, 0.3, 0.6, 0.9, 1.2)
    assert savings(EXAMPLES, seeds, seeds)[-1] == (0, 0, 0, 0)
    unpaired = savings(EXAMPLES, seeds, seeds[::-1])[-1]
    assert unpaired.low < -0.2 and unpaired.high > 0.2


def test_a_threshold_outside_the_curve_is_censored():
    low = np.minimum(curves(0, 0, 0), [[0.86], [0.72], [0.72]])
    *each, overall = savings(EXAMPLES, curves(0, 0, 0), low)
    assert np.isnan([found.value for found in each]).tolist() == [False] * 3 + [True] * 2
    assert [found.censored for found in each[3:]] == pytest.approx([20 / 27, 1], abs=0.02)
    assert overall.value == pytest.approx(np.mean([found.value for found in each[:3]]))
    assert np.isnan(needed(EXAMPLES, curves(4))[0])  # it starts above 50%


def test_a_dip_in_the_curve_is_pooled():
    assert needed([0, 1, 3, 7], np.array([[0, 0.6, 0.2, 0.6]]))[0] == pytest.approx(32**0.5 - 1)


def test_the_records_are_those_of_the_jobs(records):
    assert all(finished_record(job, PUBLISHED) for job in book_jobs())
    assert len(records) == len(book_jobs())


@pytest.mark.parametrize(("profile", "series"), [("full", "tuned"), ("paper", "gpt2")])
def test_a_sweep_takes_its_tuned_settings_from_its_own_folder(records, tmp_path, profile, series):
    def chosen(stage):
        return [j for j in study_jobs("zero", profile, tmp_path) if j.fields == (series, stage)]

    assert not chosen("arithmetic")
    job, outcome = chosen("tuning")[0], {"chosen": {"steps": 640, "factor": 3}}
    write_json(job.path(tmp_path), records.get(job) | {"outcome": outcome})
    recipes = [run.config["recipe"] for run in chosen("arithmetic")]
    rate = 3 * job.config["training"]["recipe"]["rate"]
    assert [(recipe["steps"], recipe["rate"]) for recipe in recipes] == [(640, rate)] * 15


def test_text_is_refused_where_nothing_would_be_pretrained_on_it(dfst):
    Path("mine").mkdir()
    Path("mine/cats.txt").write_text("The cat sat on a mat. " * 2000)
    assert dfst("reproduce", "zero", "--profile", "paper", "--data", "mine").refused("pretrains")


def test_tuning_lengthens_the_best_rate_until_it_is_enough_and_never_sees_the_test(monkeypatch):
    scores = {(10, 1): 0.5, (10, 2): 0.98, (20, 1): 0.995, (20, 2): 0.99}

    def learn(folder, recipe, examples, **_):
        assert examples == [0]
        if (trial := (recipe["steps"], recipe["rate"])) not in scores:
            raise Diverged
        return {"runs": [{"validation": scores[trial]}]}

    monkeypatch.setattr(jobs, "learn_arithmetic", learn)
    found = jobs.tune(Path(), "none", {"recipe": {"rate": 1}}, [10, 20, 40], [1, 2, 4])
    assert found["chosen"] == {"steps": 20, "factor": 2, "validation": 0.99}
    tried = [(trial["steps"], trial["factor"]) for trial in found["trials"]]
    assert tried == [(10, 1), (10, 2), (10, 4), (20, 2)]


@pytest.mark.parametrize(
    ("label", "training", "count"),
    [("tuned", study.SMALL, 3 * 5 * 3), ("gpt2", study.TRIMMED_TRAINING, 2 * 5 * 3)],
)
def test_each_tuned_run_has_the_settings_that_its_tuning_chose(records, label, training, count):
    results = Results(label, records)
    runs = [record["config"] for record in results.stage("arithmetic")]
    assert len(runs) == count
    for config in runs:
        (tuning,) = results.stage("tuning").where(pretraining=config["pretrainings"][0]).outcomes
        chosen = tuning["chosen"]
        wanted = chosen["steps"], chosen["factor"] * training["recipe"]["muon_rate"]
        assert (config["recipe"]["steps"], config["recipe"]["muon_rate"]) == wanted


def test_the_full_profile_has_every_condition_and_control():
    found = {
        (job.config["base"], digit, count, kind, job.config["seed"])
        for job in study_jobs("zero", "full")
        if job.fields == ("small", "arithmetic")
        for digit in job.config["digits"]
        for count in job.config["examples"]
        for kind in job.config["pretrainings"]
    }
    assert len(found) == 12 * 2 * 5 + 5 + (10 + 9) * 2 * 3


@pytest.mark.parametrize("kind", SHIPPED)
def test_shipped_weights_are_those_that_the_recorded_runs_started_from(records, kind):
    results = Results("small", records)
    (english,) = results.stage("english").where(pretraining=kind).outcomes
    starts = {run["start"] for run in results.all_runs if run["pretraining"] == kind}
    assert starts == {english["weights"]} == {file_digest(shipped(kind))}


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"base": 8, "digit": 9}, "base 8 has no digit 9"),
        ({"base": 2}, "10 or 8"),
        ({"examples": 1025}, "0 to 1,024"),
        ({"examples": "1,2"}, "whole number"),
        ({"digit": None, "examples": 4}, "no digit is held out"),
        ({"pretraining": "published"}, "english-only"),
        ({"pretraining": "english-only", "examples": 1}, "never trains on arithmetic"),
        ({"profile": "paper"}, "too large for a notebook"),
        ({"seed": -1}, "seed"),
    ],
)
def test_an_impossible_combination_is_refused_with_the_reason(asked, reason):
    with pytest.raises(BadInput, match=reason):
        read_run(DEFAULTS | asked)


def test_the_chapters_parameters_show_in_its_output(root):
    asked = {"base": 8, "digit": 7, "examples": 16, "pretraining": "filtered", "seed": 3}
    done = papermill.execute_notebook(
        root / "notebooks/10_zero.ipynb", "out.ipynb", asked | {"steps": 2}, progress_bar=False
    )
    printed = "".join(o.get("text", "") for cell in done.cells for o in cell.get("outputs", ()))
    assert "base 8, digit 7, 16 examples, pretraining filtered, seed 3, 2 steps" in printed
    assert "5,000 training problems" in printed
