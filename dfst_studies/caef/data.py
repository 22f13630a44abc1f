"""Problems to test on, and the training examples of each adapter: single queries, no history."""

from collections.abc import Iterator
from itertools import zip_longest
from random import Random
from string import digits

from dfst_studies.caef.driver import Query
from dfst_studies.caef.machines import (
    Move,
    blocks_from,
    compose,
    expert,
    head_on_highest,
    lines,
    loop_test,
    multiply_by_digit,
    start,
    take_digit,
)
from dfst_studies.caef.notation import (
    COMPOSERS,
    EXECUTORS,
    HALT,
    LONG,
    MAX_PROSE,
    OPERATORS,
    PROSE,
    ROUTER,
    SYMBOLS,
    Block,
    aligner_of,
    squeezed,
)

LARGEST_FACTOR = 15  # the paper's largest multiplier; we hold quotients to the same


def plain(rng: Random, length: int) -> int:
    """Any number of this many digits."""
    return rng.randrange(10 ** (length - 1) if length > 1 else 0, 10**length)


def repeated(rng: Random, length: int) -> int:
    """Such as 999… or 456456…"""
    return int((str(rng.randrange(1, 10 ** rng.randint(1, 3))) * length)[:length])


def _zeros(rng: Random, length: int) -> int:
    """Two digits in three are zeros, such as 500900030."""
    return int(rng.choice(digits[1:]) + "".join(rng.choices("0" * 17 + digits, k=length - 1)))


def _runs(rng: Random, length: int) -> int:
    """Runs of zeros, of nines and of other digits: long carries, and many zeros to trim."""
    text = rng.choice("111999" + digits[1:])
    while len(text) < length:
        text += rng.choice("000000999999" + digits) * rng.randint(1, rng.randint(1, length))
    return int(text[:length])


def _varied(rng: Random, length: int) -> int:
    return rng.choice((plain, plain, plain, _runs, _runs, repeated))(rng, length)


def _nearly(rng: Random, number: int) -> int:
    """The same but for a digit or two, or for the highest few; or exactly the same."""
    text = list(str(number))
    for _ in range(rng.choice((0, 0, 1, 1, 2))):
        text[rng.randrange(len(text))] = rng.choice(digits)
    return int("".join(text[rng.randrange(len(text)) if rng.random() < 0.2 else 0 :]))


def training_pair(rng: Random, most: int, alike: float = 0.25) -> tuple[int, int]:
    """Operands of up to `most` digits. The share `alike` of the pairs is equal, or nearly."""
    length, kind = rng.randint(1, most), rng.random()
    a = 0 if rng.random() < 0.02 else _varied(rng, length)
    if rng.random() < alike:
        b = _nearly(rng, a)
    elif kind < 0.1:
        b = _nearly(rng, 10**length - 1 - a)
    elif kind < 0.2:
        b = rng.randint(0, 1)
    else:
        b = _varied(rng, length if kind < 0.5 else rng.randint(1, most))
    return (a, b) if rng.random() < 0.5 else (b, a)


