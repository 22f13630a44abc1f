"""The job that the DFST studies share: train one network, test it, try to prove it."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, NotRequired, TypedDict

from dfst_lib.api.training import TrainResult, train
from dfst_lib.errors import DFSTWarning
from dfst_lib.files import file_digest
from dfst_lib.learn.generalisation import length_generalisation
from dfst_lib.learn.recipes import Settings
from dfst_lib.storage.run_folder import WEIGHTS
from dfst_lib.tasks import Task, get_task
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Outcome, Record

LOSS_POINTS = 40


class Run(NamedTuple):
    """The fields that identify a job in a study of the DFST."""

    task: str
    label: str  #: the recipe, or the variant of one, that the study compares with others
    seed: int | None = None

    @property
    def name(self) -> str:
        return f"{self.task}-{self.label}" + ("" if self.seed is None else f"-seed{self.seed}")


class RunOutcome(TypedDict):
    """What a job that trains a DFST records."""

    settings: Settings  #: the fields of its `TrainConfig`
    traces: int
    rules_covered: list[int] | None  #: how many of the expert's rules the traces show, of how many
    parameters: int
    weights: str  #: the digest of the trained network's file
    seconds: dict[str, float]  #: CPU time, by stage
    wrong_steps: int
    backoffs: list[int]
    losses: list[list[float]]
    curve: list[dict[str, float]]
    validation: dict[str, int] | None  #: as `Generalisation.to_json`
    verdict: str | None
    test: NotRequired[dict[str, int]]  #: as `validation`, on the test inputs
    exact: NotRequired[dict[str, str | float]]  #: the crystallised table's digest and size
    proof: NotRequired[dict[str, str | float]]  #: some fields of the `Verdict`


def weights_digest(folder: Path) -> str:
    """Ties a shipped model to the record of the run that made it."""
    return file_digest(folder / WEIGHTS)


def summarise(result: TrainResult) -> RunOutcome:
    """A run's raw outcomes."""
    losses, coverage = result.history["losses"], result.data.coverage
    outcome: RunOutcome = {
        "settings": asdict(result.config),
        "traces": len(result.data.traces),
        "rules_covered": [coverage.fired, coverage.total] if coverage else None,
        "parameters": result.model.network.parameter_count,
        "weights": weights_digest(result.folder),
        "seconds": {stage: round(seconds, 2) for stage, seconds in result.cpu_seconds.items()},
        "wrong_steps": result.wrong_steps,
        "backoffs": result.history["backoffs"],
        "losses": losses[:: -max(len(losses) // LOSS_POINTS, 1)][::-1],
        "curve": result.history["curve"],
        "validation": result.generalisation.to_json() if result.generalisation else None,
        "verdict": result.verdict.verdict if result.verdict else result.not_exact and "no table",
    }
    if result.exact and (table := result.exact.table):
        outcome["exact"] = {
            "weights": weights_digest(result.exact.folder),
            "states": len(table.states),
            "rules": len(table.rules),
            **result.exact.config["crystallized"],
        }
    if result.verdict:
        keys = "reason", "triples", "search_seconds", "walks"
        outcome["proof"] = {key: getattr(result.verdict, key) for key in keys}
    return outcome


@cache
def _compile_kernels() -> None:
    """Once a process, so that no record's seconds of training include compiling."""
    with TemporaryDirectory() as folder:
        for recipe in ("fast", "paper"):
            train("add2", Path(folder, recipe), recipe=recipe, steps=10, eval_digits=1, prove=False)


def train_and_test(
    folder: Path, task: str | Task, test_digits: int = 0, **options: Any
) -> RunOutcome:
    """`train` with these options, then PLG and RLG on the test inputs, up to `test_digits`."""
    _compile_kernels()
    with warnings.catch_warnings(action="ignore", category=DFSTWarning):  # backoffs are recorded
        result = train(task, folder, resume=True, jobs=1, **options)
    outcome = summarise(result)
    if test_digits:
        found = length_generalisation(
            result.model.network, get_task(task), test_digits, jobs=1, device=result.config.device
        )
        outcome["test"] = found.to_json()
    return outcome


def job_for(
    study: str,
    run: Run,
    function: Callable[..., Outcome] = train_and_test,
    /,
    **config: object,
) -> Job[Run]:
    """The job that calls `function` with the run's task and seed, and with `config`."""
    config = {"task": run.task, "seed": run.seed, **config}
    return Job(study, run.name, function, config, fields=run)


def seeded(
    study: str, label: str, seeds: int | range, task: str, /, **config: object
) -> list[Job[Run]]:
    """A `train_and_test` job for each of `seeds`, or for so many seeds from 0."""
    chosen = seeds if isinstance(seeds, range) else range(seeds)
    return [job_for(study, Run(task, label, seed), **config) for seed in chosen]


def best_validated(records: Iterable[Record]) -> Record:
    """The run with the longest validation length and, among those, the lowest last loss."""
    return max(
        (record for record in records if record["outcome"]),
        key=lambda r: (r["outcome"]["validation"]["robust"], -r["outcome"]["losses"][-1][1]),
    )
