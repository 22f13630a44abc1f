"""Compare models: the accuracy of each against length, on the same inputs."""

import io
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pandas import DataFrame

from dfst_lib.api.evaluation import copies_expert, require_readable
from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike, require_new, write_atomic
from dfst_lib.grid.run import StepLimit, TableRun
from dfst_lib.learn.accuracy import Judge, accuracy, judge_by_answer, judge_by_steps
from dfst_lib.learn.config import whole_number
from dfst_lib.learn.generalisation import check_cap, cut_short_at, random_inputs, sizes_up_to
from dfst_lib.progress import progress_bar
from dfst_lib.storage.csv_file import as_csv
from dfst_lib.storage.saved_model import Model, SavedModel, load_model
from dfst_lib.storage.setting import setting_names, trained_config
from dfst_lib.tasks import Task, get_task

MAX_SAMPLES = 100_000
COLUMNS = "model setting seed length accuracy low high right total trained_length judged_by"
Models = Model | Iterable[Model]


class Entrant(NamedTuple):
    """A model in a comparison."""

    name: str
    setting: str
    saved: SavedModel


def compare(
    models: Models | Mapping[str, Models],
    eval_digits: int | None = None,
    *,
    task: str | Task | None = None,
    samples: int = 50,
    hard: bool = False,
    out: PathLike | None = None,
    plot: PathLike | None = None,
    progress: bool = False,
) -> DataFrame:
    """Measure the accuracy of some models against length, all on the same test inputs.

    A network that learned from the task's expert is right on an input if it takes the expert's
    every step, as in `evaluate`. Any other model works alone, and is right if its answer is.

    Args:
        models: A list of whatever `load_model` opens. Runs that differ only in their seed share a
            setting. To name and group them yourself, pass a dict, such as
            `{"LSTM": [run0, run1], "DFST": "add2"}`.
        eval_digits: The longest length to test; by default the task's `eval_size`.
        task: The task to test on, if the models do not share one.
        samples: How many random inputs at each length.
        hard: Test on the task's `hard_inputs`, in place of random ones.
        out: A new CSV file to write the table to.
        plot: A new PNG, SVG or PDF file for the picture that `plot_accuracy` draws.
        progress: Show a bar on standard error.

    Returns:
        A row for each model and length, with the columns `model`, `setting`, `seed`, `length`,
        `accuracy` (a share, from 0 to 1), `low` and `high` (its 95% interval), `right`, `total`,
        `trained_length` and `judged_by` ("steps" or "answer").

    Raises:
        BadInput: If a model cannot be opened or cannot read the task's inputs, the models share no
            task, an argument is faulty, or `out` or `plot` exists.
    """
    require_new(out, ".csv")
    require_new(plot, ".png", ".svg", ".pdf")
    if out is not None and plot is not None and Path(out).resolve() == Path(plot).resolve():
        raise BadInput(f"the table and the plot cannot both be written to {out}")
    if not 1 <= (samples := whole_number("samples", samples)) <= MAX_SAMPLES:
        raise BadInput(f"samples must be from 1 to {MAX_SAMPLES:,}, not {samples:,}")
    entrants = _entrants(models)
    task = _shared_task(entrants) if task is None else get_task(task)
    if not task.can_sample:
        raise BadInput(f"{task.name} makes no longer inputs to test on")
    sizes = sizes_up_to(check_cap(task, eval_digits))
    judges = [_judge(entrant, task) for entrant in entrants]

    curves: list[list[dict[str, Any]]] = [[] for _ in entrants]
    with progress_bar(progress, total=len(sizes) * len(entrants), desc="comparing") as bar:
        for size, inputs in _inputs_by_size(task, sizes, samples, hard):
            for curve, (judged_by, judge) in zip(curves, judges, strict=True):
                right, total = int(judge(inputs).sum()), len(inputs)
                share = accuracy(right, total, at_random=not hard)
                counts = {"right": right, "total": total, "judged_by": judged_by}
                curve.append({"length": size} | share | counts)
                bar.update()
    if not curves[0]:
        raise BadInput(f"{task.name} gave no {'hard_inputs' if hard else 'input to test on'}")

    described = zip(map(_describe, entrants), curves, strict=True)
    rows = [about | point for about, curve in described for point in curve]
    table = DataFrame(rows)[COLUMNS.split()].astype({"seed": "Int64", "trained_length": "Int64"})
    if out is not None:
        write_atomic(out, as_csv(table))
    if plot is not None:
        tested = (
            "hard inputs" if hard else f"{samples:,} random inputs a length, with 95% intervals"
        )
        _write_plot(table, f"{task.name}: {tested}", Path(plot))
    return table


