"""Find the parts of a JSON or XML document that may hold puzzles, and spell each as plain text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from xml.parsers import expat

from dfst_lib.errors import BadInput

_SCALAR = re.compile(r'"(?:\\.|[^"\\])*"|[\w.+-]+')
#: With its separators taken out: a small puzzle, or enough cells to be a large one, even if faulty.
_PUZZLE_SIZED = re.compile(r"[0-4.\-_*?xXoO]{16}|[\d.\-_*?xXoO]{40,}|[\w.\-*?]{256}|[\w.\-*?]{625}")


class Part(NamedTuple):
    """A value of the document: one puzzle, or a list of rows or of puzzles."""

    line: int
    name: str  #: its key, attribute or tag
    text: str


def _is_puzzle_sized(text: str) -> bool:
    rows = text.split("\n")
    spellings = (text, rows[0], re.sub(r"\d\d", "1", text), re.sub(r"\d\d", "1", rows[0]))
    return any(_PUZZLE_SIZED.fullmatch(re.sub(r"[\s,;|/]", "", each)) for each in spellings)


def _is_flat(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | tuple) for item in value)


def _spelt(row: list[Any]) -> str:
    """Cells lie side by side; longer strings are rows or puzzles, and get a line each."""
    items = [str(item or 0).strip() or "0" for item in row]
    return ("\n" if any(len(item) > 3 for item in items) else ",").join(items)


def _json_parts(value: Any, name: str, lines: Iterator[int]) -> Iterator[Part]:
    """An object is a tuple of its pairs. `lines` has the line of each key and scalar to come."""
    if isinstance(value, tuple):
        for key, item in value:
            next(lines)
            yield from _json_parts(item, key, lines)
        return
    rows = [value] if _is_flat(value) else value if isinstance(value, list) else [[value]]
    if not all(map(_is_flat, rows)):
        for item in rows:
            yield from _json_parts(item, name, lines)
    elif (found := [next(lines) for row in rows for _ in row]) and isinstance(value, str | list):
        yield Part(found[0], name, "\n".join(map(_spelt, rows)))


def _from_json(text: str) -> list[Part] | None:
    for documents in [text], [line for line in text.split("\n") if line.strip()]:
        with suppress(ValueError, RecursionError):
            values = [json.loads(document, object_pairs_hook=tuple) for document in documents]
            rows = enumerate(text.split("\n"), start=1)
            lines = (number for number, row in rows for _ in _SCALAR.finditer(row))
            whole = values if all(map(_is_flat, values)) and len(values) > 1 else None
            return [p for v in ([whole] if whole else values) for p in _json_parts(v, "", lines)]
    return None


def _from_xml(text: str, name: str) -> list[Part]:
    parser, parts, tags = expat.ParserCreate(), list[Part](), [""]
    skipped = text[: text.index("<")].count("\n")

    def start(tag: str, attributes: dict[str, str]) -> None:
        tags.append(tag)
        parts.extend(Part(skipped + parser.CurrentLineNumber, *each) for each in attributes.items())

    def content(words: str) -> None:
        first = skipped + parser.CurrentLineNumber - words.lstrip().count("\n")
        parts.append(Part(first, tags[-1], words.strip()))

    parser.buffer_text, parser.buffer_size = True, 4 * len(text)
    parser.StartElementHandler, parser.CharacterDataHandler = start, content
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise BadInput(f"{name}, line {skipped + error.lineno}: not valid XML: {reason}") from None
    return parts


def document_parts(text: str, name: str) -> list[Part] | None:
    """The puzzle-sized values of a document, in order; or None if the text is not JSON or XML."""
    if re.match(r"\s*<[?!\w]", text):
        parts: list[Part] | None = _from_xml(text, name)
    else:
        parts = _from_json(text) if re.match(r"\s*[\[{]", text) else None
    return parts and [part for part in parts if _is_puzzle_sized(part.text)]
