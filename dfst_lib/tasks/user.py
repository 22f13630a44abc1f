"""Users' own tasks: a `Task` in a Python file, or a table or Turing machine with some inputs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike
from dfst_lib.grid.inputs import parse_input, read_inputs
from dfst_lib.grid.run import DEFAULT_MAX_STEPS, run_table
from dfst_lib.grid.table import AgentTable
from dfst_lib.machines.machine import Machine
from dfst_lib.machines.reading import AgentSource, lay_out, read_machine
from dfst_lib.tasks.base import Task
from dfst_lib.user_code import blaming, import_class


class TableTask(Task):
    """Do whatever this table or Turing machine does. Only the given inputs are known."""

    name, can_sample = "agent", False

    def __init__(self, agent: AgentTable | Machine, inputs: Sequence[str]) -> None:
        """`inputs` are as the grid holds them. A machine's training set has walks as well."""
        self.agent, self.inputs = agent, list(dict.fromkeys(inputs))
        self.shows_walks = isinstance(agent, Machine)
        self.samples, self.train_size = len(self.inputs), max(map(self.size, inputs))

    def expert(self) -> AgentTable:
        agent = self.agent
        return agent.table("".join(self.inputs)) if isinstance(agent, Machine) else agent

    def parse(self, text: str) -> str:
        return parse_input(text, self.table.symbols)

    def sample(self, rng: np.random.Generator, size: int) -> str:
        return self.inputs[rng.integers(len(self.inputs))]

    def shortest_inputs(self) -> Iterator[str]:
        return iter(self.inputs)

    def answer(self, text: str) -> str:
        return self.read_answer(run_table(self.table, text, self.step_limit(text)))

    def step_limit(self, text: str) -> int:
        return max(super().step_limit(text), DEFAULT_MAX_STEPS // 10)


def agent_task(source: AgentSource, inputs: PathLike) -> TableTask:
    """The task of acting as `source` does, with the inputs in a file."""
    agent = read_machine(source)

    def parse(text: str) -> str:
        if isinstance(agent, Machine):
            agent.check_input(text, may_reject=False)  # in training, an unknown symbol is a slip
        return lay_out(agent, text)

    return TableTask(agent, [*read_inputs(inputs, "".join(agent.symbols), parse).values()])


def import_task(path: Path, name: str) -> Task:
    """Run the Python file at `path`, and try out an instance of its class `name`."""
    with blaming(path := path.resolve()):
        task: Task = import_class(path, name, Task)()
        if task.has_expert and not isinstance(task.table, AgentTable):
            raise BadInput(f"{name}.expert() should return an AgentTable")
        task.answer(task.parse(task.sample(np.random.default_rng(0), task.train_size)))
    task.source = f"{path}:{name}"
    return task
