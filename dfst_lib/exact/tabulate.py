"""List every step of a task's specification, and test that list against the task's `answer`."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product, zip_longest
from typing import Any

import numpy as np

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.table import BLANK, symbol_from
from dfst_lib.tasks.base import Task
from dfst_lib.tasks.specification import Specification
from dfst_lib.user_code import blaming

MAX_ROWS, MAX_STATES, MAX_STEPS = 16, 1000, 100_000
SAMPLES = dict.fromkeys(range(1, 9), 40) | dict.fromkeys((12, 20, 40, 100, 300), 4)  # by size


def columns_of(text: str) -> list[str]:
    """An input's columns, each from the top down."""
    return [*map("".join, zip_longest(*text.replace("_", BLANK).split("/"), fillvalue=BLANK))]


def text_of(columns: Sequence[str]) -> str:
    """The input that has these columns."""
    return "/".join("".join(row).rstrip(BLANK) for row in zip(*columns, strict=True))


@dataclass(frozen=True)
class Automaton:
    """A specification whose states are numbered. State 0 starts."""

    steps: dict[tuple[int, str], tuple[int, str]]  #: (state, column) -> (next state, piece)
    ends: dict[int, str]  #: the last piece, for each state at which an input may end
    from_left: bool

    def in_order(self, parts: Sequence[str]) -> Sequence[str]:
        """Turn the order of reading into left to right, or back."""
        return parts if self.from_left else parts[::-1]

    def answer(self, text: str) -> str | None:
        """None if the specification does not take this input."""
        state, pieces = 0, []
        for column in self.in_order(columns_of(text)):
            if (state, column) not in self.steps:
                return None
            state, piece = self.steps[state, column]
            pieces.append(piece)
        return "".join(self.in_order([*pieces, self.ends[state]])) if state in self.ends else None

    def input_for_each_step(self) -> Iterator[str]:
        """Inputs that between them take every step that any input takes."""
        before: dict[int, list[str]] = {0: []}
        leads_to: dict[int, dict[int, str]] = {}
        for (state, column), (target, _) in self.steps.items():  # which are listed breadth first
            before.setdefault(target, [*before[state], column])
            leads_to.setdefault(target, {})[state] = column
        after: dict[int, list[str]] = {state: [] for state in self.ends}
        for target in (queue := list(after)):
            for state, column in leads_to.get(target, {}).items():
                if state not in after:
                    after[state] = [column, *after[target]]
                    queue.append(state)
        for (state, column), (target, _) in self.steps.items():
            if target in after:
                yield text_of(self.in_order([*before[state], column, *after[target]]))

    def to_json(self) -> dict[str, Any]:
        """As a certificate holds it."""
        steps = [[*key, *value] for key, value in self.steps.items()]
        ends = [list(end) for end in self.ends.items()]
        return {"from_left": self.from_left, "steps": steps, "ends": ends}


def _columns(specification: Specification) -> list[str]:
    symbols, rows = sorted(set(map(symbol_from, specification.symbols))), specification.rows
    if rows not in range(1, MAX_ROWS + 1):
        raise BadInput(f"a specification reads from 1 to {MAX_ROWS} rows, not {rows!r}")
    if len(symbols) ** rows > MAX_STEPS:
        raise BadInput(f"the specification has more than the limit of {MAX_STEPS:,} columns")
    return ["".join(column) for column in product(symbols, repeat=rows) if set(column) != {BLANK}]


def _list_steps(specification: Specification) -> Automaton:
    columns, automaton = _columns(specification), Automaton({}, {}, bool(specification.from_left))
    numbers: dict[Hashable, int] = {specification.start: 0}
    for number, state in enumerate(states := [specification.start]):
        if isinstance(piece := specification.end(state), str):
            automaton.ends[number] = piece
        elif piece is not None:
            raise BadInput(f"a specification's end should return text or None, not {piece!r}")
        for column in columns:
            match specification.step(state, column):
                case (Hashable() as after, str() as piece):
                    if after not in numbers:
                        numbers[after] = len(states)
                        states.append(after)
                    automaton.steps[number, column] = numbers[after], piece
                case other if other is not None:
                    raise BadInput(
                        "a specification's step should return None, or a hashable state and "
                        f"some text, not {excerpt(other)}"
                    )
        if len(states) > MAX_STATES or len(states) * len(columns) > MAX_STEPS:
            raise BadInput(
                f"the specification passes the limit of {MAX_STATES:,} states or {MAX_STEPS:,} "
                "steps; its state must not grow with the input"
            )
    return automaton


def is_input(task: Task, text: str) -> bool:
    """Whether the task takes `text`. Its specification may take more than it does."""
    with suppress(Exception):  # the task's own code, on what may be no input of its kind
        return task.parse(text) == text and task.answer(text) is not None
    return False


@lru_cache(maxsize=16)
def sample_inputs(task: Task) -> list[str]:
    """Some hundreds of inputs, the shortest first."""
    rng, inputs = np.random.default_rng(0), list(islice(task.shortest_inputs(), 100))
    for size, count in SAMPLES.items():
        if size <= task.max_size:
            inputs += [task.sample(rng, size) for _ in range(count)]
            inputs += islice(task.hard_inputs(size), count)
    return sorted(dict.fromkeys(inputs), key=len)


@lru_cache(maxsize=16)
def tabulate(task: Task) -> Automaton:
    """The task's specification. Raises `BadInput` if it is seen to be wrong, or past a limit."""
    with blaming(f"the specification of {task.name}"):
        if not isinstance(specification := task.specification(), Specification):
            raise BadInput(f"{task.name}.specification() returns no Specification")
        if type(task).read_answer is not Task.read_answer:
            raise BadInput(
                f"{task.name} cannot have both a specification and its own read_answer, as the "
                "proof reads the grid in row order, with the blanks skipped"
            )
        automaton = _list_steps(specification)
        probes = (text for text in automaton.input_for_each_step() if is_input(task, text))
        for text in [*sample_inputs(task), *probes]:
            if (ours := automaton.answer(text)) != (wanted := task.answer(text)):
                gives = "no answer" if ours is None else excerpt(ours)
                raise BadInput(
                    f"the specification of {task.name} is wrong: on {excerpt(text)} it gives "
                    f"{gives}, but the answer is {excerpt(wanted)}"
                )
    return automaton
