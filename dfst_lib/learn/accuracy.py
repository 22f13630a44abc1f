"""Which of some inputs a model gets right, and how sure that makes us of its accuracy."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from dfst_lib.errors import DFSTError
from dfst_lib.grid.run import Run
from dfst_lib.learn.generalisation import find_mistakes
from dfst_lib.learn.interval import wilson
from dfst_lib.model.controller import Controller
from dfst_lib.tasks.base import Task

Marks = NDArray[np.bool_]
#: Which of some inputs, all of one length, a model gets right.
Judge = Callable[[Sequence[str]], Marks]


def judge_by_steps(network: Controller, task: Task, jobs: int | None = None) -> Judge:
    """The network is right on an input if its every action is the expert's."""

    def judge(texts: Sequence[str]) -> Marks:
        mistakes = find_mistakes(network, task, list(dict.fromkeys(texts)), jobs)
        wrong = {mistake.input for mistake in mistakes}
        return np.array([text not in wrong for text in texts], dtype=np.bool_)

    return judge


def judge_by_answer(start: Callable[[str], Run], task: Task) -> Judge:
    """The agent that `start` sets on an input works alone, and only its answer counts."""

    def is_right(text: str) -> bool:
        run, answer = start(text), task.answer(text)
        try:
            return task.read_answer(str(run.finish(task.step_limit(text)))) == answer
        except DFSTError:  # it got stuck, did not halt, or left no answer
            return False

    return lambda texts: np.array([is_right(text) for text in texts], dtype=np.bool_)


def accuracy(right: int, total: int, at_random: bool) -> dict[str, float]:
    """The share that is right, and its interval. That has no width unless the inputs were drawn."""
    low, high = wilson(right, total) if at_random else (right / total, right / total)
    return {"accuracy": right / total, "low": low, "high": high}
