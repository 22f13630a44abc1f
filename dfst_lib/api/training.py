"""`train`, the whole pipeline: traces, fit, test, crystallise, prove. Each stage saves its work."""

import sys
import time
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import cast

from dfst_lib.api import exactness, proving
from dfst_lib.api.corrections import learn_from_corrections
from dfst_lib.api.fitting import History, fit
from dfst_lib.api.sources import choose_task, refuse_sampling
from dfst_lib.api.starting import open_run
from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.exact.crystallize import extract_table
from dfst_lib.exact.prove_network import is_provable, regions_close
from dfst_lib.exact.verdict import Verdict
from dfst_lib.files import PathLike, write_json
from dfst_lib.grid.table_csv import read_table
from dfst_lib.kernels.runners import count_wrong_steps
from dfst_lib.kernels.threads import one_fast_thread
from dfst_lib.learn.config import TrainConfig, checked, whole_number
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.generalisation import (
    NO_HARD_INPUTS,
    Generalisation,
    check_cap,
    length_generalisation,
    reaches,
)
from dfst_lib.learn.planning import Say
from dfst_lib.learn.recipes import Setting
from dfst_lib.learn.rounds import BaseTrainer, require_device
from dfst_lib.model.controller import Controller
from dfst_lib.model.registry import get_controller
from dfst_lib.storage import run_folder as runs
from dfst_lib.storage.saved_model import SavedModel, load_model, write_network
from dfst_lib.tasks import Task

WALK_CORRECTIONS = 500  # the most, by default, for a task that is learned on every walk


def train(
    task: str | Task | None = None,
    out: PathLike | None = None,
    *,
    traces: PathLike | None = None,
    agent: PathLike | None = None,
    inputs: PathLike | None = None,
    controller: str | type[Controller] | None = None,
    resume: bool = False,
    prove: bool = True,
    corrections: int = 0,
    eval_digits: int | None = None,
    curve_points: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    every_walk: bool = False,
    **settings: Setting,
) -> "TrainResult":
    """Train a network on an expert's traces, test it, read a table out of it, and prove that table.

    A softmax DFST needs no table: its own weights are proved.

    Args:
        task: What to learn: a name such as "add10", "path/to/file.py:Name", or a `Task`.
        out: The run folder. By default it is a new one under `runs/`.
        traces: A file of traces, to learn from with no task or expert.
        agent: An agent table to copy, in place of a task.
        inputs: With `agent`, the file of inputs to watch it on.
        controller: The network: "linear" (the paper's DFST, and the default), "softmax", "rnn",
            "gru", "path/to/file.py:Name", or a subclass of `Controller`.
        resume: Go on with the run in `out`, to the same weights as an unbroken run.
        prove: If false, stop after the test.
        corrections: The most walks that block the proof to ask the expert about, and learn too.
        eval_digits: The longest validation inputs to test on; by default the task's `eval_size`.
        curve_points: How many times to test during training, for a learning curve.
        jobs: Threads for testing; by default one for each core.
        progress: Report each stage on standard error.
        every_walk: Also learn from walks: what the expert does on chosen symbols, whether or not an
            input leads to them. The proof then trusts no grammar.
        **settings: Fields of `TrainConfig`, such as `recipe`, `seed`, `steps` and `hidden`, or of
            its subclass for this network. None leaves one to the recipe.

    Returns:
        The network and what was found. If it gives no table or no proof, the result says why.

    Raises:
        BadInput: If an argument or a file is faulty, a setting would have no effect, or `out`
            already holds a run.
        DFSTError: If training diverges even at a much lower rate.
    """
    say: Say = (lambda line: print(line, file=sys.stderr)) if progress else (lambda _: None)
    started = time.process_time()
    chosen = {name: checked(name, value) for name, value in settings.items() if value is not None}
    for name, count in (("corrections", corrections), ("curve_points", curve_points)):
        if whole_number(name, count) < 0:
            raise BadInput(f"{name} must not be negative")
    require_device(str(chosen.get("device", "cpu")))
    teacher = choose_task(task, agent, inputs)
    if every_walk and traces:
        raise BadInput("--every-walk needs an expert to ask, and traces have none")
    teacher = teacher.on_every_walk() if teacher and every_walk else teacher
    if teacher or traces:
        refuse_sampling(teacher, curve_points=curve_points)
    if teacher and eval_digits is not None:
        check_cap(teacher, eval_digits)
    if corrections and (traces or not prove):
        raise BadInput("corrections need an expert and a proof")
    kind = None if controller is None else get_controller(controller)

    # 1. Traces: watch the expert, or read back those of the run that is resumed.
    with open_run(out, resume, teacher, traces, kind, chosen, prove, say) as opened:
        folder, teacher, trainer = opened
        config, data = trainer.config, trainer.data
        seconds = {"data": time.process_time() - started}

        def test(network: Controller, show: bool = False) -> Generalisation | None:
            if teacher is None or not teacher.can_sample:
                return None
            options = "validation", jobs, show, config.device
            return length_generalisation(network, teacher, eval_digits, *options)

        def reaches_goal(network: Controller) -> bool:
            if teacher and config.goal:
                return reaches(network, teacher, config.goal, jobs, config.device)
            return teacher is None or regions_close(network, teacher)

        # 2. Fit a network to them.
        if not (folder / runs.WEIGHTS).exists():
            say(f"training at width {config.hidden} in {folder}")
            last = fit(folder, trainer, test, curve_points, progress, reaches_goal)
            write_network(folder, last.model(data.symbols))
        (folder / runs.CHECKPOINT).unlink(missing_ok=True)
        saved, history = load_model(folder, trainer.kind), cast(History, runs.read_history(folder))
        saved.task = teacher  # the object itself, which the folder may hold only as a table

        # 3. Test it on inputs longer than those it learned from.
        if found := test(saved.network, progress):
            earlier = 0 if found.mistake else saved.tested_digits
            saved.config["tested_digits"] = max(found.robust, earlier)
        asks = teacher and teacher.shows_walks and not is_provable(saved.network)
        corrections = (
            corrections or saved.config["corrections"] or (WALK_CORRECTIONS if asks else 0)
        )
        saved.config["corrections"] = corrections
        wrong = count_wrong_steps(saved.network, data)
        saved.config["results"] = {"wrong_steps": wrong, **(found.to_json() if found else {})}
        saved.config["results"]["failed_at"] = found and found.failed_at
        write_json(folder / runs.CONFIG, saved.config)
        result = TrainResult(saved, config, data, history, wrong, found)
        result.cpu_seconds = seconds | {"training": history["cpu_seconds"]}
        if not prove:
            return result

        # The network is saved by now, so a missing table or proof is only reported.
        started = time.process_time()
        try:
            # 4. Crystallise it into a table, unless its own weights can be proved.
            if not (teacher and is_provable(saved.network)) or corrections:
                result.exact = _crystallise(saved, teacher, trainer, corrections, say)
            # 5. Prove that it acts as the expert.
            result.verdict = proving.prove(result.exact or saved, teacher) if teacher else None
        except DFSTError as error:
            result.not_exact = f"{'not proved' if result.exact else 'not crystallised'}: {error}"
        if result.verdict and result.verdict.certificate and not result.verdict.certificate_path:
            raise OSError(f"{folder} lacks its certificate; to write it, run train --resume")
        saved.config["results"]["verdict"] = result.verdict and result.verdict.verdict
        write_json(folder / runs.CONFIG, saved.config)
        result.cpu_seconds["exact"] = time.process_time() - started
        return result


