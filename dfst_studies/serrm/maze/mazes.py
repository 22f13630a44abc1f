"""Mazes in the style of Maze-Hard: a seeded generator, and the check of an answer."""

from typing import NamedTuple

import numpy as np
from numba import njit

from dfst_lib.errors import BadInput

#: A cell holds the index of its character. Index 0 is the paper's padding, which no maze uses.
SYMBOLS = "_# SGo"
WALL, FREE, START, GOAL, PATH = range(1, 6)
SMALLEST, LARGEST = 6, 30
WALL_SHARE = 0.3, 0.45  # Maze-Hard's mazes have about this range
MOVES = (-1, 0), (1, 0), (0, -1), (0, 1)
PARTS = "training", "validation", "test"


class Mazes(NamedTuple):
    """Both are `[maze, row, column]`. An answer is its question with one shortest path drawn in."""

    questions: np.ndarray
    answers: np.ndarray

    def part(self, chosen: slice | np.ndarray) -> "Mazes":
        return Mazes(self.questions[chosen], self.answers[chosen])

    @property
    def moves(self) -> np.ndarray:
        return (self.answers == PATH).sum((1, 2)) + 1


@njit(cache=True)
def distances(passable: np.ndarray, row: int, column: int) -> np.ndarray:
    """The fewest moves from one cell to each other, or −1 where there is no way."""
    height, width = passable.shape
    found = np.full((height, width), -1)
    found[row, column], queue = 0, [(row, column)]
    for row, column in queue:
        for down, right in MOVES:
            r, c = row + down, column + right
            if 0 <= r < height and 0 <= c < width and passable[r, c] and found[r, c] < 0:
                found[r, c] = found[row, column] + 1
                queue.append((r, c))
    return found


@njit(cache=True)
def _draw(answer: np.ndarray, rng: np.random.Generator) -> None:
    size = len(answer)
    while True:
        free = rng.random((size, size)) > rng.uniform(*WALL_SHARE)
        goal = rng.integers(0, size), rng.integers(0, size)
        free[goal] = True
        left = distances(free, *goal)
        if left.max() >= 2 * size:
            break
    far = np.flatnonzero(left >= 2 * size)
    start = row, column = divmod(far[rng.integers(0, len(far))], size)
    answer[:] = np.where(free, FREE, WALL)
    while left[row, column]:
        for down, right in MOVES:
            r, c = row + down, column + right
            if 0 <= r < size and 0 <= c < size and left[r, c] == left[row, column] - 1:
                row, column, answer[r, c] = r, c, PATH
                break
    answer[start], answer[goal] = START, GOAL


def generate(count: int, size: int, seed: int = 0, part: str = "training") -> Mazes:
    """Random walls, with the start at least 2 × `size` moves from the goal.

    Of several shortest paths the answer takes the one that prefers up, down, left, then right.
    Each of the `PARTS` has its own random stream.
    """
    if not SMALLEST <= size <= LARGEST:
        raise BadInput(f"a maze's size must be from {SMALLEST} to {LARGEST}, not {size}")
    rng = np.random.default_rng([seed, size, PARTS.index(part)])
    answers = np.empty((count, size, size), np.uint8)
    _fill(answers, rng)
    return Mazes(without_path(answers), answers)


@njit(cache=True)
def _fill(answers: np.ndarray, rng: np.random.Generator) -> None:
    for answer in answers:
        _draw(answer, rng)


def without_path(grids: np.ndarray) -> np.ndarray:
    return np.where(grids == PATH, FREE, grids).astype(np.uint8)


def unseen(mazes: Mazes, *others: Mazes) -> Mazes:
    """Those of `mazes` whose walls are in none of the `others`."""
    seen = {walls.tobytes() for other in others for walls in other.questions == WALL}
    return mazes.part(np.array([w.tobytes() not in seen for w in mazes.questions == WALL]))


def fault(question: np.ndarray, answer: np.ndarray) -> str | None:
    """Why `answer` is not `question` with a shortest path drawn in and nothing else; or None."""
    if not np.array_equal(without_path(answer), question):
        return "changed maze"
    (start,), (goal,) = np.argwhere(question == START), np.argwhere(question == GOAL)
    along = distances((answer == PATH) | (answer == GOAL), *start)[*goal]
    if along < 0:
        return "broken path"
    if along > distances(question != WALL, *start)[*goal]:
        return "longer path"
    return "stray marks" if (answer == PATH).sum() >= along else None


def score(mazes: Mazes, answers: np.ndarray) -> dict[str, int | dict[str, int]]:
    """How many `answers` match the reference exactly, and how many are any valid shortest path."""
    faults = [fault(*pair) for pair in zip(mazes.questions, answers, strict=True)]
    return {
        "mazes": len(answers),
        "exact": int((answers == mazes.answers).all((1, 2)).sum()),
        "valid": faults.count(None),
        "faults": {name: faults.count(name) for name in sorted(filter(None, set(faults)))},
    }
