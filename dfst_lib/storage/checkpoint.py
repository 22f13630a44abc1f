"""Checkpoints: one file that holds all that an interrupted run needs to go on."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError, safe_open

from dfst_lib.errors import BadInput
from dfst_lib.files import check_version, write_atomic
from dfst_lib.learn.rounds import Snapshot
from dfst_lib.model.controller import Controller
from dfst_lib.storage.run_folder import CHECKPOINT

FORMAT_VERSION = 1


@dataclass
class Progress:
    """The time that training has taken so far, and the lengths that it has reached."""

    cpu_seconds: float = 0.0  #: in training alone
    curve: list[dict[str, float]] = field(default_factory=list)  #: step, cpu_seconds, robust


def write_checkpoint(folder: Path, snapshot: Snapshot, progress: Progress) -> None:
    """Replace the folder's checkpoint."""
    state = {name: getattr(snapshot, name) for name in ("step", "losses", "backoffs")}
    state |= {"format_version": FORMAT_VERSION, "progress": asdict(progress)}
    data = safetensors.torch.save(snapshot.tensors, {"state": json.dumps(state)})
    write_atomic(folder / CHECKPOINT, data)


def read_checkpoint(
    folder: Path, symbols: str, controller: type[Controller], hidden: int
) -> tuple[Snapshot, Progress]:
    """The folder's checkpoint, which must be of such a network."""
    path = folder / CHECKPOINT
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in list(file.keys())}
            state = json.loads(file.metadata()["state"])
        check_version(path, state["format_version"], FORMAT_VERSION)
        losses = tuple((int(step), float(loss)) for step, loss in state["losses"])
        step, backoffs = int(state["step"]), tuple(state["backoffs"])
        snapshot = Snapshot(controller, hidden, tensors, step, losses, backoffs)
        snapshot.model(symbols)
        return snapshot, Progress(**state["progress"])
    except BadInput:
        raise
    except (SafetensorError, OSError) as error:
        raise BadInput(f"{path} is cut off or damaged: {error}") from None
    except (LookupError, TypeError, ValueError, RuntimeError):
        raise BadInput(f"{path} is not a checkpoint of this run") from None