def _crystallise(
    saved: SavedModel, task: Task | None, trainer: BaseTrainer, corrections: int, say: Say
) -> SavedModel:
    """Read a table off the network, and save it in the run's `exact` folder."""
    data, folder = trainer.data, saved.folder / runs.EXACT
    with one_fast_thread():
        crystal = extract_table(saved.network, data.traces)
    if task and corrections:
        crystal, data = learn_from_corrections(crystal, task, trainer, corrections, say)
    if (folder / runs.TABLE).exists() and read_table(folder / runs.TABLE) != crystal.table:
        (folder / runs.CERTIFICATE).unlink(missing_ok=True)  # it is of an earlier table
    asked = len(data.traces) - len(trainer.data.traces)
    exact = exactness.save_crystal(folder, crystal, saved, data.traces, asked)
    exact.task = task
    return exact


@dataclass(repr=False)
class TrainResult:
    """What `train` made and found. It prints as a report, and goes wherever a model goes."""

    model: SavedModel  #: the trained network
    config: TrainConfig  #: the settings that it was trained with
    data: Dataset  #: the traces that it learned from
    history: History  #: a dict of losses, curve, backoffs, and the cpu_seconds of training
    wrong_steps: int  #: steps of the training traces at which its action is wrong
    generalisation: Generalisation | None = None  #: the lengths reached on validation inputs
    exact: SavedModel | None = None  #: the crystallised network
    verdict: Verdict | None = None  #: of the proof, if there was an expert to prove against
    not_exact: str | None = None  #: why there is no table, or no verdict
    cpu_seconds: dict[str, float] = field(default_factory=dict)  #: by stage

    @property
    def folder(self) -> Path:
        """The run folder."""
        return self.model.folder

    @property
    def steps(self) -> int:
        """How many optimiser steps were taken, in all cycles."""
        return int(self.history["losses"][-1][0])

    @property
    def failed(self) -> bool:
        """Whether the proof refuted the model, or it gave no table as it errs on its own traces."""
        if self.verdict:
            return self.verdict.verdict == "refuted"
        return bool(self.not_exact and self.wrong_steps)

    def __str__(self) -> str:
        network, seconds = self.model.network, self.history["cpu_seconds"]
        lines = [
            f"trained: {network.parameter_count:,} parameters, {self.steps:,} steps, "
            f"{seconds:.1f} CPU-seconds; {self.wrong_steps:,} training steps wrong",
            f"saved: {self.folder}",
        ]
        if found := self.generalisation:
            capped = " (the test's cap)" if found.robust == found.eval_digits else ""
            lines.append(
                f"tested: no mistake up to length {found.robust:,}{capped} on the validation "
                "inputs; dfst eval draws others, so its figure may differ"
            )
            if found.mistake:
                lines.append(f"first mistake: {found.mistake}, at length {found.failed_at:,}")
            lines += [found.cut_short] if found.cut_short else []
            lines += [] if found.has_hard_inputs else [NO_HARD_INPUTS]
        if self.exact and (table := self.exact.table):
            size = f"{len(table.states)} states, {len(table.rules):,} rules"
            lines.append(f"crystallised: {size}, in {self.exact.folder}")
        if self.verdict or self.not_exact:
            lines.append(str(self.verdict or self.not_exact))
        if self.exact and not self.verdict:
            lines.append(str(proving.learned(self.exact)))
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"TrainResult({self.folder})"

    def _repr_html_(self) -> str:
        report = str(self).replace(f"\n{self.verdict}", "") if self.verdict else str(self)
        verdict = self.verdict._repr_html_() if self.verdict else ""
        return f'<pre style="white-space: pre-wrap">{escape(report)}</pre>{verdict}'
