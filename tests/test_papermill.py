"""The DFST chapters under papermill. Each related study tests its own."""

from pathlib import Path

import papermill
import pytest

from dfst_lib import collect, load_model

ROOT = Path(__file__).parents[1]


def run_notebook(name, **parameters):
    done = papermill.execute_notebook(
        ROOT / f"notebooks/{name}.ipynb", "out.ipynb", parameters, progress_bar=False
    )
    return "".join(
        output.get("text", "") for cell in done.cells for output in cell.get("outputs", ())
    )


def test_papermill_from_another_folder():
    printed = run_notebook(
        "02_add10",
        seed=3,
        steps=5e3,
        hidden=24,
        samples=150,
        max_digits=2,
        eval_digits=9,
        out_dir="mine",
    )
    assert "seed 3, 5,000 steps on cpu; width 24" in printed and "150 traces of up to 2" in printed
    assert load_model("mine").tested_digits <= 9
    notebook, folder = collect(["out.ipynb", "mine"]).to_dict("records")
    assert (notebook["status"], notebook["seed"], notebook["steps"]) == ("done", 3, 5000)
    assert (notebook["robust"], notebook["loss"]) == (folder["tested_digits"], folder["loss"])


def test_a_notebook_survives_a_network_that_has_learned_nothing():
    assert "recipe paper, seed 0, 10 steps" in run_notebook("03_mult2", profile="paper", steps=10)


@pytest.mark.parametrize(
    "parameter", [{"sede": 3}, {"steps": "1,2"}, {"profile": "fast"}, {"hidden": False}]
)
def test_a_bad_parameter_fails_with_its_name(parameter):
    with pytest.raises(papermill.PapermillExecutionError) as failure:
        run_notebook("01_add2", **parameter)
    assert failure.value.ename == "BadInput" and next(iter(parameter)) in failure.value.evalue


@pytest.mark.parametrize(
    ("name", "parameters", "shown"),
    [
        ("00_grid_agents", {"problem": "99+1"}, "99+1 takes"),
        ("01_add2", {"steps": 2000}, "2,000 steps"),
        ("04_mult10", {"steps": 20, "samples": 300, "eval_digits": 2}, "300 traces"),
        ("05_results", {"steps": 500}, "500 steps each"),
        ("06_scan", {"task": "add3"}, "timing add3"),
        ("07_exactness", {"seed": 1}, "seed 1:"),
        ("09_own_algorithm", {"seed": 1}, "seed 1:"),
    ],
)
def test_a_changed_parameter_shows(name, parameters, shown):
    assert shown in run_notebook(name, **parameters)
