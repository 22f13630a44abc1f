"""From the chapter's parameters to its live run on mazes."""

from typing import Any

from dfst_studies.serrm.maze.mazes import Mazes
from dfst_studies.serrm.maze.profiles import LIVE
from dfst_studies.serrm.maze.study import generated
from dfst_studies.serrm.plan import Plan


def prepare(asked: dict[str, Any]) -> tuple[Plan, Mazes, Mazes]:
    """The plan, and the training and test mazes."""
    plan, amounts = LIVE[asked.get("profile", "quick")]
    amounts = amounts._replace(size=asked.get("size", amounts.size))
    training, _, test = generated(amounts, asked.get("seed", 0))
    return plan.lasting(asked.get("steps", plan.recipe.steps)), training, test
