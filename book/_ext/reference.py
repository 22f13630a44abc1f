"""The directive `exports`, which fills the API reference from `dfst_lib.__all__` by autodoc."""

import inspect
from typing import Any

from docutils.statemachine import StringList
from sphinx.util.docutils import SphinxDirective

import dfst_lib


def _entry(name: str) -> list[str]:
    value = getattr(dfst_lib, name)
    if inspect.isclass(value):
        return [f".. autoclass:: dfst_lib.{name}", "   :members:", "   :show-inheritance:", ""]
    if callable(value):
        return [f".. autofunction:: dfst_lib.{name}", ""]
    return [f".. py:data:: {name}", "   :module: dfst_lib", f"   :value: {value!r}", ""]


class Exports(SphinxDirective):
    """Document the exports that the content names or, with no content, all that are left.

    So a new export is in the reference before anyone has chosen a section for it.
    """

    has_content = True

    def run(self) -> list[Any]:
        shown = self.env.temp_data.setdefault("exports", set())
        left = [name for name in vars(dfst_lib)["__all__"] if name not in shown]
        names = " ".join(self.content).split() or left
        shown.update(names)
        lines = [line for name in names for line in _entry(name)]
        return self.parse_text_to_nodes(StringList(lines, "exports"))


def setup(app: Any) -> dict[str, bool]:
    app.add_directive("exports", Exports)
    return {"parallel_read_safe": True}
