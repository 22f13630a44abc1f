"""Every setting changes the weights, or is refused."""

import json
from collections import deque
from dataclasses import asdict, fields
from functools import cache
from pathlib import Path

import pytest
import torch

from dfst_lib import BadInput, get_task, traces, train
from dfst_lib.learn.config import SETTINGS
from dfst_lib.learn.planning import new_trainer
from dfst_lib.model.recurrent import GRU
from dfst_lib.model.registry import CONTROLLERS

TASK, DATA = get_task("add2"), traces("add2")
SHORT = {"steps": 4, "eval_digits": 1, "prove": False}
#: For each setting, some values to try.
CHANGES = {
    "seed": [1],
    "hidden": [9],
    "steps": [47],
    "batch": [3],
    "rate": [0.002],
    "momentum": [0.5],
    "optimizer": ["soap", "adam", "adamw", "muon"],
    "schedule": ["hold", "linear", "cosine"],
    "warm_up": [7],
    "hold": [0.1],
    "floor": [0.2],
    "curriculum": [0.9],
    "cycles": [3],
    "refresh": [1],
    "clip": [1e-3],
    "start": ["ones"],
    "draw": ["lengths"],
    "settling": [0.1],
    "weight_decay": [0.5],
    "jitter": [0.2],
    "hardening": [0.5],
    "restart": [1],
    "regrow": [20],
}
LINEAR, OTHERS = "refresh clip start draw settling", "weight_decay jitter hardening restart regrow"
COSINE = "warm_up hold floor"
#: A controller, the settings that the changes start from, and those that it must then refuse.
CASES = [
    ("linear", {}, f"{OTHERS} clip"),
    ("linear", {"optimizer": "adam"}, f"{OTHERS} refresh"),
    ("linear", {"recipe": "paper"}, f"{OTHERS} refresh {COSINE}"),
    ("linear", {"recipe": "authors"}, f"{OTHERS} refresh curriculum"),
    ("linear", {"schedule": "cosine", "settling": 0.01}, f"{OTHERS} clip warm_up hold"),
    ("gru", {"floor": 0.1}, f"{LINEAR} restart regrow"),
    ("gru", {"optimizer": "adamw", "schedule": "cosine", "cycles": 2}, f"{LINEAR} regrow {COSINE}"),
    ("softmax", {"optimizer": "muon", "floor": 0.1}, f"{LINEAR} restart regrow"),
    ("softmax", {"schedule": "cosine", "cycles": 2}, f"{LINEAR} warm_up floor"),
]


@cache
def trained(controller, **settings):
    settings = {"steps": 40 if controller == "linear" else 5} | settings
    trainer = new_trainer(TASK, DATA, CONTROLLERS[controller], **settings)
    network = deque(trainer.run(good=lambda _: False), maxlen=1)[0].model(DATA.symbols)
    return trainer.config, torch.nn.utils.parameters_to_vector(network.parameters()).tolist()


def test_no_setting_is_left_untested():
    elsewhere = {"recipe", "samples", "max_digits", "sampler", "goal", "device"}
    assert set(SETTINGS) == set(CHANGES) | elsewhere


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize(("controller", "start", "refused"), CASES)
def test_a_setting_changes_the_weights_or_is_refused(controller, start, refused, name):
    config, weights = trained(controller, **start)
    foreign = ("adamw", "muon") if controller == "linear" else ("soap", "adam")
    for value in CHANGES[name]:
        settings = start | {name: value}
        if name in refused.split() or value in foreign:
            with pytest.raises(BadInput, match=name):
                trained(controller, **settings)
        elif value != getattr(config, name):
            try:
                changed, others = trained(controller, **settings)
            except BadInput as error:  # the two of them clash
                assert name == "schedule" and "floor" in str(error)
            else:
                assert getattr(changed, name) == value and others != weights


@pytest.mark.parametrize("controller", ["linear", "softmax", "gru"])
def test_the_settings_of_the_data_are_obeyed(controller):
    def inputs(**settings):
        return train(TASK, controller=controller, **SHORT, **settings).data.inputs

    assert len(inputs(samples=7)) == 7 and max(map(len, inputs(max_digits=1))) == 3
    assert inputs(sampler="random") != inputs() != inputs(seed=1)


def test_a_goal_needs_a_further_cycle_and_a_test_to_judge_by():
    with pytest.raises(BadInput, match="goal has no effect with only one cycle"):
        train(TASK, goal=5, **SHORT)
    with pytest.raises(BadInput, match="goal has no effect on a softmax"):
        train(TASK, controller="softmax", goal=5, cycles=2, **SHORT)


@pytest.mark.parametrize("options", [{}, {"recipe": "paper"}, {"controller": "softmax"}])
def test_a_runs_settings_repeat_it(options):
    first = train(TASK, **SHORT, **options)
    again = train(TASK, **SHORT | options | asdict(first.config))
    assert again.config == first.config
    torch.testing.assert_close(*(run.model.network.state_dict() for run in (first, again)))


def test_a_class_is_held_to_the_same_rule():
    class Vain(GRU):
        default_settings = {"schedule": "cosine", "warm_up": 100}  # noqa: RUF012

    class Patient(GRU):
        default_settings = {"recipe": "long"}  # noqa: RUF012

    with pytest.raises(BadInput, match="warm_up has no effect"):
        train(TASK, controller=Vain)
    assert new_trainer(TASK, DATA, Patient).config.steps == 10_000


def test_a_folder_that_holds_the_settings_of_every_trainer_resumes():
    whole = train(TASK, "run", controller="gru", optimizer="adamw", **SHORT)
    stored = json.loads((path := Path("run/config.json")).read_text("utf-8"))
    linear = new_trainer(TASK, DATA).config
    unused = {field.name: field.default for field in fields(linear) if field.name in LINEAR.split()}
    stored["training"] |= unused | {"optimizer": "adam", "goal": 500, "regrow": 0}
    path.write_text(json.dumps(stored))
    Path("run/model.safetensors").unlink()
    again = train(out="run", resume=True, optimizer="adam", **SHORT)
    assert again.config == whole.config
    torch.testing.assert_close(*(run.model.network.state_dict() for run in (whole, again)))
