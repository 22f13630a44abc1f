"""Check a notebook's parameters. Papermill only warns of a misspelt one, and checks no types."""

import ast
import os
from collections.abc import Mapping
from typing import Any

from dfst_lib.errors import BadInput
from dfst_lib.learn.config import SETTINGS, checked, whole_number

RECIPE_OF = {"quick": "fast", "full": "long", "paper": "paper"}
TRAINING = "profile recipe seed samples max_digits hidden steps eval_digits device out_dir"
INJECTED = "# Parameters\n"  # how papermill begins its cell


def _checked(name: str, value: object) -> object:
    if name in SETTINGS:
        return checked(name, value)
    if name == "profile" and value not in list(RECIPE_OF):
        raise BadInput(f"profile must be one of {', '.join(RECIPE_OF)}, not {value!r}")
    if name in ("profile", "out_dir", "task", "problem"):
        if not isinstance(value, str | os.PathLike):
            raise BadInput(f"{name} must be text, not {value!r}")
        return value
    if (number := whole_number(name, value)) < 1:
        raise BadInput(f"{name} must be at least 1, not {number}")
    return number


def read_parameters(
    namespace: Mapping[str, Any], names: str = TRAINING, own: str = ""
) -> dict[str, Any]:
    """The parameters called `names` in a notebook's `globals()`, less those that are None.

    A parameter that papermill passed and that is not among `names` is an error. Those named in
    `own` are parameters too, and come back as they are, for the caller to check.
    """
    known = names.split() + own.split()
    for cell in namespace.get("In", ()):  # IPython's history of the cells that have run
        for node in ast.walk(ast.parse(cell if cell.startswith(INJECTED) else "")):
            assigned = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) and node.id
            if assigned and assigned not in known and not assigned.startswith("PAPERMILL_"):
                raise BadInput(
                    f"unknown parameter {assigned!r}; this notebook takes {', '.join(known)}"
                )
    given = {name: namespace[name] for name in known if namespace[name] is not None}
    return {name: v if name in own.split() else _checked(name, v) for name, v in given.items()}
