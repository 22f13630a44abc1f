"""The recipes, which give every setting that the user does not choose.

`paper` and `authors` are from the paper and its authors' code; the rest are ours. For the linear
DFST, ours hold a rate near the edge of stability. At a lower one, the parts of the state that short
traces never pin down keep their starting eigenvalues near 1, and spoil long inputs. At a higher
one, a network can fit the traces in a way that does not generalise.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, cast

from dfst_lib.errors import BadInput

if TYPE_CHECKING:  # `dfst --help` lists the recipes, and must not wait for NumPy
    from dfst_lib.tasks.base import Task

Setting = float | str | None
Settings = Mapping[str, Setting]

#: Tuned on validation inputs. Any other task is given settings by its width and its traces.
TUNED: dict[tuple[str, str], dict[str, float]] = {
    ("add2", "fast"): {"rate": 0.012, "batch": 8, "steps": 30_000},
    ("add2", "long"): {"rate": 0.012, "batch": 8, "steps": 300_000},
    ("add10", "fast"): {"rate": 0.004, "batch": 32, "steps": 25_000},
    ("add10", "long"): {"rate": 0.004, "batch": 32, "steps": 400_000},
    ("mult2", "fast"): {"rate": 0.01, "batch": 8, "steps": 30_000},
    ("mult2", "long"): {"rate": 0.004, "batch": 8, "steps": 400_000, "hold": 0.4, "floor": 1e-3}
    | {"cycles": 4},  # some seeds fit the traces, yet keep a mode that grows on long inputs
    # A run this short cannot recover from an unstable start, so its rate and momentum are lower.
    ("mult10", "fast"): {"rate": 0.001, "batch": 16, "steps": 20_000, "momentum": 0.9}
    | {"hold": 0.3, "floor": 0.01, "curriculum": 0.2, "refresh": 100},
    ("mult10", "long"): {"rate": 0.0012, "batch": 12, "steps": 600_000},
}
#: The settling phase begins after this share of the steps, and peaks at this share of the rate.
SETTLING_START, SETTLING_RATE = 0.75, 1 / 6


class Problem(NamedTuple):
    """What a recipe's settings may depend on."""

    recipe: "Recipe"
    own: Settings  #: the `default_settings` of the network's class
    task: "Task | None"
    hidden: int
    symbols: int
    trace_length: float  #: the mean
    steps: int | None  #: if the user chose them


def _ours(name: str, steps: int, problem: Problem, stretch: float = 1) -> Settings:
    task, hidden = problem.task, problem.hidden
    rarity = min(max(problem.symbols / 12, 1) ** 2, 4)  # more symbols make each rule rarer
    settings = {
        "rate": min(0.08 / hidden, 0.005),
        "batch": min(max(round(1600 / problem.trace_length), 12), 32),
        "steps": round(steps * rarity, -3),
    }
    if hidden > 64:  # here a change of basis is slow, and long traces are unstable at first
        settings |= {"refresh": 200, "curriculum": 0.05}
    if task and (tuned := TUNED.get((task.name, name))):
        settings |= tuned | {"rate": tuned["rate"] * min((len(task.table.states) + 1) / hidden, 1)}
    return settings | {"steps": round(settings["steps"] * stretch)}


def _paper(problem: Problem) -> dict[str, float]:
    """The steps are the paper's, and the rate is from its authors' code."""
    steps = 3_000_000 if getattr(problem.task, "family", None) == "mult" else 500_000
    binary = getattr(problem.task, "base", None) == 2
    return {"steps": problem.steps or steps, "rate": 0.01 if binary else 0.001}


def _authors(problem: Problem) -> Settings:
    """They warm up on the binary tasks alone, for 25,000 to 100,000 steps, and decay to 1e-7."""
    paper, binary = _paper(problem), getattr(problem.task, "base", None) == 2
    warm_up = max(min(50_000, paper["steps"] // 10) * binary, 1)
    hold, floor = (warm_up - 1) / paper["steps"], 1e-7 / paper["rate"]
    return paper | {"warm_up": warm_up, "hold": hold, "floor": floor}


class Recipe(NamedTuple):
    """The first two fields are for the linear DFST."""

    fixed: Settings
    fitted: Callable[[Problem], Settings]  #: the settings that depend on the problem
    others: int = 0  #: any other network trains for this many times its steps; 0 refuses it


_LONG = {"hold": 0.25, "floor": 2e-4}  # rare rules are learned slowly, so most steps go to decay
_PAPER: Settings = {"optimizer": "adam", "momentum": 0.9, "batch": 32, "sampler": "random"}
RECIPES = {
    "fast": Recipe({}, partial(_ours, "fast", 20_000), others=1),
    "long": Recipe(_LONG, partial(_ours, "long", 200_000), others=5),
    # `long`, and then a settling phase, whose weight was chosen for mult10
    "settled": Recipe(
        _LONG | {"settling": 3e-5}, partial(_ours, "long", 200_000, stretch=1 / SETTLING_START)
    ),
    "paper": Recipe({**_PAPER, "schedule": "cosine"}, _paper),
    "authors": Recipe({**_PAPER, "clip": 1.0, "start": "ones", "draw": "lengths"}, _authors),
}
PUBLISHED_RECIPES = "paper", "authors"
_GENERAL: Settings = {"rate": 0.01, "momentum": 0.9, "weight_decay": 0.1, "batch": 16}
_STRAIGHT: Settings = {"steps": 2000, "schedule": "linear", "warm_up": 30, "hold": 0.5, "floor": 0}
#: Past a width of 128 each rule is rare, and the usual weight decay would wear it away.
_WIDE_SOFTMAX = {"steps": 2500, "batch": 40, "weight_decay": 0.03, "hardening": 0.04}


def linear(problem: Problem) -> Settings:
    """The settings for the linear DFST."""
    return {**problem.recipe.fixed, **problem.recipe.fitted(problem)}


def general(problem: Problem, **changes: float) -> Settings:
    """The settings for any other network."""
    if not problem.recipe.others:
        shared = " or ".join(name for name, recipe in RECIPES.items() if recipe.others)
        raise BadInput(f"this recipe is for the linear DFST; use {shared}")
    settings = {**_GENERAL, **_STRAIGHT, **problem.own, **changes}
    return settings | {"steps": cast(int, settings["steps"]) * problem.recipe.others}


def softmax(problem: Problem) -> Settings:
    """The settings for the softmax DFST. A second cycle mends some of its faults, a third few."""
    if problem.hidden > 128:
        return general(problem, **_WIDE_SOFTMAX, cycles=6, regrow=2000)
    batch = min(max(round(800 / problem.trace_length), 4), 16)
    return general(problem, batch=batch, cycles=12, restart=2)
