"""Fetch the public data sets from their origins. The project carries none of them."""

import gzip
import hashlib
import json
import re
import tarfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pooch

from dfst_lib.errors import BadInput, DFSTError, excerpt
from dfst_lib.extras import require
from dfst_lib.files import PathLike, read_text, write_atomic
from dfst_lib.progress import progress_bar
from dfst_studies.serrm.sudoku.reading import SYMBOLS, parse_puzzles

GITHUB = "https://github.com"
#: By side, the percentages of givens that we use. Sparser instances seldom have one solution.
LLOYD_GIVENS = {16: range(50, 71), 25: range(55, 71)}


def _every_tenth(original: str) -> str:
    lines = [line for line in read_text(original).splitlines() if line and line[0] != "#"]
    return "".join(f"{line}\n" for line in lines[::10])


def _lloyd(side: int, archive: str) -> str:
    """The repository's instances of one size that have exactly one solution, each beside it."""
    from dfst_studies.serrm.sudoku.data import is_only_solution, solution_of

    rows, named = {}, re.compile(rf".*/instances/general/(inst{side}x{side}_(\d+)_(\d+))\.txt")
    with tarfile.open(archive) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            found, file = named.fullmatch(member.name), files.extractfile(member)
            if found and file and int(found[2]) in LLOYD_GIVENS[side]:
                grid = parse_puzzles(file.read().decode().replace("\r", ""), found[1])[0].grid
                if is_only_solution(grid, solution := solution_of(grid)):
                    spelt = ("".join(f".{SYMBOLS}"[v] for v in g.flat) for g in (grid, solution))
                    rows[int(found[2]), int(found[3])] = ",".join([found[1], *spelt])
    return "\n".join(["name,puzzle,solution", *(rows[key] for key in sorted(rows)), ""])


def _mazes(*arrays: str) -> str:
    """A CSV file, from the arrays of token numbers in which HRM keeps questions and answers."""
    tokens = [np.load(array, allow_pickle=False) for array in arrays]
    if any(part.ndim != 2 or part.min() < 1 or part.max() > 5 for part in tokens):
        raise BadInput("its arrays are not rows of tokens from 1 to 5")
    rows = zip(*(map("".join, np.array([*"?# SGo"])[part]) for part in tokens), strict=True)
    return "\n".join(["question,answer", *map(",".join, rows), ""])


class Origin(NamedTuple):
    """One of our files, and where it comes from."""

    name: str  #: in the data folder
    paths: list[str]  #: on GitHub, each with its commit
    convert: Callable[..., str] = read_text  #: makes our text from the downloaded files


_FOUR = "Black-Phoenix/4x4-Sudoku-Dataset/raw/49a5f5e/4x4_sudoku_unique_solution.csv"
_TDOKU = "balmerdx/sudoku_pytorch/raw/9c4391b/data"
_SIXTEEN = "goomii17/16X16-Sudoku-Dataset/raw/2edfbc4/16x16Dataset.csv"
_LLOYD = "huwlloyd-mmu/sudoku_acs/archive/5181658.tar.gz"
_MAZES = "satwikshirsat04/HRM-CPU/raw/8eae520/data/maze-30x30-hard-1k"
ORIGINS = {
    "sudoku": [
        Origin("4x4_blackphoenix.tsv", [_FOUR]),
        Origin("9x9_magictour_top1465.txt", [f"{_TDOKU}/puzzles3_magictour_top1465"]),
        Origin("9x9_forum_hardest_1106.txt", [f"{_TDOKU}/puzzles6_forum_hardest_1106"]),
        Origin(
            "9x9_forum_hardest_1905_sample.txt.gz",
            [f"{_TDOKU}/puzzles5_forum_hardest_1905_11+"],
            _every_tenth,
        ),
        Origin("9x9_17clue_sample.txt.gz", [f"{_TDOKU}/puzzles2_17_clue"], _every_tenth),
        Origin("16x16_goomii17.csv.gz", [_SIXTEEN]),
        Origin("16x16_lloyd_unique.csv", [_LLOYD], partial(_lloyd, 16)),
        Origin("25x25_lloyd_unique.csv", [_LLOYD], partial(_lloyd, 25)),
    ],
    "maze": [
        Origin(
            f"maze_30x30_hard_{part}.csv.gz",
            [f"{_MAZES}/{part}/all__{array}.npy" for array in ("inputs", "labels")],
            _mazes,
        )
        for part in ("train", "test")
    ],
    "arc": [
        Origin(f"{name}.gz", [f"ml-jku/SE-RRM/raw/59ff163/kaggle/combined/{name}"])
        for part in ("training", "evaluation", "training2", "evaluation2", "concept")
        for name in (f"arc-agi_{part}_challenges.json", f"arc-agi_{part}_solutions.json")
    ],
}
#: For each set, the `contents_digest` of the copy on which the book's figures were measured.
MEASURED = {"sudoku": "c73955646a822476", "maze": "295c218af23d3461", "arc": "3f1d548fe794d117"}


