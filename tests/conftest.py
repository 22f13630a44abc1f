import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

import dfst_lib
from dfst_lib.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def refused(self, *words):
        """Exit status 2, no result, and one last line that names the cause."""
        line = self.err.splitlines()[-1]
        assert (self.status, self.out) == (2, ""), self
        assert line.startswith("error: ") and all(word in line for word in words), line
        return True


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def markdown_of():
    """All the Markdown that a page shows. For a notebook, that includes its outputs."""

    def parts(cell):
        yield cell["source"] if cell["cell_type"] == "markdown" else ""
        yield from (o.get("data", {}).get("text/markdown", "") for o in cell.get("outputs", ()))

    def read(path):
        text = path.read_text(encoding="utf-8")
        if path.suffix != ".ipynb":
            return text
        return "\n\n".join("".join(p) for cell in json.loads(text)["cells"] for p in parts(cell))

    return read


@pytest.fixture
def dfst(capsys):
    """Run the command in this process."""

    def run(*words):
        capsys.readouterr()
        status = main([str(word) for word in words])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def add2_run(tmp_path_factory):
    """A trained, crystallised and proved run. Do not change it."""
    return dfst_lib.train("add2", tmp_path_factory.mktemp("add2"), steps=8000, eval_digits=20)


@pytest.fixture
def run_copy(add2_run, tmp_path):
    return Path(shutil.copytree(add2_run.folder, tmp_path / "copy"))


@pytest.fixture(scope="session")
def changed():
    """A copy of a table in which some rules are replaced or added, and some removed."""

    def change(table, *rules, without=()):
        rows = {**table.rules, **{rule[:2]: rule for rule in rules}}
        kept = [rule for key, rule in rows.items() if key not in without]
        return dfst_lib.AgentTable(kept, table.symbols)

    return change
