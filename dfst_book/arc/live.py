"""From the chapter's parameters to its live run on ARC-style tasks."""

from typing import Any

from dfst_book.arc.report import solved
from dfst_book.page import Text
from dfst_studies.serrm.arc.made import made_tasks
from dfst_studies.serrm.arc.profiles import LIVE, QUICK_TASKS
from dfst_studies.serrm.arc.scoring import Guesses, copied, ranks
from dfst_studies.serrm.arc.solver import Split, split
from dfst_studies.serrm.arc.tasks import Tasks, read_tasks
from dfst_studies.serrm.plan import Plan


def prepare(asked: dict[str, Any]) -> tuple[Plan, Split, int]:
    """The plan, those of the tasks that fit the profile's canvas, and the side that they need."""
    plan, largest = LIVE[asked.get("profile", "quick")]
    own = asked.get("tasks")
    tasks = read_tasks(str(own)) if own else made_tasks(QUICK_TASKS, asked.get("seed", 0))
    chosen = split({}, tasks, largest, held=0)
    side = max(task.side for task in chosen.test.values())
    return plan.lasting(asked.get("steps", plan.recipe.steps)), chosen, side


def verdict(tasks: Tasks, guesses: Guesses) -> Text:
    model, copy = ({"ranks": ranks(tasks, each)} for each in (guesses, copied(tasks)))
    if not model["ranks"]:
        return Text("These tasks come without answers, so the guesses are not scored.")
    return Text(f"By pass@2 it solves {solved(model)}; copying the input solves {solved(copy)}.")
