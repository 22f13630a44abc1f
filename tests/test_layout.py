"""Imports flow one way, and what is published speaks of the project alone."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "dfst_lib"


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("dfst_lib."):
            yield node.module.split(".")[1]


def test_imports_flow_one_way():
    needs = {}
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        needs.setdefault(part, set()).update(set(imported_parts(path)) - {part})
    TopologicalSorter(needs).prepare()  # raises on a cycle
    assert {part for part in needs if "studies" in needs[part]} <= {"cli"}


def test_no_record_or_output_names_a_machines_folders():
    paths = [*ROOT.glob("results/*/*.json"), *ROOT.glob("notebooks/*.ipynb")]
    absolute = re.compile(r"[\s\"'(]/(home|root|tmp|work|Users)/")
    assert paths and [p.name for p in paths if absolute.search(p.read_text(encoding="utf-8"))] == []
