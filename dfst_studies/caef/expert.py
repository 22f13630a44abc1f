"""What each adapter should reply, worked out in symbols. No answer to a user comes from here."""

import re

from dfst_studies.caef.composers import compose, result_of
from dfst_studies.caef.driver import Driver, Query
from dfst_studies.caef.executors import start, step
from dfst_studies.caef.notation import (
    COMPOSERS,
    EXPRESSION,
    OPERATORS,
    ROUTER,
    SYMBOLS,
    Block,
    Malformed,
    read_block,
)


def lines(*blocks: Block | None) -> str:
    return "\n".join(str(block) for block in blocks if block)


def _aligned(prompt: str) -> str:
    if found := EXPRESSION.fullmatch(prompt):
        return str(start(OPERATORS[found[2]], found[1][::-1], found[3][::-1]))
    block = read_block(prompt)
    answer = result_of(block)[:: -1 if block.o else 1]
    return f"{block.a[::-1]}{SYMBOLS[block.machine]}{(block.b or '')[::-1]}={answer}"


def expert(adapter: str, prompt: str) -> str:
    """Stands in for a model that makes no mistake."""
    if adapter == ROUTER:
        if not (found := re.search(EXPRESSION.pattern.removesuffix("="), prompt)):
            raise Malformed("expression", prompt)
        return f"{OPERATORS[found[2]]} {found[0]}="
    if adapter.endswith("-aligner"):
        return _aligned(prompt)
    block, *returned = map(read_block, prompt.split("\n"))
    return lines(*compose(block, *returned)) if block.machine in COMPOSERS else str(step(block))


def reference(sentence: str) -> list[Query]:
    """Every query of a faultless run."""
    driver = Driver(expert, budget=10**9)
    driver.solve(sentence)
    return driver.queries
