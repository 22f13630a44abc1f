"""What suits each kind of network: its trainer, its width, its traces and its settings."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple, cast

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.kernels.product import padded
from dfst_lib.kernels.runners import count_wrong_steps
from dfst_lib.learn.config import (
    ControllerConfig,
    LinearConfig,
    SoftmaxConfig,
    TrainConfig,
    checked,
)
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.recipes import RECIPES, Problem, Setting, Settings, general, linear, softmax
from dfst_lib.learn.rounds import BaseTrainer, Diverged
from dfst_lib.learn.trainer import ControllerTrainer, SoftmaxTrainer, Trainer
from dfst_lib.model.controller import Controller
from dfst_lib.model.dfst import DFST
from dfst_lib.tasks.base import Task

WIDTHS = (8, 12, 16, 24, 32, 48, 64, 96, 128, 192)
Say = Callable[[str], None]


def _linear_width(task: Task | None, data: Dataset, say: Say) -> int:
    """One unit more than the expert has states, which gives the paper's four widths.

    With no expert, try growing widths in short runs, and take the one after the first that fits.
    """
    if task:
        return max(len(task.table.states) + 1, WIDTHS[0])
    for hidden, roomier in pairwise(WIDTHS):
        say(f"trying a width of {hidden}")
        with suppress(Diverged):
            trial = new_trainer(None, data, hidden=hidden, steps=3000).trained()
            if not count_wrong_steps(trial, data):
                return roomier
    raise DFSTError(
        f"no width up to {WIDTHS[-2]} fits these traces in a short run; they may not come from "
        "a small finite agent. To train all the same, give --hidden"
    )


def _other_width(task: Task | None, data: Dataset, say: Say) -> int:
    """Other networks learn better with twice as many units as the expert has states."""
    return min(max(padded(2 * len(task.table.states)), 32), 512) if task else 64


class Plan(NamedTuple):
    """How to train one kind of network."""

    trainer: Callable[..., BaseTrainer]  #: takes the config, the data and the network's class
    config: type[TrainConfig]
    suggest: Callable[[Problem], Settings]
    width: Callable[[Task | None, Dataset, Say], int] = _other_width
    #: whether its walks are random, to teach a network with memory to spare that it is of no use
    random_walks: bool = True
    traces_per_rule: int = 0  #: the fewest that it needs, for each of the expert's rules

    def samples(self, task: Task) -> int:
        """How many of the expert's runs it learns from."""
        if task.shows_walks and self.random_walks:  # which show the rules more cheaply
            return min(task.samples, 200)
        return max(task.samples, self.traces_per_rule * len(task.table.rules))


#: By the controller's `trained_as`.
PLANS = {
    "linear": Plan(Trainer, LinearConfig, linear, _linear_width, random_walks=False),
    "general": Plan(ControllerTrainer, ControllerConfig, general),
    # It keeps several units for one state of the expert, and each must meet every rule.
    "softmax": Plan(SoftmaxTrainer, SoftmaxConfig, softmax, traces_per_rule=5),
}


def new_trainer(
    task: Task | None,
    data: Dataset,
    kind: type[Controller] = DFST,
    say: Say = lambda _: None,
    **chosen: Setting,
) -> BaseTrainer:
    """A trainer with the `chosen` settings, then those of the network's class, then a recipe's."""
    plan, own = PLANS[kind.trained_as], kind.default_settings
    given = {name: checked(name, value) for name, value in {**own, **chosen}.items()}
    hidden = cast(int, given.get("hidden") or plan.width(task, data, say))
    recipe, steps = RECIPES[str(given.get("recipe", "fast"))], cast(int, chosen.get("steps"))
    problem = Problem(recipe, own, task, hidden, len(data.symbols), data.lengths.mean(), steps)
    sizes = {"samples": len(data.traces), "max_digits": min(task.train_size, 1000) if task else 1}
    suggested = {**sizes, **plan.suggest(problem), "hidden": hidden}
    plan.config.of(suggested, own)  # refuses what the class asks for in vain
    one_cycle = suggested | {"cycles": 1}
    config = plan.config.of(one_cycle if steps else suggested, chosen)
    # A cycle is judged by a test at the size `goal` or, if there is no goal, by a proof.
    judged = task and (
        not config.goal or (task.can_sample and config.goal <= task.max_network_size)
    )
    if config.cycles > 1 and not judged:
        if chosen.keys() & {"cycles", "goal"}:
            raise BadInput("cycles need a task that can judge the network, at the size goal")
        config = plan.config.of(one_cycle, chosen)
    return plan.trainer(config, data, kind)
