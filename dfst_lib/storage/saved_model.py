"""Open a model, and set it on the grid. A stored table needs no torch, which is slow to load."""

from __future__ import annotations

import os
import warnings
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Union

import numpy as np
import safetensors.numpy

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, write_atomic
from dfst_lib.grid.diagram import Bundle
from dfst_lib.grid.one_hot import table_in_weights
from dfst_lib.grid.run import Run, TableRun
from dfst_lib.grid.table import MOVES, AgentTable
from dfst_lib.grid.trace import Trace, read_traces
from dfst_lib.machines.reading import is_agent, read_machine
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.state_names import stored_names
from dfst_lib.tasks import Task, get_task

if TYPE_CHECKING:
    from dfst_lib.model.controller import Controller

Weights = dict[str, np.ndarray]


class SavedModel:
    """A network, with what its run folder says about it. `load_model` returns one."""

    config: runs.Config  #: the contents of `config.json`
    in_memory: bool  #: whether it is a bare network or table, with no folder

    def __init__(
        self, folder: Path | None, config: runs.Config, held: Controller | AgentTable | None = None
    ) -> None:
        self._folder, self.config, self.in_memory = folder, config, folder is None
        if held is None:
            self._weights = _read_weights(self.folder)
        elif isinstance(held, AgentTable):
            self.table = held
        else:
            self.network = held

    @property
    def folder(self) -> Path:
        """Its run folder."""
        if self._folder is None:
            raise BadInput(f"{self.label} has no run folder")
        return self._folder

    @cached_property
    def network(self) -> Controller:
        """The torch module."""
        table = vars(self).pop("table", None)  # the caller may go on to change the weights
        if self.in_memory:
            from dfst_lib.model.onehot import table_to_dfst

            return table_to_dfst(table)
        return _network_with(self._weights, self.folder, self.config)

    @cached_property
    def table(self) -> AgentTable | None:
        """The table that the weights spell out, if they are a one-hot DFST's; otherwise None."""
        if "network" in vars(self):
            from dfst_lib.model.onehot import dfst_to_table

            return dfst_to_table(self.network)
        if self.config.get("controller", "linear") != "linear":
            return None
        count, hidden = len(symbols := self.config["symbols"]), _width(self._weights, self.config)
        rows = {"A": hidden, "B": count, "C": len(MOVES)}
        shapes = {name: [count, size, hidden] for name, size in rows.items()} | {"h0": [hidden]}
        _check_weights(self._weights, {n: f"float32 {s}" for n, s in shapes.items()}, self.folder)
        return table_in_weights("".join(symbols), **self._weights) if hidden else None

    @cached_property
    def task(self) -> Task | None:
        """The task that it learned, or None if it learned from traces alone."""
        return None if self.in_memory else runs.task_of(self.folder, self.config)

    @property
    def tested_digits(self) -> int:
        """The size of input up to which the network was tested and made no mistake."""
        return self.config["tested_digits"] or 0

    @property
    def label(self) -> str:
        """What messages call it."""
        if self.in_memory and "network" not in vars(self):
            return "the table"
        return str(self._folder or f"the {type(self.network).__name__} in memory")

    def traces(self) -> list[Trace]:
        """The traces that it learned from."""
        if self.in_memory:
            raise BadInput(f"{self.label} has no training traces; give traces= or task=")
        zipped = self.folder / f"{runs.TRACES}.gz"
        return read_traces(zipped if zipped.exists() else self.folder / runs.TRACES)

    def start(self, text: str) -> Run:
        """The model on a grid that holds `text`, before its first step."""
        if self.table:
            return TableRun(self.table, text)
        from dfst_lib.kernels.runners import runner_for

        return runner_for(self.network).alone(text)

    def choose_task(self, task: str | Task | None) -> Task | None:
        """Its own task, or the one given, if the model knows all of that task's symbols."""
        if task is None:
            return self.task
        task, symbols = get_task(task), "".join(self.config["symbols"])
        if set(task.grid_symbols) - set(symbols):
            raise BadInput(
                f"{task.name} uses the symbols {task.grid_symbols}, "
                f"but {self.label} knows {symbols}"
            )
        return task

    def __repr__(self) -> str:
        return f"SavedModel({self.label})"

    def _repr_mimebundle_(self, **_: object) -> Bundle | None:
        if self.table is None:
            return None
        names = None if self.in_memory else stored_names(self.table, self.folder)
        return self.table.diagram(names)._repr_mimebundle_()


class HoldsModel(Protocol):
    """Such as the result of `train`."""

    model: SavedModel


#: Whatever `load_model` opens.
Model = Union[PathLike, SavedModel, "Controller", AgentTable, HoldsModel]


