"""Let a model answer users' problems, and check its answers."""

import warnings
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from dfst_lib.api.machines import require_right, run_machine
from dfst_lib.discovery.examples import output_of
from dfst_lib.errors import BadInput, DFSTError, DFSTWarning, excerpt
from dfst_lib.files import PathLike
from dfst_lib.grid.inputs import parse_input, read_inputs
from dfst_lib.grid.run import DEFAULT_MAX_STEPS, StepLimit
from dfst_lib.grid.table import encode
from dfst_lib.machines.reading import lay_out
from dfst_lib.storage.run_folder import PRETRAINED, shipped_models
from dfst_lib.storage.saved_model import Model, SavedModel, load_model
from dfst_lib.tasks import Addition, Multiplication, Task, get_task
from dfst_lib.tasks.arithmetic import BASES, DIGITS, tidy
from dfst_lib.tasks.user import TableTask

MAX_BARE_INPUT = 1_000_000  # symbols, for a model that has no task to set a limit
FAILED = "failed"  # stands in a file's answers for one that was wrong, or never came
UNCHECKED = "the model has no task, so nothing checks what it prints; --task names one that does"


class Solver(NamedTuple):
    """A model, which works alone, and the task that checks its input and then its answer."""

    saved: SavedModel
    task: Task | None

    def parse(self, problem: str) -> str:
        """The input for `answer`. Refuse at once what is malformed or too large."""
        task, symbols = self.task, "".join(self.saved.config["symbols"])
        if task is None:
            if len(problem) > MAX_BARE_INPUT:
                raise BadInput(f"the input is longer than the limit of {MAX_BARE_INPUT:,} symbols")
            return parse_input(problem, symbols)
        text = lay_out(task.agent, problem) if isinstance(task, TableTask) else task.parse(problem)
        task.check_size(task.size(text), network=self.saved.table is None)
        encode(text.replace("_", ""), symbols + "/")
        return problem if isinstance(task, TableTask) else text

    def answer(self, text: str, max_steps: int | None = None) -> str:
        """The model's answer. Raise `DFSTError` if it gives none, or a wrong one."""
        if isinstance(task := self.task, TableTask):
            outcome = run_machine(task.agent, text, max_steps, model=self.saved)
            return outcome._replace(output=self._on_one_line(outcome.output)).report
        if max_steps is None:
            max_steps = task.step_limit(text) if task else DEFAULT_MAX_STEPS
        try:
            grid = str(self.saved.start(text).finish(max_steps))
        except StepLimit as error:
            raise StepLimit(f"{error}; to allow more, give --max-steps") from None
        if task is None:
            warnings.warn(UNCHECKED, DFSTWarning, stacklevel=3)
            return self._on_one_line(grid)
        require_right(text, answer := task.read_answer(grid), task.answer(text))
        return answer

    def _on_one_line(self, grid: str) -> str:
        """The rows with `/` between them; or, for a discovered model, as its examples' outputs."""
        return output_of(grid) if "discovered" in self.saved.config else grid.replace("\n", "/")


@cache
def _shipped_solver(name: str) -> Solver:
    if f"{name}-exact" not in shipped_models():
        raise BadInput(
            f"no model is shipped for {name}; make one with 'dfst train {name} --out DIR', "
            "then pass --model DIR/exact"
        )
    return Solver(load_model(PRETRAINED / f"{name}-exact"), get_task(name))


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


def _chosen_solver(model: Model | None, base: int | None, task: str | Task | None) -> Solver | None:
    """The solver for every problem, or None if each problem's operator is to choose one."""
    if model is None and task is None:
        return None
    saved = _shipped_solver(get_task(task or "").name).saved if model is None else load_model(model)
    solver = Solver(saved, saved.choose_task(task))
    if base is not None and base != getattr(solver.task, "base", None):
        raise BadInput(f"the model's task is {saved.config['task']}, which is not in base {base}")
    return solver


def solve(
    problem: str,
    base: int | None = None,
    model: Model | None = None,
    *,
    task: str | Task | None = None,
    max_steps: int | None = None,
) -> str:
    """Let a model work out one problem on the grid, and return its answer if that is right.

    Args:
        problem: Such as "85 + 7". A 2D input has `/` between its rows.
        base: Of the numbers; by default 10, or the model's.
        model: Anything that `load_model` opens. By default the shipped exact model for the
            problem's operator answers. A model with no task gives its whole final grid, unchecked.
            The copy of a Turing machine gives its tape, and on a second line any verdict.
        task: What checks the input and the answer, if not the model's own task.
        max_steps: When to give up; by default past the most that the task's expert needs.

    Raises:
        BadInput: If the problem is malformed or too large.
        DFSTError: If the model gets stuck, does not halt, or leaves a wrong answer or none.

    >>> solve("85 + 7")
    '92'
    """
    solver = _chosen_solver(model, base, task) or _solver_for(problem, base)
    return solver.answer(solver.parse(problem), max_steps)


def solve_file(
    path: PathLike,
    base: int | None = None,
    model: Model | None = None,
    *,
    task: str | Task | None = None,
    max_steps: int | None = None,
) -> Iterator[str]:
    """As `solve`, for each line of a file. Every line is checked before the first is solved.

    Where the model fails on a line, this warns of the reason, yields "failed", and goes on. It then
    raises `DFSTError` after the last answer.
    """
    chosen = _chosen_solver(model, base, task)

    def parse(line: str) -> tuple[Solver, str]:
        solver = chosen or _solver_for(line, base)
        return solver, solver.parse(line)

    def answers(problems: dict[int, tuple[Solver, str]]) -> Iterator[str]:
        failures = 0
        for number, (solver, text) in problems.items():
            try:
                yield solver.answer(text, max_steps)
            except BadInput:
                raise
            except DFSTError as error:
                failures += 1
                warnings.warn(f"{path}, line {number}: {error}", DFSTWarning, stacklevel=2)
                yield FAILED
        if failures:
            raise DFSTError(
                f"{path}: {failures:,} of {len(problems):,} answers are wrong or missing"
            )

    symbols = "".join(chosen.saved.config["symbols"]) if chosen else DIGITS[: base or 10] + "x"
    return answers(read_inputs(path, symbols, parse))
