"""Run folders: a network's weights, what they mean, and the traces that it learned from."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, check_version, read_json, read_lines, write_json
from dfst_lib.grid.table import alphabet, symbol_from
from dfst_lib.machines.reading import as_table, read_machine
from dfst_lib.tasks import Task, built_in_task, get_task
from dfst_lib.tasks.user import TableTask
from dfst_lib.user_code import split_source

FORMAT_VERSION = 1
CONTROLLER_VERSION = 2  # of a config that names another controller than the linear DFST
CONFIG, TRACES, HISTORY = "config.json", "traces.jsonl", "history.json"
WEIGHTS, CHECKPOINT = "model.safetensors", "checkpoint.safetensors"
TABLE, CERTIFICATE, EXACT = "table.csv", "certificate.json", "exact"
#: The copy of a task that has no name to go by. Only a Turing machine has the last.
EXPERT, INPUTS, MACHINE = TASK_FILES = "expert.csv", "inputs.txt", "machine.txt"
CONTENTS = CONFIG, WEIGHTS, TRACES, HISTORY, CHECKPOINT, TABLE, CERTIFICATE, EXACT, *TASK_FILES
STARTING = ".starting"  # marks a folder whose config is not yet written
LOCK = ".lock"
PRETRAINED = Path(__file__).parents[1] / "pretrained"


class Config(TypedDict):
    """The contents of `config.json`. A key that the file may lack is then None."""

    format_version: int
    task: str | None  #: a built-in name, "agent", or `path/to/file.py:Name`
    symbols: list[str]  #: in index order
    hidden: int | None
    training: dict[str, Any] | None  #: the fields of `TrainConfig`
    trace_count: int | None
    walks: int | None  #: how many of the traces are walks
    tested_digits: int | None
    corrections: int | None
    controller: NotRequired[str]  #: unless it is the linear DFST
    chosen: NotRequired[list[str]]  #: the settings that the user gave; the recipe gave the rest
    results: NotRequired[dict[str, Any]]  #: what `train` found: wrong steps, lengths and verdict
    crystallized: NotRequired[dict[str, Any]]  #: how a table was read out of its network
    discovered: NotRequired[dict[str, Any]]  #: for a table from `discover`: its seed and examples
    record: NotRequired[str]  #: for a shipped model, the record of its run


def class_name(controller: str) -> str:
    """A config's `controller`, without its file or module."""
    return controller.replace(":", ".").rpartition(".")[2]


def _came_with(folder: Path, source: str) -> bool:
    """Whether the file of `path/to/file.py:Name` lies in `folder`, or in the run that holds it."""
    home = folder.resolve()
    home = home.parent if home.name == EXACT and (home.parent / CONFIG).exists() else home
    parents = Path(source.rpartition(":")[0]).parents
    return any(parent.exists() and parent.samefile(home) for parent in parents)


def task_to_pass_on(folder: Path, config: Config) -> str | None:
    """The `task` for a folder made from this one, or None if that would run a file of this one."""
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
    warnings.warn(f"running {path}, which a run names as its {key}", DFSTWarning, stacklevel=2)
    return source


def task_of(folder: Path, config: Config) -> Task | None:
    """The task that a run's config names."""
    name = config["task"]
    if name is None:
        return None
    if name == "agent":
        agent = read_machine(folder / (MACHINE if (folder / MACHINE).exists() else EXPERT))
        if not (inputs := [line for _, line in read_lines(folder / INPUTS)]):
            raise BadInput(f"{folder / INPUTS} holds no inputs")
        task: Task = TableTask(agent, inputs)
    elif split_source(name):
        advice = "say where it is with --task path/to/file.py:Name"
        task = get_task(runnable(folder, "task", name, advice))
    else:
        task = built_in_task(name)
    if name != "agent" and (folder / EXPERT).exists():  # a table that was found for the task
        task = task.taught_by(as_table(folder / EXPERT))
    if set(task.grid_symbols) - set(config["symbols"]):
        raise BadInput(
            f"{folder / CONFIG} does not match its task: {task.name} uses the symbols "
            f"{task.grid_symbols}, not {''.join(config['symbols'])}"
        )
    return task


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


def read_config(folder: Path) -> Config:
    """A run's `config.json`, checked."""
    return checked_config(read_json(folder / CONFIG), folder / CONFIG)


def checked_config(config: dict[str, Any], path: PathLike) -> Config:
    """Refuse a value of the wrong type, and put in None for each optional key that is missing."""
    check_version(path, config.get("format_version"), CONTROLLER_VERSION)
    counts = "hidden", "trace_count", "walks", "tested_digits", "corrections"
    kinds: dict[str, type] = {"task": str, "training": dict} | dict.fromkeys(counts, int)
    rarer = {"controller": str, "chosen": list, "results": dict, "crystallized": dict}
    config |= {key: None for key in kinds if key not in config}
    for key, kind in (kinds | rarer).items():
        unset = key not in config or (key in kinds and config[key] is None)
        if not unset and type(config[key]) is not kind:
            raise BadInput(f'{path} has {excerpt(json.dumps(config[key]))} for "{key}"')
    symbols = config.get("symbols")
    listed = isinstance(symbols, list | str) and all(isinstance(s, str) for s in symbols)
    symbols = [symbol_from(symbol) for symbol in config["symbols"]] if listed else []
    if sorted(symbols) != sorted(alphabet(symbols)):
        raise BadInput(f'{path} needs "symbols": a list of distinct characters, with the blank')
    return cast(Config, config | {"symbols": symbols})


def read_history(folder: Path) -> dict[str, Any]:
    """A run's `history.json`, checked."""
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
    """The files that may be overwritten, if a run was killed here before it wrote its config."""
    return (TRACES, *TASK_FILES) if (folder / STARTING).exists() else ()


def fresh_folder(label: str) -> Path:
    """A new, empty folder under `runs/`."""
    stem = f"{label}-{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in count(1):
        folder = Path("runs") / (stem if attempt == 1 else f"{stem}-{attempt}")
        with suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
    return folder
