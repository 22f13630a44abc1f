"""Keep released imports working after a module or a name has moved, by `old_names.toml`."""

import sys
import tomllib
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

ROOT = Path(__file__).parents[1]
TABLE: dict[str, str] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
OLD_MODULES = {key.partition(":")[0] for key in TABLE}


def _renamed(module: str) -> dict[str, str]:
    prefix = f"{module}:"
    return {key.removeprefix(prefix): new for key, new in TABLE.items() if key.startswith(prefix)}


def _homes(module: str) -> list[ModuleType]:
    return [import_module(home) for home in TABLE.get(module, "").split()]


class _OldModule(ModuleType):
    """A module that looks elsewhere for the names that it no longer holds."""

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":  # for `import *`
            return [known for known in dir(self) if not known.startswith("_")]
        if new := _renamed(self.__name__).get(name):
            return resolve_name(new)
        for home in () if name.startswith("__") else _homes(self.__name__):
            if hasattr(home, name):
                return getattr(home, name)
        raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        moved = [name for home in _homes(self.__name__) for name in dir(home)]
        return sorted({*vars(self), *_renamed(self.__name__), *moved})


class _Loader(SourceFileLoader):
    """Loads the module's file if it still has one. If not, `python -m` runs its `main`."""

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _OldModule(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        if Path(self.path).exists():
            super().exec_module(module)
        elif not _renamed(self.name) and len(homes := _homes(self.name)) == 1:
            sys.modules[self.name] = homes[0]  # it moved whole, so both paths give one module

    def get_code(self, name: str) -> Any:
        if Path(self.path).exists():
            return super().get_code(name)
        return compile(f"from {name} import main; main()", name, "exec")


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if not name.startswith("dfst_lib."):
            return None
        stem = ROOT.joinpath(*name.split("."))
        is_package = any(old.startswith(f"{name}.") for old in OLD_MODULES)
        if (stem / "__init__.py").exists() or not (is_package or name in OLD_MODULES):
            return None
        file = stem.with_suffix(".py")
        spec = ModuleSpec(name, _Loader(name, str(file)), origin=str(file), is_package=is_package)
        spec.has_location = file.exists()
        return spec


def install() -> None:
    """Make Python look in the table before it imports a module of `dfst_lib`."""
    sys.meta_path.insert(0, _Finder)
