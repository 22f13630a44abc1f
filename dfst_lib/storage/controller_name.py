"""How a run folder names the class of its network, and how that class is found again."""

import sys
from collections.abc import Iterator
from pathlib import Path

from dfst_lib.errors import USER_MODULE, BadInput, excerpt
from dfst_lib.files import read_text
from dfst_lib.model.controller import Controller
from dfst_lib.model.registry import CONTROLLERS, get_controller
from dfst_lib.storage import run_folder as runs
from dfst_lib.user_code import split_source


def name_of(kind: type[Controller]) -> str:
    """A built-in name; `path/to/file.py:Name` if running that file gives the class; or else
    `module.Name`, which only a program that has defined the class can resolve."""
    if built_in := [name for name in CONTROLLERS if CONTROLLERS[name] is kind]:
        return built_in[0]
    path = Path(getattr(sys.modules.get(kind.__module__), "__file__", None) or "")
    if path.suffix == ".py" and path.is_file() and kind.__qualname__ == kind.__name__:
        # Running a script again would repeat its work, unless it guards against that.
        is_bare_script = kind.__module__ == "__main__" and "__main__" not in read_text(path)
        if not is_bare_script:
            return f"{path.resolve()}:{kind.__name__}"
    return f"{kind.__module__}.{kind.__qualname__}"


def _subclasses(kind: type[Controller]) -> Iterator[type[Controller]]:
    for subclass in kind.__subclasses__():
        yield subclass
        yield from _subclasses(subclass)


def _defined_here(name: str) -> type[Controller] | None:
    """The latest class of that `name_of` that this program has defined or imported itself."""
    own = [kind for kind in _subclasses(Controller) if not kind.__module__.startswith(USER_MODULE)]
    return next((kind for kind in reversed(own) if name_of(kind) == name), None)


def controller_of(folder: Path, config: runs.Config) -> type[Controller]:
    """The class of network that a run's config names."""
    name = config.get("controller") or "linear"
    if kind := CONTROLLERS.get(name) or _defined_here(name):
        return kind
    advice = (
        f'write where it is, as /path/to/file.py:Name, for "controller" in {folder / runs.CONFIG}'
    )
    if not split_source(name):
        raise BadInput(
            f"{folder} holds a network of the class {excerpt(name, 200)}, which this program has "
            f"not defined; define it first, or put it in a file and {advice}"
        )
    return get_controller(runs.runnable(folder, "controller", name, advice))
