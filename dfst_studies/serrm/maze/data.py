"""Mazes in the style of Maze-Hard: a seeded generator, the check of an answer, and CSV files."""

import csv
import math
from pathlib import Path
from typing import NamedTuple, TypedDict

import numpy as np
from numba import njit

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike, read_lines

#: A cell holds the index of its character. Index 0 is the paper's padding, which no maze uses.
SYMBOLS = "_# SGo"
WALL, FREE, START, GOAL, PATH = range(1, 6)
SMALLEST, LARGEST = 6, 30
WALL_SHARE = 0.3, 0.45  # Maze-Hard's mazes have about this range
MOVES = (-1, 0), (1, 0), (0, -1), (0, 1)
PARTS = "training", "validation", "test"
COLUMNS = "question", "answer"  # of a CSV file, with a character for each cell
DOWNLOAD = "run `dfst download maze --out DIR`, and pass `--data DIR`"


class Mazes(NamedTuple):
    """Arrays `[maze, row, column]`. An answer is its question with a shortest path drawn in."""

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
    """Fill `answer` with a random maze and its shortest path."""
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
    for answer in answers:
        _draw(answer, rng)
    return Mazes(without_path(answers), answers)


def without_path(grids: np.ndarray) -> np.ndarray:
    """The questions of these answers."""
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


class Scores(TypedDict):
    """Counts of answers."""

    mazes: int
    exact: int  #: those that match the reference in every cell
    valid: int  #: those that are any shortest path
    faults: dict[str, int]  #: the others, by their `fault`


def score(mazes: Mazes, answers: np.ndarray) -> Scores:
    """Judge an answer to each maze."""
    faults = [fault(*pair) for pair in zip(mazes.questions, answers, strict=True)]
    return {
        "mazes": len(answers),
        "exact": int((answers == mazes.answers).all((1, 2)).sum()),
        "valid": faults.count(None),
        "faults": {name: faults.count(name) for name in sorted(filter(None, set(faults)))},
    }


def _grid(text: str, name: str, symbols: str) -> np.ndarray:
    if unknown := set(text) - set(symbols):
        raise BadInput(f"the {name} holds {excerpt(min(unknown))}, but only {symbols!r} are cells")
    size = math.isqrt(len(text))
    if size * size != len(text) or size > LARGEST:
        raise BadInput(
            f"the {name} has {len(text):,} cells, which is no square up to {LARGEST}×{LARGEST}; "
            "spaces are cells, so none may be trimmed or added"
        )
    if text.count("S") != 1 or text.count("G") != 1:
        raise BadInput(f"the {name} must have one S and one G")
    return np.array([SYMBOLS.index(cell) for cell in text], np.uint8).reshape(size, size)


def _maze(line: str, header: list[str], delimiter: str) -> tuple[np.ndarray, np.ndarray]:
    row = dict(zip(header, next(csv.reader([line], delimiter=delimiter)), strict=False))
    question = _grid(row.get("question", ""), "question", SYMBOLS[1:-1])
    answer = _grid(row.get("answer", ""), "answer", SYMBOLS[1:])
    if problem := fault(question, answer):
        raise BadInput(f"the answer is not a shortest path through the question ({problem})")
    return question, answer


def read_mazes(path: PathLike) -> Mazes:
    """A file's mazes, each checked. Other columns, and lines above the header, are skipped."""
    lines = iter(read_lines(path, strip=""))
    headers = (
        ([name.strip(' "').lower() for name in line.split(mark)], mark)
        for _, line in lines
        for mark in ",;\t|"
    )
    header, delimiter = next((h for h in headers if set(COLUMNS) <= set(h[0])), ([], ""))
    if not header:
        raise BadInput(f"{path} has no header with the columns question and answer")
    mazes: list[tuple[np.ndarray, np.ndarray]] = []
    for number, line in lines:
        if not line.strip(delimiter + ' "'):
            continue
        try:
            mazes.append(_maze(line, header, delimiter))
            if mazes[-1][0].shape != mazes[0][0].shape:
                raise BadInput("this maze is not of the same size as the first")
        except (BadInput, csv.Error) as error:
            raise BadInput(f"{path}, line {number}: {error}") from None
    if not mazes:
        raise BadInput(f"{path} holds no maze")
    return Mazes(*map(np.stack, zip(*mazes, strict=True)))


def hard_path(data: PathLike | None, part: str) -> Path:
    """The file of Maze-Hard's "train" or "test" part, in a folder that `dfst download` filled."""
    if data is None:
        raise BadInput(f"this needs Maze-Hard: {DOWNLOAD}")
    name = f"maze_30x30_hard_{part}.csv"
    for folder in (Path(data, "maze"), Path(data)):
        for path in (folder / f"{name}.gz", folder / name, folder / f"{part}.csv"):
            if path.is_file():
                return path
    raise BadInput(f"the data folder has no maze/{name}.gz: {DOWNLOAD}")


def maze_hard(data: PathLike | None, part: str) -> Mazes:
    """The mazes of Maze-Hard's "train" or "test" part."""
    return read_mazes(hard_path(data, part))
