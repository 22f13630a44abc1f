"""Fetch the public data sets from their origins. The project carries none of them."""

import gzip
import hashlib
import io
import json
import re
import tarfile
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.request import urlopen

import numpy as np

from dfst_lib.errors import BadInput, DFSTError, excerpt
from dfst_lib.extras import require
from dfst_lib.files import MAX_TEXT_BYTES, PathLike, read_text, write_atomic
from dfst_lib.progress import progress_bar
from dfst_studies.serrm.sudoku.reading import SYMBOLS, parse_puzzles

#: By side, the percentages of givens that we use. Sparser instances seldom have one solution.
LLOYD_GIVENS = {16: range(50, 71), 25: range(55, 71)}


def _unchanged(original: bytes) -> str:
    return original.decode("utf-8-sig")


def _every_tenth(original: bytes) -> str:
    lines = [line for line in _unchanged(original).splitlines() if line and line[0] != "#"]
    return "".join(f"{line}\n" for line in lines[::10])


def _lloyd(side: int, archive: bytes) -> str:
    """The repository's instances of one size that have exactly one solution, each beside it."""
    require("sifting Lloyd's puzzles", "studies", "pysat")
    from dfst_studies.serrm.sudoku.data import is_only_solution, solution_of

    rows, named = {}, re.compile(rf".*/instances/general/(inst{side}x{side}_(\d+)_(\d+))\.txt")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        for member in files:
            match = named.fullmatch(member.name)
            if (
                match
                and int(match[2]) in LLOYD_GIVENS[side]
                and (file := files.extractfile(member))
            ):
                grid = parse_puzzles(_unchanged(file.read()), match[1])[0].grid
                if is_only_solution(grid, solution := solution_of(grid)):
                    spelt = ("".join(f".{SYMBOLS}"[v] for v in g.flat) for g in (grid, solution))
                    rows[int(match[2]), int(match[3])] = ",".join([match[1], *spelt])
    return "\n".join(["name,puzzle,solution", *(rows[key] for key in sorted(rows)), ""])


def _mazes(*arrays: bytes) -> str:
    """From the questions' and the answers' token numbers, as HRM stores them."""
    tokens = [np.load(io.BytesIO(array), allow_pickle=False) for array in arrays]
    if any(part.ndim != 2 or part.min() < 1 or part.max() > 5 for part in tokens):
        raise BadInput("its arrays are not rows of tokens from 1 to 5")
    rows = zip(*(map("".join, np.array([*"?# SGo"])[part]) for part in tokens), strict=True)
    return "\n".join(["question,answer", *map(",".join, rows), ""])


def _json(original: bytes) -> str:
    return json.dumps(json.loads(original), separators=(",", ":"))


class Origin(NamedTuple):
    name: str  #: of our file, in the data folder
    repository: str  #: on GitHub
    commit: str
    paths: tuple[str, ...]  #: none, for an archive of the whole repository
    convert: Callable[..., str]

    def addresses(self, site: str) -> list[str]:
        home = f"{site.rstrip('/')}/{self.repository}"
        files = [f"{home}/raw/{self.commit}/{path}" for path in self.paths]
        return files or [f"{home}/archive/{self.commit}.tar.gz"]


