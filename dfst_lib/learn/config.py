"""The settings of a training run. Each trainer has a class of its own, and refuses any other."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Annotated, Any, Self, get_args

from dfst_lib.errors import BadInput
from dfst_lib.learn.recipes import RECIPES, Setting, Settings

#: A trainer that lacks a setting still takes the value that turns it off, as in `jitter=0`.
OFF = 0, "random", "traces"
#: For each setting that a run does not use: the value that says so, and why it is not used.
Unused = dict[str, tuple[Setting, str]]


@dataclass(frozen=True, kw_only=True)
class TrainConfig:
    """The settings that every network is trained with. Beside each type is its range or choices.

    `LinearConfig`, `ControllerConfig` and `SoftmaxConfig` add those of one kind of network. `train`
    takes any field as a keyword, and its recipe fills in the rest. It raises `BadInput` for a value
    that is out of range, or that would have no effect.
    """

    recipe: Annotated[str, tuple(RECIPES)] = "fast"  #: gives the settings that are not chosen
    seed: Annotated[int, (0, 2**32 - 1)] = 0  #: for the inputs, the first weights and the batches
    samples: Annotated[int, (1, 10**6)]  #: how many traces, if the task has so many inputs
    max_digits: Annotated[int, (1, 1000)]  #: the size of the longest training input
    #: "curated" inputs show every rule of the expert; "random" ones may not
    sampler: Annotated[str, ("curated", "random")] = "curated"
    hidden: Annotated[int, (1, 512)]  #: the network's width
    steps: Annotated[int, (1, 10**9)]  #: of the optimiser, in each cycle
    batch: Annotated[int, (1, 1024)]  #: the most traces in one step
    rate: Annotated[float, (1e-9, 1e3)]  #: the peak learning rate
    momentum: Annotated[float, (0, 0.9999)] = 0.98  #: Adam's β₁
    #: "hold" warms up, holds the rate, then decays it exponentially; "linear" does the same with a
    #: straight decay; "cosine" falls from the first step to zero
    schedule: Annotated[str, ("hold", "linear", "cosine")] = "hold"
    warm_up: Annotated[int, (1, 10**9)] = 100  #: steps over which the rate rises to its peak
    hold: Annotated[float, (0, 0.99)] = 0.4  #: the share of the steps before the decay
    floor: Annotated[float, (0, 1)] = 3e-3  #: the last rate, as a share of the peak
    #: the share of the steps over which longer traces are let in
    curriculum: Annotated[float, (0, 1)] = 0.0
    #: the most times that the schedule is run, each from the last one's weights
    cycles: Annotated[int, (1, 100)] = 1
    #: no further cycle starts once the validation inputs of this size are all right
    goal: Annotated[int | None, (1, 10**6)] = 500
    device: Annotated[str, ("cpu", "cuda")] = "cpu"  #: where to train

    def __post_init__(self) -> None:
        for field in fields(self):
            value = _valid(field.name, getattr(self, field.name), field.type)
            object.__setattr__(self, field.name, value)

    @classmethod
    def of(cls, suggested: Settings, chosen: Settings) -> Self:
        """A config of the user's `chosen` settings, filled in from a recipe's `suggested` ones.

        A chosen setting that would have no effect is refused; a suggested one is dropped.
        """
        own = {field.name for field in fields(cls)}
        values: dict[str, Any] = {**suggested, **chosen}
        config = cls(**{name: values[name] for name in values.keys() & own})
        unused = config._unused()
        for name, value in chosen.items():
            if name not in own and value not in OFF:
                raise BadInput(f"{name} is for another controller; this one has no {name}")
            if name in unused and value != unused[name][0]:
                raise BadInput(f"{name} has no effect {unused[name][1]}; leave it out")
        if chosen and config.schedule == "hold" and not config.floor:
            raise BadInput("the schedule hold decays exponentially, so its floor must be above 0")
        values = {name: value for name, (value, _) in unused.items()}
        return replace(config, **values)

    @classmethod
    def stored(cls, settings: Settings) -> Self:
        """The config of a stored run. Any setting that the run did not use is dropped."""
        is_adamw = settings.get("optimizer") == "adam" and issubclass(cls, ControllerConfig)
        return cls.of({**settings, "optimizer": "adamw"} if is_adamw else settings, {})

    def _unused(self) -> Unused:
        unused: Unused = {"goal": (None, "with only one cycle")} if self.cycles == 1 else {}
        if self.schedule == "cosine":
            plain = {"warm_up": 1, "hold": 0.0, "floor": 0.0}
            unused |= {name: (value, "under the cosine schedule") for name, value in plain.items()}
        return unused


@dataclass(frozen=True, kw_only=True)
class LinearConfig(TrainConfig):
    """The further settings of the paper's linear DFST."""

    optimizer: Annotated[str, ("soap", "adam")] = "soap"  #: the paper's is "adam"
    #: steps between SOAP's changes of basis, once 20 times that many have passed
    refresh: Annotated[int | None, (1, 10**6)] = 100
    clip: Annotated[float, (0, 1e6)] = 0.0  #: under "adam", the gradient's largest norm, if not 0
    #: the first `h0` is a "random" unit vector, or all "ones"
    start: Annotated[str, ("random", "ones")] = "random"
    #: a batch is drawn among all "traces" alike, or by first drawing the operands' "lengths"
    draw: Annotated[str, ("traces", "lengths")] = "traces"
    #: the weight of a penalty on states that keep changing along a run of one symbol; it acts in a
    #: cycle's last quarter, which then has a second, lower schedule
    settling: Annotated[float, (0, 100)] = 0.0

    def _unused(self) -> Unused:
        unused = super()._unused()
        if self.optimizer == "adam":
            unused["refresh"] = None, "under the optimizer adam"
        else:
            unused["clip"] = 0.0, "under the optimizer soap, which sets a limit of its own"
        if self.draw == "lengths":
            unused["curriculum"] = 0.0, "when batches are drawn by lengths"
        if self.settling:  # its phase decays to the floor, whatever the schedule
            unused.pop("floor", None)
        return unused


