"""The kinds of controller, and how a command or a run folder names one."""

import sys
from collections.abc import Iterator
from pathlib import Path

import torch

from dfst_lib.errors import USER_MODULE, BadInput, excerpt
from dfst_lib.files import read_text
from dfst_lib.model.controller import Controller, check_shapes
from dfst_lib.model.dfst import DFST
from dfst_lib.model.recurrent import GRU, RNN
from dfst_lib.model.softmax import SoftmaxDFST
from dfst_lib.user_code import blaming, import_class, split_source

CONTROLLERS: dict[str, type[Controller]] = {
    "linear": DFST,
    "softmax": SoftmaxDFST,
    "rnn": RNN,
    "gru": GRU,
}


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


def defined_here(name: str) -> type[Controller] | None:
    """The latest class of that `name_of` that this program has defined or imported itself."""
    own = [kind for kind in _subclasses(Controller) if not kind.__module__.startswith(USER_MODULE)]
    return next((kind for kind in reversed(own) if name_of(kind) == name), None)


def get_controller(controller: str | type[Controller]) -> type[Controller]:
    """The class for a built-in name, or for `path/to/file.py:Name`. A class comes back as it is."""
    if isinstance(controller, type) and issubclass(controller, Controller):
        return controller
    if not isinstance(controller, str):
        raise BadInput(
            "a controller is a name or a subclass of dfst_lib.Controller, such as Mine and not "
            f"Mine(...); this is {excerpt(controller)}"
        )
    if kind := CONTROLLERS.get(controller.strip().lower()):
        return kind
    if source := split_source(controller):
        return import_class(*source, Controller)
    raise BadInput(
        f"unknown controller {excerpt(controller)}; use {', '.join(CONTROLLERS)} "
        "or path/to/file.py:Name"
    )


def new_network(kind: type[Controller], symbols: str, hidden: int, seed: int = 0) -> Controller:
    """An untrained network, tried for one step. It leaves torch's random state as it was."""
    with blaming(kind.__name__), torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(seed)
        network = kind(symbols, hidden).eval()
        check_shapes(network)
    return network
