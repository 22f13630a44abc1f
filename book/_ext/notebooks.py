"""Mirror `notebooks/` into the book, as Sphinx reads nothing outside its source folder."""

import json
from pathlib import Path
from typing import Any

from dfst_studies.harness.collecting import RESULTS_MIME


def _for_the_book(notebook: dict[str, Any]) -> dict[str, Any]:
    """Fold solutions, drop kept results, and move alt text to where MyST-NB looks.

    A solution is tagged `hide-cell`. It is prose, code, or prose and then the code that checks it.
    """
    after_prose = False
    for cell in notebook["cells"]:
        options = cell["metadata"].setdefault("mystnb", {})
        folded = "hide-cell" in cell["metadata"].get("tags", ())
        if folded and cell["cell_type"] == "markdown":
            prose = "".join(cell["source"])
            cell["source"] = f"````{{admonition}} Solution\n:class: dropdown\n\n{prose}\n````"
        elif folded:
            what = "the code that checks it" if after_prose else "the solution"
            options |= {"code_prompt_show": f"Show {what}", "code_prompt_hide": f"Hide {what}"}
        after_prose = folded and cell["cell_type"] == "markdown"
        if "outputs" in cell:
            cell["outputs"] = [o for o in cell["outputs"] if RESULTS_MIME not in o.get("data", ())]
        for output in cell.get("outputs", ()):
            for kind in ("image/png", "image/svg+xml"):
                if alt := output.get("metadata", {}).get(kind, {}).get("alt"):
                    options["image"] = {"alt": alt}
    return notebook


def _last_player(notebook: dict[str, Any]) -> str:
    outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", ())]
    pages = ["".join(output.get("data", {}).get("text/html", "")) for output in outputs]
    return [page for page in pages if "dfst-player" in page][-1]


def mirror(app: Any, _: Any) -> None:
    (target := Path(app.srcdir, "notebooks")).mkdir(exist_ok=True)
    sources = {path.name: path for path in Path(app.srcdir).parent.glob("notebooks/*.ipynb")}
    for stale in target.glob("*.ipynb"):
        if stale.name not in sources:
            stale.unlink()
    for name, source in sources.items():
        text = json.dumps(_for_the_book(json.loads(source.read_bytes())))
        if not (target / name).exists() or (target / name).read_text() != text:
            (target / name).write_text(text)
    player = _last_player(json.loads(sources["02_add10.ipynb"].read_bytes()))
    (target / "player.html").write_text(player, encoding="utf-8")  # for the front page


def drop_thebe(app: Any, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book adds the scripts for live cells even when they are off, and they then fail."""
    context["script_files"] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes}".lower()
    ]


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", mirror, priority=100)  # before the contents are read
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True}
