"""Train a network on ARC tasks, let its eight orientations vote, and score the votes.

A task reaches the network through its embedding alone, so the demonstrations of the tasks that
will be scored are part of the training data. Their test pairs never are.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_studies.neural.loop import History
from dfst_studies.serrm.arc.data import (
    ORIENTATIONS,
    PADDING,
    Task,
    Tasks,
    cropped,
    oriented,
    painted,
    restored,
    shifted,
)
from dfst_studies.serrm.model import SERRM
from dfst_studies.serrm.train import GridPlan, predict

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
    """pass@k for k = `attempts`, averaged within each task and then across the tasks.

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


class Scores(TypedDict):
    """Some guesses' scores on some tasks."""

    ranks: dict[str, list[int]]  #: as the function `ranks` gives them
    cells: float  #: as `cells_right` gives it


def score(tasks: Tasks, guesses: Guesses) -> Scores:
    """Judge the guesses, on those tasks that have answers."""
    return {"ranks": ranks(tasks, guesses), "cells": cells_right(tasks, guesses)}


def copied(tasks: Tasks) -> Guesses:
    """The baseline: each test input as its own answer."""
    return {name: [[question] for question in task.questions] for name, task in tasks.items()}


UNSHIFTED = 0.25  # the share of training pairs left at the top left, where test inputs are


class Split(NamedTuple):
    """The tasks of a run. Training sees the demonstrations of all of them."""

    taught: Tasks  #: their test pairs are training data too
    validation: Tasks
    test: Tasks

    @property
    def tasks(self) -> Tasks:
        return self.taught | self.validation | self.test

    def pairs(self) -> Iterator[tuple[int, tuple[np.ndarray, np.ndarray]]]:
        """All that training sees, each with its task's number."""
        for number, (name, task) in enumerate(self.tasks.items()):
            more = task.test_pairs if name in self.taught else []
            yield from ((number, pair) for pair in task.demonstrations + more)


def _keys(pairs: list[tuple[np.ndarray, np.ndarray]]) -> set[str]:
    turns = range(ORIENTATIONS)
    return {str([oriented(grid, n).tolist() for grid in pair]) for pair in pairs for n in turns}


def split(training: Tasks, test: Tasks, side: int, held: int, extra: Tasks | None = None) -> Split:
    """Split the tasks that fit the canvas, holding out `held` of `training` for validation.

    A task is not trained on if it shares a name with a scored task, or holds a scored task's test
    pair in any orientation.
    """

    def fitting(tasks: Tasks) -> Tasks:
        return {name: task for name, task in tasks.items() if task.side <= side}

    pool, test = {n: task for n, task in fitting(training).items() if n not in test}, fitting(test)
    if not test:
        raise BadInput(f"none of the tasks to be scored fits {side}×{side}")
    chosen = np.random.default_rng(0).permutation(len(pool))[: min(held, len(pool) // 2)]
    validation = {name: pool[name] for number, name in enumerate(pool) if number in chosen}
    scored = validation | test
    secret = _keys([pair for task in scored.values() for pair in task.test_pairs])
    taught = {
        name: task
        for name, task in (pool | fitting(extra or {})).items()
        if name not in scored and not secret & _keys(task.demonstrations + task.test_pairs)
    }
    return Split(taught, validation, test)


class Examples:
    """Batches of training pairs, each in a random orientation and place."""

    def __init__(self, tasks: Split, side: int, batch: int) -> None:
        every = [(task, pair, n) for task, pair in tasks.pairs() for n in range(ORIENTATIONS)]
        turned = [[oriented(grid, n) for grid in pair] for _, pair, n in every]
        self.canvases = np.array([[painted(grid, side) for grid in pair] for pair in turned])
        self.room = side - np.array([np.maximum(x.shape, y.shape) for x, y in turned])
        self.rows = np.array([task * ORIENTATIONS + n for task, _, n in every])
        self.batch = batch

    def __call__(self, step: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        chosen = rng.integers(len(self.rows), size=self.batch)
        offsets = rng.integers(self.room[chosen] + 1) * (rng.random((self.batch, 1)) >= UNSHIFTED)
        return *(shifted(self.canvases[chosen, n], offsets) for n in (0, 1)), self.rows[chosen]


@dataclass(frozen=True)
class Solver:
    """A trained network, with all that it needs to answer its tasks."""

    model: SERRM
    names: list[str]  #: the tasks that it has embeddings for, in their order
    side: int
    steps: int

    def guesses(self, tasks: Tasks) -> Guesses:
        """For each test input, the answers in all orientations, turned back and voted on."""
        if unknown := tasks.keys() - set(self.names):
            raise BadInput(f"the model was not trained with the task {excerpt(min(unknown))}")
        turns = range(ORIENTATIONS)
        asked = [(name, grid) for name, task in tasks.items() for grid in task.questions]
        grids = np.array([painted(oriented(q, n), self.side) for _, q in asked for n in turns])
        rows = np.array([self.names.index(t) * ORIENTATIONS + n for t, _ in asked for n in turns])
        found = iter(
            predict(self.model, grids, [self.steps], rows, among=slice(PADDING + 1, None))[0]
        )
        return {
            name: [voted(restored(cropped(next(found)), n) for n in turns) for _ in task.questions]
            for name, task in tasks.items()
        }


def as_tests(tasks: Tasks) -> Tasks:
    """Each task's first demonstration as its test, to see whether training has fitted it."""
    first = {name: task.demonstrations[0] for name, task in tasks.items()}
    return {name: Task([], [question], [answer]) for name, (question, answer) in first.items()}


def learn(
    plan: GridPlan, tasks: Split, side: int, seed: int = 0, device: str = "cpu", **options: Any
) -> tuple[Solver, History]:
    """Train a new network. `options` go to `fit`; the history's curve scores the validation."""
    names = list(tasks.tasks)
    solver = Solver(plan.model(seed, len(names) * ORIENTATIONS), names, side, plan.test_steps)

    def validate(step: int) -> dict[str, Any]:
        found = score(tasks.validation, solver.guesses(tasks.validation))
        return {"pass@2": round(pass_at(found["ranks"]), 4), "cells": found["cells"]}

    options |= {"seed": seed, "watch": validate if tasks.validation else None}
    return solver, plan.train(solver.model, Examples(tasks, side, plan.batch), device, **options)