def _as_stored(network: Controller) -> Weights:
    return {
        name: (tensor.float() if tensor.is_floating_point() else tensor).numpy(force=True).copy()
        for name, tensor in network.state_dict().items()
    }


def write_network(folder: Path, network: Controller) -> None:
    """Write the weights, as float32."""
    write_atomic(folder / runs.WEIGHTS, safetensors.numpy.save(_as_stored(network)))


def _read_weights(folder: Path) -> Weights:
    if not (path := folder / runs.WEIGHTS).is_file():
        raise BadInput(f"{path} is missing; if training was stopped, go on with train --resume")
    try:
        return safetensors.numpy.load(path.read_bytes())
    except (safetensors.SafetensorError, OSError, KeyError) as error:
        raise BadInput(f"{path} is cut off or damaged: {error}") from None


def _width(weights: Weights, config: runs.Config) -> int:
    return config["hidden"] or np.size(weights.get("h0", 0))


def _form(array: np.ndarray) -> str:
    return f"{array.dtype} {list(array.shape)}"


def _check_weights(weights: Weights, forms: dict[str, str], folder: Path) -> None:
    """Refuse weights that are not finite, or differ from `forms` in name, type or shape."""
    path = folder / runs.WEIGHTS
    if set(weights) != set(forms):
        raise BadInput(
            f"{path} should hold {', '.join(forms)}, not {excerpt(sorted(weights), 200)}"
        )
    for name, wanted in forms.items():
        if (found := _form(weights[name])) != wanted:
            raise BadInput(
                f"{path} does not match {runs.CONFIG}: {name} should be {wanted}, but is {found}"
            )
        if not np.isfinite(weights[name]).all():
            raise BadInput(f"{path} is damaged: {name} has values that are not finite")


def _network_with(
    weights: Weights, folder: Path, config: runs.Config, kind: type[Controller] | None = None
) -> Controller:
    import torch

    from dfst_lib.model.registry import new_network
    from dfst_lib.storage.controller_name import controller_of

    kind = kind or controller_of(folder, config)
    network = new_network(kind, "".join(config["symbols"]), _width(weights, config))
    _check_weights(weights, {n: _form(w) for n, w in _as_stored(network).items()}, folder)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network


def load_model(model: Model, controller: str | type[Controller] | None = None) -> SavedModel:
    """Open a model. Every function that takes one passes it through here.

    Args:
        model: A run folder, a shipped name such as "add10", a network in memory, an agent table
            or its file, or what `train` or this function returned. An unfinished run opens at its
            last checkpoint.
        controller: The network's class, if the run folder names one that cannot be found.

    Raises:
        BadInput: If there is no such model, or its files are damaged.
    """
    if isinstance(held := getattr(model, "model", model), SavedModel):
        return held
    if is_agent(model) and isinstance(table := read_machine(model), AgentTable):
        bare = {"format_version": 1, "symbols": table.symbols}
        return SavedModel(None, runs.checked_config(bare, "the table"), table)
    if not isinstance(model, str | os.PathLike):
        return _in_memory(model)
    config = runs.read_config(folder := runs.find_folder(model))
    finished = (folder / runs.WEIGHTS).exists() or not (folder / runs.CHECKPOINT).exists()
    if finished and controller is None and (saved := SavedModel(folder, config)).table:
        return saved
    from dfst_lib.model.registry import get_controller
    from dfst_lib.storage.checkpoint import read_checkpoint
    from dfst_lib.storage.controller_name import controller_of

    kind = controller_of(folder, config) if controller is None else get_controller(controller)
    if finished:
        return SavedModel(
            folder, config, _network_with(_read_weights(folder), folder, config, kind)
        )
    symbols = "".join(config["symbols"])
    snapshot, _ = read_checkpoint(folder, symbols, kind, config["hidden"] or 0)
    message = f"{folder} is unfinished; using its checkpoint at step {snapshot.step:,}"
    warnings.warn(message, DFSTWarning, stacklevel=2)
    return SavedModel(folder, config, snapshot.model(symbols))


def _in_memory(network: object) -> SavedModel:
    from dfst_lib.model.controller import Controller, defining_class

    if not isinstance(network, Controller):
        raise BadInput(
            "a model is a run folder, a shipped name, an instance of dfst_lib.Controller or the "
            f"result of train, not {excerpt(network)}"
        )
    defining_class(network)  # refuses a network that cannot be run a step at a time
    config = {"format_version": 1, "symbols": network.symbols, "hidden": network.hidden}
    return SavedModel(None, runs.checked_config(config, type(network).__name__), network)
