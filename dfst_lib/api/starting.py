"""Begin a run, or take up an earlier one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dfst_lib.api.sources import DATA_SETTINGS, file_dataset, store_task, task_dataset
from dfst_lib.errors import BadInput
from dfst_lib.exact.certificate import grammar_of
from dfst_lib.exact.lemmas import gather_evidence
from dfst_lib.files import PathLike, write_atomic
from dfst_lib.grid.trace import write_traces
from dfst_lib.learn.config import TrainConfig
from dfst_lib.learn.recipes import configure, default_sampler, default_samples
from dfst_lib.learn.rounds import BaseTrainer
from dfst_lib.learn.trainer import trainer_for
from dfst_lib.learn.walks import RunsAndWalks
from dfst_lib.learn.width import choose_width
from dfst_lib.model.controller import Controller
from dfst_lib.model.dfst import DFST
from dfst_lib.model.registry import name_of
from dfst_lib.model.softmax import SoftmaxDFST
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.saved_model import controller_of
from dfst_lib.tasks import Task

Say = Callable[[str], None]


@contextmanager
def open_run(
    out: PathLike | None,
    resume: bool,
    task: Task | None,
    traces: PathLike | None,
    kind: type[Controller] | None,
    chosen: dict[str, Any],
    prove: bool,
    say: Say,
) -> Iterator[tuple[Path, Task | None, BaseTrainer]]:
    """The folder, task and trainer of the run in `out` if it is resumed, or else of a new run.

    The folder is locked against other runs until the block ends.
    """
    if resume and out is None:
        raise BadInput("--resume needs --out, the folder of the run to go on with")
    if out is not None and resume and Path(out, runs.CONFIG).exists():
        with runs.locked(Path(out)):
            yield Path(out), *reopen_run(Path(out), task, traces, chosen, kind)
        return
    if resume and task is None and traces is None:
        raise BadInput(f"{out} holds no run to resume")
    leftovers = runs.started_files(Path(out)) if out is not None and resume else ()
    if out is not None:
        runs.require_unused(Path(out), leftovers)
    if task and prove:  # a fault in the expert or its grammar should not wait for training
        gather_evidence(task, grammar_of(task).text)
    trainer = prepare_run(task, traces, chosen, say, kind or DFST)
    with runs.locked(folder := _folder_for(out, task, trainer)):
        runs.require_unused(folder, leftovers)  # another run may have taken it meanwhile
        yield start_run(folder, task, trainer), task, trainer


def _folder_for(out: PathLike | None, task: Task | None, trainer: BaseTrainer) -> Path:
    label = f"{task.name if task else 'traces'}-seed{trainer.config.seed}"
    return runs.fresh_folder(label) if out is None else Path(out)


def prepare_run(
    task: Task | None,
    traces: PathLike | None,
    chosen: dict[str, Any],
    say: Say,
    kind: type[Controller] = DFST,
) -> BaseTrainer:
    """The data and settings of a new run, after every check that needs no folder."""
    if (task is None) == (traces is None):
        raise BadInput("give one thing to learn from: a task, --traces, or --agent with --inputs")
    if (task is None or not task.can_sample) and (given := set(chosen) & set(DATA_SETTINGS)):
        raise BadInput(f"{min(given)} has no meaning when the inputs or traces come from a file")
    if task:
        sampler = default_sampler(chosen.get("recipe", "fast"))
        options: dict[str, Any] = {"sampler": sampler, "samples": default_samples(task, kind)}
        options |= {**kind.default_settings, **chosen}
        data = task_dataset(
            task, kind=kind, **{k: v for k, v in options.items() if k in (*DATA_SETTINGS, "seed")}
        )
    else:
        data = file_dataset(traces or "")
    say(f"{task.name if task else traces}: {data}")
    if data.coverage and data.coverage.missing:
        say(f"never exercised, so not learnable: {data.coverage.describe_missing()}")
    settings = dict(chosen)
    hidden = settings.pop("hidden", kind.default_settings.get("hidden"))
    config = configure(task, data, hidden or choose_width(task, data, say, kind), kind, **settings)
    testable = task and task.can_sample and config.goal <= task.max_network_size
    if config.cycles > 1 and not (testable or (task and kind is SoftmaxDFST)):
        raise BadInput(
            f"cycles need a task that can draw validation inputs of size {config.goal:,}"
        )
    return trainer_for(config, data, kind)


def start_run(out: PathLike | None, task: Task | None, trainer: BaseTrainer) -> Path:
    """Write all that a run needs in order to be resumed, into `out` or a fresh folder."""
    folder = _folder_for(out, task, trainer)
    write_atomic(folder / runs.STARTING, "")
    write_traces(trainer.data.traces, folder / runs.TRACES)
    more = {"hidden": trainer.config.hidden, "training": asdict(trainer.config)}
    more["trace_count"] = len(trainer.data.traces)
    if isinstance(trainer.data, RunsAndWalks):
        more["walks"] = len(trainer.data.walks)
    controller = name_of(trainer.start.controller)
    runs.write_config(folder, store_task(folder, task), trainer.data.symbols, controller, **more)
    (folder / runs.STARTING).unlink()
    return folder


def reopen_run(
    folder: Path,
    task: Task | None,
    traces: PathLike | None,
    chosen: dict[str, Any],
    kind: type[Controller] | None = None,
) -> tuple[Task | None, BaseTrainer]:
    """An earlier run's task, data and settings. Whatever is given again must agree with them."""
    stored = runs.read_config(folder)
    try:
        config = TrainConfig(**stored["training"])
    except TypeError:
        raise BadInput(f"{folder} holds no training settings to resume from") from None
    for name, value in chosen.items():
        if value != (before := getattr(config, name)):
            raise BadInput(f"{folder} was started with {name} {before}, not {value}")
    # A user's class may have moved to another file, so only its own name is compared.
    before = stored.get("controller", "linear")
    if kind and _class_name(name_of(kind)) != _class_name(before):
        raise BadInput(f"{folder} was started with the controller {before}, not {name_of(kind)}")
    data = file_dataset(folder / runs.TRACES, "".join(stored["symbols"]))
    own = runs.task_of(folder, stored)
    if len(data.traces) < (count := stored["trace_count"] or _trace_count(own, config)):
        raise BadInput(
            f"{folder / runs.TRACES} is cut short: it has {len(data.traces):,} of the {count:,} "
            "traces that the run was started with"
        )
    other_task = task is not None and (own is None or own.table != task.table)
    if other_task or (traces and file_dataset(traces).traces != data.traces):
        raise BadInput(f"{folder} was started on {stored['task'] or 'other traces'}, not on this")
    if (task := task or own) and stored["walks"]:
        task = task.on_every_walk()
    elif task and task.shows_walks:
        raise BadInput(f"{folder} was started without --every-walk")
    return task, trainer_for(config, data, kind or controller_of(folder, stored))


def _trace_count(task: Task | None, config: TrainConfig) -> int:
    """How many traces a run had, for a config that does not say."""
    if task is None:
        return config.samples
    settings = config.samples, config.max_digits, config.sampler, config.seed
    return len(task_dataset(task, *settings).traces)


def _class_name(controller: str) -> str:
    return controller.replace(":", ".").rpartition(".")[2]
