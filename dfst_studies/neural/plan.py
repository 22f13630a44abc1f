"""What every study's training settings have in common."""

from dataclasses import asdict, dataclass, is_dataclass, replace
from typing import Any, Self, get_type_hints

from dfst_studies.harness.job import Config
from dfst_studies.neural.optimizer import Recipe


@dataclass(frozen=True)
class Plan:
    """How one network is trained. A study's subclass has a `recipe` and whatever else it needs.

    A plan travels in a job's config, so its fields' names are part of the study's records.
    """

    def to_json(self) -> Config:
        """The plan as it stands in a job's config."""
        return asdict(self)

    @classmethod
    def from_json(cls, fields: Config) -> Self:
        """The inverse of `to_json`."""
        kinds: dict[str, Any] = {k: t for k, t in get_type_hints(cls).items() if is_dataclass(t)}
        return cls(**{k: kinds[k](**v) if k in kinds else v for k, v in fields.items()})

    def with_steps(self, steps: int) -> Self:
        """The same plan with this many optimiser steps."""
        recipe: Recipe = vars(self)["recipe"]
        changes: dict[str, Any] = {"recipe": replace(recipe, steps=steps)}
        return replace(self, **changes)
