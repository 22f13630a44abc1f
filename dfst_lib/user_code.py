"""Load a class from a user's Python file: a task, or a controller."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from dfst_lib.errors import USER_MODULE, BadInput, DFSTError, fault_in_users_code
from dfst_lib.files import read_text


def split_source(source: str) -> tuple[Path, str] | None:
    """The two parts of `path/to/file.py:Name`, or None for text of any other form."""
    path, _, name = source.rpartition(":")
    return (Path(path), name) if path.endswith(".py") else None


@contextmanager
def blaming(what: object) -> Iterator[None]:
    """Turn an exception in a user's code into one line, with its file and line if known."""
    try:
        yield
    except DFSTError:
        raise
    except Exception as error:
        fault = fault_in_users_code(error) or BadInput(f"{what}: {type(error).__name__}: {error}")
        raise fault from error


def import_class(path: Path, name: str, base: type) -> Any:
    """Run the Python file at `path`, and return its class `name`, which must extend `base`."""
    path = path.resolve()
    with blaming(path):
        tree = ast.parse(read_text(path), str(path))
        classes = [node.name for node in tree.body if isinstance(node, ast.ClassDef)]
        if name not in classes:
            raise BadInput(f"{path} has no class {name}; it has: {', '.join(classes) or 'none'}")
        module = sys.modules[USER_MODULE + path.stem] = ModuleType(USER_MODULE + path.stem)
        module.__file__ = str(path)
        sys.path.insert(0, str(path.parent))  # as for a script, its neighbours can be imported
        try:
            exec(compile(tree, str(path), "exec"), vars(module))
        finally:
            sys.path.remove(str(path.parent))
        if not issubclass(kind := getattr(module, name), base):
            raise BadInput(f"{name} in {path} is not a subclass of dfst_lib.{base.__name__}")
    return kind
