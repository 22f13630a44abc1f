"""The recipes. `paper` and `authors` are from the paper and its authors' code; the rest are ours.

For the linear DFST, ours hold a rate near the edge of stability. At a lower one, the parts of the
state that short traces never pin down keep their starting eigenvalues near 1, and spoil long
inputs. At a higher one, a network can fit the traces in a way that does not generalise. Weight
decay and noise in the state are no substitute.
"""

from typing import Any

from dfst_lib.errors import BadInput
from dfst_lib.learn.config import TrainConfig, checked, whole_number
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.settling import SETTLING_START
from dfst_lib.model.controller import Controller
from dfst_lib.model.dfst import DFST
from dfst_lib.model.softmax import SoftmaxDFST
from dfst_lib.tasks.base import Task

#: Tuned on validation inputs. Any other task is given settings by its width and its traces.
TUNED: dict[tuple[str, str], dict[str, Any]] = {
    ("add2", "fast"): {"rate": 0.012, "batch": 8, "steps": 30_000},
    ("add2", "long"): {"rate": 0.012, "batch": 8, "steps": 300_000},
    ("add10", "fast"): {"rate": 0.004, "batch": 32, "steps": 25_000},
    ("add10", "long"): {"rate": 0.004, "batch": 32, "steps": 400_000},
    ("mult2", "fast"): {"rate": 0.01, "batch": 8, "steps": 30_000},
    ("mult2", "long"): {"rate": 0.004, "batch": 8, "steps": 400_000, "hold": 0.4, "floor": 1e-3}
    | {"cycles": 4},  # some seeds fit the traces, yet keep a mode that grows on long inputs
    # Too short to recover from a wild start, so calmer: it fits the traces, which a proof needs.
    ("mult10", "fast"): {"rate": 0.001, "batch": 16, "steps": 20_000, "momentum": 0.9}
    | {"hold": 0.3, "floor": 0.01, "curriculum": 0.2, "refresh": 100},
    ("mult10", "long"): {"rate": 0.0012, "batch": 12, "steps": 600_000},
}
#: The rate and batch are those of the follow-up's code.
PAPER = {
    "optimizer": "adam",
    "momentum": 0.9,
    "schedule": "cosine",
    "batch": 32,
    "sampler": "random",
}
#: What the code of the authors' follow-up adds to that. Its rate decays to `AUTHORS_LAST_RATE`.
AUTHORS = {"clip": 1.0, "start": "ones", "draw": "lengths", "schedule": "hold"}
AUTHORS_LAST_RATE = 1e-7
AUTHORS_WARM_UP = 50_000  # steps, on the binary tasks alone; they try 25,000 to 100,000
PUBLISHED_RECIPES = "paper", "authors"
#: The weight of the penalty in the last phase that `settled` adds to `long`; chosen for mult10.
SETTLING = 3e-5
#: For any other controller, unless its `default_settings` differ.
GENERAL = {
    "optimizer": "adamw",
    "rate": 0.01,
    "momentum": 0.9,
    "weight_decay": 0.1,
    "schedule": "linear",
    "warm_up": 30,
    "hold": 0.5,
    "floor": 0.0,
    "batch": 16,
    "steps": 2000,
}


#: With a hundred states, each rule is rare, and the usual weight decay would wear it away.
WIDE_SOFTMAX = {"steps": 2500, "batch": 40, "weight_decay": 0.03, "hardening": 0.04}
WIDE_SOFTMAX |= {"cycles": 6, "restart": 0, "regrow": 2000}
#: A softmax DFST keeps several units for one state of the expert, and each must meet every rule.
SOFTMAX_TRACES_PER_RULE = 5


def default_samples(task: Task, kind: type[Controller]) -> int:
    """How many traces a network of this kind learns from."""
    if task.shows_walks and kind is not DFST:  # its random walks show the rules more cheaply
        return min(task.samples, 200)
    if kind is SoftmaxDFST:
        return max(task.samples, SOFTMAX_TRACES_PER_RULE * len(task.table.rules))
    return task.samples


