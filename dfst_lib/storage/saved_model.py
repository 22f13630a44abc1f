"""Open a model: a run folder, a shipped name, or a network in memory."""

import os
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import safetensors.torch
import torch

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, write_atomic
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.trace import Trace, read_traces
from dfst_lib.model.controller import Controller, defining_class
from dfst_lib.model.onehot import dfst_to_table
from dfst_lib.model.registry import CONTROLLERS, defined_here, get_controller, new_network
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.checkpoint import CHECKPOINT, read_checkpoint, read_tensors
from dfst_lib.tasks import Task
from dfst_lib.user_code import split_source


@dataclass
class SavedModel:
    """A network, with what its run folder says about it. `load_model` returns one."""

    folder: Path
    config: dict[str, Any]  #: the contents of `config.json`
    network: Controller

    in_memory = False  #: whether it is a bare network, with no folder

    @cached_property
    def table(self) -> AgentTable | None:
        """The table that the weights spell out, if they are a one-hot DFST's; otherwise None."""
        return dfst_to_table(self.network)

    @cached_property
    def task(self) -> Task | None:
        """The task that it learned, or None if it learned from traces alone."""
        return runs.task_of(self.folder, self.config)

    @property
    def tested_digits(self) -> int:
        """The size of input up to which the network was tested and made no mistake."""
        return self.config.get("tested_digits") or 0

    @property
    def label(self) -> str:
        """What messages call it."""
        return str(self.folder)

    def traces(self) -> list[Trace]:
        """The traces that it learned from."""
        zipped = self.folder / f"{runs.TRACES}.gz"
        return read_traces(zipped if zipped.exists() else self.folder / runs.TRACES)


class _InMemory(SavedModel):
    """A bare network, of which no task, test or traces are known."""

    in_memory = True

    def __init__(self, network: Controller) -> None:
        defining_class(network)
        self.network, self.task = network, None
        self.config = {"task": None, "symbols": list(network.symbols), "hidden": network.hidden}

    @property
    def folder(self) -> Path:  # type: ignore[override]
        raise BadInput(f"{self.label} has no run folder")

    @property
    def label(self) -> str:
        return f"the {type(self.network).__name__} in memory"

    def traces(self) -> list[Trace]:
        raise BadInput(f"{self.label} has no training traces; give them as traces=, or give task=")

    def __repr__(self) -> str:
        return f"SavedModel({self.label})"


class HoldsModel(Protocol):
    """Such as the result of `train`."""

    model: SavedModel


#: Whatever `load_model` opens.
Model = PathLike | SavedModel | Controller | HoldsModel


def controller_of(folder: Path, config: dict[str, Any]) -> type[Controller]:
    """The class of network that a run's config names."""
    name = config.get("controller") or "linear"
    if kind := CONTROLLERS.get(name) or defined_here(name):
        return kind
    advice = (
        f'write where it is, as /path/to/file.py:Name, for "controller" in {folder / runs.CONFIG}'
    )
    if not split_source(name):
        raise BadInput(
            f"{folder} holds a network of the class {excerpt(name, 200)}, which this program has "
            f"not defined; define it first, or put it in a file and {advice}"
        )
    return get_controller(runs.runnable(folder, "controller", name, advice))


def _as_stored(network: Controller) -> dict[str, torch.Tensor]:
    return {
        name: t.to(
            "cpu", torch.float32 if t.is_floating_point() else t.dtype, copy=True
        ).contiguous()
        for name, t in network.state_dict().items()
    }


def read_network(folder: Path, config: dict[str, Any], kind: type[Controller]) -> Controller:
    """A network of this kind with the folder's weights, which must fit it exactly."""
    tensors, _ = read_tensors(path := folder / runs.WEIGHTS)
    hidden = config["hidden"] or tensors.get("h0", torch.ones(1)).numel()
    network = new_network(kind, "".join(config["symbols"]), hidden)
    if set(tensors) != set(expected := _as_stored(network)):
        raise BadInput(
            f"{path} should hold {', '.join(expected)}, not {excerpt(sorted(tensors), 200)}"
        )
    for name, wanted in expected.items():
        found, right = (
            f"{str(t.dtype).removeprefix('torch.')} {list(t.shape)}"
            for t in (tensors[name], wanted)
        )
        if found != right:
            raise BadInput(
                f"{path} does not match {runs.CONFIG}: {name} should be {right}, but is {found}"
            )
        if not tensors[name].isfinite().all():
            raise BadInput(f"{path} is damaged: {name} has values that are not finite")
    network.load_state_dict(tensors)
    return network


def write_network(folder: Path, network: Controller) -> None:
    """Write the weights, as float32."""
    write_atomic(folder / runs.WEIGHTS, safetensors.torch.save(_as_stored(network)))


def load_model(model: Model, controller: str | type[Controller] | None = None) -> SavedModel:
    """Open a model. Every function that takes one passes it through here.

    Args:
        model: A run folder, a shipped name such as "add10", a network in memory, or what `train`
            or this function returned. An unfinished run opens at its last checkpoint.
        controller: The network's class, if the run folder names one that cannot be found.

    Raises:
        BadInput: If there is no such model, or its files are damaged.
    """
    if isinstance(model, Controller):
        return _InMemory(model)
    if isinstance(held := getattr(model, "model", model), SavedModel):
        return held
    if not isinstance(model, str | os.PathLike):
        raise BadInput(
            "a model is a run folder, a shipped name, an instance of dfst_lib.Controller or the "
            f"result of train, not {excerpt(model)}"
        )
    config = runs.read_config(folder := runs.find_folder(model))
    kind = controller_of(folder, config) if controller is None else get_controller(controller)
    if (folder / runs.WEIGHTS).exists() or not (folder / CHECKPOINT).exists():
        return SavedModel(folder, config, read_network(folder, config, kind))
    symbols = "".join(config["symbols"])
    snapshot, _ = read_checkpoint(folder, symbols, kind, config["hidden"] or 0)
    message = f"{folder} is unfinished; using its checkpoint at step {snapshot.step:,}"
    warnings.warn(message, DFSTWarning, stacklevel=2)
    return SavedModel(folder, config, snapshot.model(symbols))
