"""Length generalisation: how long can inputs get before a network first departs from the expert?

Agreeing with the expert at every step is the same as running alone and leaving the same grid.
So the expert runs a stretch, the network follows it, and no trace is ever stored.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from threading import Event

import numpy as np
from joblib import cpu_count

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.run import Status, StepLimit, TableRun
from dfst_lib.grid.table import AgentTable
from dfst_lib.kernels.runners import runner_for
from dfst_lib.learn.config import whole_number
from dfst_lib.learn.rounds import require_device
from dfst_lib.model.controller import Controller
from dfst_lib.model.runner import Follows
from dfst_lib.progress import progress_bar
from dfst_lib.tasks.base import Task

RANDOM_INPUTS = 10  # at each size
#: The sizes that are tested, up to the cap. After these come 5,000 and its doublings.
LADDER = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 40, 60, 80, 120, 180, 250, 400, 600, 1000, 2000)
SPLITS = ("test", "validation")  # their random inputs differ; the hard inputs are the same
GROUP, GPU_GROUP = 64, 256  # runs that one thread follows at a time
STRETCH = 2**13 + 64  # steps; not a power of two, at which the logs would share cache sets
FIRST_STRETCH = 128  # stretches double from this, so that an early mistake costs little
GROUP_CELLS = 2**27  # bounds the memory of a group's grids
NO_HARD_INPUTS = "the task gave no hard_inputs, so only random ones were tested: RLG is only PLG"


@dataclass(frozen=True)
class Mistake:
    """The first step, counted from 0, at which a network departs from the expert on an input."""

    input: str
    step: int | None  #: None for a model that is judged by its answer alone

    def __str__(self) -> str:
        what = "no right answer" if self.step is None else f"step {self.step + 1:,}"
        return f"{what} on {excerpt(self.input)}"


@dataclass(frozen=True)
class Generalisation:
    """The longest tested sizes up to which a network made no mistake."""

    robust: int  #: RLG: on random inputs and on the task's hard ones
    probabilistic: int  #: PLG: on random inputs
    eval_digits: int  #: the cap; a figure that equals it is only a lower bound
    mistake: Mistake | None  #: the one that ended `robust`
    cut_short: str | None = None  #: why the test ended early, if not by a mistake of the network
    has_hard_inputs: bool = True  #: if the task gave none, `robust` is only `probabilistic`

    @property
    def failed_at(self) -> int | None:
        """The size at which `mistake` was made, which is the next one tested after `robust`."""
        longer = [size for size in sizes_up_to(self.eval_digits) if size > self.robust]
        return longer[0] if self.mistake else None

    def to_json(self) -> dict[str, int]:
        """The figures, without the mistake."""
        return {name: getattr(self, name) for name in ("robust", "probabilistic", "eval_digits")}


def check_cap(task: Task, eval_digits: int | None) -> int:
    """The largest size to test: the one given, if it is valid, or else the task's own."""
    cap = task.eval_size if eval_digits is None else whole_number("eval_digits", eval_digits)
    if not 1 <= cap <= task.max_network_size:
        raise BadInput(
            f"eval_digits must be from 1 to {task.max_network_size:,} for {task.name}, not {cap:,}"
        )
    return cap


def sizes_up_to(cap: int) -> list[int]:
    """The sizes that are tested."""
    doubled = [5000 * 2**power for power in range(12)]
    return [size for size in (*LADDER, *doubled) if size < cap] + [cap]


def random_inputs(task: Task, size: int, split: str, count: int = RANDOM_INPUTS) -> list[str]:
    """The same inputs for every model. A larger `count` adds to those of a smaller one."""
    rng = np.random.default_rng([SPLITS.index(split), 2, size])
    return [task.sample(rng, size) for _ in range(count)]


def _follow(
    start: Callable[[int], Follows],
    task: Task,
    expert: AgentTable,
    inputs: Sequence[str],
    stop: Event,
) -> Iterator[Mistake]:
    """The first mistake on each input that has one."""
    runs = [TableRun(expert, text) for text in inputs]
    follower, logs = start(len(runs)), np.empty((len(runs), 3, STRETCH), dtype=np.uint8)
    limit, stretch = max(map(task.step_limit, inputs)), FIRST_STRETCH
    going = np.ones(len(runs), dtype=np.bool_)
    while going.any() and not stop.is_set():
        lengths = np.zeros(len(runs), dtype=np.int64)
        lengths[going] = [runs[i].advance(stretch, logs[i]) for i in np.flatnonzero(going)]
        right = follower.follow(logs, lengths)
        for run, on, length, count in zip(runs, going, lengths, right, strict=True):
            if count < length:
                yield Mistake(run.text, int(run.steps - length + count))
            elif on and (run.status == Status.STUCK or run.steps > limit):
                run.finish(limit)  # raises, as it is the expert that is at fault
        going, stretch = (lengths > 0) & (right == lengths), min(2 * stretch, STRETCH)


