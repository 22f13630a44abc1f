"""What training, evaluation and proof need to know about a task."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np

from dfst_lib.errors import BadInput
from dfst_lib.grid.inputs import parse_input
from dfst_lib.grid.table import BLANK, AgentTable, alphabet
from dfst_lib.tasks.specification import Specification


class Task(ABC):
    """A family of inputs, their answers, and perhaps an expert that works them out on the grid.

    An input's *size* is the length of its longest part: the digits of an operand, for a sum.
    """

    name: str  #: by default, the class's
    samples = 200  #: training traces, unless the user says otherwise
    train_size = 8  #: the size of the longest training input
    max_size = 100_000  #: larger inputs are refused
    eval_size = 120  #: how far a network is tested once it is trained
    can_sample = True  #: whether `sample` honours its size
    source: str | None = None  #: the file and the class's name, for a task from a user's file
    walk_grammar: str | None = None  #: describes every sequence of reads and moves of the expert
    shows_walks = False  #: whether training also sees the expert on chosen symbols, with no grid
    taught = False  #: whether its expert is a table that `taught_by` was given

    def expert(self) -> AgentTable:
        """The agent that the learner watches. A task need not have one."""
        raise BadInput(
            f"{self.name} has no expert, which this needs; find a table for it with "
            f"'dfst discover {self.source or self.name} --out DIR', and add --train for a network"
        )

    def specification(self) -> Specification | None:
        """The answer as one pass over the columns, if a table is to be proved with no expert."""
        return None

    @abstractmethod
    def sample(self, rng: np.random.Generator, size: int) -> str:
        """A random input of this size."""

    @abstractmethod
    def answer(self, text: str) -> str:
        """The right answer, found without the expert, so that it can check the expert."""

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)

    @cached_property
    def table(self) -> AgentTable:
        """The expert, built once."""
        return self.expert()

    @property
    def is_ours(self) -> bool:
        """Whether its class is part of this library."""
        return type(self).__module__.startswith("dfst_lib.")

    @property
    def has_expert(self) -> bool:
        """Whether `table` can be had: the class defines an expert, or the task was `taught`."""
        return self.taught or self._defines_expert

    @property
    def _defines_expert(self) -> bool:
        return type(self).expert is not Task.expert

    @property
    def grid_symbols(self) -> str:
        """The blank and the other symbols: the expert's, or those in some inputs and answers."""
        return self.table.symbols if self._defines_expert else self._sampled_symbols

    @cached_property
    def _sampled_symbols(self) -> str:
        rng = np.random.default_rng(0)
        inputs = [self.sample(rng, 1 + index % self.train_size) for index in range(1000)]
        seen = "".join(text + self.answer(text) for text in inputs)
        return alphabet(set(seen) - {"/", "_"})

    def on_every_walk(self) -> Self:
        """A copy with no walk grammar, to be learned and proved on every sequence of symbols."""
        task = copy(self)
        task.walk_grammar, task.shows_walks = None, True
        return task

    def taught_by(self, table: AgentTable) -> Self:
        """A copy whose expert is this table, such as a discovered one. It has no walk grammar."""
        task = self.on_every_walk()
        task.table, task.taught = AgentTable(table.rows).over(self.grid_symbols), True
        return task

    def parse(self, text: str) -> str:
        """The input as it is laid on the grid. Raise `BadInput` if `text` is not one."""
        return parse_input(text, self.grid_symbols, spaced=True)

    def size(self, text: str) -> int:
        return max(map(len, text.split("/")))

    @property
    def max_network_size(self) -> int:
        """The limit for a trained network, which cannot skip steps as a table does."""
        return self.max_size // 4

    def check_size(self, size: int, network: bool = False) -> None:
        """Refuse a size that is past the limit."""
        if size > (limit := self.max_network_size if network else self.max_size):
            runner = "a trained network" if network else "a table"
            raise BadInput(
                f"a size of {size:,} is past the limit of {limit:,} for {runner} on {self.name}"
            )

    def read_answer(self, grid: str) -> str:
        """The answer that a final grid shows, in the form that `answer` gives.

        With a specification, or no expert, that is its symbols in row order, less the blanks.
        """
        if self._defines_expert and type(self).specification is Task.specification:
            return grid.replace("\n", "/")
        return grid.replace("\n", "").replace(BLANK, "")

    def step_limit(self, text: str) -> int:
        """More steps than the expert, or any other agent, is allowed on `text`."""
        return 1000 + 50 * (len(text) + 2) ** 2

    def sample_up_to(self, rng: np.random.Generator, size: int) -> str:
        """A random input of at most this size."""
        return self.sample(rng, int(rng.integers(1, size + 1)))

    def shortest_inputs(self) -> Iterator[str]:
        """Inputs so short that every training set includes them."""
        yield from ()

    def hard_inputs(self, size: int) -> Iterator[str]:
        """Inputs of this size that random ones are unlikely to resemble."""
        yield from ()
