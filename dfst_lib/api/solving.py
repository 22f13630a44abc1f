"""Put a model or a table to work on users' inputs."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.files import PathLike
from dfst_lib.grid.inputs import parse_input, read_inputs
from dfst_lib.grid.run import DEFAULT_MAX_STEPS, Run, StepLimit, TableRun
from dfst_lib.storage.run_folder import PRETRAINED, shipped_models, task_in_place
from dfst_lib.storage.stored_table import StoredTable, open_table
from dfst_lib.tasks import Addition, Multiplication, Task, get_task
from dfst_lib.tasks.arithmetic import BASES, DIGITS, tidy

if TYPE_CHECKING:  # torch takes seconds to load, and a table needs none
    from dfst_lib.storage.saved_model import Model, SavedModel

MAX_BARE_INPUT = 1_000_000  # symbols, for a model that has no task to set a limit


class Solver:
    """A model, ready to answer. Its task only checks the input and reads the final grid."""

    def __init__(self, saved: SavedModel | StoredTable, task: Task | None) -> None:
        self.saved, self.task = saved, task
        self.symbols = (saved.table if isinstance(saved, StoredTable) else saved.network).symbols

    def parse(self, problem: str) -> str:
        """The input on the grid. Refuse at once what is malformed or too large."""
        if self.task:
            problem = self.task.parse(problem)
            self.task.check_size(self.task.size(problem), network=self.saved.table is None)
        elif len(problem) > MAX_BARE_INPUT:
            raise BadInput(f"the input is longer than the limit of {MAX_BARE_INPUT:,} symbols")
        return parse_input(problem, self.symbols)

    def answer(self, text: str, max_steps: int | None = None) -> str:
        """Run the model on a parsed input: as its table if it is one-hot, else as a network."""
        run, task = self.start(text), self.task
        if max_steps is None:
            max_steps = task.step_limit(text) if task else DEFAULT_MAX_STEPS
        try:
            grid = str(run.finish(max_steps))
        except StepLimit as error:
            raise StepLimit(f"{error}; to allow more, give --max-steps") from None
        return task.read_answer(grid) if task else grid.replace("\n", "/")

    def start(self, text: str) -> Run:
        """The model on the grid, before its first step."""
        if isinstance(saved := self.saved, StoredTable):
            return TableRun(saved.table, text)
        if saved.table:
            return TableRun(saved.table, text)
        from dfst_lib.kernels.runners import runner_for

        if not self._is_proved:
            self._warn_if_untested(saved, text)
        return runner_for(saved.network).alone(text)

    @cached_property
    def _is_proved(self) -> bool:
        from dfst_lib.api.checking import is_proved

        saved, task = self.saved, self.task
        return bool(task and not isinstance(saved, StoredTable) and is_proved(saved, task))

    def _warn_if_untested(self, saved: SavedModel, text: str) -> None:
        tested = saved.tested_digits
        if saved.in_memory:
            message = "no test of this network is known"
        elif self.task is None or not self.task.can_sample:
            message = "this network was tested on its training traces only"
        elif (size := self.task.size(text)) > tested:
            message = (
                f"this network passed its tests up to length {tested:,}, and is asked for {size:,}"
            )
        else:
            return
        advice = "; a trained network drifts, so its answer may be wrong"
        warnings.warn(message + advice, DFSTWarning, stacklevel=5)


def open_model(model: Model) -> SavedModel | StoredTable:
    """As `load_model`, but a stored one-hot model opens as its table, with no torch."""
    if stored := open_table(model):
        return stored
    from dfst_lib.storage.saved_model import load_model

    return load_model(model)


@cache
def _shipped_solver(name: str) -> Solver:
    if f"{name}-exact" not in shipped_models():
        raise BadInput(
            f"no model is shipped for {name}; make one with 'dfst train {name} --out DIR', "
            "then pass --model DIR/exact"
        )
    return Solver(open_model(PRETRAINED / f"{name}-exact"), get_task(name))


def _solver_for(problem: str, base: int | None) -> Solver:
    """The shipped exact model for the problem's operator."""
    base, text = 10 if base is None else base, tidy(problem)
    if base not in BASES:
        raise BadInput(f"the base must be from {BASES[0]} to {BASES[-1]}, not {base}")
    for family in (Addition, Multiplication):
        if family.operator in text:
            name = f"{family.family}{base}"
            get_task(name).parse(problem)  # a malformed problem is the first thing to report
            return _shipped_solver(name)
    if "-" in text:
        raise BadInput(f"{excerpt(problem)} has a minus sign; to subtract, add --task sub10")
    raise BadInput(f"{excerpt(problem)} should be two numbers with + or x between them")


def _named_solver(model: Model, base: int | None, task: str | Task | None) -> Solver:
    saved = open_model(model)
    solver = Solver(saved, saved.task if task is None else task_in_place(saved.config, task))
    if base is not None and base != getattr(solver.task, "base", None):
        raise BadInput(f"the model's task is {saved.config['task']}, which is not in base {base}")
    return solver


def _fixed_solver(model: Model | None, base: int | None, task: str | Task | None) -> Solver | None:
    if model is None and task is not None:
        model = _shipped_solver(get_task(task).name).saved.folder
    return None if model is None else _named_solver(model, base, task)


def solve(
    problem: str,
    base: int | None = None,
    model: Model | None = None,
    *,
    task: str | Task | None = None,
    max_steps: int | None = None,
) -> str:
    """Let a model work out one problem on the grid, and return its answer.

    Args:
        problem: Such as "85 + 7". A 2D input has `/` between its rows.
        base: Of the numbers; by default 10, or the model's.
        model: Anything that `load_model` opens. By default the shipped exact model for the
            problem's operator answers. A model with no task gives its whole final grid.
        task: What checks the input and reads the final grid, if not the model's own task.
        max_steps: When to give up; by default past the most that the task's expert needs.

    Raises:
        BadInput: If the problem is malformed or too large.
        DFSTError: If the model gets stuck, does not halt, or leaves no answer.

    >>> solve("85 + 7")
    '92'
    """
    solver = _fixed_solver(model, base, task) or _solver_for(problem, base)
    return solver.answer(solver.parse(problem), max_steps)


def solve_file(
    path: PathLike,
    base: int | None = None,
    model: Model | None = None,
    *,
    task: str | Task | None = None,
    max_steps: int | None = None,
) -> Iterator[str]:
    """As `solve`, for each line of a file. Every line is checked before the first is solved."""
    fixed = _fixed_solver(model, base, task)

    def parse(line: str) -> tuple[Solver, str]:
        solver = fixed or _solver_for(line, base)
        return solver, solver.parse(line)

    symbols = fixed.symbols if fixed else DIGITS[: base or 10] + "x"
    return (solver.answer(text, max_steps) for solver, text in read_inputs(path, symbols, parse))
