"""The six basic machines, in symbols. They make training data and check a model's steps."""

from collections.abc import Callable, Iterator

from dfst_studies.caef.notation import HALT, START, Block

_FIRST_FLAG = {"ADD": "0", "GREATER": "False", "LESS": "False", "EQUAL": "True"}


def _under_head(tape: str | None) -> str:
    """The digit, or nothing if the tape is exhausted."""
    return (tape or "").partition("^")[2][:1]


def _add(block: Block) -> str:
    a, b = _under_head(block.a), _under_head(block.b)
    if not a and not b:
        return "put=1 goto=qH" if block.flag == "1" else "goto=qH"
    carry, digit = divmod(int(a or 0) + int(b or 0) + int(block.flag or 0), 10)
    return f"set={carry} put={digit} move goto=q1"


def _trim(block: Block) -> str:
    return "drop goto=q3" if _under_head(block.o) == "0" and block.o != "^0" else "goto=qH"


def _reflect(block: Block) -> str:
    if block.state == "q3":
        return _trim(block)
    if not _under_head(block.a):
        return "goto=q3"
    return f"put={9 - int(_under_head(block.b) or 0)} move goto=q1"


def _mask(block: Block) -> str:
    if block.state != "q1":
        return _trim(block) if block.state == "q3" else "drop goto=q3"
    return f"put={digit} move goto=q1" if (digit := _under_head(block.a)) else "goto=q2"


def _order(block: Block) -> str:
    a, b = _under_head(block.a), _under_head(block.b)  # an exhausted tape sorts before any digit
    verdict = "" if a == b else f"set={a > b if block.machine == 'GREATER' else a < b} "
    return verdict + ("move goto=q1" if a and b else "goto=qH")


def _equal(block: Block) -> str:
    a, b = _under_head(block.a), _under_head(block.b)
    return "set=False goto=qH" if a != b else "move goto=q1" if a else "goto=qH"


_RULES: dict[str, Callable[[Block], str]] = {
    "ADD": _add,
    "REFLECT": _reflect,
    "MASK": _mask,
    "GREATER": _order,
    "LESS": _order,
    "EQUAL": _equal,
}


def start(machine: str, a: str, b: str | None = None) -> Block:
    """Any machine's first block, a composer's too. The operands run lowest digit first."""
    flag = _FIRST_FLAG.get(machine)
    return Block(machine, START, a, b, command=f"set={flag} goto=q1" if flag else "goto=q1")


def _moved(tape: str) -> str:
    before, _, after = tape.partition("^")
    return f"{before}{after[:1]}^{after[1:]}"


def step(block: Block) -> Block:
    """Carry out the block's command, and choose the next.

    In q1 the heads are on the operands, and in q2 and q3 one is on the output's highest digit.
    """
    orders = dict(word.partition("=")[::2] for word in block.command.split())
    state, tapes = orders["goto"], [tape for tape in (block.a, block.b) if tape is not None]
    if block.state == START:
        tapes = [f"^{tape}" for tape in tapes]
    elif "move" in orders:
        tapes = [_moved(tape) for tape in tapes]
    else:
        tapes = [tape.replace("^", "") for tape in tapes]
    output = None
    if block.machine in ("ADD", "REFLECT", "MASK"):
        output = (block.o or "").replace("^", "") + orders.get("put", "")
        if "drop" in orders:
            output = output[:-1] or "0"
        if state in ("q2", "q3"):
            output = f"{output[:-1]}^{output[-1]}"
    a, b = (*tapes, None)[:2]
    after = Block(block.machine, state, a or "", b, None, output, orders.get("set", block.flag))
    return after._replace(command="halt" if state == HALT else _RULES[block.machine](after))


def blocks_from(block: Block) -> Iterator[Block]:
    """This block and all that follow it."""
    yield block
    while block.state != HALT:
        yield (block := step(block))
