"""Let a trained CAEF model answer users' problems by itself, and then check each answer."""

import warnings
from collections.abc import Callable, Iterator
from operator import add, eq, floordiv, gt, lt, mul, sub
from pathlib import Path
from typing import Literal

from dfst_lib.errors import BadInput, DFSTError, DFSTWarning
from dfst_lib.files import PathLike
from dfst_studies.caef.driver import MAX_QUERIES, Ask, Driver, OverBudget, Query
from dfst_studies.caef.notation import ADAPTERS, LONG_ADAPTERS
from dfst_studies.caef.reader import Problem, read_problem, read_problems

SHIPPED = Path(__file__).with_name("pretrained") / "model.safetensors"
SHIPPED_LONG = SHIPPED.with_stem("long")
Watch = Callable[[Query], object]
Method = Literal["long", "paper"]
FAILED = "failed"  #: stands for a line of a file on which the model failed
_PYTHON = {"+": add, "-": sub, "*": mul, "//": floordiv, ">": gt, "<": lt, "==": eq}


def _fewest_queries(problem: Problem, long: bool) -> int:
    """A low estimate for a product or a quotient, so that a hopeless one is not begun."""
    _, a, operator, b = problem
    a_digits, b_digits = len(str(a)), len(str(b))
    if operator == "*":
        return b_digits * (a_digits + b_digits // 2) if long else b * (11 + a_digits)
    if operator == "//":
        return (a_digits - b_digits) * 10 * b_digits if long else a // b * (11 + b_digits)
    return 0


def _adapters(path: Path) -> dict[str, Ask]:
    """How to query each adapter. The slow imports are here, so bad input is refused at once."""
    if path.is_dir():
        from dfst_studies.caef.huggingface import Pretrained

        tuned = Pretrained.load(path)
        return dict.fromkeys(tuned.adapters, tuned.reply)
    from dfst_studies.caef.decoding import Decoding

    model = Decoding(path)
    return dict.fromkeys(model.slots, model.reply)


def _load(model: PathLike | None, long: bool) -> Ask:
    """The long methods need two sets of adapters. The shipped model supplies one, if need be."""
    path = SHIPPED if model is None else Path(model)
    adapters = _adapters(path)
    only_long = set(adapters) == set(LONG_ADAPTERS)
    if long:
        adapters = _adapters(SHIPPED if only_long else SHIPPED_LONG) | adapters
    if missing := [name for name in ADAPTERS if name not in adapters]:
        hint = "; for long adapters, add --method long" if only_long else ""
        raise BadInput(f"{path} is not a whole CAEF model: no adapter named {missing[0]}{hint}")
    return lambda adapter, prompt: adapters[adapter](adapter, prompt)


def _solver(
    model: PathLike | None, max_queries: int, watch: Watch | None, method: Method | None
) -> Callable[[Problem], str]:
    """A function that returns the model's answer if it is right, and else raises `DFSTError`."""
    if max_queries < 1:
        raise BadInput(f"the budget must be at least 1 query, not {max_queries}")
    if method not in (None, "long", "paper"):
        raise BadInput(f"the method must be long or paper, not {method!r}")
    long = model is None if method is None else method == "long"
    ask = _load(model, long)

    def solve(problem: Problem) -> str:
        if _fewest_queries(problem, long) > max_queries:
            raise OverBudget(max_queries)
        answer = Driver(ask, max_queries, watch, long=long).solve(problem.sentence)
        right = str(_PYTHON[problem.operator](problem.a, problem.b))
        if answer != right:
            raise DFSTError(f"the model's answer, {answer}, is wrong; it should be {right}")
        return answer

    return solve


def solve_caef(
    problem: str,
    model: PathLike | None = None,
    *,
    max_queries: int = MAX_QUERIES,
    watch: Watch | None = None,
    method: Method | None = None,
) -> str:
    """Let a CAEF model work out one problem, check its answer, and return that as text.

    Args:
        problem: Two whole numbers and an operator, alone or in a plain question.
        model: A weights file or a folder of peft adapters. By default the shipped model answers.
        max_queries: How many queries of the model the problem may take.
        watch: Called with each query as soon as it has its reply.
        method: How to multiply and divide: "long", digit by digit, or "paper", by repeated
            addition. By default the shipped model uses "long", and any other "paper".

    Raises:
        BadInput: The problem is not wholly understood, or the model or an option cannot be used.
        DFSTError: The model's answer is wrong, a reply is malformed, or the budget is too small.

    >>> solve_caef("What is 85 plus 7?")
    '92'
    """
    understood = read_problem(problem)
    return _solver(model, max_queries, watch, method)(understood)


def solve_caef_file(
    path: PathLike,
    model: PathLike | None = None,
    *,
    max_queries: int = MAX_QUERIES,
    watch: Watch | None = None,
    method: Method | None = None,
) -> Iterator[str]:
    """Return an iterator over the answers to a text file's problems, one for each line.

    The other arguments are those of `solve_caef`. Every line is read before the first is solved.
    Where the model fails on a line, this warns of the reason, yields "failed", and goes on. It then
    raises `DFSTError` after the last answer.
    """
    problems, solve = read_problems(path), _solver(model, max_queries, watch, method)

    def answers() -> Iterator[str]:
        failures = 0
        for number, problem in problems.items():
            try:
                yield solve(problem)
            except DFSTError as error:
                failures += 1
                warnings.warn(f"{path}, line {number}: {error}", DFSTWarning, stacklevel=2)
                yield FAILED
        if failures:
            raise DFSTError(f"{path}: {failures} of {len(problems)} answers are wrong or missing")

    return answers()
