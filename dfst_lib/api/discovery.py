"""`discover`: from inputs and outputs to a table, its proof, and a network. No expert is asked."""

import os
import sys
from collections.abc import Iterable, Mapping
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING

import safetensors.numpy

from dfst_lib.api.discovered import FITTED, HELD_BACK, NETWORK, Discovery
from dfst_lib.api.proving import prove
from dfst_lib.discovery.examples import (
    Examples,
    draw_examples,
    read_examples,
    write_examples,
)
from dfst_lib.discovery.search import STATES, Found, is_right, search
from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike, require_new, write_atomic, write_json
from dfst_lib.grid.one_hot import weights_of
from dfst_lib.grid.table import AgentTable, alphabet
from dfst_lib.grid.table_csv import write_table
from dfst_lib.progress import progress_bar
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.saved_model import SavedModel, load_model
from dfst_lib.tasks import Task, get_task
from dfst_lib.tasks.user import TableTask
from dfst_lib.user_code import split_source

if TYPE_CHECKING:
    from dfst_lib.api.training import TrainResult

MAX_STATES = 40
TRAINING_INPUTS = 200  # of the examples, when there is no task to draw others
Source = PathLike | Task | Mapping[str, str] | Iterable[tuple[str, str]]


def discover(
    examples: Source,
    out: PathLike | None = None,
    *,
    task: str | Task | None = None,
    seconds: float = 600,
    seed: int = 0,
    states: int = STATES,
    train: bool = False,
    jobs: int | None = None,
    progress: bool = False,
) -> Discovery:
    """Search for an agent table that turns each input into its output, and prove it if we can.

    Ctrl-C ends the search early; the best table so far is still saved and returned.

    Args:
        examples: A CSV file with the columns `input` and `output`; such pairs, or a dict of them;
            or a task, of which the search uses only `sample` and `answer`.
        out: The new folder, which is then a model. By default it is one under `runs/`.
        task: What the examples are examples of. The search never sees it. A table can be proved
            only against a task's specification; with none, it is only tested.
        seconds: How long to search at most.
        seed: A search that ends in time finds the same table again, with any number of `jobs`.
        states: The most that the search may use in each row of the grid.
        train: Go on to train a softmax DFST on the table's traces, and prove its weights.
        jobs: Threads; by default one for each core.
        progress: Report on standard error.

    Returns:
        The best table, and whether it is proved, tested, refuted or not found.

    Raises:
        BadInput: If the examples contradict each other or the task, or are too few to hold some
            back; if an argument or a file is faulty; or if `out` already holds a run.
    """
    _check_settings(seconds, seed, states, jobs)
    if out is not None:
        _require_unused(Path(out))
    pairs, chosen = _gather(examples, task, seed)
    folder = runs.fresh_folder(f"discovered-seed{seed}") if out is None else Path(out)
    with runs.locked(folder):
        _require_unused(folder)  # another run may have taken it meanwhile
        found = _search(pairs, seconds, seed, states, jobs, progress)
        model = _save(folder, found, pairs, chosen, seed)
        fitted, indices = [pairs.pairs[index] for index in found.fitted], set(found.fitted)
        held_back = [pair for index, pair in enumerate(pairs.pairs) if index not in indices]
        write_examples(fitted, folder / FITTED)
        write_examples(held_back, folder / HELD_BACK)
        # The search ran drafts. This runs the table that was saved, on the real grid.
        judged = pairs.pairs if found.complete else fitted
        wrong = [text for text, output in judged if not is_right(found.table, text, output)]
        result = Discovery(model, found, fitted, held_back, wrong)
        if result.found and chosen and chosen.specification() is not None:
            result.proof = prove(folder, chosen)
        if train and result.found and not found.interrupted:
            result.training = _train(model, found.table, pairs, seed, progress)
    return result


