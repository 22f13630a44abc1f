"""A job: one computation, which leaves one record."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

SCRATCH = Path("runs", "jobs")  #: where jobs keep their checkpoints and models
Fields = TypeVar("Fields", covariant=True)
#: Keyword arguments whose values are JSON values.
Config = Mapping[str, Any]


def config_digest(config: Config) -> str:
    """Eight characters that tell one config from another, for the name of a folder."""
    return hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Job(Generic[Fields]):
    """One call of `function(folder, **config, **where)`, which returns its outcome as JSON values.

    `folder` is for checkpoints, on the disk of whichever machine runs the job.
    """

    study: str
    name: str  #: a label, for the record's file and for `--only`; no code reads anything out of it
    function: Callable[..., Mapping[str, Any]]
    config: Config  #: all that decides the outcome; the record stores it
    where: Config = field(default_factory=dict)  #: where to compute, or to find data
    #: a named tuple, such as (task, label, seed), that `Records.of` selects by
    fields: Fields = None  # type: ignore[assignment]

    def path(self, results: Path) -> Path:
        """The file of its record."""
        return results / self.study / f"{self.name}.json"

    def folder(self, scratch: Path = SCRATCH) -> Path:
        """Its working folder. A changed config gets a new one, and so no stale checkpoint."""
        return scratch / self.study / f"{self.name}-{config_digest(self.config)}"

    def has_config(self, recorded: object) -> bool:
        """Whether a record's config is this job's."""
        return recorded == json.loads(json.dumps(self.config))
