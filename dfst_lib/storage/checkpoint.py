"""Checkpoints: one file that holds all that an interrupted run needs to go on."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from dfst_lib.errors import BadInput
from dfst_lib.files import check_version, write_atomic
from dfst_lib.learn.rounds import Snapshot
from dfst_lib.model.controller import Controller
from dfst_lib.model.dfst import DFST
from dfst_lib.storage.run_folder import CHECKPOINT

FORMAT_VERSION = 1


@dataclass
class Progress:
    """What has been measured so far, beside the training itself."""

    cpu_seconds: float = 0.0  #: in training alone
    curve: list[dict[str, float]] = field(default_factory=list)  #: step, cpu_seconds, robust


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    """A safetensors file's tensors and metadata."""
    if not path.is_file():
        raise BadInput(f"{path} is missing; if training was stopped, go on with train --resume")
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()
            return {name: file.get_tensor(name).clone() for name in names}, file.metadata() or {}
    except (SafetensorError, OSError) as error:
        raise BadInput(f"{path} is cut off or damaged: {error}") from None


def write_checkpoint(folder: Path, snapshot: Snapshot, progress: Progress) -> None:
    """Replace the folder's checkpoint."""
    state = {name: getattr(snapshot, name) for name in ("step", "losses", "backoffs")}
    state |= {"format_version": FORMAT_VERSION, "progress": asdict(progress)}
    data = safetensors.torch.save(snapshot.tensors, {"state": json.dumps(state)})
    write_atomic(folder / CHECKPOINT, data)


def read_checkpoint(
    folder: Path, symbols: str, controller: type[Controller] = DFST, hidden: int = 0
) -> tuple[Snapshot, Progress]:
    """The folder's checkpoint, which must be of such a network."""
    tensors, metadata = read_tensors(path := folder / CHECKPOINT)
    try:
        state = json.loads(metadata["state"])
        check_version(path, state["format_version"], FORMAT_VERSION)
        losses = tuple((int(step), float(loss)) for step, loss in state["losses"])
        snapshot = Snapshot(
            int(state["step"]), tensors, losses, tuple(state["backoffs"]), controller, hidden
        )
        snapshot.model(symbols)
        return snapshot, Progress(**state["progress"])
    except BadInput:
        raise
    except (LookupError, TypeError, ValueError, RuntimeError):
        raise BadInput(f"{path} is not a checkpoint of this run") from None
