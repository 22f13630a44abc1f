"""Test a model at growing lengths."""

from dfst_lib.errors import BadInput
from dfst_lib.learn.generalisation import Generalisation, length_generalisation
from dfst_lib.storage.saved_model import Model, load_model
from dfst_lib.tasks import Task, get_task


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
    return length_generalisation(saved.network, chosen, eval_digits, split, jobs, progress, device)
