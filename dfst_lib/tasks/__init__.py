"""The tasks, and how to find one by name."""

import re
from collections.abc import Callable
from functools import cache

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.tasks.addition import Addition
from dfst_lib.tasks.arithmetic import BASES
from dfst_lib.tasks.base import Task
from dfst_lib.tasks.bits import Duplication, GrayCode, Palindrome, Parity, Reversal, SortBits
from dfst_lib.tasks.columns import (
    ColumnAddition,
    ColumnSubtraction,
    Increment,
    Third,
    ThreeRowAddition,
    Triple,
)
from dfst_lib.tasks.maze import Maze
from dfst_lib.tasks.multiplication import Multiplication
from dfst_lib.tasks.search import Search
from dfst_lib.tasks.sorting import Sorting
from dfst_lib.tasks.subtraction import Subtraction
from dfst_lib.tasks.universal import Universal
from dfst_lib.tasks.user import import_task
from dfst_lib.user_code import split_source

IN_COLUMNS = ColumnAddition, ColumnSubtraction, ThreeRowAddition, Increment, Triple, Third
ON_BITS = Parity, GrayCode, SortBits, Reversal, Duplication, Palindrome
FAMILIES: dict[str, Callable[[int], Task]] = {
    family.family: family for family in (Addition, Multiplication, Subtraction, *IN_COLUMNS)
}
OTHERS = {task.name: task for task in (Sorting, Search, Maze, Universal, *ON_BITS)}


def get_task(name: str | Task) -> Task:
    """The task with this name, such as `add10`, or the class at `path/to/file.py:Name`.

    A `Task` comes back as it is. Raises `BadInput` for an unknown name or a faulty file.
    """
    if isinstance(name, Task):
        return name
    if not isinstance(name, str):
        raise BadInput(f"a task is a name or an instance, such as MyTask(), not {excerpt(name)}")
    return import_task(*source) if (source := split_source(name)) else built_in_task(name)


@cache
def built_in_task(name: str) -> Task:
    """Unlike `get_task`, this never runs a user's code."""
    if name in OTHERS:
        return OTHERS[name]()
    match = re.fullmatch(r"([a-z]+)([0-9]{1,2})", name.strip().lower())
    if match and match[1] in FAMILIES and int(match[2]) in BASES:
        return FAMILIES[match[1]](int(match[2]))
    raise BadInput(
        f"unknown task {excerpt(name)}; use {'R, '.join(FAMILIES)}R with a base R from "
        f"{BASES[0]} to {BASES[-1]}, such as add10; {', '.join(OTHERS)}; or path/to/file.py:Name"
    )
