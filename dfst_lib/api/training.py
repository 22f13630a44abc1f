"""From an expert or its traces to a run folder: train, test, crystallise, prove."""

import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dfst_lib.api.corrections import learn_from_corrections
from dfst_lib.api.exactness import save_crystal
from dfst_lib.api.fitting import fit
from dfst_lib.api.sources import choose_task
from dfst_lib.api.starting import Say, prepare_run, reopen_run, start_run
from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.exact.certificate import grammar_of
from dfst_lib.exact.crystallize import count_wrong_steps, extract_table
from dfst_lib.exact.lemmas import gather_evidence
from dfst_lib.exact.prove import Verdict, prove_table
from dfst_lib.files import PathLike, write_json
from dfst_lib.grid.table_csv import read_table
from dfst_lib.learn.config import TrainConfig, checked, whole_number
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.generalisation import Generalisation, check_cap, length_generalisation, reaches
from dfst_lib.learn.trainer import one_fast_thread, require_device
from dfst_lib.model.dfst import DFST
from dfst_lib.records import run_folder as runs
from dfst_lib.records.run_folder import SavedModel, load_model
from dfst_lib.tasks import Task


@dataclass
class TrainResult:
    """What `train` made and found."""

    model: SavedModel  #: the trained network
    config: TrainConfig
    data: Dataset
    history: dict[str, Any]  #: losses, curve, backoffs, and the cpu_seconds of training
    wrong_steps: int  #: of the training traces
    generalisation: Generalisation | None = None  #: on validation inputs
    exact: SavedModel | None = None  #: the crystallised network
    verdict: Verdict | None = None
    not_exact: str | None = None  #: why there is no crystal, or no verdict
    cpu_seconds: dict[str, float] = field(default_factory=dict)  #: by stage

    @property
    def folder(self) -> Path:
        return self.model.folder

    @property
    def steps(self) -> int:
        """Those that were taken, in all cycles."""
        return self.history["losses"][-1][0]

    def __str__(self) -> str:
        network, seconds = self.model.network, self.history["cpu_seconds"]
        lines = [
            f"trained: {network.parameter_count:,} parameters, {self.steps:,} steps, "
            f"{seconds:.1f} CPU-seconds; {self.wrong_steps:,} training steps wrong",
            f"saved: {self.folder}",
        ]
        if found := self.generalisation:
            capped = " (the test's cap)" if found.robust == found.eval_digits else ""
            lines.append(f"tested: no mistake up to length {found.robust:,}{capped}")
        if self.exact and (table := self.exact.table):
            size = f"{len(table.states)} states, {len(table.rules):,} rules"
            lines.append(f"crystallised: {size}, in {self.exact.folder}")
        if self.verdict or self.not_exact:
            lines.append(str(self.verdict or self.not_exact))
        return "\n".join(lines)


def _make_exact(result: TrainResult, task: Task | None, corrections: int, say: Say) -> None:
    """Crystallise and prove. The network is already saved, so a failure here is only reported."""
    started, data = time.process_time(), result.data
    try:
        with one_fast_thread():
            crystal = extract_table(result.model.network, data.traces)
        if task and corrections:
            crystal, data = learn_from_corrections(
                crystal, task, data, result.config, corrections, say
            )
        asked, folder = len(data.traces) - len(result.data.traces), result.folder / runs.EXACT
        if (folder / runs.TABLE).exists() and read_table(folder / runs.TABLE) != crystal.table:
            (folder / runs.CERTIFICATE).unlink(missing_ok=True)  # it is of an earlier table
        result.exact = save_crystal(folder, crystal, result.model, data.traces, asked)
        result.exact.task = task
        if task and result.exact.table:
            result.verdict = verdict = prove_table(result.exact.table, task)
            verdict.corrections = asked
            if verdict.certificate:
                write_json(folder / runs.CERTIFICATE, verdict.certificate)
                verdict.certificate_path = str(folder / runs.CERTIFICATE)
    except DFSTError as error:
        result.not_exact = f"{'not proved' if result.exact else 'not crystallised'}: {error}"
    result.cpu_seconds["exact"] = time.process_time() - started


