import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.stats import binomtest

import dfst_lib
from dfst_lib import BadInput, compare, get_task, load_model, table_to_dfst, trace_table
from dfst_lib.learn.generalisation import random_inputs
from dfst_lib.learn.interval import wilson
from dfst_lib.tasks.addition import Addition

ADD2 = get_task("add2")


def leaking(add2_run, noise):
    """A network that is right on some inputs and wrong on others."""
    network = load_model(add2_run.folder).network
    network.A.data += noise * torch.randn(network.A.shape, generator=torch.manual_seed(0))
    return network


def variant(add2_run, name, chosen=(), **training):
    """A copy of the run, whose config says that it had other settings."""
    folder = Path(shutil.copytree(add2_run.folder, name))
    config = json.loads((folder / "config.json").read_text("utf-8"))
    config["training"] |= training
    config["chosen"] += chosen
    (folder / "config.json").write_text(json.dumps(config))
    return name


def test_accuracy_is_the_share_of_runs_alone_that_match_the_expert(add2_run, changed):
    forgetful = table_to_dfst(changed(ADD2.table, without=[("add 1", "1")]))
    forgetful.B.data *= 2  # no longer one-hot
    networks = [forgetful, leaking(add2_run, 0.02)]
    table = compare(networks, 15, task="add2", samples=20)
    for network, (_, rows) in zip(networks, table.groupby("model", sort=False), strict=True):
        start = load_model(network).start
        for row in rows.itertuples():
            texts = random_inputs(ADD2, row.length, "test", 20)
            right = sum(start(t).record(5000) == trace_table(ADD2.table, t) for t in texts)
            assert (row.right, row.total, row.accuracy) == (right, 20, right / 20)
    assert table.accuracy.between(0, 1, inclusive="neither").any()


@given(st.integers(1, 10**5).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))))
def test_the_interval_is_wilsons(counts):
    low, high = wilson(*counts)
    assert 0 <= low <= counts[0] / counts[1] <= high <= 1
    assert (low, high) == pytest.approx(tuple(binomtest(*counts).proportion_ci(method="wilson")))


def test_the_command_writes_a_table_and_a_plot(dfst, run_copy):
    words = "compare", "copy", "copy/exact", "add2-softmax", "--eval-digits", 7
    done = dfst(*words, "--out", "new/c.csv", "--plot", "c.png")
    assert done.status == 0 and "DFST table" in done.out
    table = pd.read_csv("new/c.csv")
    assert table.length.tolist() == [1, 2, 3, 4, 5, 6, 7] * 3 and (table.accuracy[7:] == 1).all()
    assert table.groupby("model", sort=False).judged_by.first().tolist() == [
        "steps",
        "answer",
        "steps",
    ]
    assert set(table.trained_length) == {3}
    assert Path("c.png").read_bytes().startswith(b"\x89PNG")
    assert dfst(*words, "--out", "new/c.csv").refused("already exists")
    assert dfst(*words, "--out", "d.csv", "--plot", "c.png").refused("already exists")
    assert not Path("d.csv").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("add2 add10", "different tasks"),
        ("add2 --task add10", "add2 knows the symbols"),
        ("add2 add2", "given twice"),
        ("add2 nowhere", "neither a run folder"),
        ("add2 --samples 0", "samples must be"),
        ("add2 --eval-digits 0", "eval_digits must be"),
        ("add2 --plot c.jpg", ".png"),
        ("add2 --out c --plot c", "cannot both"),
        ("maze --hard", "no hard_inputs"),
    ],
)
def test_what_cannot_be_compared_is_refused(dfst, words, cause):
    assert dfst("compare", *words.split()).refused(cause)


def test_only_seeds_of_one_setting_share_its_name(add2_run):
    def settings(*models):
        return compare(models, 1, samples=1).setting.tolist()

    a, b = variant(add2_run, "a"), variant(add2_run, "b", seed=1, batch=9)  # the recipe's batch
    assert settings(a, b, "a/exact", "add2") == ["DFST", "DFST", "DFST table", "add2"]
    wide = variant(add2_run, "wide", ["hidden"], hidden=99, rate=0.5)  # the rate follows the width
    assert settings(a, b, wide) == ["DFST, hidden 12", "DFST, hidden 12", "DFST, hidden 99"]
    small = variant(add2_run, "small", ["batch"], batch=2)
    assert settings(a, small) == ["DFST, batch 8", "DFST, batch 2"]
    assert compare({"x": [a, wide], "y": b}, 1).setting.tolist() == ["x", "x", "y"]


