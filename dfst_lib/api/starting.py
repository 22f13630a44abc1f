"""Begin a run, or take up an earlier one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dfst_lib.api.sources import file_dataset, refuse_sampling, store_task, task_dataset
from dfst_lib.errors import BadInput
from dfst_lib.exact.certificate import grammar_of
from dfst_lib.exact.lemmas import gather_evidence
from dfst_lib.files import PathLike, write_atomic
from dfst_lib.grid.trace import write_traces
from dfst_lib.learn.config import OFF, checked
from dfst_lib.learn.planning import PLANS, Say, new_trainer
from dfst_lib.learn.recipes import RECIPES, Settings
from dfst_lib.learn.rounds import BaseTrainer
from dfst_lib.learn.walks import RunsAndWalks
from dfst_lib.model.controller import Controller
from dfst_lib.model.dfst import DFST
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.controller_name import controller_of, name_of
from dfst_lib.tasks import Task

DATA_SETTINGS = "samples", "max_digits", "sampler", "seed"  # the arguments of `task_dataset`


@contextmanager
def open_run(
    out: PathLike | None,
    resume: bool,
    task: Task | None,
    traces: PathLike | None,
    kind: type[Controller] | None,
    chosen: Settings,
    prove: bool,
    say: Say,
) -> Iterator[tuple[Path, Task | None, BaseTrainer]]:
    """The folder, task and trainer of the run in `out` if it is resumed, or else of a new run.

    The folder is locked against other runs until the block ends.
    """
    folder = None if out is None else Path(out)
    if resume and not folder:
        raise BadInput("--resume needs --out, the folder of the run to go on with")
    if resume and folder and (folder / runs.CONFIG).exists():
        with runs.locked(folder):
            yield folder, *_reopen(folder, task, traces, kind, chosen)
        return
    if resume and task is None and traces is None:
        raise BadInput(f"{out} holds no run to resume")
    leftovers = runs.started_files(folder) if resume and folder else ()
    if folder:
        runs.require_unused(folder, leftovers)
    if task and prove:  # a fault in the expert or its grammar should not wait for training
        gather_evidence(task, grammar_of(task).text)
    trainer = _prepare(task, traces, kind or DFST, chosen, say)
    label = f"{task.name if task else 'traces'}-seed{trainer.config.seed}"
    with runs.locked(folder := folder or runs.fresh_folder(label)):
        runs.require_unused(folder, leftovers)  # another run may have taken it meanwhile
        _store(folder, task, trainer, chosen)
        yield folder, task, trainer


def _prepare(
    task: Task | None, traces: PathLike | None, kind: type[Controller], chosen: Settings, say: Say
) -> BaseTrainer:
    """The data and settings of a new run."""
    if (task is None) == (traces is None):
        raise BadInput("give one thing to learn from: a task, --traces, or --agent with --inputs")
    refuse_sampling(task, **{name: chosen.get(name) for name in DATA_SETTINGS[:-1]})
    given = {name: checked(name, value) for name, value in kind.default_settings.items()}
    given |= chosen
    if task:
        plan, recipe = PLANS[kind.trained_as], RECIPES[str(given.get("recipe", "fast"))]
        given = {"samples": plan.samples(task), **recipe.fixed, **given}
        options: dict[str, Any] = {name: given[name] for name in given.keys() & DATA_SETTINGS}
        data = task_dataset(task, **options, at_random=plan.random_walks)
    else:
        data = file_dataset(traces or "")
    say(f"{task.name if task else traces}: {data}")
    if data.coverage and data.coverage.missing:
        say(f"never exercised, so not learnable: {data.coverage.describe_missing()}")
    return new_trainer(task, data, kind, say, **chosen)


def _store(folder: Path, task: Task | None, trainer: BaseTrainer, chosen: Settings) -> None:
    """Write all that a run needs in order to be resumed."""
    config, data = trainer.config, trainer.data
    write_atomic(folder / runs.STARTING, "")
    write_traces(data.traces, folder / runs.TRACES)
    more = {"hidden": config.hidden, "training": asdict(config), "trace_count": len(data.traces)}
    more["chosen"] = sorted(chosen)
    if isinstance(data, RunsAndWalks):
        more["walks"] = len(data.walks)
    runs.write_config(folder, store_task(folder, task), data.symbols, name_of(trainer.kind), **more)
    (folder / runs.STARTING).unlink()


def _reopen(
    folder: Path,
    task: Task | None,
    traces: PathLike | None,
    kind: type[Controller] | None,
    chosen: Settings,
) -> tuple[Task | None, BaseTrainer]:
    """An earlier run's task, data and settings. Whatever is given again must agree with them."""
    stored = runs.read_config(folder)
    # A user's class may have moved to another file, so only its own name is compared.
    before = stored.get("controller", "linear")
    if kind and runs.class_name(name_of(kind)) != runs.class_name(before):
        raise BadInput(f"{folder} was started with the controller {before}, not {name_of(kind)}")
    plan = PLANS[(kind := kind or controller_of(folder, stored)).trained_as]
    try:
        config = plan.config.stored(settings := stored["training"] or {})
    except TypeError:
        raise BadInput(f"{folder} holds no training settings to resume from") from None
    settings = asdict(config) | settings
    for name, value in chosen.items():
        if value not in ([settings[name]] if name in settings else OFF):
            raise BadInput(f"{folder} was started with {name} {settings.get(name)}, not {value}")
    data = file_dataset(folder / runs.TRACES, "".join(stored["symbols"]))
    own, count = runs.task_of(folder, stored), stored["trace_count"] or config.samples
    if own and not stored["trace_count"]:  # the task may have had fewer inputs than were asked for
        count = len(task_dataset(own, *(settings[name] for name in DATA_SETTINGS)).traces)
    if len(data.traces) < count:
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
    return task, plan.trainer(config, data, kind)