def _check_settings(seconds: float, seed: int, states: int, jobs: int | None) -> None:
    if not (isinstance(seconds, int | float) and 0 < seconds <= 10**7):
        raise BadInput(f"seconds must be above 0 and at most 10,000,000, not {seconds}")
    limits = {"seed": (seed, 0, 2**32 - 1), "states": (states, 1, MAX_STATES)}
    limits |= {} if jobs is None else {"jobs": (jobs, 1, 1024)}
    for name, (value, low, high) in limits.items():
        if not (isinstance(value, Integral) and low <= value <= high):
            raise BadInput(f"{name} must be a whole number from {low} to {high:,}, not {value}")


def _require_unused(folder: Path) -> None:
    runs.require_unused(folder)
    for name in (FITTED, HELD_BACK, NETWORK):
        require_new(folder / name)


def _gather(source: Source, task: str | Task | None, seed: int) -> tuple[Examples, Task | None]:
    """The examples, and the task that can judge a discovered table, if there is one."""
    is_name = isinstance(source, str) and (split_source(source) or source.isalnum())
    if isinstance(source, Task) or (is_name and not Path(str(source)).is_file()):
        if task is not None:
            raise BadInput("--task says what a file of examples is about; this is a task already")
        chosen = get_task(source if isinstance(source, Task) else str(source))
        return draw_examples(chosen, seed), chosen if _takes_any_agent(chosen) else None
    if isinstance(source, str | os.PathLike):
        examples = read_examples(source)
    else:
        examples = Examples(source.items() if isinstance(source, Mapping) else source)
    if task is None:
        return examples, None
    if not _takes_any_agent(chosen := get_task(task)):
        raise BadInput(f"{chosen.name} has no specification to prove a discovered table against")
    for text, output in examples.pairs:
        if (answer := chosen.answer(chosen.parse(text))) != output:
            raise BadInput(
                f"the examples say that {excerpt(text)} gives {excerpt(output)}, "
                f"but {chosen.name} says {excerpt(answer)}"
            )
    return examples, chosen


def _takes_any_agent(task: Task) -> bool:
    """A task with only an expert looks for the answer where that expert leaves it."""
    return not task.has_expert or task.specification() is not None


def _search(
    examples: Examples, seconds: float, seed: int, states: int, jobs: int | None, progress: bool
) -> Found:
    if progress:
        print(f"searching with {len(examples):,} examples; Ctrl-C keeps the best", file=sys.stderr)
    layout = "{desc}: {bar} {n:.0f} of {total:g} s{postfix}"
    with progress_bar(progress, total=seconds, desc="searching", bar_format=layout) as bar:

        def report(spent: float, attempts: int, right: float) -> None:
            bar.set_postfix_str(f"{attempts:,} attempts, the best {right:.0%} right", refresh=False)
            bar.update(min(spent, seconds) - bar.n)

        return search(examples, seconds, seed, states, jobs, report=report)


def _save(
    folder: Path, found: Found, examples: Examples, task: Task | None, seed: int
) -> SavedModel:
    """Write the table and its one-hot network. `config.json` comes last."""
    symbols = found.table.symbols + examples.symbols + (task.grid_symbols if task else "")
    table = AgentTable(found.table.rows, alphabet(symbols))
    write_table(table, folder / runs.TABLE)
    write_atomic(folder / runs.WEIGHTS, safetensors.numpy.save(weights_of(table)))
    name = (task.source or (task.name if task.is_ours else None)) if task else None
    made = {"seed": int(seed), "examples": len(examples), "found": found.complete}
    runs.write_config(folder, name, table.symbols, hidden=len(table.states), discovered=made)
    model = load_model(folder)
    model.task = task
    return model


def _train(
    model: SavedModel, table: AgentTable, examples: Examples, seed: int, progress: bool
) -> "TrainResult":
    from dfst_lib.api.training import train  # loads torch

    if model.task:
        teacher = model.task.taught_by(table)
    else:
        inputs = [text for text, _ in examples.pairs[:TRAINING_INPUTS]]
        teacher = TableTask(table, inputs).on_every_walk()
    run = train(teacher, model.folder / NETWORK, controller="softmax", seed=seed, progress=progress)
    run.model.config["discovered"] = model.config["discovered"]  # so that it answers as the table
    write_json(run.folder / runs.CONFIG, run.model.config)
    return run
