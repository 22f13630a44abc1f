"""Every setting of a training run."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real

from dfst_lib.errors import BadInput

CHOICES = {
    "recipe": ("fast", "long", "settled", "paper", "authors"),
    "sampler": ("curated", "random"),
    "optimizer": ("soap", "adam", "adamw", "muon"),
    "schedule": ("hold", "linear", "cosine"),
    "device": ("cpu", "cuda"),
    "start": ("random", "ones"),
    "draw": ("traces", "lengths"),
}
RANGES = {
    "seed": (0, 2**32 - 1),
    "samples": (1, 1_000_000),
    "max_digits": (1, 1000),
    "hidden": (1, 512),
    "steps": (1, 10**9),
    "batch": (1, 1024),
    "rate": (1e-9, 1e3),
    "momentum": (0, 0.9999),
    "hold": (0, 0.99),
    "floor": (0, 1),
    "warm_up": (1, 10**9),
    "weight_decay": (0, 100),
    "jitter": (0, 100),
    "hardening": (0, 100),
    "curriculum": (0, 1),
    "refresh": (1, 10**6),
    "cycles": (1, 100),
    "restart": (0, 100),
    "regrow": (0, 10_000),
    "goal": (1, 10**6),
    "clip": (0, 1e6),
    "settling": (0, 100),
}


@dataclass(frozen=True)
class TrainConfig:
    """The settings of a training run. With the traces and the controller, they decide the weights.

    `train` takes any field as a keyword, and its recipe fills in the rest. Making one raises
    `BadInput` if a value is of the wrong type or out of range.
    """

    recipe: str  #: "fast", "long", "settled", "paper" or "authors"
    seed: int  #: for the training inputs, the first weights and the batches
    samples: int  #: how many traces
    max_digits: int  #: the size of the longest training input
    hidden: int  #: the network's width
    steps: int  #: of the optimiser, in each cycle
    batch: int  #: traces in each step
    rate: float  #: the peak learning rate
    sampler: str = "curated"  #: "curated" inputs show every rule of the expert; "random" may not
    optimizer: str = "soap"  #: "soap" or "adam" for the linear DFST; "adamw" or "muon" for others
    momentum: float = 0.98  #: Adam's β₁
    #: "hold" warms up, holds the rate, then decays it exponentially; "linear" does the same with a
    #: straight decay; "cosine" falls from the first step to zero
    schedule: str = "hold"
    hold: float = 0.4  #: the share of the steps before the decay
    floor: float = 3e-3  #: the last rate, as a share of the peak
    curriculum: float = 0.0  #: the share of the steps over which longer traces are let in
    refresh: int = 100  #: steps between SOAP's changes of basis
    device: str = "cpu"  #: or "cuda"
    cycles: int = 1  #: the most times that the schedule is run, each from the last one's weights
    #: no further cycle starts once validation inputs of this size are all right; a softmax DFST
    #: goes on until its weights can be proved
    goal: int = 500
    warm_up: int = 100  #: steps over which the rate rises to its peak
    weight_decay: float = 0.0  #: not for the linear DFST
    jitter: float = 0.0  #: the most noise added to a state in training; not for the linear DFST
    #: for the softmax DFST: the weight of the penalty 1 − Σh², once the rate begins to decay
    hardening: float = 0.0
    restart: int = 0  #: new weights are drawn after every so many cycles; not for the linear DFST
    #: for the softmax DFST: between cycles, each state that is a blend of units on so many traces
    #: gets an unused unit
    regrow: int = 0
    clip: float = 0.0  #: for the linear DFST under "adam": the gradient's largest norm, if not 0
    start: str = "random"  #: the linear DFST's first `h0`: a "random" unit vector, or all "ones"
    #: how the linear DFST's batches are drawn: among all "traces" alike, or by first drawing the
    #: "lengths" of the operands, among those that occur
    draw: str = "traces"
    #: for the linear DFST: the weight of a penalty on states that keep changing along a run of one
    #: symbol; with it, a cycle's last quarter is a second, lower schedule, in which each step
    #: penalises the next symbol in turn
    settling: float = 0.0

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, checked(field.name, getattr(self, field.name)))


def whole_number(name: str, value: object) -> int:
    """`value` as an int. A whole float will do, as papermill reads `1e4` as one."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole:
        raise BadInput(f"{name} must be a whole number, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def checked(name: str, value: object) -> object:
    """A valid value for one setting, or an error that names the setting."""
    if name in CHOICES:
        if value not in CHOICES[name]:
            raise BadInput(f"{name} must be one of {', '.join(CHOICES[name])}, not {value!r}")
        return value
    if name not in RANGES:
        raise BadInput(
            f"unknown setting {name!r}; the settings are {', '.join([*RANGES, *CHOICES])}"
        )
    if TrainConfig.__annotations__[name] is int:
        number: float = whole_number(name, value)
    elif isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        number = float(value)
    else:
        raise BadInput(f"{name} must be a number, not {value!r}")
    low, high = RANGES[name]
    if not low <= number <= high:
        raise BadInput(f"{name} must be from {low:,} to {high:,}, not {number:,}")
    return number
