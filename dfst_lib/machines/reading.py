"""Open an agent table or a Turing machine, whatever its format."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, read_text
from dfst_lib.grid.inputs import parse_input
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.table_csv import read_table
from dfst_lib.machines.formats import read_morphett, read_one_line, read_simulator
from dfst_lib.machines.jflap import read_jflap
from dfst_lib.machines.machine import Machine
from dfst_lib.machines.yaml_format import read_yaml

#: A table, a machine, the file of either, or a machine in the one-line form.
AgentSource = AgentTable | Machine | PathLike
MAX_CHARACTERS = 2**20
ONE_LINE = r"(?:\d[LR][A-Z]|---)[\w \t-]*"
#: Each format's reader, and a line that only that format has.
TELLTALES = {
    read_jflap: r"(<\?xml|(<.*)?<structure).*",
    read_yaml: r"""([^;/#\n]*start state["']? *|table):.*""",
    read_simulator: r"(init|accept) *:.*",
    read_morphett: r"[^\s;]+[ \t]+\S[ \t]+\S[ \t]+[lr*][ \t]+\S.*",
    read_one_line: ONE_LINE + "(#.*)?",
}
#: A file with no such line is faulty, and the reader of its suffix can best say how.
SUFFIXES = {".jff": read_jflap, ".yaml": read_yaml, ".yml": read_yaml, ".tm": read_morphett}


def is_one_line_machine(source: object) -> bool:
    """Whether `source` is itself a machine, such as `1RB1LB_1LA1RZ`, and not a file's name."""
    looks_so = re.fullmatch(ONE_LINE, str(source), re.IGNORECASE)
    # Unlike `Path.exists`, this does not raise for a name that is too long.
    return bool(looks_so) and not os.path.exists(str(source))  # noqa: PTH110


def is_agent(source: object) -> TypeGuard[AgentSource]:
    """Whether `source` is for `read_machine` to open, where it might also be a model."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, AgentTable | Machine)
    path = Path(source)
    if is_one_line_machine(source) or path.suffix.lower() in (".csv", ".tsv", ".txt", *SUFFIXES):
        return not os.path.isdir(source)  # noqa: PTH112
    return path.is_file() and path.suffix not in (".json", ".safetensors")


def read_machine(source: AgentSource) -> AgentTable | Machine:
    """Read an agent table, or a Turing machine in any of five formats.

    Args:
        source: A file, whose contents tell its format; or a busy beaver's one-line form. A table or
            machine comes back as it is.

    Raises:
        BadInput: For what is malformed or cannot be represented. The message names the line.

    >>> read_machine("1RB1LB_1LA1RZ").run("")
    Outcome(output='1111', steps=6, state='Z', accepted=None)
    """
    if isinstance(source, AgentTable | Machine):
        return source
    if is_one_line_machine(source):
        return replace(read_one_line(str(source)), source=str(source))
    text = read_text(source)
    try:
        return read_table(source)
    except BadInput as error:
        fits = (
            read for read, line in TELLTALES.items() if re.search(rf"(?im)^[ \t]*{line}$", text)
        )
        if not (reader := next(fits, SUFFIXES.get(Path(source).suffix.lower()))):
            also = ", and is in no known format of Turing machine" * ("no header" in str(error))
            raise BadInput(f"{error}{also}") from None
    if len(text) > MAX_CHARACTERS:
        raise BadInput(f"{source} is larger than the limit of 1 MB for a Turing machine")
    try:
        return replace(reader(text), source=text)
    except BadInput as error:
        raise BadInput(f"{source}, {error}") from None


def as_table(source: AgentSource, symbols: str = "") -> AgentTable:
    """The agent table of `source`. For a Turing machine, it also has rules for `symbols`."""
    agent = read_machine(source)
    return agent.table(symbols) if isinstance(agent, Machine) else agent


def lay_out(agent: AgentTable | Machine, text: str) -> str:
    """A user's input for a table or a machine, as the grid holds it."""
    if isinstance(agent, Machine):
        return agent.knowing(text).grid_input(text)
    return parse_input(text, agent.symbols)
