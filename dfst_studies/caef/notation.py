"""A machine's configuration as one line of text, a block: its state, a slash, and its command.

    ADD q1 a:5^8 b:7^ o:2 flag=1 / set=0 put=9 move goto=q1

Numbers run lowest digit first. `^` stands before the digit under a head.
"""

import re
from string import ascii_lowercase
from typing import NamedTuple

from dfst_lib.errors import DFSTError, excerpt

#: Each operator's machine.
OPERATORS = {
    "+": "ADD",
    "-": "SUB",
    "*": "MUL",
    "//": "DIV",
    ">": "GREATER",
    "<": "LESS",
    "==": "EQUAL",
}
COMPARISONS = (">", "<", "==")
SYMBOLS = {machine: symbol for symbol, machine in OPERATORS.items()}
#: Our long multiplication and long division, by the paper's machine that each replaces.
LONG = {"MUL": "LONGMUL", "DIV": "LONGDIV"}
SYMBOLS |= {long: SYMBOLS[machine] for machine, long in LONG.items()}
EXECUTORS = ("ADD", "REFLECT", "MASK", "GREATER", "LESS", "EQUAL")
COMPOSERS = ("SUB", "MUL", "DIV")
STATES = ("q0", "q1", "q2", "q3", "q4", "qH")
START, HALT = STATES[0], STATES[-1]
FLAGS = ("0", "1", "True", "False")
FIELDS = "abno"
COMMANDS = (
    *(f"set={flag}" for flag in FLAGS),
    *(f"put={digit}" for digit in range(10)),
    *(f"call={machine}" for machine in EXECUTORS),
    *(f"goto={state}" for state in STATES[1:]),
    *("move", "drop", "halt"),
)
LONG_COMMANDS = (
    *(f"take={digit}" for digit in range(10)),
    *(f"call={machine}" for machine in COMPOSERS),
)

EXPRESSION = re.compile(rf"([0-9]+)({'|'.join(map(re.escape, OPERATORS))})([0-9]+)=")
_BLOCK = re.compile(
    rf"({'|'.join((*EXECUTORS, *COMPOSERS, *LONG.values()))}) ({'|'.join(STATES)})"
    + "".join(rf"(?: {field}:([0-9]*(?:\^[0-9]*)?))?" for field in FIELDS)
    + rf"(?: flag=({'|'.join(FLAGS)}))? /((?: (?:{'|'.join(COMMANDS + LONG_COMMANDS)}))+)"
)


class Malformed(DFSTError):
    """A model wrote something that the driver cannot pass on."""

    def __init__(self, kind: str, text: str) -> None:
        super().__init__(f"the model wrote a malformed {kind}, {excerpt(text, 70)}")


class Block(NamedTuple):
    """A configuration. A field that is None is left out of its text."""

    machine: str
    state: str
    a: str
    b: str | None = None
    n: str | None = None  #: a composer's count, or the remainder in long division
    o: str | None = None  #: the output
    flag: str | None = None  #: the carry, or a comparison's verdict so far
    command: str = ""

    def __str__(self) -> str:
        text = f"{self.machine} {self.state} a:{self.a}"
        for name, value in (("b:", self.b), ("n:", self.n), ("o:", self.o), ("flag=", self.flag)):
            if value is not None:
                text += f" {name}{value}"
        return f"{text} / {self.command}"


def read_block(text: str) -> Block:
    """The inverse of `str(block)`. Raises `Malformed`."""
    found = _BLOCK.fullmatch(text)
    if not found or found[3] is None:
        raise Malformed("block", text)
    machine, state, a, b, n, o, flag, command = found.groups()
    return Block(machine, state, a, b, n, o, flag, command[1:])


def squeezed(sentence: str) -> str:
    """A sentence as the router reads it: in lower case, and without spaces."""
    return "".join(sentence.lower().split())


#: What a sentence may hold besides its expression, and how many such characters at most.
PROSE, MAX_PROSE = ascii_lowercase + "?.,:;!'\"()-=", 100
ROUTER = "router"


def executor_of(machine: str) -> str:
    """The name of the adapter that takes this machine's steps, be it basic or a composer."""
    return machine.lower()


def aligner_of(machine: str) -> str:
    """The name of the adapter that writes this machine's first block and its final equation."""
    return f"{machine.lower()}-aligner"


#: The adapters of the paper's method, and those that the long methods add.
ADAPTERS = (ROUTER, *map(aligner_of, OPERATORS.values()), *map(executor_of, EXECUTORS + COMPOSERS))
LONG_ADAPTERS = (*map(aligner_of, LONG.values()), *map(executor_of, LONG.values()))