def _fetch(address: str, cache: Path) -> str:
    pooch.get_logger().setLevel("WARNING")
    try:
        return pooch.retrieve(address, known_hash=None, path=cache)  # the whole set has a digest
    except OSError as error:
        raise DFSTError(f"cannot download {address}: {error}") from None


def _contents(kind: str, text: str, name: str) -> object:
    """What a file says, however it is laid out."""
    if kind == "sudoku":
        return [puzzle.grid.tolist() for puzzle in parse_puzzles(text, name)]
    if kind != "arc":
        return text.splitlines()
    with suppress(json.JSONDecodeError):
        tasks = json.loads(text)
        if isinstance(tasks, dict) and all(isinstance(t, dict | list) for t in tasks.values()):
            return tasks
    raise BadInput(f"{name} holds no ARC tasks")


def contents_digest(kind: str, folder: Path, fallback: Path | None = None) -> str:
    """A digest of a set's files in `folder`. Those that it lacks are read from `fallback`."""
    paths = [folder / origin.name for origin in ORIGINS[kind]]
    paths = [fallback / path.name if fallback and not path.exists() else path for path in paths]
    try:
        contents = [_contents(kind, read_text(path), str(path)) for path in paths]
    except BadInput as error:
        raise BadInput(f"{error}; delete that file, and download it again") from None
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()[:16]


def download(
    name: str = "all", out: PathLike = "data", *, mirror: str = GITHUB, progress: bool = False
) -> list[Path]:
    """Fill `out` with the set "sudoku", "maze" or "arc", or with all, and return the files.

    Files that are there already are kept. `mirror` is a site with GitHub's paths. A set that
    cannot be fetched, or differs from the one that the book measured, raises `DFSTError`, and none
    of it is kept.
    """
    if name not in (*ORIGINS, "all"):
        raise BadInput(f"unknown set {excerpt(name)}; choose from {', '.join(ORIGINS)}, all")
    if not mirror.startswith(("https://", "http://")):
        raise BadInput(f"the mirror must start with https:// or http://, not {excerpt(mirror)}")
    kinds = [*ORIGINS] if name == "all" else [name]
    if "sudoku" in kinds:  # one origin has no solutions, and its copy needs them
        require("downloading the Sudoku sets", "studies", "pysat")
    for kind in kinds:
        with TemporaryDirectory() as unchecked:
            _download_set(kind, Path(out, kind), Path(unchecked), mirror, progress)
    return [Path(out, kind, origin.name) for kind in kinds for origin in ORIGINS[kind]]


def _download_set(kind: str, folder: Path, unchecked: Path, mirror: str, progress: bool) -> None:
    """Nothing reaches `folder` until the whole set, in `unchecked`, has the right digest."""
    new = [origin for origin in ORIGINS[kind] if not (folder / origin.name).exists()]
    for origin in progress_bar(progress, iterable=new, desc=kind, unit="file"):
        addresses = [f"{mirror.rstrip('/')}/{path}" for path in origin.paths]
        try:
            text = origin.convert(*(_fetch(address, unchecked) for address in addresses))
            _contents(kind, text, "the file")
        except (ValueError, EOFError, tarfile.TarError) as error:
            raise DFSTError(f"{addresses[0]} is not the data set: {error}") from None
        data = gzip.compress(text.encode(), mtime=0) if origin.name.endswith(".gz") else text
        write_atomic(unchecked / origin.name, data)
    if contents_digest(kind, folder, unchecked) != MEASURED[kind]:
        old = len(new) < len(ORIGINS[kind])
        advice = f"move the files in {folder} away, and retry" if old else "try another --mirror"
        raise DFSTError(
            f"the {kind} set differs from the data behind the book's figures, so nothing new was "
            f"kept; {advice}"
        )
    for origin in new:
        write_atomic(folder / origin.name, (unchecked / origin.name).read_bytes())
