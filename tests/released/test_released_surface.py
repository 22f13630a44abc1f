"""Programs written against the release keep working. `surface.json` describes what it offered."""

import json
import runpy
import sys
from importlib import import_module
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path

import pytest

import dfst_lib
from dfst_lib.old_names import TABLE

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "surface.json").read_text(encoding="utf-8"))
DESCRIBE = runpy.run_path(HERE / "surface.py")


def accepts_old_calls(old, new):
    """The positional parameters keep their order, and whatever is new has a default."""

    def positional(words):
        first_star = next((i for i, word in enumerate(words) if word[0] == "*"), len(words))
        return [word.rstrip("=") for word in words[:first_star]]

    kept = all(word in new or f"{word}=" in new for word in old if word != "*")
    required = {word for word in new if word[0] != "*" and word[-1] != "="}
    in_order = positional(new)[: len(positional(old))] == positional(old)
    return kept and in_order and required <= set(old)


@pytest.mark.parametrize(
    ("new", "accepted"),
    [
        (["a", "b=", "c="], True),
        (["a=", "b=", "*", "c="], True),
        (["a", "b"], False),
        (["a", "c=", "b="], False),
        (["a", "*", "b="], False),
        (["a", "b=", "*", "c"], False),
    ],
)
def test_the_rule_for_signatures(new, accepted):
    assert accepts_old_calls(["a", "b="], new) == accepted


@pytest.mark.parametrize("name", RELEASED["modules"])
def test_a_module_has_its_names_and_takes_the_old_calls(name):
    if "triton" in name and not find_spec("triton"):
        pytest.skip("needs Triton")
    module, broken = import_module(name), []
    for member, old in RELEASED["modules"][name].items():
        try:
            value = attrgetter(member)(module)
        except AttributeError:
            broken.append(f"{member} is gone")
            continue
        if old is not None and not accepts_old_calls(old, DESCRIBE["parameters_of"](value) or []):
            broken.append(f"{member} took {old}")
    assert not broken, broken


def test_every_export_is_still_listed():
    assert {name for name in RELEASED["modules"]["dfst_lib"] if "." not in name} <= {
        *dfst_lib.__all__
    }


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_keeps_its_arguments_and_flags(command):
    old, new = RELEASED["commands"][command], DESCRIBE["commands"]()[command]
    assert set(old) <= set(new) and old.count("ARGUMENT") <= new.count("ARGUMENT")


@pytest.mark.parametrize("name", [name for name in RELEASED["scripts"] if "studies" in name])
def test_python_m_still_runs_a_moved_script(name, monkeypatch):
    calls, main = [], import_module(name).main
    monkeypatch.setattr(f"{main.__module__}.{main.__name__}", lambda: calls.append(name))
    monkeypatch.delitem(sys.modules, name)
    runpy.run_module(name, run_name="__main__")
    assert calls == [name]


def test_a_module_that_moved_whole_is_one_module_under_both_paths():
    assert import_module("dfst_lib.model.fused") is import_module("dfst_lib.kernels.fused")


def test_the_table_names_only_what_was_released():
    for key in TABLE:
        module, _, name = key.partition(":")
        assert name in RELEASED["modules"][module] or not name, key
