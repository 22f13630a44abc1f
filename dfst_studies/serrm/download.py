"""Fetch the public data sets from their origins. The project carries none of them."""

import gzip
import hashlib
import json
import tarfile
import warnings
from contextlib import suppress
from functools import lru_cache
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from dfst_lib.errors import BadInput, DFSTError, DFSTWarning, excerpt
from dfst_lib.files import MAX_TEXT_BYTES, PathLike, read_text, write_atomic
from dfst_lib.progress import progress_bar
from dfst_studies.serrm.origins import MEASURED, ORIGINS
from dfst_studies.serrm.sudoku.reading import parse_puzzles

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


def contents_digest(kind: str, folder: Path) -> str:
    paths = [folder / origin.name for origin in ORIGINS[kind]]
    try:
        contents = [_contents(kind, read_text(path), str(path)) for path in paths]
    except BadInput as error:
        raise BadInput(f"{error}; delete that file, and download it again") from None
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()[:16]


def download(
    name: str = "all", out: PathLike = "data", *, mirror: str = GITHUB, progress: bool = False
) -> list[Path]:
    """Fill `out` with the set "sudoku", "maze" or "arc", or with all, and return the files.

    Files that are there already are kept. `mirror` is a site with GitHub's paths.
    """
    if name not in (*ORIGINS, "all"):
        raise BadInput(f"unknown set {excerpt(name)}; choose from {', '.join(ORIGINS)}, all")
    if not mirror.startswith(("https://", "http://")):
        raise BadInput(f"the mirror must start with https:// or http://, not {excerpt(mirror)}")
    fetch, paths = lru_cache(1)(_fetch), []  # one archive serves two files
    for kind in ORIGINS if name == "all" else [name]:
        for origin in progress_bar(progress, iterable=ORIGINS[kind], desc=kind, unit="file"):
            paths.append(path := Path(out, kind, origin.name))
            if path.exists():
                continue
            addresses = origin.addresses(mirror)
            try:
                _contents(kind, text := origin.convert(*map(fetch, addresses)), "the file")
            except (ValueError, EOFError, tarfile.TarError) as error:
                raise DFSTError(f"{addresses[0]} is not the data set: {error}") from None
            zipped = path.suffix == ".gz"
            write_atomic(path, gzip.compress(text.encode(), mtime=0) if zipped else text)
        if contents_digest(kind, Path(out, kind)) != MEASURED[kind]:
            message = f"{Path(out, kind)} differs from the data behind the book's figures"
            warnings.warn(message, DFSTWarning, stacklevel=2)
    return paths