def training_operands(rng: Random, operator: str, most: int) -> tuple[int, int]:
    """A pair that is valid for the operator. Multipliers and quotients have up to three digits."""
    a, b = training_pair(rng, most, 0.8 if operator == "==" else 0.25)
    factor = _varied(rng, rng.randint(1, min(3, most)))
    if operator == "-":
        return max(a, b), min(a, b)
    if operator == "*":
        return a, factor
    if operator == "//":
        return a, max(b if a < 1000 * b and rng.random() < 0.3 else a // (factor + 1), 1)
    return a, b


def _long_operands(rng: Random, machine: str, most: int) -> tuple[int, int]:
    """Operands for a long method. Most are long, to have digits far from both their ends."""
    if rng.random() < 0.6:
        a, b = max(training_pair(rng, most)), max(training_pair(rng, most))
    else:
        a, b = training_pair(rng, most)
    return a, max(b, 1) if machine == "LONGDIV" else b


def problem(rng: Random, operator: str, length: int, kind: str = "random") -> str:
    """A test problem whose first operand has `length` digits, "random" or "repeated".

    The second is as long in half of the problems, and otherwise of any length up to that. Half of
    the comparisons are close calls. Multipliers and quotients go up to `LARGEST_FACTOR`.
    """
    draw = plain if kind == "random" else repeated
    a, b = draw(rng, length), draw(rng, rng.choice((length, rng.randint(1, length))))
    if operator in ("<", ">", "==") and rng.random() < 0.5:
        b = a if operator == "==" and rng.random() < 0.7 else _nearly(rng, a)
    if operator == "-":
        a, b = max(a, b), min(a, b)
    elif operator == "*":
        b = rng.randint(1, LARGEST_FACTOR)
    elif operator == "//":
        quotient = rng.randint(1, LARGEST_FACTOR)
        least = a // (quotient + 1) + 1
        b = rng.randint(least, max(a // quotient, least))
    return f"{a}{operator}{b}"


def authors_division(rng: Random, most: int) -> str:
    """The authors' test: a divisor of up to `most` digits, and a quotient of 2 or 3."""
    b = max(plain(rng, rng.randint(1, most)), 1)
    return f"{rng.randrange(2 * b, 4 * b)}//{b}"


def long_problem(rng: Random, operator: str, length: int, kind: str) -> str:
    """A product of two numbers of `length` digits, or a quotient by one of half as many.

    Of the kind "zeros", half of the quotients are exact and full of zeros themselves, and one
    problem in twenty has 0 for an operand.
    """
    draw = {"random": plain, "repeated": repeated, "zeros": _zeros}[kind]
    a, b = draw(rng, length), draw(rng, length if operator == "*" else length // 2)
    if kind == "zeros" and rng.random() < 0.05:
        a, b = (a, 0) if operator == "*" and rng.random() < 0.5 else (0, b)
    elif kind == "zeros" and operator == "//" and rng.random() < 0.5:
        a = b * draw(rng, length // 2)
    return f"{a}{operator}{b if operator == '*' else max(b, 1)}"


#: Sentences around an expression, written by a language model for this study.
TRAINING = (
    "{}=",
    "{}=?",
    "What is {}?",
    "Compute {}.",
    "Please work out {} for me.",
    "Is {} true?",
    "Evaluate: {}",
    "{}, please",
    "Tell me the value of ({}).",
    "I need to know what {} comes to.",
    'Can you check "{}"?',
    "Here is a follow-up question: {}",
)
#: Never trained on, and never used to choose anything.
UNSEEN = (
    "How much is {}?",
    "My homework says {}; help!",
    "Quick, {}!",
    "{} is the one I could not do.",
    "Would you mind calculating {} before lunch?",
    "The well-known puzzle '{}' has which answer?",
    "Solve this - and be exact: {}",
    "Give the result of {} (no working needed).",
    "Do not add or subtract anything else, just find {}.",
    "Was ergibt {}?",
    "Combien font {} ?",
    "A shopkeeper jotted down {} on a napkin and asked her nephew to finish it.",
)


def training_sentence(rng: Random, expression: str) -> str:
    """The bare expression, a training wording, or random characters on either side."""
    kind = rng.random()
    if kind < 0.6:
        return expression if kind < 0.25 else squeezed(rng.choice(TRAINING).format(expression))
    noise = "".join(rng.choices(PROSE, k=rng.randint(1, rng.choice((10, 30, MAX_PROSE)))))
    cut = rng.randint(0, len(noise))
    return noise[:cut].rstrip("-=") + expression + noise[cut:]


#: The baselines that answer a sum in a single query.
ONE_QUERY = ("direct", "scratchpad", "reversed")


def one_query(style: str, a: int, b: int) -> Query:
    """`85+7=` gets `92`, or `5+7+0=12;8+0+1=09;=92`, or `29`."""
    reply = str(a + b)[:: -1 if style == "reversed" else 1]
    if style == "scratchpad":
        working, carry = "", 0
        for x, y in zip_longest(str(a)[::-1], str(b)[::-1], fillvalue="0"):
            total = int(x) + int(y) + carry
            working, carry = f"{working}{x}+{y}+{carry}={total:02};", total // 10
        reply = f"{working}={reply}"
    return Query(style, f"{a}+{b}=", reply)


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

    yield str(first), lines(*compose(first))
    if machine == "SUB":
        yield from _follow(compose(first), 4)
    else:
        rounds = b if machine == "MUL" else a // b
        yield from _follow(after(rng.randrange(max(rounds, 1))), 3)
        yield from _follow(after(rounds), 1)


def _last_block(first: Block) -> Block:
    """Where a machine halts. A composer's rounds are skipped, as they may be very many."""
    if first.machine in EXECUTORS:
        return [*blocks_from(first)][-1]
    a, b, sign = int(first.a[::-1]), int((first.b or "")[::-1]), SYMBOLS[first.machine]
    output = a - b if sign == "-" else a * b if sign == "*" else a // b
    return first._replace(state=HALT, o=_tape(output), command="halt")


def _follow(move: Move, steps: int) -> Pairs:
    """A composer's next steps, unless it halts first."""
    for _ in range(steps):
        block, callee = move
        if block.state != HALT:
            returned = callee and _last_block(callee)
            yield lines(block, returned), lines(*(move := compose(block, returned)))


def _long_composer(rng: Random, machine: str, most: int) -> Pairs:
    """The first step, and one round from a random place with random registers.

    Real runs on short operands would not do: by the time a register is long, the head is near the
    end of its number.
    """
    a, b = _long_operands(rng, machine, most)
    first = start(machine, _tape(a), _tape(b))
    yield str(first), lines(*compose(first))
    walked = _tape(b if machine == "LONGMUL" else a)
    cut = rng.randint(1, len(walked))
    tape = head_on_highest(walked[:cut], walked[cut:])
    output = _tape(0 if rng.random() < 0.2 else _varied(rng, rng.randint(1, most)))
    if machine == "LONGMUL":
        yield from _follow(multiply_by_digit(first._replace(b=tape, o=output)), 2)
        return
    if len(str(b)) > 1:  # while the remainder is still too short to divide
        short = _tape(_varied(rng, len(str(b)) + 1))[rng.randint(2, len(str(b)) + 1) :]
        yield from _follow(take_digit(first._replace(a=tape, n=short)), 2)
    remainder = 0
    if rng.random() >= 0.1:
        remainder = rng.choice((rng.randrange(b), _varied(rng, rng.randint(1, most)) % b))
    yield from _follow(take_digit(first._replace(a=tape, n=_tape(remainder), o=output)), 4)


def _aligner(rng: Random, machine: str, most: int) -> Pairs:
    if machine in LONG.values():
        a, b = _long_operands(rng, machine, most)
    else:
        a, b = training_operands(rng, SYMBOLS[machine], most)
    halted = _last_block(start(machine, _tape(a), _tape(b)))
    for prompt in (f"{a}{SYMBOLS[machine]}{b}=", str(halted)):
        yield prompt, expert(aligner_of(machine), prompt)


def _queries(rng: Random, adapter: str, most: int) -> list[Query]:
    """The examples from one problem."""
    machine = adapter.removesuffix("-aligner").upper()
    if adapter in ONE_QUERY:
        return [one_query(adapter, *training_pair(rng, most))]
    if adapter == ROUTER:
        a, b = training_pair(rng, most)
        sentence = training_sentence(rng, f"{a}{rng.choice(list(OPERATORS))}{b}")
        return [Query(adapter, sentence, expert(adapter, sentence))]
    if adapter.endswith("-aligner"):
        source = _aligner
    elif machine in EXECUTORS:
        source = _executor
    else:
        source = _composer if machine in COMPOSERS else _long_composer
    return [Query(adapter, *pair) for pair in source(rng, machine, most)]


def examples(adapter: str, most: int, seed: int | str) -> Iterator[Query]:
    """An endless stream, on operands of up to `most` digits. "x+y" mixes two adapters'."""
    rng, names = Random(f"training {adapter} {seed}"), adapter.split("+")
    while True:
        for name in names:
            # These get fewer examples from a problem than an executor does, and so more problems.
            for _ in range(5 if name == ROUTER else 3 if name.endswith("-aligner") else 1):
                yield from _queries(rng, name, most)
