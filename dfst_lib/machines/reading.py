"""Open an agent table or a Turing machine, whatever its format."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeGuard

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, read_text
from dfst_lib.grid.table import AgentTable
from dfst_lib.grid.table_csv import read_table
from dfst_lib.machines.formats import read_morphett, read_one_line, read_simulator
from dfst_lib.machines.jflap import read_jflap
from dfst_lib.machines.machine import Machine
from dfst_lib.machines.yaml_format import read_yaml

#: A table, a machine, the file of either, or a machine in the one-line form.
AgentSource = AgentTable | Machine | PathLike
MAX_CHARACTERS = 2**20
ONE_LINE = r"(?:\d[LR][A-Z]|---)[\w-]*"


class Format(NamedTuple):
    """A way to write a Turing machine down."""

    read: Callable[[str], Machine]
    telltale: str  #: a regular expression for a line that gives the format away
    suffixes: tuple[str, ...] = ()  #: they decide if no format's line is found


FORMATS = (
    Format(read_jflap, r"(<\?xml|<structure).*", (".jff",)),
    Format(read_yaml, r"(start state|table):.*", (".yaml", ".yml")),
    Format(read_simulator, r"(init|accept) *:.*"),
    Format(read_morphett, r"[^\s;]+[ \t]+\S[ \t]+\S[ \t]+[lr*][ \t]+\S.*", (".tm",)),
    Format(read_one_line, ONE_LINE + r"[ \t]*(#.*)?"),
)
SUFFIXES = {".csv", ".tsv", ".txt"}.union(*(form.suffixes for form in FORMATS))


def is_one_line_machine(source: object) -> bool:
    """Whether `source` is itself a machine, such as `1RB1LB_1LA1RZ`, and not a file's name."""
    looks_so = re.fullmatch(ONE_LINE, str(source), re.IGNORECASE)
    # Unlike `Path.exists`, this does not raise for a name that is too long.
    return bool(looks_so) and not os.path.exists(str(source))  # noqa: PTH110


def is_agent(source: object) -> TypeGuard[AgentSource]:
    """Whether `source` is for `read_machine` to open, where it might also be a model."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, AgentTable | Machine)
    if is_one_line_machine(source) or (path := Path(source)).suffix.lower() in SUFFIXES:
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
        return read_one_line(str(source))
    text, suffix = read_text(source), Path(source).suffix.lower()
    try:
        return read_table(source)
    except BadInput as error:
        fits = [form for form in FORMATS if re.search(rf"(?im)^[ \t]*{form.telltale}$", text)]
        fits += [form for form in FORMATS if suffix in form.suffixes]
        if not fits:
            also = ", and is in no known format of Turing machine" * ("no header" in str(error))
            raise BadInput(f"{error}{also}") from None
    if len(text) > MAX_CHARACTERS:
        raise BadInput(f"{source} is larger than the limit of 1 MB for a Turing machine")
    try:
        return fits[0].read(re.sub(r"(?m)^```\w*[ \t]*$", "", text))  # fences come from Markdown
    except BadInput as error:
        raise BadInput(f"{source}, {error}") from None


def as_table(source: AgentSource, symbols: str = "") -> AgentTable:
    """The agent table of `source`. A Turing machine's has rules for `symbols` too."""
    agent = read_machine(source)
    return agent.table(symbols) if isinstance(agent, Machine) else agent