_TDOKU = "balmerdx/sudoku_pytorch", "9c4391b"
_SUDOKU = [
    (
        "4x4_blackphoenix.tsv",
        "Black-Phoenix/4x4-Sudoku-Dataset",
        "49a5f5e",
        "4x4_sudoku_unique_solution.csv",
    ),
    ("9x9_magictour_top1465.txt", *_TDOKU, "data/puzzles3_magictour_top1465"),
    ("9x9_forum_hardest_1106.txt", *_TDOKU, "data/puzzles6_forum_hardest_1106"),
    ("9x9_17clue_sample.txt.gz", *_TDOKU, "data/puzzles2_17_clue"),
    ("16x16_goomii17.csv.gz", "goomii17/16X16-Sudoku-Dataset", "2edfbc4", "16x16Dataset.csv"),
]
ORIGINS = {
    "sudoku": [
        Origin(name, repository, commit, (path,), _every_tenth if "sample" in name else _unchanged)
        for name, repository, commit, path in _SUDOKU
    ]
    + [
        Origin(
            f"{side}x{side}_lloyd_unique.csv",
            "huwlloyd-mmu/sudoku_acs",
            "5181658",
            (),
            partial(_lloyd, side),
        )
        for side in (16, 25)
    ],
    "maze": [
        Origin(
            f"maze_30x30_hard_{part}.csv.gz",
            "satwikshirsat04/HRM-CPU",
            "8eae520",
            tuple(f"data/maze-30x30-hard-1k/{part}/all__{a}.npy" for a in ("inputs", "labels")),
            _mazes,
        )
        for part in ("train", "test")
    ],
    "arc": [
        Origin(f"{name}.gz", "ml-jku/SE-RRM", "59ff163", (f"kaggle/combined/{name}",), _json)
        for part in ("training", "evaluation", "training2", "evaluation2", "concept")
        for name in (f"arc-agi_{part}_challenges.json", f"arc-agi_{part}_solutions.json")
    ],
}
#: For each set, `download.contents_digest` of the copy on which the book's figures were measured.
MEASURED = {"sudoku": "aa7cc8898ce777e5", "maze": "295c218af23d3461", "arc": "3f1d548fe794d117"}


GITHUB = "https://github.com"


def _fetch(address: str) -> bytes:
    try:
        with urlopen(address, timeout=30) as response:
            data = response.read(MAX_TEXT_BYTES + 1)
            if len(data) > MAX_TEXT_BYTES:
                raise DFSTError(f"{address} is larger than the limit of {MAX_TEXT_BYTES >> 20} MB")
            if response.length:
                raise DFSTError(f"the download of {address} was cut off; try again")
            return data
    except (OSError, HTTPException, ValueError) as error:
        raise DFSTError(f"cannot download {address}: {getattr(error, 'reason', error)}") from None


def _contents(kind: str, text: str, name: str) -> object:
    """What a file says, however it is laid out."""
    if kind == "sudoku":
        return [puzzle.grid.tolist() for puzzle in parse_puzzles(text, name)]
    if kind != "arc":
        return text.splitlines()
    with suppress(json.JSONDecodeError):
        tasks = json.loads(text)
        if isinstance(tasks, dict) and all(
            isinstance(task, dict | list) for task in tasks.values()
        ):
            return tasks
    raise BadInput(f"{name} holds no ARC tasks")


def contents_digest(kind: str, folder: Path, fallback: Path | None = None) -> str:
    """Of a set's files in `folder`. Those that it lacks are read from `fallback`."""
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
    fetch = lru_cache(1)(_fetch)  # one archive serves two files
    new = [origin for origin in ORIGINS[kind] if not (folder / origin.name).exists()]
    for origin in progress_bar(progress, iterable=new, desc=kind, unit="file"):
        addresses = origin.addresses(mirror)
        try:
            _contents(kind, text := origin.convert(*map(fetch, addresses)), "the file")
        except (ValueError, EOFError, tarfile.TarError) as error:
            raise DFSTError(f"{addresses[0]} is not the data set: {error}") from None
        zipped = origin.name.endswith(".gz")
        write_atomic(
            unchecked / origin.name, gzip.compress(text.encode(), mtime=0) if zipped else text
        )
    if contents_digest(kind, folder, unchecked) != MEASURED[kind]:
        old = len(new) < len(ORIGINS[kind])
        advice = (
            f"move the files in {folder} away, and try again" if old else "try another --mirror"
        )
        raise DFSTError(
            f"the {kind} set differs from the data behind the book's figures, so nothing new was "
            f"kept; {advice}"
        )
    for origin in new:
        write_atomic(folder / origin.name, (unchecked / origin.name).read_bytes())
