"""Recurrent networks in the DFST's place: they read the same traces and choose the same actions."""

from dataclasses import asdict, dataclass
from pathlib import Path

from dfst_lib.api.training import train
from dfst_lib.learn.accuracy import judge_by_steps
from dfst_lib.tasks.base import Task
from dfst_studies.baselines.scoring import Learned


@dataclass(frozen=True)
class Settings:
    """`cell` names the controller. The other fields are settings of `train`."""

    cell: str = "gru"
    hidden: int = 32
    optimizer: str = "muon"
    rate: float = 0.02
    weight_decay: float = 0.1
    jitter: float = 0.0
    steps: int = 2000
    batch: int = 16


def learn(task: Task, chosen: Settings, seed: int, folder: Path) -> Learned:
    """`train` a controller, on the CPU. `folder` becomes its run folder."""
    settings = asdict(chosen)
    settings |= {"controller": settings.pop("cell"), "seed": seed, "eval_digits": 1}
    settings |= {"samples": task.samples, "hardening": 0}  # the same traces and loss for all
    run = train(task, folder, resume=True, prove=False, **settings)
    network, history = run.model.network, run.history
    judge = judge_by_steps(network, task, jobs=1)
    seen = len(run.data.traces), task.train_size
    fitted = int(judge(run.data.inputs).sum())
    cost = network.parameter_count, history["cpu_seconds"]
    return Learned(judge, *seen, *cost, history["losses"], traces_fitted=fitted)
