"""The network's file, which opens without torch."""

import json
from pathlib import Path

from safetensors import SafetensorError, safe_open

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, check_version
from dfst_studies.serrm.sudoku.ours.compiled import Compiled

KIND, FORMAT_VERSION = "Sudoku deducer", 1  #: in the header that `save_weights` writes
SHIPPED = Path(__file__).parents[1] / "pretrained" / "ours.safetensors"


def holds_ours(path: PathLike) -> bool:
    """Whether the file's header says that it holds this network."""
    try:
        with safe_open(path, "np") as file:
            return json.loads(file.metadata()["dfst"])["kind"] == KIND
    except (SafetensorError, OSError, KeyError, TypeError, ValueError):
        return False


def load(path: PathLike = SHIPPED) -> Compiled:
    """The network in a file that `holds_ours`."""
    with safe_open(path, "np") as file:
        version = json.loads(file.metadata()["dfst"]).get("format_version")
        check_version(path, version, FORMAT_VERSION)
        try:
            return Compiled.of({name: file.get_tensor(name) for name in list(file.keys())})
        except (KeyError, TypeError, ValueError):
            raise BadInput(f"{path} is damaged: its weights do not fit the network") from None
