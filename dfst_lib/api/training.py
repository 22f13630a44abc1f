"""From an expert or its traces to a run folder: train, test, crystallise, prove."""

import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from dfst_lib.api.corrections import learn_from_corrections
from dfst_lib.api.exactness import save_crystal
from dfst_lib.api.fitting import fit
from dfst_lib.api.sources import DATA_SETTINGS, choose_task, file_dataset, store_task, task_dataset
from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.exact.certificate import grammar_of
from dfst_lib.exact.crystallize import count_wrong_steps, extract_table
from dfst_lib.exact.lemmas import gather_evidence
from dfst_lib.exact.prove import Verdict, prove_table
from dfst_lib.files import PathLike, read_json, write_atomic, write_json
from dfst_lib.grid.trace import write_traces
from dfst_lib.learn.config import TrainConfig, checked, whole_number
from dfst_lib.learn.data import Dataset
from dfst_lib.learn.generalisation import Generalisation, check_cap, length_generalisation
from dfst_lib.learn.recipes import configure, default_sampler
from dfst_lib.learn.trainer import Trainer, one_fast_thread
from dfst_lib.learn.width import choose_width
from dfst_lib.records import run_folder as runs
from dfst_lib.records.run_folder import SavedModel, load_model
from dfst_lib.tasks import Task

Say = Callable[[str], None]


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

    def __str__(self) -> str:
        network, seconds = self.model.network, self.history["cpu_seconds"]
        lines = [
            f"trained: {network.parameter_count:,} parameters, {self.config.steps:,} steps, "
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


def _prepare(
    task: Task | None, traces: PathLike | None, chosen: dict[str, Any], prove: bool, say: Say
) -> tuple[Dataset, TrainConfig]:
    """The data and settings of a new run, after every check that needs no folder."""
    if (task is None) == (traces is None):
        raise BadInput("give one thing to learn from: a task, --traces, or --agent with --inputs")
    if (task is None or not task.can_sample) and (given := set(chosen) & set(DATA_SETTINGS)):
        raise BadInput(f"{min(given)} has no meaning when the inputs or traces come from a file")
    if task and prove:  # a fault in the expert or its grammar should not wait for the training
        gather_evidence(task, grammar_of(task).text)
    if task:
        options: dict[str, Any] = {
            "sampler": default_sampler(chosen.get("recipe", "fast"))
        } | chosen
        data = task_dataset(
            task, **{k: v for k, v in options.items() if k in (*DATA_SETTINGS, "seed")}
        )
    else:
        data = file_dataset(traces or "")
    say(f"{task.name if task else traces}: {data}")
    if data.coverage and data.coverage.missing:
        say(f"never exercised, so not learnable: {data.coverage.describe_missing()}")
    settings = dict(chosen)
    hidden = settings.pop("hidden", None) or choose_width(task, data, say)
    return data, configure(task, data, hidden, **settings)


def _reopen(
    folder: Path, task: Task | None, traces: PathLike | None, chosen: dict[str, Any]
) -> tuple[Task | None, Dataset, TrainConfig]:
    """An earlier run's task, data and settings. Whatever is given again must agree with them."""
    stored = runs.read_config(folder)
    try:
        config = TrainConfig(**stored["training"])
    except TypeError:
        raise BadInput(f"{folder} holds no training settings to resume from") from None
    for name, value in chosen.items():
        if value != (before := getattr(config, name)):
            raise BadInput(f"{folder} was started with {name} {before}, not {value}")
    data = file_dataset(folder / runs.TRACES, "".join(stored["symbols"]))
    own = runs.task_of(folder, stored)
    other_task = task is not None and (own is None or own.table != task.table)
    if other_task or (traces and file_dataset(traces).traces != data.traces):
        raise BadInput(f"{folder} was started on {stored['task'] or 'other traces'}, not on this")
    return task or own, data, config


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
        (folder / runs.CERTIFICATE).unlink(missing_ok=True)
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
    teacher, folder = choose_task(task, agent, inputs), Path(out or "")
    if reopened := resume and (folder / runs.CONFIG).exists():
        teacher, data, config = _reopen(folder, teacher, traces, chosen)
    else:
        if out is not None:
            runs.require_unused(folder, runs.started_files(folder) if resume else ())
        data, config = _prepare(teacher, traces, chosen, prove, say)
    if corrections and (teacher is None or not prove):
        raise BadInput("corrections need an expert and a proof")
    tester = teacher if teacher and teacher.can_sample else None
    if tester:
        validate = partial(
            length_generalisation,
            task=tester,
            eval_digits=check_cap(tester, eval_digits),
            split="validation",
            jobs=jobs,
        )
    trainer = Trainer(config, data)

    if not reopened:
        folder = runs.fresh_folder(teacher.name if teacher else "traces") if out is None else folder
        write_atomic(folder / runs.STARTING, "")
        write_traces(data.traces, folder / runs.TRACES)
        stored = store_task(folder, teacher)
        runs.write_config(
            folder, stored, data.symbols, hidden=config.hidden, training=asdict(config)
        )
    (folder / runs.STARTING).unlink(missing_ok=True)
    say(f"training at width {config.hidden} in {folder}")
    seconds = {"data": time.process_time() - started}
    if not (folder / runs.WEIGHTS).exists():
        points = curve_points if tester else 0
        snapshot = fit(folder, trainer, lambda model: validate(model).robust, points, progress)
        runs.write_network(folder, snapshot.model(data.symbols))
    (folder / runs.CHECKPOINT).unlink(missing_ok=True)

    saved, history = load_model(folder), read_json(folder / runs.HISTORY)
    saved.task = teacher  # the object itself, which the folder may hold only as a table
    result = TrainResult(saved, config, data, history, count_wrong_steps(saved.network, data))
    result.cpu_seconds = seconds | {"training": history["cpu_seconds"]}
    if tester:
        found = validate(saved.network, progress=progress)
        result.generalisation, saved.config["tested_digits"] = found, found.robust
        write_json(folder / runs.CONFIG, saved.config)
    if prove:
        _make_exact(result, teacher, corrections, say)
    return result