def default_sampler(recipe: str) -> str:
    """How a recipe chooses its training inputs."""
    return "random" if recipe in PUBLISHED_RECIPES else "curated"


def _ours(task: Task | None, data: Dataset, recipe: str, hidden: int) -> dict[str, Any]:
    rarity = min(max(len(data.symbols) / 12, 1) ** 2, 4)  # more symbols make each rule rarer
    settings = {
        "rate": min(0.08 / hidden, 0.005),
        "batch": min(max(round(1600 / data.lengths.mean()), 12), 32),
        "steps": round((20 if recipe == "fast" else 200) * rarity) * 1000,
    }
    if recipe == "long":  # rare rules settle slowly, so most of the steps go to the decay
        settings |= {"hold": 0.25, "floor": 2e-4}
    if hidden > 64:  # here a change of basis is dear, and long traces are unstable at first
        settings |= {"refresh": 200, "curriculum": 0.05}
    if task and (tuned := TUNED.get((task.name, recipe))):
        settings |= tuned | {"rate": tuned["rate"] * min((len(task.table.states) + 1) / hidden, 1)}
    return settings


def _published(task: Task | None, recipe: str, steps: int | None) -> dict[str, Any]:
    steps = steps or (3_000_000 if getattr(task, "family", None) == "mult" else 500_000)
    binary = getattr(task, "base", None) == 2
    settings = PAPER | {"steps": steps, "rate": (rate := 0.01 if binary else 0.001)}
    if recipe == "paper":
        return settings
    warm_up = max(min(AUTHORS_WARM_UP, steps // 10) * binary, 1)
    decay = {"warm_up": warm_up, "hold": (warm_up - 1) / steps, "floor": AUTHORS_LAST_RATE / rate}
    return settings | AUTHORS | decay


def _general(data: Dataset, hidden: int, recipe: str, kind: type[Controller]) -> dict[str, Any]:
    if recipe not in ("fast", "long"):
        raise BadInput(f"the recipe {recipe} is for the linear DFST; use fast or long")
    own = {name: checked(name, value) for name, value in kind.default_settings.items()}
    settings: dict[str, Any] = GENERAL | own
    if kind is SoftmaxDFST:
        settings |= {"batch": min(max(round(800 / data.lengths.mean()), 4), 16)}
        settings |= {"cycles": 12, "restart": 2}  # a second cycle mends some faults, a third few
        settings |= WIDE_SOFTMAX if hidden > 128 else {}
    return settings | {"steps": settings["steps"] * (5 if recipe == "long" else 1)}


def configure(
    task: Task | None, data: Dataset, hidden: int, kind: type[Controller] = DFST, **chosen: Any
) -> TrainConfig:
    """A recipe's settings for this task, width and controller, overridden by those `chosen`."""
    recipe = str(checked("recipe", chosen.get("recipe", "fast")))
    if kind is not DFST:
        settings = _general(data, hidden, recipe, kind)
    elif recipe in PUBLISHED_RECIPES:
        steps = whole_number("steps", chosen["steps"]) if "steps" in chosen else None
        settings = _published(task, recipe, steps)
    elif recipe == "settled":
        settings = _ours(task, data, "long", hidden)
        settings |= {"settling": SETTLING, "steps": round(settings["steps"] / SETTLING_START)}
    else:
        settings = _ours(task, data, recipe, hidden)
    size = min(task.train_size, 1000) if task else 1
    judged = task and (task.can_sample or kind is SoftmaxDFST)  # by a test, or by a proof
    if "steps" in chosen or not judged:  # chosen steps are all the training
        settings.pop("cycles", None)
    known: dict[str, Any] = {
        "recipe": recipe,
        "seed": 0,
        "samples": len(data.traces),
        "max_digits": size,
    }
    settings = known | settings | {"hidden": hidden} | chosen
    return TrainConfig(**settings)
