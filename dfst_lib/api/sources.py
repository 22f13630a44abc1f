"""The three things that a network can learn from: a task, a table with inputs, or traces."""

from pathlib import Path

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, require_new, write_atomic
from dfst_lib.grid.table_csv import write_table
from dfst_lib.grid.trace import check_consistent, read_traces, write_traces
from dfst_lib.learn.config import checked
from dfst_lib.learn.data import CANDIDATES, Dataset, covering_inputs, expert_traces, training_inputs
from dfst_lib.learn.walks import RunsAndWalks, random_walks, walks
from dfst_lib.machines.machine import Machine
from dfst_lib.storage.run_folder import EXPERT, INPUTS, MACHINE
from dfst_lib.tasks import Task, get_task
from dfst_lib.tasks.user import TableTask, agent_task

RANDOM_WALKS_PER_RULE = 20


def choose_task(
    task: str | Task | None, agent: PathLike | None, inputs: PathLike | None
) -> Task | None:
    """The task that was named, or that was given as a table and its inputs."""
    if (agent is None) != (inputs is None):
        raise BadInput("--agent and --inputs go together: a table, and a file of inputs for it")
    if agent is None or inputs is None:
        return None if task is None else get_task(task)
    if task is not None:
        raise BadInput("give either a task or --agent, not both")
    return agent_task(agent, inputs)


def refuse_sampling(task: Task | None, **given: object) -> None:
    """Refuse any of these arguments that is set, unless the task can draw inputs of its own."""
    if not (task and task.can_sample) and (name := next(filter(given.get, given), None)):
        raise BadInput(f"{name} has no meaning when the inputs or traces come from a file")


def task_dataset(
    task: Task,
    samples: int | None = None,
    max_digits: int | None = None,
    sampler: str = "curated",
    seed: int = 0,
    at_random: bool = False,
) -> Dataset:
    """The training set for these settings. `at_random` says how any walks in it are chosen."""
    expert = task.table  # a task with none is refused before any input is drawn
    if isinstance(task, TableTask):
        inputs = task.inputs
    else:
        samples = task.samples if samples is None else samples
        max_digits = task.train_size if max_digits is None else max_digits
        settings = {"samples": samples, "max_digits": max_digits, "sampler": sampler, "seed": seed}
        for name, value in settings.items():
            checked(name, value)
        inputs = training_inputs(task, samples, max_digits, seed, sampler)
    if not task.shows_walks:
        return expert_traces(expert, inputs)
    count = RANDOM_WALKS_PER_RULE * len(expert.rules)
    shown = random_walks(expert, count, seed) if at_random else walks(expert)
    return RunsAndWalks(expert, inputs, shown)


def file_dataset(path: PathLike, symbols: str | None = None) -> Dataset:
    """The traces in a file, if one agent can have made them all."""
    found = read_traces(path)
    try:
        data = Dataset(found, symbols)
        check_consistent(found)
        return data
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from None


def store_task(folder: Path, task: Task | None) -> str | None:
    """How `config.json` names the task. One that has no name to go by is saved as a table."""
    if task and task.taught and (task.source or task.is_ours):
        write_table(task.table, folder / EXPERT)
    if task is None or task.source:
        return task.source if task else None
    if not isinstance(task, TableTask) and task.is_ours:
        return task.name
    write_table(task.table, folder / EXPERT)
    if isinstance(task, TableTask) and isinstance(task.agent, Machine) and task.agent.source:
        write_atomic(folder / MACHINE, task.agent.source)
    inputs = task.inputs if isinstance(task, TableTask) else cover(task)
    write_atomic(folder / INPUTS, "".join(f"{text}\n" for text in inputs))
    return "agent"


def traces(
    task: str | Task | None = None,
    out: PathLike | None = None,
    *,
    agent: PathLike | None = None,
    inputs: PathLike | None = None,
    samples: int | None = None,
    max_digits: int | None = None,
    sampler: str = "curated",
    seed: int = 0,
) -> Dataset:
    """An expert's traces, as `train` would make them from the same arguments.

    With `out`, also write them to that new `.jsonl` file. The result has the `traces`, their
    `inputs`, and their `coverage` of the rules. Raises `BadInput` for a faulty argument or expert.
    """
    if (chosen := choose_task(task, agent, inputs)) is None:
        raise BadInput("name a task, or give --agent and --inputs")
    refuse_sampling(chosen, samples=samples, max_digits=max_digits, sampler=sampler != "curated")
    require_new(out, ".jsonl", ".ndjson", ".txt", ".json")
    data = task_dataset(chosen, samples, max_digits, sampler, seed)
    if out is not None:
        write_traces(data.traces, out)
    return data


def cover(
    task: str | Task | None = None,
    *,
    agent: PathLike | None = None,
    inputs: PathLike | None = None,
    max_digits: int | None = None,
    seed: int = 0,
) -> list[str]:
    """A small set of inputs that fires every rule that any of the candidates is seen to fire.

    The candidates are `inputs`, or some thousands of the task's own. The arguments are as for
    `train`. Raises `BadInput` for a faulty argument or expert.
    """
    if (chosen := choose_task(task, agent, inputs)) is None:
        raise BadInput("name a task, or give --agent and --inputs")
    refuse_sampling(chosen, max_digits=max_digits)
    data = task_dataset(chosen, CANDIDATES, max_digits, "curated", seed)
    return covering_inputs(chosen.table, data.inputs)
