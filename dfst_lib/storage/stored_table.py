"""Open a one-hot model as a table alone, which loads no torch and runs no user's file."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.numpy import load_file

from dfst_lib.grid.one_hot import table_in_weights
from dfst_lib.grid.table import MOVES, AgentTable, alphabet
from dfst_lib.storage import run_folder as runs
from dfst_lib.tasks import Task


@dataclass
class StoredTable:
    """A `SavedModel` without its network."""

    folder: Path
    config: dict[str, Any]
    table: AgentTable

    @cached_property
    def task(self) -> Task | None:
        return runs.task_of(self.folder, self.config)


def open_table(model: object) -> StoredTable | None:
    """None unless `model` names a folder of sound, one-hot weights; `load_model` can say more."""
    if not isinstance(model, str | os.PathLike):
        return None
    config = runs.read_config(folder := runs.find_folder(model))
    symbols = "".join(config["symbols"])
    if config.get("controller", "linear") != "linear":
        return None
    try:
        weights = load_file(folder / runs.WEIGHTS)
        count, hidden = len(alphabet(symbols)), config["hidden"] or weights["h0"].size
    except (SafetensorError, OSError, KeyError, TypeError, AttributeError):
        return None
    rows = {"A": hidden, "B": count, "C": len(MOVES)}
    shapes = {name: (count, size, hidden) for name, size in rows.items()} | {"h0": (hidden,)}
    fits = {name: w.dtype == "float32" and w.shape for name, w in weights.items()} == shapes
    if not (fits and hidden and sorted(symbols) == sorted(alphabet(symbols))):
        return None
    table = table_in_weights(symbols, **weights)
    return StoredTable(folder, config, table) if table else None
