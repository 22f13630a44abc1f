"""The estimator, the records, the shipped weights and the chapter's parameters."""

from pathlib import Path

import numpy as np
import papermill
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dfst_book.zero import display, read_run
from dfst_book.zero.results import THRESHOLDS, Results, needed, savings
from dfst_lib.errors import BadInput
from dfst_lib.files import file_digest, write_json
from dfst_lib.learn.rounds import Diverged
from dfst_studies.harness.registry import study_jobs
from dfst_studies.zero import jobs, study
from dfst_studies.zero.data import Run
from dfst_studies.zero.study import EXAMPLES, SHIPPED, shipped

PLACES = np.log1p(EXAMPLES)
DEFAULTS = {"profile": "quick", "seed": 0, "steps": None, "base": 10, "digit": 0, "examples": 0}
DEFAULTS |= {"pretraining": "none"}


def curves(*shifts):
    """Straight in log(1 + examples), so that interpolation is exact."""
    return (PLACES + np.array(shifts)[:, None]) / 7


@given(st.floats(-0.5, 1.5))
def test_the_saving_is_that_of_known_curves_whatever_its_sign(shift):
    *each, overall = savings(EXAMPLES, curves(0), curves(shift))
    wanted = [1 - np.expm1(7 * t - shift) / np.expm1(7 * t) for t in THRESHOLDS]
    assert [found.value for found in each] == pytest.approx(wanted, abs=1e-9)
    assert overall.value == pytest.approx(np.mean(wanted), abs=1e-9) and np.isnan(overall.low)


def test_seeds_are_resampled_in_pairs():
    seeds = curves(0, 0.3, 0.6, 0.9, 1.2)
    assert savings(EXAMPLES, seeds, seeds)[-1] == (0, 0, 0, 0)
    unpaired = savings(EXAMPLES, seeds, seeds[::-1])[-1]
    assert unpaired.low < -0.2 and unpaired.high > 0.2


def test_a_threshold_outside_the_curve_is_censored():
    low = np.minimum(curves(0, 0), [[0.85], [0.7]])
    *each, overall = savings(EXAMPLES, curves(0, 0), low)
    assert np.isnan([found.value for found in each]).tolist() == [False] * 3 + [True] * 2
    assert [found.censored for found in each[3:]] == pytest.approx([0.75, 1], abs=0.02)
    assert overall.value == pytest.approx(np.mean([found.value for found in each[:3]]))
    assert np.isnan(needed(EXAMPLES, curves(4))[0])  # it starts above 50%


def test_a_dip_in_the_curve_is_pooled():
    assert needed([0, 1, 3, 7], np.array([[0, 0.6, 0.2, 0.6]]))[0] == pytest.approx(32**0.5 - 1)


def test_a_run_below_the_validation_bar_does_not_count():
    jobs = [job for job in study_jobs("zero", "full") if job.name.startswith("small-unfiltered")]
    for job, (test, counts) in zip(jobs, [(0.1, True), (0.9, False)], strict=False):
        run = vars(Run(pretraining="unfiltered", seed=job.config["seed"]))
        outcome = {"runs": [run | {"test": test, "counts": counts}]}
        write_json(job.path(Path("out")), job.record(outcome, None))
    runs = (results := Results(folder="out")).runs("unfiltered")
    assert len(runs) == 2 and results.accuracy("unfiltered") == 0.1
    assert [display.tested(some) for some in (runs[1:], [])] == ["below the bar", "not run"]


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
def test_each_tuned_run_has_the_settings_that_its_tuning_chose(label, training, count):
    results = Results(label)
    runs = [record["config"] for record in results.done if "recipe" in record["config"]]
    assert len(runs) == count
    for config in runs:
        chosen = results.tuning(*config["pretrainings"])["chosen"]
        wanted = chosen["steps"], chosen["factor"] * training["recipe"]["muon_rate"]
        assert (config["recipe"]["steps"], config["recipe"]["muon_rate"]) == wanted


@pytest.mark.parametrize(("profile", "label"), [("full", "small-"), ("paper", "long-")])
def test_a_profile_has_every_condition_and_control(profile, label):
    found = {
        (job.config["base"], digit, count, kind, job.config["seed"])
        for job in study_jobs("zero", profile)
        if job.name.startswith(label) and "base" in job.config
        for digit in job.config["digits"]
        for count in job.config["examples"]
        for kind in job.config["pretrainings"]
    }
    assert len(found) == 12 * 2 * 5 + 5 + (10 + 9) * 2 * 3


@pytest.mark.parametrize("kind", SHIPPED)
def test_shipped_weights_are_those_that_the_recorded_runs_started_from(kind):
    results = Results()
    starts = {run["start"] for run in results.all_runs if run["pretraining"] == kind}
    assert starts == {results.english(kind)["weights"]} == {file_digest(shipped(kind))}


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
