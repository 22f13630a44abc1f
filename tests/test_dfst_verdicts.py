"""The DFST chapters' verdicts and conclusions, on made-up records either side of each threshold."""

import json
from pathlib import Path

import pytest

from dfst_book import results, summary, verdicts
from dfst_studies.harness.records import Records


def run(job, robust=5000, verdict="proved", steps=500_000, seed=0, cpu_seconds=60):
    outcome = {
        "test": {"robust": robust, "eval_digits": 5000},
        "verdict": verdict,
        "losses": [[steps, 0.0]],
        "seconds": {"training": 10},
    }
    named = {"job": f"{job}-seed{seed}", "seed": seed, "config": {}, "cpu_seconds": cpu_seconds}
    return named | {"format_version": 1, "status": "done", "outcome": robust and outcome}


@pytest.mark.parametrize(
    ("theirs", "ours", "finding"),
    [
        ([3849, 3850], [2], "reproduced"),
        ([3849, None], [3850], "partly reproduced"),
        ([], [3850], "partly reproduced"),
        ([3849], [3849], "not reproduced"),
        ([], [], "not run"),
    ],
)
@pytest.mark.parametrize("recipe", ["paper", "authors"])
def test_a_length_is_reproduced_only_by_a_published_recipe(recipe, theirs, ours, finding):
    records = [run(f"add2-{recipe}", length, seed=seed) for seed, length in enumerate(theirs)]
    records += [run("add2-long", length, seed=seed) for seed, length in enumerate(ours)]
    records += [run("add10-paper")]  # another task's success does not count
    assert verdicts.length_claim("add2", Records(records)).finding == finding


@pytest.mark.parametrize(("steps", "noted"), [(499_999, True), (500_000, False)])
def test_a_shortened_run_of_the_papers_recipe_is_marked(steps, noted):
    claim = verdicts.length_claim("add2", Records([run("add2-paper", steps=steps)]))
    assert ("in only" in claim.ours) == noted


@pytest.mark.parametrize(
    ("verdict", "robust", "finding"),
    [
        ("proved", 5000, "reproduced"),
        ("unknown", 5000, "partly reproduced"),
        ("proved", 4999, "partly reproduced"),
        ("refuted", 4999, "not reproduced"),
    ],
)
def test_exactness_needs_every_proof_and_no_mistake(verdict, robust, finding):
    fast = Records([run("add2-fast"), run("mult2-fast", verdict=verdict)])
    longer = Records([run("add2-long"), run("mult2-long", robust)])
    assert verdicts.exactness_claim(longer, fast).finding == finding
    assert verdicts.exactness_claim(longer, Records([])).finding == "not run"


@pytest.mark.parametrize(
    ("scans", "finding"),
    [((0.9, 0.9), "reproduced"), ((0.9, 1), "partly reproduced"), ((1, 1), "not reproduced")],
)
def test_the_scan_must_beat_the_loop_on_a_gpu(scans, finding):
    passes = zip(("add2", "mult2"), ({"loop_ms": 1, "scan_ms": ms} for ms in scans), strict=True)
    on_gpu = [
        {"job": f"{task}-gpu", "config": {"task": task}, "outcome": times} for task, times in passes
    ]
    faster = {"loop_ms": 9, "scan_ms": 1}
    on_cpu = [{"job": "add2-cpu", "config": {"task": "add2"}, "outcome": {"pass": faster}}]
    assert verdicts.scan_claim(Records(on_cpu + on_gpu)).finding == finding
    assert verdicts.scan_claim(Records(on_cpu)).finding == "not run"


def test_seeds_that_fall_short_or_fail_are_never_hidden():
    lengths = [5000, 5000, 80, 5000, None]
    records = Records(run("add2-long", length, seed=seed) for seed, length in enumerate(lengths))
    assert results.each_seed(records) == "≥5,000 in 3 of 5 (seed 2: 80; seed 4: failed)"
    assert results.typical_reach(records) == "≥5,000 in 3 of 5 seeds"
    assert results.share_proved(records) == "4 of 5 (seed 4: failed)"


@pytest.mark.parametrize(("counts", "shown"), [([60], "60"), ([60, 3, 80], "70")])
def test_an_older_record_of_a_resumed_job_does_not_shorten_the_waiting_time(counts, shown):
    records = Records(run("add2-long", seed=i, cpu_seconds=s) for i, s in enumerate(counts))
    assert results.waiting_time(records).split() == [shown, "s"]


def test_no_seed_that_helped_to_choose_the_recipe_of_mult2_counts():
    records = Records(run("mult2-long", seed=seed) for seed in range(18))
    counted = results.recorded("results", "mult2", "long", records)
    assert [record["seed"] for record in counted] == [*range(9, 18)]


@pytest.mark.parametrize("page", [None, "<!-- table: headline --><!-- /table -->"])
def test_the_summary_reads_the_records_in_the_working_directory(page, capsys):
    Path("results/results").mkdir(parents=True)
    Path("results/results/add2-long-seed0.json").write_text(json.dumps(run("add2-long", 77)))
    if page:
        Path("README.md").write_text(page)
    summary.main()
    assert "77 (one seed)" in (
        Path("README.md").read_text("utf-8") if page else capsys.readouterr().out
    )
    assert "77" not in results.typical_reach(results.recorded("results", "add2", "long"))


def test_a_lone_seed_at_the_cap_is_not_given_as_a_share():
    assert results.typical_reach(Records([run("add2-long", 5000)])) == "≥5,000 (one seed)"


@pytest.mark.parametrize("task", ["mult10", "add10"])
def test_the_seeds_of_settled_are_labelled_as_tuning_seeds(task):
    shown = results.results_table(task).markdown
    assert ("settled" in shown) == ("settled recipe (tuning seeds)" in shown) == (task == "mult10")
