"""What the studies keep on disk: model files, and stages.

A stage is work that several jobs need, such as pretraining. It is done once on each machine.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from filelock import FileLock
from safetensors.torch import save
from torch import Tensor

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, file_digest, read_json, write_atomic, write_json
from dfst_studies.harness.job import Config, config_digest
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.neural.weights_file import FORMAT_VERSION, load_weights

Network = TypeVar("Network")


def save_weights(
    path: Path, kind: str, tensors: Mapping[str, Tensor], config: Config, half: bool = False
) -> str:
    """Write the tensors, in float16 if `half`, with the `config` that rebuilds the model.

    Returns the file's digest, by which a record names it.
    """
    stored = {}
    for name, tensor in tensors.items():
        dtype = torch.float16 if half and tensor.is_floating_point() else tensor.dtype
        stored[name] = tensor.detach().to("cpu", dtype, copy=True).contiguous()
    header = {"format_version": FORMAT_VERSION, "kind": kind, "config": config}
    write_atomic(path, save(stored, {"dfst": json.dumps(header)}))
    return file_digest(path)


@dataclass(frozen=True)
class ModelFile(Generic[Network]):
    """How one study's networks are saved and opened: their weights, and a config to build from."""

    kind: str  #: names the study in the file, so that another study's file is refused
    build: Callable[[Config], Network]  #: an untrained network, from its config
    half: bool = False  #: whether the weights are stored in float16
    #: where a network keeps its weights, if it is not itself a torch module
    module: Callable[[Any], torch.nn.Module] = lambda network: network

    def save(self, path: Path, network: Network, config: Config) -> str:
        """Write the file, and return its digest, by which a record names it."""
        return save_weights(path, self.kind, self.module(network).state_dict(), config, self.half)

    def load(self, path: PathLike) -> Network:
        """The saved network, in evaluation mode. Raises `BadInput` for any other file."""
        tensors, config = load_weights(path, self.kind)
        try:
            with torch.random.fork_rng([]):
                network = self.build(config)
            self.module(network).eval().load_state_dict(tensors)
        except (AttributeError, KeyError, TypeError, ValueError, RuntimeError):
            raise BadInput(f"{path} is damaged: its weights do not fit its settings") from None
        return network


def stage_folder(job_folder: Path, name: str, config: Config) -> Path:
    """Where all jobs beside `job_folder` keep the stage with this name and config."""
    return job_folder.parent / f"stage-{name}-{config_digest(config)}"


def shared_stage(
    job_folder: Path, name: str, config: Config, make: Callable[[Path], Outcome]
) -> tuple[Path, Outcome]:
    """Run `make(folder)` unless a job already has. Return the folder, and what `make` returned.

    `config` must hold all that decides the result. Other processes wait while one makes it.
    """
    folder = stage_folder(job_folder, name, config)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if not (folder / "outcome.json").exists():
            write_json(folder / "outcome.json", make(folder))
    return folder, read_json(folder / "outcome.json")


def shipped_stage(
    job_folder: Path,
    study: str,
    config: Config,
    recorded_as: Config,
    name: str = "model",
) -> tuple[Path, Outcome] | None:
    """The model file that the package ships for a stage, and the recorded outcome that names it.

    With it, a fresh checkout can score a published model without training it again. Returns None
    if this machine has begun the stage itself, or if nothing is shipped for it. `recorded_as` is
    how the stage's `config` appears in the configs of the study's records.
    """
    if stage_folder(job_folder, name, config).exists():
        return None
    outcomes = Records.read(study).where(**json.loads(json.dumps(recorded_as))).outcomes
    for path in Path(__file__).parents[1].glob(f"**/{study}/pretrained/*.safetensors"):
        digest = file_digest(path)
        for outcome in outcomes:
            if digest in outcome.values():
                return path, outcome
    return None
