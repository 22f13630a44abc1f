"""Find the values of a JSON or XML document that hold puzzles, and write each as plain text."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.parsers import expat

from dfst_lib.errors import BadInput

_SCALAR = re.compile(r'"(?:\\.|[^"\\])*"|[\w.+-]+')
#: With its separators taken out: a small puzzle, or enough cells to be a large one, even if faulty.
_PUZZLE_SIZED = re.compile(r"[0-4.\-_*?xXoO]{16}|[\d.\-_*?xXoO]{40,}|[\w.\-*?]{256}|[\w.\-*?]{625}")


class Value(NamedTuple):
    """A string or a list of the document. It may be one puzzle, or several rows or puzzles."""

    line: int
    key: str  #: its key, attribute or tag
    text: str


def _is_puzzle_sized(text: str) -> bool:
    """Whether the text, or its first line, has a puzzle's cells. One may have two digits."""
    parts = (re.sub(r"(?<![^\s,;])\d\d(?![^\s,;])", "1", p) for p in (text, text.split("\n")[0]))
    return any(_PUZZLE_SIZED.fullmatch(re.sub(r"[\s,;|/]", "", part)) for part in parts)


def _is_flat(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(item, list | tuple) for item in value)


def _written(row: list[object]) -> str:
    """Cells lie side by side; longer strings are rows or puzzles, and get a line each."""
    items = [str(item or 0).strip().removesuffix(".0" * (type(item) is float)) for item in row]
    return ("\n" if any(len(item) > 3 for item in items) else ",").join(items)


def _json_values(value: Any, key: str, lines: Iterator[int]) -> Iterator[Value]:
    """An object is a tuple of its pairs. `lines` has the line of each key and scalar to come."""
    if isinstance(value, tuple):
        for name, item in value:
            next(lines)
            yield from _json_values(item, name, lines)
        return
    rows = [value] if _is_flat(value) else value if isinstance(value, list) else [[value]]
    if not all(_is_flat(row) and (len(rows) == 1 or "\n" not in _written(row)) for row in rows):
        for item in rows:
            yield from _json_values(item, key, lines)
    elif (found := [next(lines) for row in rows for _ in row]) and isinstance(value, str | list):
        yield Value(found[0], key, "\n".join(map(_written, rows)))


def _read_json(text: str, name: str) -> list[Value] | None:
    """One document, or several in a row. None for rows in brackets, as numpy or C writes them."""
    decoder, documents, end = json.JSONDecoder(object_pairs_hook=tuple), [], 0
    lines = (n for n, line in enumerate(text.split("\n"), 1) for _ in _SCALAR.finditer(line))
    try:
        while start := re.compile(r"[^\s,]").search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            documents.append(document)
        return [*_json_values(documents, "", lines)]
    except (ValueError, RecursionError) as error:
        if re.match(r'[\s\[]*\{\s*"', text):
            raise BadInput(f"{name} is not valid JSON: {error}") from None
        return None


def _read_xml(text: str, name: str) -> list[Value]:
    parser, values, tags = expat.ParserCreate(), list[Value](), [""]
    skipped = text[: text.index("<")].count("\n")

    def start(tag: str, attributes: dict[str, str]) -> None:
        tags.append(tag)
        values.extend(Value(skipped + parser.CurrentLineNumber, *a) for a in attributes.items())

    def content(words: str) -> None:
        first = skipped + parser.CurrentLineNumber - words.lstrip().count("\n")
        values.append(Value(first, tags[-1], words.strip()))

    parser.buffer_text, parser.buffer_size = True, 4 * len(text)
    parser.StartElementHandler, parser.CharacterDataHandler = start, content
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise BadInput(f"{name}, line {skipped + error.lineno}: not valid XML: {reason}") from None
    return values


def puzzle_values(text: str, name: str) -> list[Value] | None:
    """The values that have a puzzle's size, in order; or None if the text is not JSON or XML.

    Any other long value under the same key comes too, so that a mistyped puzzle is reported.
    """
    read = _read_xml if re.match(r"\s*<[?!\w]", text) else _read_json
    if not re.match(r"\s*([\[{]|<[?!\w])", text) or (values := read(text, name)) is None:
        return None
    keys = {value.key for value in values if _is_puzzle_sized(value.text)}
    return [value for value in values if value.key in keys and len(value.text) >= 12]
