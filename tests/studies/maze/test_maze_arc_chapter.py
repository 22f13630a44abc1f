import json
from pathlib import Path

import papermill
import pytest

from dfst_book import arc, maze
from dfst_book.claims import Finding
from dfst_lib.errors import BadInput
from dfst_studies.harness.records import Records
from dfst_studies.serrm.maze import study
from dfst_studies.serrm.maze.data import generate, score
from dfst_studies.serrm.maze.train import load_model, solve


def test_the_shipped_model_is_the_recorded_one_and_solves_fresh_mazes():
    best = maze.shipped(Records.read("maze"))
    mazes = generate(10, best.size, seed=77, part="test")
    assert score(mazes, solve(load_model(), mazes.questions, int(best.steps)))["valid"] >= 8


def test_steps_are_chosen_on_validation_mazes():
    def scores(*valid):
        return {"steps": {str(2**n): {"valid": count} for n, count in enumerate(valid)}}

    outcome = {"validation": scores(1, 5, 5), "sizes": {"8": scores(0, 3, 9)}}
    run = study.Run("serrm-8", {"config": {"amounts": {"size": 8}}, "outcome": outcome})
    assert (run.steps, run.test) == ("2", {"valid": 3})


def maze_record(job, size, validation, test):
    def scores(valid):
        return {"steps": {"1": {"mazes": 100, "valid": valid, "exact": valid - 1}}}

    outcome = {"validation": scores(validation), "sizes": {str(size): scores(test)}}
    return {"job": job, "config": {"amounts": {"size": size}}, "outcome": outcome}


@pytest.mark.parametrize(("validation", "shipped"), [(85, "serrm-8"), (84, "serrm-6")])
def test_the_largest_size_that_validation_shows_learned_is_shipped(validation, shipped):
    records = [maze_record("serrm-6", 6, 99, 50), maze_record("serrm-8", 8, validation, 100)]
    assert study.best(Records(records)).model == shipped


def test_a_perfect_score_on_small_mazes_does_not_reproduce_the_paper():
    (claim,) = maze.claims(Records([maze_record("serrm-6", 6, 90, 100)]))
    assert claim.finding == Finding.UNTESTABLE and "6×6: 99% exact, 100% valid" in claim.ours
    failed = {"job": "serrm-6", "outcome": None}
    assert maze.claims(Records([failed]))[0].finding == Finding.NOT_RUN


def test_an_arc_claim_is_of_the_longest_run_that_did_not_fail():
    test = {"model": {"ranks": {"a": [2], "b": [3]}}, "copy": {"ranks": {"a": [0], "b": [0]}}}
    brief = {"job": "brief-agi-1", "outcome": {"test": test, "parameters": 5}}
    first, second = arc.claims(Records([brief, {"job": "small-agi-1", "outcome": None}]))
    assert first.ours.startswith("1 of 2") and first.ours.endswith("0 of 2")
    assert (first.finding, second.finding) == (Finding.UNTESTABLE, Finding.NOT_RUN)


@pytest.mark.parametrize(
    ("asked", "words"), [({"size": 31}, "from 6 to 30"), ({"tasks": "none.json"}, "none.json")]
)
def test_a_bad_parameter_is_refused_before_training(asked, words):
    with pytest.raises(BadInput, match=words):
        maze.prepare(asked), arc.prepare(asked)


def test_the_chapters_parameters_show_in_its_output(root):
    task = {"train": [{"input": [[1, 0]], "output": [[2], [0]]}], "test": [{"input": [[3]]}]}
    Path("mine.json").write_text(json.dumps(task))
    asked = {"seed": 3, "size": 7, "steps": 2, "tasks": "mine.json"}
    done = papermill.execute_notebook(
        root / "notebooks/12_maze_arc.ipynb", "out.ipynb", asked, progress_bar=False
    )
    printed = "".join(o.get("text", "") for cell in done.cells for o in cell.get("outputs", ()))
    assert "seed 3: 2 updates on 7×7 mazes" in printed
    assert "1 of your tasks on a 2×2 canvas: 2 updates" in printed


def test_a_run_on_a_gpu_says_so_and_estimates_its_cpu_cost():
    run = {"device": "cuda", "hardware": {"gpu": "X1"}, "config": {"plan": {"batch": 8}}}
    run["outcome"] = {"history": {"step": 1800, "seconds": 5}}
    run["outcome"]["parameters"] = 7
    row = maze.training_row("a", run, {"outcome": {"seconds_per_update": 3}})
    assert row == ("a", 7, 1800, 8, "X1", "about 90")


def test_tasks_that_are_too_large_are_named():
    def task(width):
        return {"train": [{"input": [[1] * width], "output": [[2]]}], "test": [{"input": [[3]]}]}

    Path("mine.json").write_text(json.dumps({"narrow": task(10), "wide": task(11)}))
    _, split, side, too_large = arc.prepare({"tasks": "mine.json"})
    assert ([*split.test], side, too_large) == (["narrow"], 10, ["wide"])