def test_another_algorithm_is_judged_by_its_answers(changed):
    first = [("first", digit, digit, "L", "back") for digit in "01"]
    detour = dfst_lib.AgentTable([*first, ("back", "_", "_", "R", "start"), *ADD2.table.rows])
    dfst_lib.write_table(detour, "detour.csv")
    dfst_lib.write_traces([trace_table(detour, "1+1")], "traces.jsonl")
    run = dfst_lib.train(traces="traces.jsonl", hidden=len(detour.states), steps=1, prove=False)
    run.model.network.load_state_dict(table_to_dfst(detour).state_dict())
    run.model.network.B.data *= 2  # no longer one-hot
    loops = changed(ADD2.table, ("start", "+", "+", "L", "start"))
    table = compare([run, "detour.csv", loops], 3, task="add2")
    assert set(table.judged_by) == {"answer"} and table.trained_length.isna().all()
    assert table.accuracy.tolist() == [1] * 6 + [0] * 3
    assert [dfst_lib.evaluate(m, 3, task="add2").robust for m in (run, detour, loops)] == [3, 3, 0]
    assert str(dfst_lib.evaluate(loops, task="add2").mistake).startswith("no right answer on ")


def test_a_table_is_scored_on_a_task_that_has_no_expert():
    keeps_the_first_row = dfst_lib.AgentTable(
        [("top", bit, bit, "D", "low") for bit in "01"]
        + [("low", bit, "_", "S", "end") for bit in "01"]
        + [("end", "_", "_", "S", "end")]
    )
    task = get_task("coladd2")
    texts = random_inputs(task, 1, "test", 50)
    right = sum(task.answer(text) == text[0] for text in texts)
    assert 0 < right == compare(keeps_the_first_row, 1, task=task).right[0] < 50


def test_hard_inputs_show_what_random_ones_miss(changed):
    fails_on_ones = changed(ADD2.table, without=[("add 1", "1")])
    table = compare(fails_on_ones, 2, task="add2", hard=True)
    assert set(table.total) == {4} and table.low.equals(table.high)
    assert table.accuracy.between(0, 1, inclusive="neither").all()


def test_a_fault_of_the_task_is_not_put_down_to_the_model():
    hurried, wrong = Addition(2), Addition(2)
    hurried.step_limit, wrong.answer = lambda text: 200, lambda text: "2"
    with pytest.warns(dfst_lib.DFSTWarning, match="step limit"):
        table = compare("add2-exact", 40, task=hurried)
    assert table.length.max() < 40 and (table.accuracy == 1).all()
    with pytest.raises(BadInput, match="the expert is wrong"):
        compare("add2", 3, task=wrong)


def test_the_plot_draws_seeds_together_and_keeps_names_as_text(add2_run):
    name = r"_$\oops$"
    table = compare({name: [add2_run, leaking(add2_run, 0.5)], "=1+1": "add2"}, 4, out="c.csv")
    assert "'=1+1" in Path("c.csv").read_text("utf-8")
    axes = dfst_lib.plot_accuracy(table, Figure().add_subplot())
    axes.figure.savefig("c.svg")
    labels = [text.get_text() for text in axes.get_legend().get_texts()]
    assert labels == [f"{name} (2 runs)", "=1+1", "lengths trained on"]
    mean, *seeds, shipped = axes.lines
    assert {seed.get_color() for seed in seeds} == {mean.get_color()} != {shipped.get_color()}
    assert list(mean.get_ydata()) == list(sum(seed.get_ydata() for seed in seeds) / 2)
    (shade,) = axes.patches
    assert shade.get_x() + shade.get_width() == pytest.approx(3)


def test_without_hard_inputs_rlg_is_said_to_be_only_plg(dfst):
    assert "RLG is only PLG" in dfst("eval", "maze", "--eval-digits", 5).err
    assert "RLG is only PLG" not in dfst("eval", "add2", "--eval-digits", 5).err
    plain = Addition(2)
    plain.hard_inputs = lambda size: iter(())
    assert "RLG is only PLG" in str(dfst_lib.train(plain, steps=1, eval_digits=1, prove=False))
