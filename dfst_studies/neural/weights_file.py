"""Read a study's model file. With the framework "numpy", that needs no torch."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, check_version
from dfst_studies.harness.job import Config

FORMAT_VERSION = 1


def load_weights(path: PathLike, kind: str, framework: str = "pt") -> tuple[dict[str, Any], Config]:
    """The tensors and the config in a file that `storage.save_weights` wrote for this `kind`."""
    if not Path(path).is_file():
        raise BadInput(f"there is no model file at {path}")
    try:
        with safe_open(path, framework) as file:
            header = json.loads(file.metadata()["dfst"])
            version, found, config = (header[key] for key in ("format_version", "kind", "config"))
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
    except (SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise BadInput(f"{path} is damaged, or is not a {kind} model") from None
    check_version(path, version, FORMAT_VERSION)
    if found != kind:
        raise BadInput(f"{path} holds a {found} model, not a {kind} model")
    return tensors, config
