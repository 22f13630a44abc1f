"""Read text as people save it, and write files so that a crash never leaves half of one."""

import gzip
import hashlib
import json
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dfst_lib.errors import BadInput

PathLike = str | os.PathLike[str]
MAX_TEXT_BYTES = 128 * 2**20


def read_text(path: PathLike) -> str:
    """The text of a UTF-8 or UTF-16 file, with uniform line ends. A `.gz` file is unzipped."""
    try:
        with (gzip.open if Path(path).suffix.lower() == ".gz" else open)(path, "rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            raise BadInput(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MB")
        return re.sub(r"\r+\n|\r", "\n", data.decode(json.detect_encoding(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise BadInput(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None


def read_lines(path: PathLike, strip: str | None = None) -> list[tuple[int, str]]:
    """The lines that are not blank, each with its number; `strip` is as for `str.strip`."""
    lines = enumerate(read_text(path).split("\n"), start=1)
    return [(number, line.strip(strip)) for number, line in lines if line.strip()]


def read_json(path: PathLike) -> dict[str, Any]:
    """A file that holds one JSON object."""
    text = read_text(path)
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is cut off or is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise BadInput(f"{path} should hold a JSON object, but starts with {text.strip()[:1]!r}")
    return value


def check_version(path: PathLike, version: object, supported: int) -> None:
    """Refuse a file whose format is not a version from 1 to `supported`."""
    if version not in range(1, supported + 1):
        raise BadInput(
            f"{path} has format_version {version!r}, but this release reads up to {supported}; "
            "if a newer release wrote it, upgrade dfst"
        )


def file_digest(path: Path) -> str:
    """The start of a file's SHA-256 digest, which ties a model to the record of its run."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def require_new(path: PathLike | None, *suffixes: str) -> None:
    """Refuse an output file that is already there, or has another suffix than those given."""
    if path is None:
        return
    if suffixes and Path(path).suffix.lower() not in ("", *suffixes):
        raise BadInput(f"{path} names another format; this writes {' or '.join(suffixes)}")
    if Path(path).exists():
        raise BadInput(f"{path} already exists; name another file")


def write_atomic(path: PathLike, data: bytes | str) -> None:
    """Replace `path` with all of `data`, or leave it as it was."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: PathLike, value: Mapping[str, object]) -> None:
    """Write an object with one key a line, which keeps records short and their diffs readable."""
    lines = (
        f" {json.dumps(key)}: {json.dumps(item, ensure_ascii=False, allow_nan=False)}"
        for key, item in value.items()
    )
    write_atomic(path, "{\n" + ",\n".join(lines) + "\n}\n")
