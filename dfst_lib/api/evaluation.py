"""Test a stored model at growing lengths."""

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike
from dfst_lib.learn.generalisation import Generalisation, length_generalisation
from dfst_lib.records.run_folder import SavedModel, load_model
from dfst_lib.tasks import Task, get_task


def evaluate(
    model: PathLike | SavedModel,
    eval_digits: int | None = None,
    *,
    task: str | Task | None = None,
    split: str = "test",
    jobs: int | None = None,
    progress: bool = False,
    device: str = "cpu",
) -> Generalisation:
    """The model's PLG and RLG, up to `eval_digits`, on `jobs` threads (by default, every core)."""
    saved = load_model(model)
    chosen = saved.task if task is None else get_task(task)
    if chosen is None or not chosen.can_sample:
        raise BadInput(f"{saved.folder} has no task that makes longer inputs; name one with --task")
    return length_generalisation(saved.network, chosen, eval_digits, split, jobs, progress, device)
