"""Every controller, a user's too, goes the same way; and a network in memory is a model."""

import json
from pathlib import Path

import pytest
import torch
from torch.testing import assert_close

import dfst_lib
from dfst_lib import DFST, BadInput, DFSTError, DFSTWarning, get_task, load_model, table_to_dfst
from dfst_lib.learn.rounds import BaseTrainer
from dfst_lib.model.recurrent import RNN

EXAMPLE = Path(__file__).parents[2] / "examples/gru.py"


def test_a_users_gru_is_learned_tested_and_crystallised_by_the_command(dfst):
    mine = f"{EXAMPLE}:MyGRU"
    words = "--steps", 300, "--eval-digits", 10, "--out", "run"
    trained = dfst("train", "add2", "--controller", mine, *words)
    assert trained.status == 0 and "0 training steps wrong" in trained.out, trained
    assert json.loads(Path("run/config.json").read_text("utf-8"))["controller"] == mine
    solved = dfst("solve", "--model", "run", "101+11")
    assert solved.out == "1000\n" and str(EXAMPLE) in solved.err
    assert dfst("eval", "run", "--eval-digits", 5).status == 0
    assert dfst("play", "run", "101+11", "--out", "play.html").status == 0
    assert dfst("crystallize", "run", "--out", "table").status == 0
    assert dfst("prove", "table").out.startswith("proved")


@pytest.mark.parametrize("name", ["rnn", "gru"])
def test_our_other_controllers_learn_and_crystallise(name):
    run = dfst_lib.train("add2", controller=name, steps=500, eval_digits=10)
    assert run.wrong_steps == 0 and run.verdict.verdict == "proved"
    assert dfst_lib.solve("101+11", model=run.folder) == "1000"


class Forgetful(RNN):
    """It draws random numbers in training, which a resumed run must draw again."""

    def step(self, state, read):
        return super().step(torch.nn.functional.dropout(state, 0.1, self.training), read)


@pytest.mark.parametrize("controller", ["softmax", "rnn", "gru", Forgetful])
def test_a_resumed_run_ends_with_the_weights_of_an_unbroken_one(controller, monkeypatch):
    options = {"controller": controller, "steps": 20, "prove": False, "eval_digits": 2}
    whole, take_round = dfst_lib.train("add2", "whole", **options), BaseTrainer._round

    def interrupted(trainer, before):
        if before.step == 8:
            raise KeyboardInterrupt
        return take_round(trainer, before)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(BaseTrainer, "_round", interrupted)
        dfst_lib.train("add2", "broken", **options)
    with pytest.warns(DFSTWarning, match="using its checkpoint"):
        load_model("broken", controller)
    with pytest.raises(BadInput, match="was started with the controller"):
        dfst_lib.train(out="broken", resume=True, controller="linear")
    resumed = dfst_lib.train(out="broken", resume=True, **options)
    weights = (run.model.network.state_dict() for run in (whole, resumed))
    assert_close(*weights, atol=0, rtol=0)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("(Controller)", "(nn.Module)", ["not a subclass of dfst_lib.Controller"]),
        ("def start", "def begin", ["must define start"]),
        ("def step", "def forward", ["step"]),
        ("hidden, 5)", "hidden, 4)", ["should return", "[3, 5]", "[3, 4]"]),
        ("return state, ", "return ", ["should return the next state"]),
        ("zeros(batch, ", "zeros(", ["start(3) should return"]),
        ("self.embed(read)", "self.embedd(read)", ["mine.py", "line 21", "embedd"]),
        ("hidden: int)", "hidden: int, depth: int)", ["depth"]),
        ("    def start", "    default_settings = {'rat': 1}\n    def start", ["setting 'rat'"]),
    ],
)
def test_a_faulty_controller_is_named_before_a_folder_is_made(dfst, old, new, words):
    Path("mine.py").write_text(EXAMPLE.read_text("utf-8").replace(old, new), "utf-8")
    assert dfst("train", "add2", "--controller", "mine.py:MyGRU", "--out", "run").refused(*words)
    assert not Path("run").exists()


def test_settings_that_suit_another_controller_are_refused(dfst):
    assert dfst("train", "add2", "--controller", "lstm").refused("linear, softmax, rnn, gru")
    assert dfst("train", "add2", "--controller", "gru", "--recipe", "paper").refused("linear")
    with pytest.raises(BadInput, match="no jitter"):
        dfst_lib.train("add2", jitter=0.1)
    with pytest.raises(BadInput, match="such as Mine and not"):
        dfst_lib.train("add2", controller=RNN("λ+01", 4))


def test_a_network_in_memory_goes_wherever_a_model_does():
    saved = load_model("add2")
    network = saved.network
    assert dfst_lib.evaluate(network, 20, task="add2") == dfst_lib.evaluate("add2", 20)
    assert dfst_lib.solve("101+11", model=network, task="add2") == "1000"
    assert dfst_lib.play(network, "101+11")._repr_html_()
    exact = dfst_lib.crystallize(network, "exact", task="add2")
    assert dfst_lib.prove(exact.network, task="add2").verdict == "proved"
    with pytest.raises(BadInput, match="the DFST in memory has no task"):
        dfst_lib.evaluate(network)
    with pytest.raises(BadInput, match="a model is a run folder"):
        dfst_lib.evaluate(torch.nn.Linear(1, 1), task="add2")


def test_the_result_of_train_is_a_model(add2_run):
    assert dfst_lib.solve("101+11", model=add2_run) == "1000"
    assert dfst_lib.evaluate(add2_run, 5).robust == 5


def exact_weights_in(kind):
    source = table_to_dfst(get_task("add2").table)
    network = kind(source.symbols, source.hidden)
    network.load_state_dict(source.state_dict())
    return network


def test_a_subclass_is_run_by_its_own_step():
    class Contrary(DFST):
        def step(self, state, read):
            state, write, move = super().step(state, read)
            return state, -write, move

    class Same(DFST):
        pass

    assert dfst_lib.evaluate(exact_weights_in(Same), 5, task="add2").robust == 5
    assert dfst_lib.evaluate(exact_weights_in(Contrary), 5, task="add2").robust == 0
    with pytest.raises(DFSTError):
        dfst_lib.prove(exact_weights_in(Contrary), task="add2")


def test_a_subclass_with_its_own_forward_is_refused():
    class Other(DFST):
        def forward(self, reads, lengths=None):
            return [-scores for scores in super().forward(reads, lengths)]

    with pytest.raises(BadInput, match=r"dfst_lib\.Controller"):
        dfst_lib.evaluate(exact_weights_in(Other), 5, task="add2")
    with pytest.raises(BadInput, match=r"dfst_lib\.Controller"):
        dfst_lib.train("add2", controller=Other)
