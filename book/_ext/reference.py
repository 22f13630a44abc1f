"""The directive `exports`, which fills the API reference from `dfst_lib.__all__` by autodoc."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import is_dataclass
from pkgutil import resolve_name
from typing import Any

from docutils.statemachine import StringList
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import get_type_hints

import dfst_lib

EXPORTS = {name: getattr(dfst_lib, name) for name in vars(dfst_lib)["__all__"]}


def _entry(path: str) -> list[str]:
    value = resolve_name(path)
    if inspect.isclass(value):
        fields = ["   :undoc-members:"] if is_dataclass(value) else []  # with no comment, too
        return [f".. autoclass:: {path}", "   :members:", *fields, "   :show-inheritance:", ""]
    if callable(value):
        return [f".. autofunction:: {path}", ""]
    module, name = path.rsplit(".", 1)
    return [f".. py:data:: {name}", f"   :module: {module}", f"   :value: {value!r}", ""]


def _given(value: Any) -> Iterator[Any]:
    """The types that a function returns, or that the public members of a class hold or return."""
    if inspect.isclass(value):
        yield from (t for name, t in get_type_hints(value, None, EXPORTS).items() if name[0] != "_")
        for name, member in vars(value).items():
            if name[0] != "_" and not inspect.isclass(member):
                yield from _given(getattr(member, "fget", getattr(member, "func", member)))
    elif callable(value):
        yield get_type_hints(value, None, EXPORTS).get("return")


def _results() -> list[str]:
    """Our classes that are not exports, but that an export, or one of these, holds or returns."""
    values, paths = list(EXPORTS.values()), []
    for value in values:  # the list grows as we go
        for path in re.findall(r"dfst_[\w.]+", str(list(_given(value)))):
            if (found := resolve_name(path)) not in values:
                values.append(found)
                paths.append(path)
    return sorted(paths, key=lambda path: path.rsplit(".", 1)[1])


class Exports(SphinxDirective):
    """Document the exports that the content names or, with no content, all that are left.

    So a new export is in the reference before anyone has chosen a section for it.
    """

    has_content = True

    def run(self) -> list[Any]:
        shown = self.env.temp_data.setdefault("exports", set())
        names = " ".join(self.content).split() or [name for name in EXPORTS if name not in shown]
        shown.update(names)
        lines = [line for name in names for line in _entry(f"dfst_lib.{name}")]
        return self.parse_text_to_nodes(StringList(lines, "exports"))


class Results(SphinxDirective):
    """Document the classes that the exports return."""

    def run(self) -> list[Any]:
        lines = [line for path in _results() for line in _entry(path)]
        return self.parse_text_to_nodes(StringList(lines, "results"))


def attribute_text(app: Any, what: str, name: str, value: Any, _: Any, lines: list[str]) -> None:
    """Drop a named tuple's filler, and keep the rest whole.

    Napoleon takes what precedes an attribute's first colon for a type, so this puts a colon first.
    """
    if what in ("attribute", "data", "property") and lines and lines[0]:
        lines[0] = "" if lines[0].startswith("Alias for field number") else f": {lines[0]}"


def setup(app: Any) -> dict[str, bool]:
    app.add_directive("exports", Exports)
    app.add_directive("results", Results)
    app.connect("autodoc-process-docstring", attribute_text, priority=100)  # before Napoleon
    return {"parallel_read_safe": True}
