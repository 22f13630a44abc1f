"""ARC tasks: their files, small generated ones, and their grids as the network sees them."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike, read_json

COLOURS, LARGEST = 10, 30
SUFFIXES = ".json", ".json.gz"
DOWNLOAD = "run `dfst download arc --out DIR`, and pass `--data DIR`"


class Task(NamedTuple):
    """Some pairs of input and output that show a rule, and the test inputs to apply it to."""

    demonstrations: list[tuple[np.ndarray, np.ndarray]]
    questions: list[np.ndarray]
    answers: list[np.ndarray] | None  #: None where the file withholds them

    @property
    def test_pairs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return list(zip(self.questions, self.answers, strict=True)) if self.answers else []

    @property
    def side(self) -> int:
        """The smallest canvas that holds all its grids."""
        shown = [grid for pair in self.demonstrations for grid in pair]
        return max(max(grid.shape) for grid in (*shown, *self.questions, *(self.answers or ())))


Tasks = dict[str, Task]


def _grid(rows: Any, place: str) -> np.ndarray:
    if not (isinstance(rows, list) and rows and all(isinstance(r, list) and r for r in rows)):
        raise BadInput(f"{place} is missing, or is not a list of rows")
    if max(len(rows), len(rows[0])) > LARGEST:
        raise BadInput(f"{place} is larger than the limit of {LARGEST}×{LARGEST}")
    if any(len(row) != len(rows[0]) for row in rows):
        raise BadInput(f"{place} has rows of different lengths")
    for row in rows:
        for cell in row:
            if type(cell) not in (int, float) or cell not in range(COLOURS):
                raise BadInput(
                    f"{place} holds {excerpt(json.dumps(cell))}, not a number from 0 to 9"
                )
    return np.array(rows, np.uint8)


def _task(value: Any, solutions: Any, place: str) -> Task:
    def grids(part: str, side: str) -> list[np.ndarray]:
        pairs = value.get(part) if isinstance(value, dict) else None
        if not (isinstance(pairs, list) and pairs and all(isinstance(p, dict) for p in pairs)):
            raise BadInput(f'{place} needs "{part}": a list of pairs of "input" and "output"')
        return [_grid(p.get(side), f"{place}: {part} {side} {n}") for n, p in enumerate(pairs, 1)]

    shown = list(zip(grids("train", "input"), grids("train", "output"), strict=True))
    questions, answers = grids("test", "input"), None
    if solutions is not None:
        if not isinstance(solutions, list) or len(solutions) != len(questions):
            raise BadInput(f"{place} needs {len(questions)} solutions, one for each test input")
        answers = [_grid(grid, f"{place}: solution {n}") for n, grid in enumerate(solutions, 1)]
    elif any("output" in pair for pair in value["test"]):
        answers = grids("test", "output")
    return Task(shown, questions, answers)


def _read_file(path: Path) -> Tasks:
    content = read_json(path)
    if "train" in content or "test" in content:
        name = path.name.removesuffix(".gz").removesuffix(".json")
        return {name: _task(content, None, str(path))}
    if "solutions" in path.name and "challenges" not in path.name:
        raise BadInput(f"{path} holds solutions alone; name the file of challenges beside it")
    stem = path.name.removesuffix(".gz").replace("challenges", "solutions")
    beside = [path.with_name(stem + end) for end in ("", ".gz") if "challenges" in path.name]
    solutions = next((read_json(file) for file in beside if file.is_file()), None)
    if solutions is not None and (missing := content.keys() - solutions.keys()):
        raise BadInput(f"the solutions beside {path} lack the task {excerpt(min(missing))}")
    return {
        name: _task(value, solutions and solutions[name], f"{path}, task {excerpt(name)}")
        for name, value in content.items()
    }


def read_tasks(path: PathLike) -> Tasks:
    """The tasks of a file, or of a folder and those below it, in order of name.

    Beside a file with `challenges` in its name, the one with `solutions` there is read too.
    """
    files = [Path(path)]
    if Path(path).is_dir():
        found = (file for file in Path(path).rglob("[!.]*") if file.name.lower().endswith(SUFFIXES))
        files = sorted(file for file in found if "solutions" not in file.name)
    tasks: Tasks = {}
    for file in files:
        more = _read_file(file)
        if twice := more.keys() & tasks.keys():
            raise BadInput(f"{file} repeats the task {excerpt(min(twice))}; name one set at a time")
        tasks |= more
    if not tasks:
        raise BadInput(f"{path} holds no ARC task")
    return dict(sorted(tasks.items()))


def set_path(data: PathLike | None, name: str) -> Path:
    """A set such as "evaluation2": a file that `dfst download` wrote, or a folder of that name."""
    if data is None:
        raise BadInput(f"this needs the ARC tasks: {DOWNLOAD}")
    stem = f"arc-agi_{name}_challenges"
    for folder in (Path(data, "arc"), Path(data)):
        for path in (*(folder / (stem + suffix) for suffix in SUFFIXES), folder / name):
            if path.exists():
                return path
    raise BadInput(f"the data folder has no arc/{stem}.json.gz: {DOWNLOAD}")


def read_set(data: PathLike | None, name: str) -> Tasks:
    """The tasks of a public set."""
    return read_tasks(set_path(data, name))


SIDE = 4  # of the generated tasks' canvas


def _moved_down(grid: np.ndarray, colour: int) -> np.ndarray:
    return np.pad(grid, ((1, 0), (0, 0)))[:-1]


#: Each makes the output from the input, in which 0 is the background, and the task's own colour.
RULES: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "paint": lambda grid, colour: np.where(grid > 0, colour, 0),
    "flood": lambda grid, colour: np.where(grid > 0, grid, colour),
    "invert": lambda grid, colour: np.where(grid > 0, 0, colour),
    "shift": _moved_down,
}


def made_tasks(count: int, seed: int = 0, demonstrations: int = 8) -> Tasks:
    """Tasks in ARC's style but far easier, so that everything runs offline. They are not ARC.

    The `RULES` take turns. No task's test input is among its demonstrations.
    """
    rng, tasks = np.random.default_rng(seed), {}
    for number in range(count):
        name = list(RULES)[number % len(RULES)]
        own, other = rng.choice(np.arange(1, COLOURS), 2, replace=False)
        pairs: list[tuple[np.ndarray, np.ndarray]] = []
        while len(pairs) <= demonstrations:
            shape = rng.integers(SIDE - 1, SIDE + 1, 2)
            grid = (other * (rng.random(shape) < 0.4)).astype(np.uint8)
            if grid.any() and not any(np.array_equal(grid, seen) for seen, _ in pairs):
                pairs.append((grid, RULES[name](grid, own).astype(np.uint8)))
        question, answer = pairs.pop()
        tasks[f"{name}-{number}"] = Task(pairs, [question], [answer])
    return tasks


#: The two special symbols. Colour c is the symbol c + SPECIAL.
PADDING, END, SPECIAL = 0, 1, 2
SYMBOLS = COLOURS + SPECIAL
ORIENTATIONS = 8


def oriented(grid: np.ndarray, orientation: int) -> np.ndarray:
    """Mirrored if `orientation` is 4 or more, then turned that many quarters."""
    return np.rot90(grid.T if orientation >= 4 else grid, orientation)


def restored(grid: np.ndarray, orientation: int) -> np.ndarray:
    """The inverse of `oriented`."""
    turned = np.rot90(grid, -orientation)
    return turned.T if orientation >= 4 else turned


def painted(grid: np.ndarray, side: int) -> np.ndarray:
    """The grid at the top left, with end markers below it and to its right where there is room."""
    canvas, (height, width) = np.full((side, side), PADDING, np.uint8), grid.shape
    canvas[:height, :width] = grid + SPECIAL
    canvas[height : height + 1, :width] = canvas[:height, width : width + 1] = END
    return canvas


def shifted(canvases: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each of `[canvas, row, column]` moved down and right by its two `offsets`."""
    count, side, _ = canvases.shape
    rows, columns = (np.arange(side) - offsets[..., None]).swapaxes(0, 1)
    rows, columns = rows[:, :, None], columns[:, None]
    moved = canvases[np.arange(count)[:, None, None], rows, columns]
    return np.where((rows < 0) | (columns < 0), PADDING, moved).astype(np.uint8)


def cropped(canvas: np.ndarray) -> np.ndarray:
    """The largest rectangle of colours at the top left. It may be empty.

    >>> cropped(painted(np.array([[0, 7]]), 3)).tolist()
    [[0, 7]]
    """
    widths = np.minimum.accumulate((canvas >= SPECIAL).cumprod(1).sum(1))
    last = int((widths * np.arange(1, len(canvas) + 1)).argmax())
    return canvas[: last + 1, : widths[last]] - SPECIAL
