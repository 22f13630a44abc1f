import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from dfst_lib import reproduce
from dfst_lib.errors import BadInput, DFSTWarning
from dfst_studies.serrm.arc import data as canvas
from dfst_studies.serrm.arc import study, train
from dfst_studies.serrm.arc.data import Task, made_tasks
from dfst_studies.serrm.arc.train import Examples, Solver, Split, learn, split

TINY = {"width": 8, "heads": 1, "symbol_heads": 1, "head_width": 4, "inner": 8, "blocks": 1}


def tiny(plan):
    shape = replace(plan.shape, **TINY, rounds=1, cycles=1)
    return replace(plan.with_steps(2), shape=shape, batch=2, test_steps=1)


def named(prefix, count, seed):
    return {prefix + name: task for name, task in made_tasks(count, seed, 2).items()}


def listed(pairs):
    return [{"input": x.tolist(), "output": y.tolist()} for x, y in pairs]


@pytest.fixture
def data():
    counts = {"training": 4, "evaluation": 1, "training2": 6, "evaluation2": 2, "concept": 1}
    for seed, (part, count) in enumerate(counts.items()):
        Path("data", part).mkdir(parents=True)
        for name, task in named(part, count, seed).items():
            content = {"train": listed(task.demonstrations), "test": listed(task.test_pairs)}
            Path("data", part, f"{name}.json").write_text(json.dumps(content))
    return "data"


def test_the_full_profile_keeps_the_generations_apart(data, monkeypatch):
    monkeypatch.setattr(study, "FULL", {"brief": tiny(study.BRIEF)})
    monkeypatch.setattr(study, "SMALL", tiny(study.SMALL))
    with pytest.warns(DFSTWarning, match="--device cuda"):
        cost, first, second = (r["outcome"] for r in reproduce("arc", "full", data=data))
    assert cost["seconds_per_update"] > 0
    assert first["tasks"] == {"taught": 3, "validation": 2, "test": 1}
    assert second["tasks"] == {"taught": 4, "validation": 3, "test": 2}
    assert first["training_pairs"] == 3 * 3 + 3 * 2
    assert (
        list(second["test"]["copy"]["ranks"]) == ["evaluation2paint-0", "evaluation2flood-1"][::-1]
    )


def test_the_paper_profile_has_the_papers_size_and_runs_on_30x30(data, monkeypatch):
    assert round(sum(p.numel() for p in study.PAPER.model(0).parameters()) / 1e6) == 2
    monkeypatch.setattr(study, "PAPER", tiny(study.PAPER))
    (record,) = reproduce("arc", "paper", data=data, only="*-1")
    assert record["error"] is None and record["config"]["side"] == 30
    assert list(record["outcome"]["test"]["model"]["ranks"]) == ["evaluationpaint-0"]


@pytest.mark.parametrize("more", [("paper",), ("full", "--data", ".")])
def test_real_tasks_need_their_data(dfst, more):
    assert dfst("reproduce", "arc", "--profile", *more).refused("dfst download arc")


def test_training_sees_no_scored_test_pair():
    training, test = named("a", 8, 0), named("b", 2, 1)
    turned = tuple(np.rot90(grid) for grid in test["bpaint-0"].test_pairs[0])
    leaks = {"bflood-1": training["apaint-0"], "copy": Task([turned], [turned[0]], None)}
    large = {"large": Task([], [np.zeros((5, 1))], None)}
    tasks = split(training | large, test, 4, 3, leaks)
    assert [len(part) for part in tasks] == [5, 3, 2]
    assert tasks.taught.keys() | tasks.validation.keys() == training.keys()
    seen = [pair for _, pair in tasks.pairs()]
    for name, task in tasks.tasks.items():
        assert any(x is task.questions[0] for x, _ in seen) == (name in tasks.taught)
    with pytest.raises(BadInput, match="fits 4×4"):
        split(training, large, 4, 0)


def test_an_example_is_a_pair_of_its_task_turned_and_shifted_as_one():
    tasks = Split({}, {}, named("", 3, 0))
    places = set()
    for x, y, row in zip(*Examples(tasks, 6, 200)(0, np.random.default_rng(0)), strict=True):
        top, left = np.argwhere(x != canvas.PADDING)[0]
        places.add((top, left))
        found = [canvas.restored(canvas.cropped(g[top:, left:]), row % 8).tolist() for g in (x, y)]
        shown = [*tasks.test.values()][row // 8].demonstrations
        assert found in [[grid.tolist() for grid in pair] for pair in shown]
    assert len(places) >= 9


def test_orientations_are_undone_before_they_vote(monkeypatch):
    def predict(model, grids, steps, rows, among):
        assert rows.tolist() == [*range(8, 16)]
        grids[:3] = canvas.painted(np.array([[9]]), 4)
        return grids[None]

    monkeypatch.setattr(train, "predict", predict)
    task, voter = Task([], [np.arange(6).reshape(2, 3)], None), Solver(None, ["a", "b"], 4, 1)
    ((first, second),) = voter.guesses({"b": task})["b"]
    assert np.array_equal(first, task.questions[0]) and second.tolist() == [[9]]
    with pytest.raises(BadInput, match="not trained with the task 'c'"):
        voter.guesses({"c": task})


def test_each_task_and_orientation_learns_an_embedding_of_its_own():
    trained, _ = learn(tiny(study.QUICK), Split({}, {}, named("", 4, 0)), 4)
    assert len(trained.model.task_table) == 4 * 8
    assert 1 <= trained.model.task_table.any(1).sum() <= 4  # two updates of two examples
