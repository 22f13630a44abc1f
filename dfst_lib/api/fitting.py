"""Drive a trainer in a run folder: progress, checkpoints and the learning curve."""

import time
import warnings
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TypedDict

from dfst_lib.errors import BadInput, DFSTWarning
from dfst_lib.files import write_json
from dfst_lib.learn.generalisation import Generalisation
from dfst_lib.learn.rounds import BaseTrainer, Snapshot
from dfst_lib.model.controller import Controller
from dfst_lib.progress import progress_bar
from dfst_lib.storage.checkpoint import Progress, read_checkpoint, write_checkpoint
from dfst_lib.storage.run_folder import CHECKPOINT, FORMAT_VERSION, HISTORY

CHECKPOINT_SECONDS = 2.0


class History(TypedDict):
    """The contents of `history.json`."""

    losses: list[list[float]]  #: the step and the typical loss, after each round
    backoffs: list[int]  #: the steps from which the rate was halved
    curve: list[dict[str, float]]  #: the step, cpu_seconds and robust of each test in training
    cpu_seconds: float


def _last_checkpoint(folder: Path, trainer: BaseTrainer) -> tuple[Snapshot, Progress]:
    if not (folder / CHECKPOINT).exists():
        return trainer.start, Progress()
    symbols, hidden = trainer.data.symbols, trainer.config.hidden
    snapshot, progress = read_checkpoint(folder, symbols, trainer.kind, hidden)
    found, wanted = ({k: t.shape for k, t in s.tensors.items()} for s in (snapshot, trainer.start))
    if found != wanted:
        raise BadInput(f"{folder / CHECKPOINT} is not a checkpoint of this run")
    return snapshot, progress


def fit(
    folder: Path,
    trainer: BaseTrainer,
    measure: Callable[[Controller], Generalisation | None],
    curve_points: int,
    show: bool,
    good_enough: Callable[[Controller], bool],
) -> Snapshot:
    """Train from the folder's checkpoint, if it has one, to the end; then write the history.

    At `curve_points` evenly spaced steps of each cycle `measure` gives the RLG. A network that is
    `good_enough` at the end of a cycle is spared the rest.
    """
    snapshot, progress = _last_checkpoint(folder, trainer)
    steps, saved_at = trainer.config.steps, -CHECKPOINT_SECONDS
    with progress_bar(show, desc="training", total=steps, initial=snapshot.step) as bar:
        started = time.thread_time()
        for after in trainer.run(snapshot, good_enough):
            progress.cpu_seconds += time.thread_time() - started
            bar.total = max(-(-after.step // steps), 1) * steps
            if after.step == snapshot.step:
                message = f"training diverged after step {after.step:,}; going back at half rate"
                warnings.warn(message, DFSTWarning, stacklevel=3)
            else:
                bar.set_postfix(loss=f"{after.losses[-1][1]:.1e}", refresh=False)
                bar.update(after.step - snapshot.step)
            due = after.step * curve_points // steps > snapshot.step * curve_points // steps
            if due and (found := measure(after.model(trainer.data.symbols))):
                point = {"step": after.step, "cpu_seconds": round(progress.cpu_seconds, 2)}
                progress.curve.append(point | {"robust": found.robust})
            snapshot = after
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                write_checkpoint(folder, snapshot, progress)
                saved_at = time.monotonic()
            started = time.thread_time()
    losses = [[step, float(f"{loss:.3g}")] for step, loss in snapshot.losses]
    history = {"losses": losses, "backoffs": snapshot.backoffs, **asdict(progress)}
    write_json(folder / HISTORY, {"format_version": FORMAT_VERSION, **history})
    return snapshot
