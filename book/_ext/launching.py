"""The buttons that open a chapter on Binder or Colab, once `repository.url` is set in the config.

Binder builds the repository's `environment.yml`. Colab installs nothing, and opens notebooks only
from GitHub. So the build writes copies that install the library first, into `colab/`, and the
workflow that publishes the book pushes those to a branch of that name.
"""

import re
from pathlib import Path
from typing import Any

import nbformat
from sphinx.errors import ConfigError

COLAB = "https://colab.research.google.com"
INSTALL = """\
# Colab starts without the library. This fetches and installs it, in a few minutes.
!test -d ~/dfst || git clone --quiet --depth 1 --branch {branch} {url} ~/dfst
%cd ~/dfst
%pip install --quiet ".[studies]" "pygraphviz>=2"
%cd notebooks"""


def _colab_folder(url: str) -> str:
    return url.replace("https://github.com", f"{COLAB}/github") + "/blob/colab"


def for_colab(path: Path, url: str, branch: str) -> nbformat.NotebookNode:
    """A chapter with a first cell that installs the library, and with links that work there."""
    notebook = nbformat.read(path, as_version=4)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            text = cell.source.replace("](../", f"]({url}/blob/{branch}/")
            cell.source = re.sub(r"\]\((?=\w+\.ipynb)", f"]({_colab_folder(url)}/", text)
    install = nbformat.v4.new_code_cell(INSTALL.format(url=url, branch=branch), id="install")
    notebook.cells.insert(0, install)
    return notebook


def choose_buttons(app: Any, config: Any) -> None:
    options = config.html_theme_options
    url = options["repository_url"] = (options["repository_url"] or "").rstrip("/")
    if not url:
        options["launch_buttons"] = {}
    elif not re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+(?<!\.git)", url):
        raise ConfigError(
            f"repository.url is {url!r}, but Colab needs one like https://github.com/OWNER/NAME"
        )
    else:
        options["launch_buttons"] = {
            "binderhub_url": "https://mybinder.org",
            "colab_url": COLAB,
            "notebook_interface": "jupyterlab",
        }


def point_at_the_copy(app: Any, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    url = app.config.html_theme_options["repository_url"]
    for group in context.get("header_buttons", ()):
        for button in group.get("buttons", ()):
            if button.get("text") == "Colab":
                button["url"] = f"{_colab_folder(url)}/{Path(page).name}.ipynb"


def write_copies(app: Any, error: Exception | None) -> None:
    options = app.config.html_theme_options
    if options["repository_url"] and not error:
        (folder := Path(app.outdir, "colab")).mkdir(exist_ok=True)
        for path in Path(app.srcdir).glob("notebooks/*.ipynb"):
            copy = for_colab(path, options["repository_url"], options["repository_branch"])
            nbformat.write(copy, folder / path.name)


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", choose_buttons)
    app.connect("html-page-context", point_at_the_copy, priority=600)  # after the theme's buttons
    app.connect("build-finished", write_copies)
    return {"parallel_read_safe": True}
