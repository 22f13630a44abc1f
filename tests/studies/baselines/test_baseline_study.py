from dataclasses import replace

import numpy as np
import papermill
import pytest
import torch

from dfst_book.baselines import report
from dfst_book.baselines.claims import claims
from dfst_lib import get_task
from dfst_lib.files import write_json
from dfst_lib.grid.table import Rule
from dfst_lib.learn.accuracy import judge_by_steps
from dfst_lib.learn.generalisation import length_generalisation, random_inputs
from dfst_studies.baselines import scoring
from dfst_studies.baselines.learners import GATED, learn
from dfst_studies.baselines.settings import GRIDS
from dfst_studies.baselines.study import jobs, measure
from dfst_studies.harness.records import PUBLISHED, Records, finished_record
from dfst_studies.harness.registry import study_jobs
from dfst_studies.harness.sweep import run_job

ADD2 = get_task("add2")


@pytest.fixture(scope="module")
def study():
    return report.Recorded()


def changed_by(change, study):
    return report.Recorded(Records(map(change, study.records)))


def test_each_kind_of_input_climbs_until_none_is_right():
    def judge(texts):
        repeated = set(ADD2.hard_inputs(length := ADD2.size(texts[0])))
        return np.array([length < 8 or (text in repeated and length < 12) for text in texts])

    found = scoring.curves(judge, ADD2, cap=400)
    assert found["random"] == [[3, 50, 50], [5, 50, 50], [8, 0, 50]]
    assert found["repeated"] == [[3, 4, 4], [5, 4, 4], [8, 4, 4], [10, 4, 4], [12, 0, 4]]


def test_the_longest_length_asked_for_is_tested():
    found = scoring.curves(lambda texts: np.ones(len(texts)), ADD2, cap=7)
    assert [length for length, *_ in found["random"]] == [3, 5, 7]


def test_validation_shares_no_long_input_with_the_test():
    seen = {"test": set(), "validation": set()}
    for split, texts in seen.items():
        scoring.curves(lambda new, old=texts: old.update(new) or np.ones(len(new)), ADD2, 40, split)
    assert max(map(ADD2.size, seen["test"] & seen["validation"])) < 12
    assert len(seen["validation"]) > 400


def test_a_table_is_judged_by_its_answers(changed):
    never_carries = changed(ADD2.table, Rule("add 1", "1", "0", "D", "unmark"))
    stuck = changed(ADD2.table, without=[("add 1", "1")])
    texts = ["10+01", "01+01"]
    assert scoring.table_judge(ADD2.table, ADD2)(texts).tolist() == [True, True]
    for table in (never_carries, stuck):
        assert scoring.table_judge(table, ADD2)(texts).tolist() == [True, False]


def test_a_dfst_is_judged_as_in_the_other_chapters(add2_run):
    network = add2_run.model.network
    spoilt = type(network)(network.symbols, network.hidden)
    spoilt.load_state_dict(network.state_dict())
    spoilt.A.data += 0.10 * torch.randn(spoilt.A.shape, generator=torch.Generator().manual_seed(0))
    for model in (network, spoilt):
        judge = judge_by_steps(model, ADD2)
        passed = length_generalisation(model, ADD2, 20, jobs=1).probabilistic == 20
        assert judge(random_inputs(ADD2, 20, "test", 10)).all() == passed
        assert passed == (model is network)


def test_every_job_of_the_full_profile_is_recorded(study):
    assert all(finished_record(job, PUBLISHED) for job in jobs("full"))
    assert len(study.records) == len(jobs("full"))


@pytest.mark.parametrize(("task", "learner"), GRIDS)
def test_the_tested_settings_are_those_that_won_on_validation(study, task, learner):
    trials, seeds = study.jobs(task, learner, "trial"), study.jobs(task, learner)
    (settings,) = {str(sorted(seed["config"]["settings"].items())) for seed in seeds}
    (best,) = (t for t in trials if str(sorted(t["config"]["settings"].items())) == settings)
    assert best["outcome"]["score"] == max(trial["score"] for trial in trials.outcomes)
    assert not set(best["config"]["seeds"]) & {seed["seed"] for seed in seeds}


