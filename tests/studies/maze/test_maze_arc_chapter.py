import json
from pathlib import Path

import papermill
import pytest

from dfst_book.arc import claims as arc_claims
from dfst_book.arc import live as arc_live
from dfst_book.arc import report as arc_report
from dfst_book.maze import claims, live, report
from dfst_lib.errors import BadInput
from dfst_studies.serrm import costs
from dfst_studies.serrm.maze.mazes import generate, score
from dfst_studies.serrm.maze.solver import load_model, solve


def test_the_shipped_model_is_the_recorded_one_and_solves_fresh_mazes():
    best = report.shipped()
    mazes = generate(10, best.size, seed=77, part="test")
    assert score(mazes, solve(load_model(), mazes.questions, int(best.steps)))["valid"] >= 8


def test_steps_are_chosen_on_validation_mazes():
    def scores(*valid):
        return {"steps": {str(2**n): {"valid": count} for n, count in enumerate(valid)}}

    outcome = {"validation": scores(1, 5, 5), "sizes": {"8": scores(0, 3, 9)}}
    run = report.Run({"config": {"amounts": {"size": 8}}, "outcome": outcome})
    assert (run.steps, run.test) == ("2", {"valid": 3})


def test_claims_quote_the_records():
    assert f"{report.share(report.best().test):.0%} valid" in claims.claims()[0].ours
    test = arc_report.longest()["outcome"]["test"]
    assert arc_claims.claims()[0].ours.startswith(arc_report.solved(test["model"]))


def test_a_missing_record_shows_as_not_run(monkeypatch):
    monkeypatch.setattr(arc_report, "records", dict)
    assert "| SE-RRM, brief | – | not run | – |" in arc_report.main_table().markdown
    assert [claim.ours for claim in arc_claims.claims()] == ["not run"] * 2


@pytest.mark.parametrize(
    ("asked", "words"), [({"size": 31}, "from 6 to 30"), ({"tasks": "none.json"}, "none.json")]
)
def test_a_bad_parameter_is_refused_before_training(asked, words):
    with pytest.raises(BadInput, match=words):
        live.prepare(asked), arc_live.prepare(asked)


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
    told = costs.origin(run, {"outcome": {"seconds_per_update": 3}})
    assert "X1" in told and "estimate 1.5 hours" in told and costs.spent(run) == "on a GPU"
    assert "1800 updates" in costs.trial(run, "") and "only at toy size" in costs.trial(None, "")
