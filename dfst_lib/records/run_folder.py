"""Run folders: a network's weights, what they mean, and the traces that it learned from."""

import json
import warnings
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, check_version, read_json, write_atomic, write_json
from dfst_lib.grid.table import AgentTable, symbol_from
from dfst_lib.grid.trace import Trace, read_traces
from dfst_lib.model.dfst import DFST
from dfst_lib.model.onehot import dfst_to_table
from dfst_lib.records.checkpoint import CHECKPOINT, read_checkpoint, read_tensors
from dfst_lib.tasks import Task, built_in_task, get_task
from dfst_lib.tasks.user import TableTask

FORMAT_VERSION = 1
CONFIG, WEIGHTS, TRACES, HISTORY = (
    "config.json",
    "model.safetensors",
    "traces.jsonl",
    "history.json",
)
TABLE, CERTIFICATE, EXACT = "table.csv", "certificate.json", "exact"
EXPERT, INPUTS = "expert.csv", "inputs.txt"  # of a task given as an agent table
CONTENTS = CONFIG, WEIGHTS, TRACES, HISTORY, CHECKPOINT, TABLE, CERTIFICATE, EXACT, EXPERT, INPUTS
STARTING = ".starting"  # marks a folder whose config is not yet written
PRETRAINED = Path(__file__).parents[1] / "pretrained"


@dataclass
class SavedModel:
    """A run folder, opened."""

    folder: Path
    config: dict[str, Any]
    network: DFST

    @cached_property
    def table(self) -> AgentTable | None:
        """The table in the weights, if they are one-hot."""
        return dfst_to_table(self.network)

    @cached_property
    def task(self) -> Task | None:
        """None for a model that was learned from traces alone."""
        return task_of(self.folder, self.config)

    @property
    def tested_digits(self) -> int:
        """The size up to which the network was tested, or else trained, and made no mistake."""
        return self.config.get("tested_digits") or 0

    def traces(self) -> list[Trace]:
        zipped = self.folder / f"{TRACES}.gz"
        return read_traces(zipped if zipped.exists() else self.folder / TRACES)


def task_of(folder: Path, config: dict[str, Any]) -> Task | None:
    """The task that a run's config names. A run folder's own files are never run as code."""
    name = config["task"]
    if name is None:
        return None
    if name == "agent":
        task: Task = TableTask.read(folder / EXPERT, folder / INPUTS)
    elif ".py:" not in name:
        task = built_in_task(name)
    else:
        path, home = Path(name.rpartition(":")[0]), folder.resolve()
        home = home.parent if home.name == EXACT and (home.parent / CONFIG).exists() else home
        if not path.is_absolute() or not path.is_file() or path.resolve().is_relative_to(home):
            raise BadInput(
                f"{folder} names the task {name}, which is missing or lies inside the run folder; "
                "say where it is with --task path/to/file.py:Name"
            )
        task = get_task(name)
    if set(task.table.symbols) - set(config["symbols"]):
        raise BadInput(
            f"{folder / CONFIG} does not match its task: {task.name} uses the symbols "
            f"{task.table.symbols}, not {''.join(config['symbols'])}"
        )
    return task


def shipped_models() -> list[str]:
    return sorted(path.parent.name for path in PRETRAINED.glob(f"*/{CONFIG}"))


def find_folder(model: PathLike) -> Path:
    """The run folder with this path or, failing that, the shipped model with this name."""
    folder = Path(model)
    if folder.name in (WEIGHTS, CONFIG) and folder.is_file():
        folder = folder.parent
    if (folder / CONFIG).is_file():
        return folder
    if str(model) in shipped_models():
        return PRETRAINED / model
    raise BadInput(
        f"{excerpt(model, 200)} is neither a run folder (with a {CONFIG}) nor a shipped model: "
        f"{', '.join(shipped_models())}"
    )


