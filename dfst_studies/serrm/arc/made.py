"""Small tasks in ARC's style, generated here so that everything runs offline. They are not ARC.

Each follows one of a few rules, and is far easier than a real task.
"""

from collections.abc import Callable

import numpy as np

from dfst_studies.serrm.arc.tasks import COLOURS, Task, Tasks

SIDE = 4


def _shifted(grid: np.ndarray, colour: int) -> np.ndarray:
    return np.pad(grid, ((1, 0), (0, 0)))[:-1]


#: Each makes the output from the input, in which 0 is the background, and the task's own colour.
RULES: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "paint": lambda grid, colour: np.where(grid > 0, colour, 0),
    "flood": lambda grid, colour: np.where(grid > 0, grid, colour),
    "invert": lambda grid, colour: np.where(grid > 0, 0, colour),
    "shift": _shifted,
}


def made_tasks(count: int, seed: int = 0, demonstrations: int = 8) -> Tasks:
    """The rules take turns. No task's test input is among its demonstrations."""
    rng, tasks = np.random.default_rng(seed), {}
    for number in range(count):
        name = list(RULES)[number % len(RULES)]
        own, other = rng.choice(np.arange(1, COLOURS), 2, replace=False)
        pairs: list[tuple[np.ndarray, np.ndarray]] = []
        while len(pairs) <= demonstrations:
            grid = (other * (rng.random(rng.integers(SIDE - 1, SIDE + 1, 2)) < 0.4)).astype(
                np.uint8
            )
            if grid.any() and not any(np.array_equal(grid, seen) for seen, _ in pairs):
                pairs.append((grid, RULES[name](grid, own).astype(np.uint8)))
        question, answer = pairs.pop()
        tasks[f"{name}-{number}"] = Task(pairs, [question], [answer])
    return tasks
