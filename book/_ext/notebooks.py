"""Bring `notebooks/` into the book.

The notebooks are plain Markdown with real paths, so that they read well in Jupyter. Sphinx reads
nothing outside its source folder, so they are copied in, and adapted as they are read. The
download button gives the copy, unchanged.
"""

import base64
import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes

from dfst_studies.harness.collecting import RESULTS_MIME


def _outputs(notebook: dict[str, Any]) -> Iterator[dict[str, Any]]:
    return (output for cell in notebook["cells"] for output in cell.get("outputs", ()))


def mirror(app: Any, _: Any) -> None:
    (target := Path(app.srcdir, "notebooks")).mkdir(exist_ok=True)
    sources = {path.name: path for path in Path(app.srcdir).parent.glob("notebooks/*.ipynb")}
    for stale in target.glob("*.ipynb"):
        if stale.name not in sources:
            stale.unlink()
    for name, source in sources.items():
        if not (target / name).exists() or (target / name).read_bytes() != source.read_bytes():
            (target / name).write_bytes(source.read_bytes())


def _for_the_book(notebook: dict[str, Any]) -> dict[str, Any]:
    """Drop the results that are kept for `dfst collect`, and label the folded code of solutions."""
    after_prose = False
    for cell in notebook["cells"]:
        if "hide-cell" in cell["metadata"].get("tags", ()):
            what = "the code that checks it" if after_prose else "the solution"
            prompts = {"code_prompt_show": f"Show {what}", "code_prompt_hide": f"Hide {what}"}
            cell["metadata"]["mystnb"] = prompts
        after_prose = "".join(cell["source"]).endswith("</details>")
        if "outputs" in cell:
            cell["outputs"] = [o for o in cell["outputs"] if RESULTS_MIME not in o.get("data", ())]
    return notebook


def adapt(app: Any, page: str, source: list[str]) -> None:
    """Point links at the book's folders, where `notebooks/` is inside `book/` and not beside it."""
    if page.startswith("notebooks/"):
        notebook = json.loads(source[0].replace("](../book/", "](../"))
        source[0] = json.dumps(_for_the_book(notebook))
    else:
        source[0] = source[0].replace("](../notebooks/", "](notebooks/")


def describe_figures(app: Any, tree: nodes.document) -> None:
    """Give each figure its own alt text. MyST-NB has only one for a whole cell."""
    if not app.env.docname.startswith("notebooks/"):
        return
    alts = {}  # by the hash of the picture, which is the name that MyST-NB gives its file
    for output in _outputs(json.loads(Path(app.env.doc2path(app.env.docname)).read_bytes())):
        for kind in {"image/png", "image/svg+xml"} & set(output.get("data", ())):
            text = "".join(output["data"][kind])
            lines = os.linesep.join(text.splitlines()).encode()
            picture = base64.b64decode(text) if kind == "image/png" else lines
            alts[hashlib.sha256(picture).hexdigest()] = output["metadata"][kind]["alt"]
    for image in tree.findall(nodes.image):
        if alt := alts.get(Path(image["uri"]).stem):
            image["alt"] = alt


def drop_thebe(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book adds the scripts for live cells even when they are off, and they then fail."""
    context["script_files"] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes}".lower()
    ]


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", mirror, priority=100)  # before the contents are read
    app.connect("source-read", adapt)
    app.connect("doctree-read", describe_figures)
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True}
