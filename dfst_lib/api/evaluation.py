"""Test a model at growing lengths."""

from collections.abc import Sequence
from contextlib import suppress

from dfst_lib.errors import BadInput
from dfst_lib.grid.following import rules_along
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.trace import Trace
from dfst_lib.learn.accuracy import judge_by_answer
from dfst_lib.learn.generalisation import (
    Generalisation,
    Mistake,
    climb,
    length_generalisation,
    random_inputs,
)
from dfst_lib.model.controller import Controller
from dfst_lib.storage.saved_model import Model, SavedModel, load_model
from dfst_lib.tasks import Task, get_task

TELLING_TRACES = 100  # of a run's training traces, which begin with those that show every rule


def evaluate(
    model: Model,
    eval_digits: int | None = None,
    *,
    task: str | Task | None = None,
    split: str = "test",
    jobs: int | None = None,
    progress: bool = False,
    device: str = "cpu",
) -> Generalisation:
    """Find the longest inputs on which a model still acts as the expert at every step.

    A model that did not learn from that expert, such as a discovered table, works alone, and only
    its answers count.

    Args:
        model: Anything that `load_model` opens.
        eval_digits: The longest size to test; by default the task's `eval_size`.
        task: The task to test on, if not the model's own. A network in memory needs one.
        split: "test" or "validation", which have different random inputs.
        jobs: Threads; by default one for each core.
        progress: Show a bar on standard error.
        device: "cpu" or "cuda", for a linear DFST. Any other network runs where its weights are.

    Returns:
        The sizes reached with and without the task's hard inputs, and the first mistake.

    Raises:
        BadInput: If the model has no task that can make longer inputs, or an argument is faulty.
    """
    saved = load_model(model)
    chosen = saved.task if task is None else get_task(task)
    if chosen is None or not chosen.can_sample:
        raise BadInput(f"{saved.label} has no task that makes longer inputs; name one with --task")
    require_readable(saved, chosen, saved.label)
    if copies_expert(saved, chosen) or (isinstance(model, Controller) and chosen.has_expert):
        options = eval_digits, split, jobs, progress, device
        return length_generalisation(saved.network, chosen, *options)
    judge = judge_by_answer(saved.start, chosen)

    def find(inputs: Sequence[str]) -> Mistake | None:
        return next((Mistake(text, None) for text in inputs if not judge([text])[0]), None)

    return climb(find, chosen, eval_digits, split, progress)


def require_readable(saved: SavedModel, task: Task, name: str) -> None:
    """Refuse a model that does not know the symbols of the task's inputs."""
    symbols, inputs = saved.config["symbols"], random_inputs(task, task.train_size, "test", 100)
    if unknown := set("".join(inputs)) - {*symbols, *"/_"}:
        raise BadInput(
            f"{name} knows the symbols {''.join(symbols)}, "
            f"but the inputs of {task.name} have {min(unknown)!r}"
        )


def copies_expert(saved: SavedModel, task: Task) -> bool:
    """Whether a model learned from the task's expert. With no traces to tell by, a network did."""
    if not task.has_expert:
        return False
    with suppress(BadInput):
        return all(_makes(task.table, trace) for trace in saved.traces()[:TELLING_TRACES])
    return not saved.table


def _makes(expert: AgentTable, trace: Trace) -> bool:
    """Whether the expert, on reading what the trace reads, acts as it does."""
    actions = [(rule.write, rule.move) for rule in rules_along(expert, trace.read)]
    return actions == list(zip(trace.write, trace.move, strict=True))
