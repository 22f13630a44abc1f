"""Imports point one way, and what is published speaks of the project alone."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
#: A part may import only those before it.
CORE = "errors extras files progress user_code grid machines tasks model kernels learn exact"
ORDER = [f"dfst_lib.{part}" for part in f"{CORE} discovery storage show api cli __main__".split()]
ORDER += ["dfst_studies", "dfst_book"]
AGAINST_THE_ORDER = {
    ("dfst_lib/api/studies.py", "dfst_studies"),  # the lazy exports
    ("dfst_lib/cli/studies.py", "dfst_studies"),  # the list of their commands
}


def named_modules(source):
    """Those in import statements, and in any string that starts with a package's name."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would escape this test"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.Constant) and re.match(r"dfst_[\w.:]*$", str(node.value)):
            yield node.value


def part_of(module):
    return next((part for part in ORDER if re.match(rf"{part}\b", module)), None)


def backward_imports(module, source):
    parts = set(map(part_of, named_modules(source))) - {None}
    return {part for part in parts if ORDER.index(part) > ORDER.index(part_of(module))}


@pytest.mark.parametrize(
    "source",
    [
        "import dfst_book.page",
        "def late():\n    from dfst_book import page",
        "import_module(f'dfst_book.{name}')",
        "resolve_name('dfst_book.page:table')",
    ],
)
def test_every_way_to_import_is_seen(source):
    assert backward_imports("dfst_studies.zero", source) == {"dfst_book"}
    assert backward_imports("dfst_book.zero", source) == set()


def sources():
    for path in sorted(ROOT.glob("dfst_*/**/*.py")):
        if path != ROOT / "dfst_lib/__init__.py":
            yield path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")


def test_imports_point_one_way():
    found = {
        (name, part)
        for name, source in sources()
        for part in backward_imports(name.removesuffix(".py").replace("/", "."), source)
    }
    assert found == AGAINST_THE_ORDER


def test_no_modules_import_each_other_in_a_circle():
    modules = {re.sub(r"(/__init__)?\.py", "", name).replace("/", "."): s for name, s in sources()}

    def imported(source):
        names = [name for name in named_modules(source) if "." in name]
        return {name if name in modules else name.rpartition(".")[0] for name in names}

    TopologicalSorter({name: imported(source) for name, source in modules.items()}).prepare()


def test_the_library_loads_no_study_unless_asked():
    code = (
        "import sys, dfst_lib.cli; dfst_lib.cli.main(['--help']); dfst_lib.train, dfst_lib.play;"
        "sys.exit(' '.join({'dfst_studies', 'dfst_book', 'IPython'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_no_record_or_output_names_a_machines_folders():
    paths = [*ROOT.glob("results/*/*.json"), *ROOT.glob("notebooks/*.ipynb")]
    absolute = re.compile(r"[\s\"'(]/(home|root|tmp|work|Users)/")
    assert paths and [p.name for p in paths if absolute.search(p.read_text(encoding="utf-8"))] == []