def _listed(models: Any) -> list[Any]:
    several = isinstance(models, Iterable) and not isinstance(models, str)
    return list(models) if several else [models]


def _entrants(models: Models | Mapping[str, Models]) -> list[Entrant]:
    groups = models.items() if isinstance(models, Mapping) else [(None, models)]
    given = [(label, model) for label, group in groups for model in _listed(group)]
    if not given:
        raise BadInput("there is nothing to compare: give run folders or shipped names")
    opened = [load_model(model) for _, model in given]
    entrants: list[Entrant] = []
    for (label, model), saved, setting in zip(given, opened, setting_names(opened), strict=True):
        if isinstance(model, str | os.PathLike):
            name = str(Path(model))
        else:
            name = type(model).__name__ if saved.in_memory else saved.label
        if any(entrant.name == name for entrant in entrants):
            if not saved.in_memory:
                raise BadInput(f"{name} is given twice")
            name += f" {len(entrants) + 1}"
        entrants.append(Entrant(name, str(label or setting or name), saved))
    return entrants


def _shared_task(entrants: Sequence[Entrant]) -> Task:
    own = (entrant.saved.task for entrant in entrants)
    tasks = {task.source or task.name: task for task in own if task and task.can_sample}
    if not tasks:
        raise BadInput("no model has a task that makes longer inputs; name one with --task")
    if len(tasks) > 1:
        raise BadInput(
            f"the models learned different tasks ({', '.join(tasks)}), so they share no inputs; "
            "compare one task's models at a time, or name one with --task"
        )
    name, task = tasks.popitem()
    return get_task(name) if task.taught else task  # a table found for a task is not its standard


def _judge(entrant: Entrant, task: Task) -> tuple[str, Judge]:
    require_readable(saved := entrant.saved, task, entrant.name)
    if not saved.table and copies_expert(saved, task):
        return "steps", judge_by_steps(saved.network, task)
    return "answer", judge_by_answer(saved.start, task)


def _check_expert(task: Task, inputs: Sequence[str]) -> None:
    """Taking the expert's steps shows nothing, unless they lead to the answer."""
    for text in dict.fromkeys(inputs):
        grid = TableRun(task.table, text).finish(task.step_limit(text))
        if task.read_answer(str(grid)) != task.answer(text):
            raise BadInput(f"the expert is wrong: on {excerpt(text)} it differs from answer")


def _inputs_by_size(
    task: Task, sizes: Sequence[int], samples: int, hard: bool
) -> Iterator[tuple[int, list[str]]]:
    """They end where the expert itself meets the step limit, for which no model is to blame."""
    for size in sizes:
        inputs = [*task.hard_inputs(size)] if hard else random_inputs(task, size, "test", samples)
        try:
            if task.has_expert:
                _check_expert(task, inputs)
        except StepLimit as error:
            warnings.warn(cut_short_at(size, error), DFSTWarning, stacklevel=3)
            return
        if inputs:
            yield size, inputs


def _describe(entrant: Entrant) -> dict[str, Any]:
    config = trained_config(entrant.saved)
    training = config["training"] or {}
    trained = training.get("max_digits") if config["task"] else None  # bare traces do not say
    names = {"model": entrant.name, "setting": entrant.setting}
    return names | {"seed": training.get("seed"), "trained_length": trained}


def _write_plot(table: DataFrame, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    from dfst_lib.show.accuracy import plot_accuracy

    figure = Figure(figsize=(7.2, 4 + 0.15 * table.setting.nunique()), layout="constrained")
    axes = plot_accuracy(table, figure.add_subplot())
    axes.set_title(title, parse_math=False, size=11)
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix[1:].lower() or "png", dpi=150)
    write_atomic(path, image.getvalue())
