"""Packages that only some features need."""

from importlib.util import find_spec

from dfst_lib.errors import DFSTError


def require(feature: str, extra: str, *modules: str) -> None:
    """Refuse `feature` if any of `modules` is missing, and name the extra that brings them."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise DFSTError(
            f"{feature} needs {', '.join(missing)}: install the extra, as in "
            f'pip install ".[{extra}]"'
        )
