"""Run folders: a network's weights, what they mean, and the traces that it learned from."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, check_version, read_json, write_json
from dfst_lib.grid.table import symbol_from
from dfst_lib.tasks import Task, built_in_task, get_task
from dfst_lib.tasks.user import TableTask
from dfst_lib.user_code import split_source

FORMAT_VERSION = 1
CONTROLLER_VERSION = 2  # of a config that names another controller than the linear DFST
CONFIG, WEIGHTS, TRACES, HISTORY = (
    "config.json",
    "model.safetensors",
    "traces.jsonl",
    "history.json",
)
CHECKPOINT = "checkpoint.safetensors"
TABLE, CERTIFICATE, EXACT = "table.csv", "certificate.json", "exact"
EXPERT, INPUTS = "expert.csv", "inputs.txt"  # of a task given as an agent table
CONTENTS = CONFIG, WEIGHTS, TRACES, HISTORY, CHECKPOINT, TABLE, CERTIFICATE, EXACT, EXPERT, INPUTS
STARTING = ".starting"  # marks a folder whose config is not yet written
LOCK = ".lock"
PRETRAINED = Path(__file__).parents[1] / "pretrained"


def _came_with(folder: Path, source: str) -> bool:
    """Whether the file of `path/to/file.py:Name` lies in `folder`, or in the run that holds it."""
    home = folder.resolve()
    home = home.parent if home.name == EXACT and (home.parent / CONFIG).exists() else home
    parents = Path(source.rpartition(":")[0]).parents
    return any(parent.exists() and parent.samefile(home) for parent in parents)


def task_to_pass_on(folder: Path, config: dict[str, Any]) -> str | None:
    """The `task` for a new folder made from this one, which must not make its files runnable."""
    name = config["task"]
    return None if name and split_source(name) and _came_with(folder, name) else name


def runnable(folder: Path, key: str, source: str, advice: str) -> str:
    """The `path/to/file.py:Name` that a config gives for `key`, if it is safe to run that file.

    A folder may come from someone else, so no file inside it is run. We store only resolved paths,
    and any other could lead back into the folder by a link.
    """
    path = Path(source.rpartition(":")[0])
    if not path.is_file() or path != path.resolve() or _came_with(folder, source):
        raise BadInput(
            f"{folder} names the {key} {source}, which is missing, is not a resolved path, or lies "
            f"inside the run folder; {advice}"
        )
    warnings.warn(f"running {path}, which {folder} names as its {key}", DFSTWarning, stacklevel=2)
    return source


def task_of(folder: Path, config: dict[str, Any]) -> Task | None:
    """The task that a run's config names."""
    name = config["task"]
    if name is None:
        return None
    if name == "agent":
        task: Task = TableTask.read(folder / EXPERT, folder / INPUTS)
    elif split_source(name):
        advice = "say where it is with --task path/to/file.py:Name"
        task = get_task(runnable(folder, "task", name, advice))
    else:
        task = built_in_task(name)
    if set(task.table.symbols) - set(config["symbols"]):
        raise BadInput(
            f"{folder / CONFIG} does not match its task: {task.name} uses the symbols "
            f"{task.table.symbols}, not {''.join(config['symbols'])}"
        )
    return task


def task_in_place(config: dict[str, Any], task: str | Task) -> Task:
    """A task that is to check a model's inputs and read its answers, if it can be the model's."""
    task, symbols = get_task(task), "".join(config["symbols"])
    own = _built_in(config["task"])
    if own and (other := _built_in(task.name)) and other.name != own.name:
        raise BadInput(f"the model learned {own.name}, so it cannot answer for {task.name}")
    if set(task.table.symbols) - set(symbols):
        raise BadInput(
            f"{task.name} uses the symbols {task.table.symbols}, but the model knows {symbols}"
        )
    if set(symbols) - set(task.table.symbols) or (own and own.table != task.table):
        message = f"the model learned another task than {task.name}, so its answers may be wrong"
        warnings.warn(message, DFSTWarning, stacklevel=2)
    return task


def _built_in(name: str | None) -> Task | None:
    try:
        return built_in_task(name or "")
    except BadInput:
        return None


def shipped_models() -> list[str]:
    """The names of the models that come with the library, such as "add10" and "add10-exact"."""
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
    """A run's `config.json`, checked, with None for each optional key that it lacks."""
    config = read_json(path := folder / CONFIG)
    check_version(path, config.get("format_version"), CONTROLLER_VERSION)
    if not isinstance(config.get("controller", ""), str):
        raise BadInput(f'{path} has {excerpt(json.dumps(config["controller"]))} for "controller"')
    symbols = config.get("symbols")
    if not isinstance(symbols, list | str) or not all(isinstance(s, str) for s in symbols):
        raise BadInput(f'{path} needs "symbols": a list of characters, in index order')
    for key, kind in (
        ("task", str),
        ("hidden", int),
        ("trace_count", int),
        ("tested_digits", int),
        ("corrections", int),
        ("walks", int),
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


def write_config(
    folder: Path, task: str | None, symbols: str, controller: str = "linear", **more: Any
) -> None:
    """Write `config.json`. A linear DFST's stays at version 1, which every release reads."""
    config = {"format_version": FORMAT_VERSION, "task": task, "symbols": list(symbols), **more}
    if controller != "linear":
        config |= {"format_version": CONTROLLER_VERSION, "controller": controller}
    write_json(folder / CONFIG, config)


def require_unused(folder: Path, allowed: tuple[str, ...] = ()) -> None:
    """Refuse a folder in which a new run would overwrite something."""
    if any(path.exists() and not path.is_dir() for path in (folder, *folder.parents)):
        raise BadInput(f"{folder} cannot be made a folder: a file is in the way")
    if taken := [name for name in CONTENTS if name not in allowed and (folder / name).exists()]:
        raise BadInput(
            f"{folder} already holds a run ({taken[0]}); name another folder, "
            "or go on with an unfinished run by train --resume"
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder. The system drops the lock if this process dies."""
    from filelock import FileLock, Timeout  # slow to load, and only writers need it

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise BadInput(
            f"another run is at work in {folder}; wait, or name another folder"
        ) from None
    with held:
        yield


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
