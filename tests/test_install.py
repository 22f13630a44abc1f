"""The lock and the conda environment hold what the README promises."""

import re
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LINES = (ROOT / "requirements.lock").read_text(encoding="utf-8").split()
PINS = {canonicalize_name(name): pin for name, pin in (line.split("==") for line in LINES)}


def test_every_pin_takes_every_python_that_the_project_does():
    releases = (f"3.{minor}.{patch}" for minor in range(30) for patch in range(30))
    pythons = list(SpecifierSet(PROJECT["requires-python"]).filter(releases))
    installed = [d for d in distributions() if PINS.get(canonicalize_name(d.name)) == d.version]
    if not installed:
        pytest.skip("this environment was not installed from the lock")
    needs = {d.name: SpecifierSet(d.metadata.get("Requires-Python", "")) for d in installed}
    assert {name: need for name, need in needs.items() if not all(p in need for p in pythons)} == {}


def test_every_dependency_is_pinned_within_its_bounds():
    extras = PROJECT["optional-dependencies"].values()
    for text in [*PROJECT["dependencies"], *(text for extra in extras for text in extra)]:
        wanted = Requirement(text)
        pin = PINS.get(canonicalize_name(wanted.name))
        assert pin and wanted.specifier.contains(pin, prereleases=True), text


def test_both_installs_have_a_notebook_front_end_and_the_tools_for_tests():
    tools = {"jupyter", "jupytext", "nbval", "papermill", "pytest"}
    assert tools | {"jupyterlab"} <= PINS.keys()
    listed = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))["dependencies"]
    assert tools <= {re.split("[<>=]", entry)[0] for entry in listed if isinstance(entry, str)}
