"""Read mazes in Maze-Hard's form: CSV with a `question` and an `answer`, a character a cell."""

import csv
import math
from pathlib import Path

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.files import PathLike, read_lines
from dfst_studies.serrm.maze.mazes import LARGEST, SYMBOLS, Mazes, fault

COLUMNS = "question", "answer"
DOWNLOAD = "run `dfst download maze --out DIR`, and pass `--data DIR`"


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
    return read_mazes(hard_path(data, part))
