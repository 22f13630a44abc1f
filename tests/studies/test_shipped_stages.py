"""A fresh checkout adds scores to a published model without training it again."""

from pathlib import Path

import pytest

from dfst_studies.caef import train
from dfst_studies.harness.records import PUBLISHED, read_record
from dfst_studies.harness.registry import study_jobs
from dfst_studies.serrm.sudoku import jobs as sudoku


class Found(Exception):
    pass


def job_named(study, name):
    return next(job for job in study_jobs(study, "full") if job.name == name)


def test_caef_scores_its_shipped_model(monkeypatch):
    job = job_named("caef", "short-random-equal5")
    monkeypatch.delattr(train, "trained")
    outcome = job.function(Path("fresh/job"), **job.config | {"cells": [("==", 5, "random", 2)]})
    assert outcome["weights"] == read_record(job.path(PUBLISHED))["outcome"]["weights"]


@pytest.mark.filterwarnings("ignore::dfst_lib.DFSTWarning")
@pytest.mark.parametrize(("seed", "next_step"), [(0, "puzzles_of"), (3, "trained")])
def test_sudoku_trains_only_a_model_that_is_not_shipped(seed, next_step, monkeypatch):
    for name in ("trained", "puzzles_of"):

        def stop(*_, name=name):
            raise Found(name)

        monkeypatch.setattr(sudoku, name, stop)
    job = job_named("sudoku", f"serrm-seed{seed}-minimal")
    with pytest.raises(Found, match=next_step):
        job.function(Path("fresh/job"), **job.config, **job.where)
