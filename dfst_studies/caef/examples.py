"""Training examples for each adapter: single queries, with no history. Any model can use them."""

from collections.abc import Iterator
from random import Random

from dfst_studies.caef.composers import Move, compose, loop_test
from dfst_studies.caef.driver import Query
from dfst_studies.caef.executors import blocks_from, start
from dfst_studies.caef.expert import expert, lines
from dfst_studies.caef.notation import COMPOSERS, HALT, OPERATORS, ROUTER, SYMBOLS, Block
from dfst_studies.caef.one_query import ONE_QUERY, one_query
from dfst_studies.caef.problems import training_operands, training_pair
from dfst_studies.caef.wordings import training_sentence

Pairs = Iterator[tuple[str, str]]


def _tape(number: int) -> str:
    return str(number)[::-1]


def _executor(rng: Random, machine: str, most: int) -> Pairs:
    """As in the paper: a run's first step, its last two, and four others."""
    a, b = training_operands(rng, SYMBOLS.get(machine, "-"), most)
    if machine == "REFLECT":
        first = start(machine, "9" * len(str(a)), _tape(rng.choice((a, b))))
    elif machine == "MASK":
        first = start(machine, _tape(rng.choice((a, 10 ** len(str(a)) + rng.choice((b, a - b))))))
    else:
        first = start(machine, _tape(a), _tape(b))
    run = list(blocks_from(first))
    steps = range(len(run) - 1)
    for index in sorted({0, *steps[-2:], *rng.sample(steps, min(4, len(steps)))}):
        yield str(run[index]), str(run[index + 1])


def _composer(rng: Random, machine: str, most: int) -> Pairs:
    """A subtraction's five steps; or a loop's first step, one round, and its last step."""
    a, b = training_operands(rng, SYMBOLS[machine], most)
    first = start(machine, _tape(a), _tape(b))

    def after(rounds: int) -> Move:
        count, output = (rounds, a * rounds) if machine == "MUL" else (b * rounds + b, rounds)
        return loop_test(first._replace(n=_tape(count), o=_tape(output)))

    def follow(move: Move, steps: int) -> Pairs:
        for _ in range(steps):
            block, callee = move
            if callee:
                *_, returned = blocks_from(callee)
                yield lines(block, returned), lines(*(move := compose(block, returned)))

    yield str(first), lines(*compose(first))
    if machine == "SUB":
        yield from follow(compose(first), 4)
    else:
        rounds = b if machine == "MUL" else a // b
        yield from follow(after(rng.randrange(max(rounds, 1))), 3)
        yield from follow(after(rounds), 1)


def _aligner(rng: Random, machine: str, most: int) -> Pairs:
    a, b = training_operands(rng, SYMBOLS[machine], most)
    if machine in COMPOSERS:
        output = a - b if machine == "SUB" else a * b if machine == "MUL" else a // b
        halted = Block(machine, HALT, _tape(a), _tape(b), o=_tape(output), command="halt")
    else:
        *_, halted = blocks_from(start(machine, _tape(a), _tape(b)))
    for prompt in (f"{a}{SYMBOLS[machine]}{b}=", str(halted)):
        yield prompt, expert("-aligner", prompt)


def _queries(rng: Random, adapter: str, most: int) -> list[Query]:
    """The examples from one problem."""
    machine = adapter.removesuffix("-aligner").upper()
    if adapter in ONE_QUERY:
        return [one_query(adapter, *training_pair(rng, most))]
    if adapter == ROUTER:
        a, b = training_pair(rng, most)
        sentence = training_sentence(rng, f"{a}{rng.choice(list(OPERATORS))}{b}")
        return [Query(adapter, sentence, expert(adapter, sentence))]
    aligns = adapter.endswith("-aligner")
    source = _aligner if aligns else _composer if machine in COMPOSERS else _executor
    return [Query(adapter, *pair) for pair in source(rng, machine, most)]


def examples(adapter: str, most: int, seed: int | str) -> Iterator[Query]:
    """An endless stream, on operands of up to `most` digits. "x+y" mixes two adapters'."""
    rng, names = Random(f"training {adapter} {seed}"), adapter.split("+")
    while True:
        for name in names:
            # These get fewer examples from a problem than an executor does, and so more problems.
            for _ in range(5 if name == ROUTER else 3 if name.endswith("-aligner") else 1):
                yield from _queries(rng, name, most)
