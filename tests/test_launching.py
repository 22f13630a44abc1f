"""The Binder and Colab buttons, in a book of one chapter that has our settings."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import yaml
from bs4 import BeautifulSoup

BOOK = Path(__file__).parents[1] / "book"
URL = "https://github.com/owner/name"
COLAB = "https://colab.research.google.com/github/owner/name/blob/colab"


def launch_links(url):
    """Build the book with `url` for the repository's address, and return its chapter's buttons."""
    Path("book/notebooks").mkdir(parents=True)
    Path("book/intro.md").write_text("# Intro")
    Path("book/_toc.yml").write_text("root: intro\nentries:\n- file: notebooks/01_one")
    prose = nbformat.v4.new_markdown_cell("# One\n\n[a](../book/glossary.md#cap) [b](02_two.ipynb)")
    nbformat.write(nbformat.v4.new_notebook(cells=[prose]), "book/notebooks/01_one.ipynb")
    shutil.copytree(BOOK / "_ext", "book/_ext")
    settings = yaml.safe_load((BOOK / "_config.yml").read_text(encoding="utf-8"))
    settings["repository"]["url"] = url
    assert "launching" in settings["sphinx"]["local_extensions"]
    settings["sphinx"] |= {"local_extensions": {"launching": "_ext"}, "extra_extensions": []}
    settings["sphinx"]["config"] = {
        "html_theme_options": settings["sphinx"]["config"]["html_theme_options"]
    }
    Path("book/_config.yml").write_text(yaml.safe_dump(settings))
    done = subprocess.run(
        [Path(sys.executable).with_name("jupyter-book"), "build", "book"],
        capture_output=True,
        text=True,
    )
    if done.returncode:
        return done.stderr
    page = BeautifulSoup(Path("book/_build/html/notebooks/01_one.html").read_bytes(), "html.parser")
    return [link["href"] for link in page.select(".dropdown-launch-buttons a")]


def test_the_buttons_are_hidden_until_the_address_is_set():
    assert launch_links("") == [] and not Path("book/_build/html/colab").exists()


def test_an_address_that_colab_cannot_open_is_refused():
    assert "https://github.com/OWNER/NAME" in launch_links("git@github.com:owner/name.git")


def test_the_address_gives_both_buttons_and_a_copy_that_installs_the_library():
    assert launch_links(f"{URL}/") == [
        "https://mybinder.org/v2/gh/owner/name/main?urlpath=lab/tree/notebooks/01_one.ipynb",
        f"{COLAB}/01_one.ipynb",
    ]
    nbformat.validate(copy := nbformat.read("book/_build/html/colab/01_one.ipynb", 4))
    install, prose = copy.cells
    assert f"--branch main {URL} " in install.source and "%pip install" in install.source
    assert re.findall(r"\((.*?)\)", prose.source) == [
        f"{URL}/blob/main/book/glossary.md#cap",
        f"{COLAB}/02_two.ipynb",
    ]
