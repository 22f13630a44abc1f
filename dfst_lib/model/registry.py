"""The kinds of controller, and how to make one by its name."""

import torch

from dfst_lib.errors import BadInput, excerpt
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