def train(
    task: str | Task | None = None,
    out: PathLike | None = None,
    *,
    traces: PathLike | None = None,
    agent: PathLike | None = None,
    inputs: PathLike | None = None,
    resume: bool = False,
    prove: bool = True,
    corrections: int = 0,
    eval_digits: int | None = None,
    curve_points: int = 0,
    jobs: int | None = None,
    progress: bool = False,
    **settings: Any,
) -> TrainResult:
    """Learn from a `task`, from `traces` alone, or from an `agent` table on `inputs`.

    `settings` are fields of `TrainConfig`, such as `recipe`, `seed`, `steps`, `hidden`, `samples`,
    `max_digits` and `device`; None leaves one to the recipe. Unless `prove` is false, the network
    is then crystallised and, if there is an expert, proved, with at most `corrections` questions.
    It is tested up to `eval_digits`, on `jobs` threads: at the end, and at `curve_points` steps.
    """

    def say(line: str) -> None:
        if progress:
            print(line, file=sys.stderr)

    started = time.process_time()
    chosen = {name: checked(name, value) for name, value in settings.items() if value is not None}
    for name, count in (("corrections", corrections), ("curve_points", curve_points)):
        if whole_number(name, count) < 0:
            raise BadInput(f"{name} must not be negative")
    if resume and out is None:
        raise BadInput("--resume needs --out, the folder of the run to go on with")
    require_device(str(chosen.get("device")))
    teacher = choose_task(task, agent, inputs)
    if teacher and eval_digits is not None:
        check_cap(teacher, eval_digits)
    if corrections and (traces or not prove):
        raise BadInput("corrections need an expert and a proof")

    if out is not None and resume and Path(out, runs.CONFIG).exists():
        teacher, trainer = reopen_run(folder := Path(out), teacher, traces, chosen)
    else:
        if resume and teacher is None and traces is None:
            raise BadInput(f"{out} holds no run to resume")
        if out is not None:
            runs.require_unused(Path(out), runs.started_files(Path(out)) if resume else ())
        if teacher and prove:  # a fault in the expert or its grammar should not wait for training
            gather_evidence(teacher, grammar_of(teacher).text)
        trainer = prepare_run(teacher, traces, chosen, say)
        folder = start_run(out, teacher, trainer)
    data, seconds = trainer.data, {"data": time.process_time() - started}

    def validate(network: DFST, show: bool = False) -> Generalisation | None:
        if teacher is None or not teacher.can_sample:
            return None
        options = "validation", jobs, show, trainer.config.device
        return length_generalisation(network, teacher, eval_digits, *options)

    def good_enough(network: DFST) -> bool:
        config = trainer.config
        return teacher is None or reaches(network, teacher, config.goal, jobs, config.device)

    if not (folder / runs.WEIGHTS).exists():
        say(f"training at width {trainer.config.hidden} in {folder}")
        snapshot = fit(folder, trainer, validate, curve_points, progress, good_enough)
        runs.write_network(folder, snapshot.model(data.symbols))
    (folder / runs.CHECKPOINT).unlink(missing_ok=True)

    saved, history = load_model(folder), runs.read_history(folder)
    saved.task = teacher  # the object itself, which the folder may hold only as a table
    if found := validate(saved.network, progress):
        saved.config["tested_digits"] = (
            found.robust if found.mistake else max(found.robust, saved.tested_digits)
        )
    saved.config["corrections"] = corrections = corrections or saved.config["corrections"] or 0
    write_json(folder / runs.CONFIG, saved.config)
    wrong = count_wrong_steps(saved.network, data)
    result = TrainResult(saved, trainer.config, data, history, wrong, found)
    result.cpu_seconds = seconds | {"training": history["cpu_seconds"]}
    if prove:
        _make_exact(result, teacher, corrections, say)
    return result