def find_mistakes(
    model: Controller,
    task: Task,
    inputs: Sequence[str],
    jobs: int | None = None,
    device: str = "cpu",
    most: int | None = None,
) -> list[Mistake]:
    """The network's first mistake on each of `inputs` that it gets wrong, or on `most` of them.

    The network runs on `device`, and the expert on the CPU. `jobs` defaults to every core.
    """
    if not inputs:
        return []
    expert, runner = task.table.over(model.symbols), runner_for(model)
    if expert.symbols != model.symbols:
        raise BadInput(f"the task uses {expert.symbols!r}, but the model knows {model.symbols!r}")
    cells = TableRun(expert, inputs[0]).finish(task.step_limit(inputs[0])).cells.size
    together = max(min(GPU_GROUP if device == "cuda" else GROUP, GROUP_CELLS // cells), 1)
    # A GPU gets one thread, as one launch takes a whole group.
    jobs = (jobs or cpu_count()) if device == "cpu" and runner.threads_help else 1
    start = partial(runner.follower, device=device)
    count = min(-(-len(inputs) // (together * jobs)) * jobs, len(inputs))
    stop = Event()
    with ThreadPoolExecutor(jobs) as pool:
        groups = (_follow(start, task, expert, inputs[i::count], stop) for i in range(count))
        try:
            found = pool.map(lambda group: list(islice(group, most)), groups)
            return list(islice(chain.from_iterable(found), most))
        finally:
            stop.set()


def find_mistake(
    model: Controller,
    task: Task,
    inputs: Sequence[str],
    jobs: int | None = None,
    device: str = "cpu",
) -> Mistake | None:
    """A mistake on one of `inputs`, if the network makes any. It stops at the first."""
    return next(iter(find_mistakes(model, task, inputs, jobs, device, most=1)), None)


def reaches(
    model: Controller, task: Task, size: int, jobs: int | None = None, device: str = "cpu"
) -> bool:
    """Whether it is right on the validation inputs of one size, random and hard.

    A size that is not on the `LADDER` keeps this choice of a network apart from its test.
    """
    inputs = [*random_inputs(task, size, "validation"), *task.hard_inputs(size)]
    return find_mistake(model, task, inputs, jobs, device) is None


def cut_short_at(size: int, error: StepLimit) -> str:
    """Why a test ended early, and what to do about it."""
    return (
        f"the test ended at length {size:,}, where the expert met its step limit ({error}); "
        "to test further, raise it by defining step_limit(self, text) in the task"
    )


def length_generalisation(
    model: Controller,
    task: Task,
    eval_digits: int | None = None,
    split: str = "test",
    jobs: int | None = None,
    progress: bool = False,
    device: str = "cpu",
) -> Generalisation:
    """How far the network takes the expert's every step."""
    require_device(device)
    if jobs is not None and jobs < 1:
        raise BadInput(f"jobs must be at least 1, not {jobs}")
    find = partial(find_mistake, model, task, jobs=jobs, device=device)
    return climb(find, task, eval_digits, split, progress)


def climb(
    find: Callable[[Sequence[str]], Mistake | None],
    task: Task,
    eval_digits: int | None,
    split: str,
    progress: bool,
) -> Generalisation:
    """Test growing sizes, up to `eval_digits`, a mistake on a random input or the step limit."""
    eval_digits = check_cap(task, eval_digits)
    if split not in SPLITS:
        raise BadInput(f"unknown split {split!r}; choose from {', '.join(SPLITS)}")
    robust = probabilistic = 0
    mistake = cut_short = None
    with progress_bar(progress, iterable=sizes_up_to(eval_digits), desc="testing") as bar:
        for size in bar:
            bar.set_postfix(size=size, refresh=False)
            inputs = random_inputs(task, size, split)
            try:
                if found := find(inputs):
                    mistake = mistake or found
                    break
                probabilistic, hard = size, [*task.hard_inputs(size)]
                mistake = mistake or find(hard)
            except StepLimit as error:
                cut_short = cut_short_at(size, error)
                break
            robust = robust if mistake else size
    has_hard_inputs = any(any(task.hard_inputs(size)) for size in sizes_up_to(eval_digits))
    return Generalisation(robust, probabilistic, eval_digits, mistake, cut_short, has_hard_inputs)
