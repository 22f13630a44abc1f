"""Users' own tasks: a `Task` in a Python file, or an agent table with some inputs."""

import ast
import importlib.util
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from dfst_lib.errors import USER_MODULE, BadInput, DFSTError, fault_in_users_code
from dfst_lib.files import PathLike, read_text
from dfst_lib.grid.inputs import parse_input, read_inputs
from dfst_lib.grid.run import DEFAULT_MAX_STEPS, run_table
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.table_csv import read_table
from dfst_lib.tasks.base import Task


class TableTask(Task):
    """Do whatever this table does. Nothing is known of its inputs but the ones given."""

    can_sample = False

    def __init__(self, table: AgentTable, inputs: Sequence[str]) -> None:
        self.name, self.table, self.inputs = "agent", table, list(dict.fromkeys(inputs))
        self.samples, self.train_size = len(self.inputs), max(map(self.size, inputs))

    @classmethod
    def read(cls, agent: PathLike, inputs: PathLike) -> "TableTask":
        table = read_table(agent)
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
    path = path.resolve()
    try:
        tree = ast.parse(read_text(path), str(path))
        classes = [node.name for node in tree.body if isinstance(node, ast.ClassDef)]
        if name not in classes:
            raise BadInput(f"{path} has no class {name}; it has: {', '.join(classes) or 'none'}")
        spec = importlib.util.spec_from_file_location(USER_MODULE + path.stem, path)
        assert spec is not None  # the suffix is .py
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        sys.path.insert(0, str(path.parent))  # as for a script, its neighbours can be imported
        try:
            exec(compile(tree, str(path), "exec"), vars(module))
        finally:
            sys.path.remove(str(path.parent))
        if not issubclass(kind := getattr(module, name), Task):
            raise BadInput(f"{name} in {path} is not a subclass of dfst_lib.Task")
        task = kind()
        if not isinstance(task.table, AgentTable):
            raise BadInput(f"{name}.expert() should return an AgentTable")
        task.answer(task.parse(task.sample(np.random.default_rng(0), task.train_size)))
    except DFSTError:
        raise
    except Exception as error:
        fault = fault_in_users_code(error) or BadInput(f"{path}: {type(error).__name__}: {error}")
        raise fault from None
    task.source = f"{path}:{name}"
    return task
