"""Voting, and pass@k."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from dfst_studies.serrm.arc.tasks import Tasks

#: For each task, for each of its test inputs, the guesses from best to worst.
Guesses = Mapping[str, Sequence[Sequence[np.ndarray]]]


def voted(grids: Iterable[np.ndarray]) -> list[np.ndarray]:
    """The different grids, the most frequent first. Of equals, the earlier comes first.

    >>> [grid.item() for grid in voted(np.array([[[3]], [[5]], [[4]], [[4]]]))]
    [4, 3, 5]
    """
    votes = Counter(tuple(map(tuple, grid.tolist())) for grid in grids if grid.size)
    return [np.array(rows, np.uint8) for rows, _ in votes.most_common()]


def ranks(tasks: Tasks, guesses: Guesses) -> dict[str, list[int]]:
    """For each test input with a known answer, its place among the guesses, from 1; 0 if absent."""

    def rank(answer: np.ndarray, grids: Sequence[np.ndarray]) -> int:
        return next((n for n, grid in enumerate(grids, 1) if np.array_equal(grid, answer)), 0)

    return {
        name: [rank(*pair) for pair in zip(task.answers, guesses[name], strict=True)]
        for name, task in tasks.items()
        if task.answers
    }


def task_scores(places: Mapping[str, Sequence[int]], attempts: int = 2) -> list[float]:
    """For each task, the share of its test inputs that one of the first `attempts` gets right."""
    return [float(np.mean([0 < place <= attempts for place in task])) for task in places.values()]


def pass_at(places: Mapping[str, Sequence[int]], attempts: int = 2) -> float:
    """Averaged within tasks, then across them.

    >>> pass_at({"a": [2], "b": [1, 3], "c": [0]})
    0.5
    """
    return float(np.mean(task_scores(places, attempts)))


def cells_right(tasks: Tasks, guesses: Guesses) -> float:
    """The first guess's share of right cells, none if its shape is wrong; averaged as pass@k is."""

    def share(answer: np.ndarray, grids: Sequence[np.ndarray]) -> float:
        return float((grids[0] == answer).mean()) if grids and grids[0].shape == answer.shape else 0

    known = {name: task.answers for name, task in tasks.items() if task.answers}
    means = [np.mean(list(map(share, answers, guesses[name]))) for name, answers in known.items()]
    return round(float(np.mean(means)), 4)


def copied(tasks: Tasks) -> Guesses:
    """The baseline: each test input as its own answer."""
    return {name: [[question] for question in task.questions] for name, task in tasks.items()}