def read_config(folder: Path) -> dict[str, Any]:
    config = read_json(path := folder / CONFIG)
    check_version(path, config.get("format_version"), FORMAT_VERSION)
    symbols = config.get("symbols")
    if not isinstance(symbols, list | str) or not all(isinstance(s, str) for s in symbols):
        raise BadInput(f'{path} needs "symbols": a list of characters, in index order')
    for key, kind in (
        ("task", str),
        ("hidden", int),
        ("tested_digits", int),
        ("corrections", int),
        ("training", dict),
    ):
        if type(config.setdefault(key, None)) not in (kind, type(None)):
            raise BadInput(f'{path} has {excerpt(json.dumps(config[key]))} for "{key}"')
    return config | {"symbols": [symbol_from(symbol) for symbol in symbols]}


def read_history(folder: Path) -> dict[str, Any]:
    history = read_json(path := folder / HISTORY)
    check_version(path, history.get("format_version"), FORMAT_VERSION)
    kinds: dict[str, Any] = dict.fromkeys(("losses", "backoffs", "curve"), list)
    for key, kind in (kinds | {"cpu_seconds": int | float}).items():
        if not isinstance(history.get(key), kind):
            raise BadInput(f'{path} is damaged: it has {excerpt(history.get(key))} for "{key}"')
    return history


def _read_network(path: Path, config: dict[str, Any]) -> DFST:
    tensors, _ = read_tensors(path)
    if set(tensors) != {"A", "B", "C", "h0"} or tensors["h0"].ndim != 1:
        raise BadInput(
            f"{path} should hold A, B, C and a vector h0, not {excerpt(sorted(tensors))}"
        )
    network = DFST("".join(config["symbols"]), config["hidden"] or len(tensors["h0"]))
    for name, wanted in network.state_dict().items():
        found = tensors[name]
        if (found.shape, found.dtype) != (wanted.shape, torch.float32):
            raise BadInput(
                f"{path} does not match {CONFIG}: {name} should be float32 {list(wanted.shape)}, "
                f"but is {str(found.dtype).removeprefix('torch.')} {list(found.shape)}"
            )
        if not found.isfinite().all():
            raise BadInput(f"{path} is damaged: {name} has values that are not finite")
    network.load_state_dict(tensors)
    return network


def load_model(model: "PathLike | SavedModel") -> SavedModel:
    """Open a run folder or a shipped model. An unfinished run opens at its last checkpoint."""
    if isinstance(model, SavedModel):
        return model
    config = read_config(folder := find_folder(model))
    if (folder / WEIGHTS).exists() or not (folder / CHECKPOINT).exists():
        return SavedModel(folder, config, _read_network(folder / WEIGHTS, config))
    snapshot, _ = read_checkpoint(folder, "".join(config["symbols"]))
    message = f"{folder} is unfinished; using its checkpoint at step {snapshot.step:,}"
    warnings.warn(message, DFSTWarning, stacklevel=2)
    return SavedModel(folder, config, snapshot.model("".join(config["symbols"])))


def write_config(folder: Path, task: str | None, symbols: str, **more: Any) -> None:
    config = {"format_version": FORMAT_VERSION, "task": task, "symbols": list(symbols), **more}
    write_json(folder / CONFIG, config)


def write_network(folder: Path, network: DFST) -> None:
    tensors = {name: t.float().cpu().contiguous() for name, t in network.state_dict().items()}
    write_atomic(folder / WEIGHTS, safetensors.torch.save(tensors))


def require_unused(folder: Path, allowed: tuple[str, ...] = ()) -> None:
    """Refuse a folder in which a new run would overwrite something."""
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise BadInput(f"{folder} cannot be made a folder: a file is in the way")
    if taken := [name for name in CONTENTS if name not in allowed and (folder / name).exists()]:
        raise BadInput(
            f"{folder} already holds a run ({taken[0]}); name another folder, "
            "or go on with an unfinished run by train --resume"
        )


def started_files(folder: Path) -> tuple[str, ...]:
    """What a run that was killed before it wrote its config may have left, and may write again."""
    return (TRACES, EXPERT, INPUTS) if (folder / STARTING).exists() else ()


def fresh_folder(label: str) -> Path:
    """A new, empty folder under `runs/`."""
    stem = f"{label}-{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in count(1):
        folder = Path("runs") / (stem if attempt == 1 else f"{stem}-{attempt}")
        Path("runs").mkdir(exist_ok=True)
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder
