"""Users' own tasks: a `Task` in a Python file, or an agent table with some inputs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike
from dfst_lib.grid.inputs import parse_input, read_inputs
from dfst_lib.grid.run import DEFAULT_MAX_STEPS, run_table
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.table_csv import read_table
from dfst_lib.tasks.base import Task
from dfst_lib.user_code import blaming, import_class


class TableTask(Task):
    """Do whatever this table does. Nothing is known of its inputs but the ones given."""

    can_sample = False

    def __init__(self, table: AgentTable, inputs: Sequence[str]) -> None:
        self.name, self.table, self.inputs = "agent", table, list(dict.fromkeys(inputs))
        self.samples, self.train_size = len(self.inputs), max(map(self.size, inputs))

    @classmethod
    def read(cls, agent: AgentTable | PathLike, inputs: PathLike) -> "TableTask":
        table = agent if isinstance(agent, AgentTable) else read_table(agent)
        symbols = table.symbols
        return cls(table, read_inputs(inputs, symbols, lambda text: parse_input(text, symbols)))

    def expert(self) -> AgentTable:
        return self.table

    def sample(self, rng: np.random.Generator, size: int) -> str:
        return self.inputs[rng.integers(len(self.inputs))]

    def shortest_inputs(self) -> Iterator[str]:
        return iter(self.inputs)

    def answer(self, text: str) -> str:
        return self.read_answer(run_table(self.table, text, self.step_limit(text)))

    def step_limit(self, text: str) -> int:
        return max(super().step_limit(text), DEFAULT_MAX_STEPS // 10)


def import_task(path: Path, name: str) -> Task:
    """Run the Python file at `path`, and try out an instance of its class `name`."""
    with blaming(path := path.resolve()):
        task: Task = import_class(path, name, Task)()
        if not isinstance(task.table, AgentTable):
            raise BadInput(f"{name}.expert() should return an AgentTable")
        task.answer(task.parse(task.sample(np.random.default_rng(0), task.train_size)))
    task.source = f"{path}:{name}"
    return task
