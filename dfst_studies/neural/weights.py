"""One file for a study's model: its weights, and the settings that rebuild it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, check_version, file_digest, write_atomic

FORMAT_VERSION = 1


def save_weights(
    path: Path, kind: str, tensors: Mapping[str, Tensor], config: dict[str, Any], half: bool = False
) -> str:
    """Write the file, in float16 if `half`, and return its digest for the record."""
    stored = {}
    for name, tensor in tensors.items():
        dtype = torch.float16 if half and tensor.is_floating_point() else tensor.dtype
        stored[name] = tensor.detach().to("cpu", dtype, copy=True).contiguous()
    header = {"format_version": FORMAT_VERSION, "kind": kind, "config": config}
    write_atomic(path, save(stored, {"dfst": json.dumps(header)}))
    return file_digest(path)


def load_weights(path: PathLike, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and the config in a file that `save_weights` wrote for this `kind` of model."""
    if not Path(path).is_file():
        raise BadInput(f"there is no model file at {path}")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()["dfst"])
            version, found, config = (header[key] for key in ("format_version", "kind", "config"))
            tensors = {name: file.get_tensor(name) for name in list(file.keys())}
    except (SafetensorError, OSError, KeyError, TypeError, ValueError):
        raise BadInput(f"{path} is damaged, or is not a {kind} model") from None
    check_version(path, version, FORMAT_VERSION)
    if found != kind:
        raise BadInput(f"{path} holds a {found} model, not a {kind} model")
    return tensors, config
