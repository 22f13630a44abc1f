"""All that decides a run on mazes or on ARC, but for its data and its seed."""

import warnings
from dataclasses import asdict, dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from dfst_lib.errors import DFSTWarning
from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.neural.devices import can_compile
from dfst_studies.neural.loop import Batches, History
from dfst_studies.serrm.model import SERRM, Architecture
from dfst_studies.serrm.neighbours import Neighbours
from dfst_studies.serrm.training import Supervision, train

COMPILE_FROM = 1000  # updates; a shorter run does not repay the compiler's time


class Chunked(SERRM):
    """SE-RRM in less memory: blocks take a few examples at a time, and run again for gradients."""

    def __init__(self, shape: Architecture, chunk: int) -> None:
        super().__init__(shape)
        self.chunk = chunk

    def through_blocks(self, z: Tensor, *arguments: Tensor | float) -> Tensor:
        blocks, parts = super().through_blocks, z.split(self.chunk)
        return torch.cat([checkpoint(blocks, p, *arguments, use_reentrant=False) for p in parts])


@dataclass(frozen=True)
class Plan:
    """`asdict` of it goes in a job's config."""

    shape: Architecture
    recipe: Recipe
    supervision: Supervision
    batch: int
    chunk: int = 0  #: if not 0, the model is `Chunked`
    neighbours: bool = False  #: if so, it is our `Neighbours`
    gain: float = 1.0  #: ours: scales each sublayer's first output, so the state lasts at first
    test_steps: int = 16

    @classmethod
    def of(cls, config: dict[str, Any]) -> "Plan":
        parts = {"shape": Architecture, "recipe": Recipe, "supervision": Supervision}
        return cls(**config | {name: kind(**config[name]) for name, kind in parts.items()})

    def lasting(self, updates: int) -> "Plan":
        return replace(self, recipe=replace(self.recipe, steps=updates))

    def model(self, seed: int, tasks: int = 0) -> SERRM:
        torch.manual_seed(seed)
        shape = replace(self.shape, tasks=tasks)
        kind = Neighbours if self.neighbours else SERRM
        model = Chunked(shape, self.chunk) if self.chunk else kind(shape)
        for name, weight in model.named_parameters():
            if name.endswith(("out.weight", "down.weight")):
                weight.detach().mul_(self.gain)
        return model

    def train(self, model: SERRM, batches: Batches, device: str, **options: Any) -> History:
        """`options` are those of `fit`."""
        compiled = can_compile(device) and self.recipe.steps >= COMPILE_FROM and not self.chunk
        options |= {"compiled": compiled, "replay": not self.chunk}
        return train(model, batches, self.recipe, self.supervision, device=device, **options)


def paper_plan(shape: Architecture, recipe: Recipe, batch: int, ignore: int = -1) -> Plan:
    """What the paper's maze and ARC runs share. Chunks let their batches fit on one GPU."""
    recipe = replace(recipe, optimizer="adam-atan2", clip=0, warm_up=2000, average=0.999)
    return Plan(replace(shape, cycles=4), recipe, Supervision(16, 0.1, ignore=ignore), batch, 8)


def summary(model: SERRM, history: History) -> dict[str, Any]:
    """The size of a model and the story of its training, for a record."""
    return {"parameters": sum(p.numel() for p in model.parameters()), "history": asdict(history)}


def leave_out(what: str) -> None:
    warnings.warn(f"this run is not the complete study: it leaves out {what}", DFSTWarning, 3)