def test_a_sweep_tests_the_settings_that_won_in_its_own_folder(study, tmp_path):
    def rpni():
        found = study_jobs("baselines", "full", tmp_path)
        return [job for job in found if job.fields[:2] == ("add2", "rpni")]

    for job, score in zip(rpni(), (0.1, 0.9), strict=True):  # the published winner is the first
        assert len(rpni()) == 2
        record = study.records.get(job)
        write_json(job.path(tmp_path), record | {"outcome": record["outcome"] | {"score": score}})
    assert [job.config["settings"]["order"] for job in rpni()[2:]] == ["busiest"] * 3


def test_the_networks_learned_binary_addition_before_their_failures_count(study):
    for learner in ("neural-gpu", "transformer", "scratchpad"):
        assert min(run["at_training_length"] for run in study.runs("add2", learner)) >= scoring.GATE


def test_a_network_that_has_not_learned_gets_twice_the_steps(tmp_path):
    tiny = {"digits": 3, "samples": 30, "width": 16, "steps": 2, "batch": 2}
    outcome = measure(tmp_path, "add2", "transformer", 0, 3, tiny)
    assert [miss["steps"] for miss in outcome["missed"]] == [2, 4]
    assert outcome["losses"][-1][0] == 8


def test_a_failed_seed_is_shown(study):
    failed = [r | {"outcome": None} if r["job"] == "add2-gru-seed1" else r for r in study.records]
    assert ", failed, " in report.summary_table(report.Recorded(Records(failed)), "add2").markdown


@pytest.mark.parametrize(("repeated", "verdict"), [(400, "not reproduced"), (8, "reproduced")])
def test_the_claims_follow_the_records(study, repeated, verdict):
    def changed(record):
        if "neural-gpu-seed" not in record["job"]:
            return record
        curves = {"random": [[400, 50, 50]], "repeated": [[repeated, 4, 4]]}
        return record | {"outcome": record["outcome"] | {"curves": curves}}

    verdicts = {c.claim: c.finding for c in claims(changed_by(changed, study))}
    assert verdicts["The Neural GPU fails first on repeated digits"] == verdict
    assert verdicts["A DFST generalises further than both"] == "partly reproduced"


@pytest.mark.parametrize(
    ("times", "transformers", "further"),
    [(1, "not reproduced", "partly reproduced"), (2, "reproduced", "reproduced")],
)
def test_only_beating_rivals_as_strong_as_the_papers_counts(study, times, transformers, further):
    def changed(record):
        if record["config"]["learner"] not in GATED or "curves" not in (run := record["outcome"]):
            return record
        curves = run["curves"] | {"random": [[times * run["digits"], 50, 50]]}
        return record | {"outcome": run | {"curves": curves}}

    assert [c.finding for c in claims(changed_by(changed, study))[-2:]] == [transformers, further]


@pytest.mark.parametrize(
    ("profile", "name"),
    [
        ("paper", "mult2-neural-gpu-seed0"),
        ("full", "add2-scratchpad-trial0"),
    ],
)
def test_the_slow_jobs_run_when_shortened(tmp_path, profile, name):
    job = next(job for job in jobs(profile) if job.name == name)
    short = job.config["settings"] | {"steps": 2, "batch": 2}
    short |= {"digits": 3, "samples": 30} if "digits" in short else {}
    _, record = run_job(replace(job, config=job.config | {"settings": short}), tmp_path)
    assert record["status"] == "done", record["error"]


def test_the_device_is_no_part_of_a_job():
    on_gpu = {job.name: job for job in jobs("full", "cuda")}
    assert all(job.config == on_gpu[job.name].config for job in jobs("full"))
    assert on_gpu["add2-transformer-seed0"].where == {"device": "cuda"}
    assert on_gpu["add2-edsm-seed0"].where == {}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("learner", ["neural-gpu", "scratchpad"])
def test_the_loss_falls_on_a_gpu(tmp_path, learner):
    losses = learn(tmp_path, "add2", learner, device="cuda", steps=200).losses
    assert losses[-1][1] < losses[0][1]


def test_the_chapter_obeys_its_parameters(root):
    parameters = {"seed": 1, "learners": "rpni, edsm", "eval_digits": 5}
    notebook = root / "notebooks" / "08_baselines.ipynb"
    done = papermill.execute_notebook(notebook, "out.ipynb", parameters, progress_bar=False)
    printed = "".join(out.get("text", "") for c in done.cells for out in c.get("outputs", ()))
    assert "add2, seed 1, tested up to 5 digits: rpni, edsm" in printed
