"""Subtraction, multiplication and division in symbols: machines that only call other machines."""

from dfst_studies.caef.executors import start
from dfst_studies.caef.notation import HALT, START, Block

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


def result_of(halted: Block) -> str:
    """The output, lowest digit first, or a comparison's verdict."""
    return halted.o or halted.flag or ""


def compose(block: Block, returned: Block | None = None) -> Move:
    """One step, from the composer's block and the halted block of the machine that it called."""
    rule = _subtract if block.machine == "SUB" else _loop
    return rule(block, result_of(returned) if returned else "")