@dataclass(frozen=True, kw_only=True)
class ControllerConfig(TrainConfig):
    """The further settings of any other network."""

    #: "muon" trains the hidden matrices, and leaves the rest to "adamw"
    optimizer: Annotated[str, ("adamw", "muon")] = "adamw"
    weight_decay: Annotated[float, (0, 100)] = 0.0  #: on all weights but vectors
    jitter: Annotated[float, (0, 100)] = 0.0  #: the most noise added to a state's entries
    #: the weight of the penalty 1 − Σh² on the state h, once the share `hold` of a cycle has
    #: passed; it makes a softmax DFST's state one-hot, and a GRU's ±1
    hardening: Annotated[float, (0, 100)] = 0.0
    restart: Annotated[int, (0, 100)] = 0  #: new weights are drawn after every so many cycles

    def _unused(self) -> Unused:
        unused = super()._unused()
        if self.restart >= self.cycles:
            unused["restart"] = 0, "unless it is less than cycles"
        if self.hardening:
            unused.pop("hold", None)
        return unused


@dataclass(frozen=True, kw_only=True)
class SoftmaxConfig(ControllerConfig):
    """The further setting of the softmax DFST, whose cycles go on until it can be proved."""

    #: between cycles, each state that is a blend of units on so many traces gets an unused unit
    regrow: Annotated[int, (0, 10_000)] = 0

    def _unused(self) -> Unused:
        unused = super()._unused() | {"goal": (None, "on a softmax DFST, whose goal is a proof")}
        if 1 in (self.cycles, self.restart):
            unused["regrow"] = 0, "unless a cycle goes on from the last one's weights"
        return unused


#: The type of every setting, with its range or choices.
SETTINGS = {field.name: field.type for field in (*fields(LinearConfig), *fields(SoftmaxConfig))}
SETTINGS["optimizer"] = Annotated[str, ("soap", "adam", "adamw", "muon")]


def whole_number(name: str, value: object) -> int:
    """`value` as an int. A whole float will do, as papermill reads `1e4` as one."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not whole:
        raise BadInput(f"{name} must be a whole number, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def _valid(name: str, value: object, annotation: object) -> Setting:
    kind, allowed = get_args(annotation)
    if value is None and isinstance(None, kind):
        return None
    if kind is str:
        if value not in allowed:
            raise BadInput(f"{name} must be one of {', '.join(allowed)}, not {value!r}")
        return str(value)
    if kind is not float:
        number: float = whole_number(name, value)
    elif isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        number = float(value)
    else:
        raise BadInput(f"{name} must be a number, not {value!r}")
    low, high = allowed
    if not low <= number <= high:
        raise BadInput(f"{name} must be from {low:,} to {high:,}, not {number:,}")
    return number


def checked(name: str, value: object) -> Setting:
    """A valid value for one setting, or an error that names the setting."""
    if name not in SETTINGS:
        raise BadInput(f"unknown setting {name!r}; the settings are {', '.join(SETTINGS)}")
    return _valid(name, value, SETTINGS[name])
