"""The machines in symbols, which make training data and check a model's steps.

An executor works on digits. A composer only copies numbers and calls other machines. No answer to
a user comes from here.
"""

import re
from collections.abc import Callable, Iterator

from dfst_studies.caef.driver import Driver, Query
from dfst_studies.caef.notation import (
    EXECUTORS,
    EXPRESSION,
    HALT,
    LONG,
    LONG_ADAPTERS,
    OPERATORS,
    ROUTER,
    START,
    SYMBOLS,
    Block,
    Malformed,
    read_block,
)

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


#: A composer's next block, and the first block of the machine that it calls, if any.
Move = tuple[Block, Block | None]


def _calling(block: Block, state: str, callee: Block, then: str) -> Move:
    return block._replace(state=state, command=f"call={callee.machine} goto={then}"), callee


def _halted(block: Block, output: str | None) -> Move:
    return block._replace(state=HALT, n=None, o=output, command="halt"), None


def _subtract(block: Block, result: str) -> Move:
    """a − b is a + (99…9 − b) + 1 without its leading 1."""
    if block.state == START:
        return _calling(block, "q1", start("REFLECT", "9" * len(block.a), block.b), "q2")
    if block.state == "q1":
        return _calling(block, "q2", start("ADD", block.a, result), "q3")
    if block.state == "q2":
        return _calling(block, "q3", start("ADD", result, "1"), "q4")
    if block.state == "q3":
        return _calling(block, "q4", start("MASK", result), HALT)
    return _halted(block, result)


def loop_test(block: Block) -> Move:
    """The head of a round: is the count still below b, or has it passed the dividend?"""
    machine, bound = ("LESS", block.b) if block.machine == "MUL" else ("GREATER", block.a)
    return _calling(block, "q1", start(machine, block.n or "", bound), "q2")


def _loop(block: Block, result: str) -> Move:
    """A product's rounds add a to the output and 1 to the count; a quotient's add 1 and b.

    A product starts from zero, where the paper's starts from a and so gets a × 0 wrong.
    """
    product = block.machine == "MUL"
    if block.state == START:
        return loop_test(block._replace(n="0" if product else block.b, o="0"))
    if block.state == "q1":
        if result == ("False" if product else "True"):
            return _halted(block, block.o)
        return _calling(block, "q2", start("ADD", block.o or "", block.a if product else "1"), "q3")
    if block.state == "q2":
        callee = start("ADD", block.n or "", "1" if product else block.b)
        return _calling(block._replace(o=result), "q3", callee, "q1")
    return loop_test(block._replace(n=result))


def head_on_highest(digits: str, rest: str = "") -> str:
    """`digits` and then `rest`, with a head on the last of `digits`, if there is one."""
    return f"{digits[:-1]}^{digits[-1]}{rest}" if digits else rest


def _moved_down(tape: str) -> str:
    """The head moves to the next lower digit, or off the tape."""
    return head_on_highest(*tape.split("^"))


def _shifted_in(digit: str, number: str | None) -> str:
    """Ten times the number, plus the digit."""
    return digit if number in (None, "0") else f"{digit}{number}"


def multiply_by_digit(block: Block) -> Move:
    """The first step of a round of long multiplication."""
    digit = _under_head(block.b)
    block, callee = _calling(block, "q1", start("MUL", block.a, digit), "q2")
    return block._replace(command=f"take={digit} {block.command}"), callee


def _long_multiply(block: Block, result: str) -> Move:
    """For each digit d of b, from the highest: o becomes 10 o + a × d."""
    b = block.b or ""
    if block.state == START:
        return multiply_by_digit(block._replace(b=head_on_highest(b), o="0"))
    if block.state == "q1":
        b, output = _moved_down(b), _shifted_in("0", block.o)
        then = "q1" if "^" in b else HALT
        return _calling(block._replace(b=b, o=output), "q2", start("ADD", output, result), then)
    return multiply_by_digit(block._replace(o=result)) if "^" in b else _halted(block, result)


def take_digit(block: Block) -> Move:
    """The first step of a round of long division.

    The output opens once the next digit will make n as long as b. Until then b cannot go into n,
    so digits are brought down with no call.
    """
    if block.o is None and len(block.n or "") + 1 >= len(block.b or ""):
        block = block._replace(o="0")
    digit, then = _under_head(block.a), "q2" if block.o else "q1"
    command = f"take={digit} goto={then}" if digit else f"goto={HALT}"
    return block._replace(state="q1", command=command), None


def _long_divide(block: Block, result: str) -> Move:
    """As at school: bring a digit of a down to the remainder n, divide, multiply and subtract."""
    a, b, n = block.a, block.b or "", block.n or ""
    if block.state == START:
        return take_digit(block._replace(a=head_on_highest(a), n=""))
    if "^" not in a:  # the last digit of the quotient has come back, or a was too short for any
        return _halted(block, _shifted_in(result, block.o) if result else "0")
    if block.state == "q1":
        a, n = _moved_down(a), _shifted_in(_under_head(a), n)
        block = block._replace(a=a, n=n)
        if block.o is None:
            return take_digit(block)
        return _calling(block, "q2", start("DIV", n, b), "q3" if "^" in a else HALT)
    if block.state == "q2":
        block = block._replace(o=_shifted_in(result, block.o))
        return _calling(block, "q3", start("MUL", b, result), "q4")
    if block.state == "q3":
        return _calling(block, "q4", start("SUB", n, result), "q1")
    return take_digit(block._replace(n=result))


_COMPOSER_RULES: dict[str, Callable[[Block, str], Move]] = {
    "SUB": _subtract,
    "MUL": _loop,
    "DIV": _loop,
    LONG["MUL"]: _long_multiply,
    LONG["DIV"]: _long_divide,
}


def result_of(halted: Block) -> str:
    """The output, lowest digit first, or a comparison's verdict."""
    return halted.o or halted.flag or ""


def compose(block: Block, returned: Block | None = None) -> Move:
    """One step, from the composer's block and the halted block of the machine that it called."""
    rule = _COMPOSER_RULES[block.machine]
    return rule(block, result_of(returned) if returned else "")


def lines(*blocks: Block | None) -> str:
    """The text of a prompt or a reply: a line for each block."""
    return "\n".join(str(block) for block in blocks if block)


def _aligned(adapter: str, prompt: str) -> str:
    if found := EXPRESSION.fullmatch(prompt):
        machine = OPERATORS[found[2]]
        machine = LONG[machine] if adapter in LONG_ADAPTERS else machine
        return str(start(machine, found[1][::-1], found[3][::-1]))
    block = read_block(prompt)
    answer = result_of(block)[:: -1 if block.o else 1]
    return f"{block.a[::-1]}{SYMBOLS[block.machine]}{(block.b or '')[::-1]}={answer}"


def expert(adapter: str, prompt: str) -> str:
    """The right reply to a prompt. It stands in for a model that makes no mistake."""
    if adapter == ROUTER:
        if not (found := re.search(EXPRESSION.pattern.removesuffix("="), prompt)):
            raise Malformed("expression", prompt)
        return f"{OPERATORS[found[2]]} {found[0]}="
    if adapter.endswith("-aligner"):
        return _aligned(adapter, prompt)
    block, *returned = map(read_block, prompt.split("\n"))
    return str(step(block)) if block.machine in EXECUTORS else lines(*compose(block, *returned))


def reference(sentence: str, long: bool = False) -> list[Query]:
    """Every query of a faultless run, by the paper's method or else by the long one."""
    driver = Driver(expert, budget=10**9, long=long)
    driver.solve(sentence)
    return driver.queries
