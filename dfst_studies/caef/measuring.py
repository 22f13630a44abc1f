"""The test sets, and one-pass scores on them."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from dfst_studies.caef.driver import MAX_QUERIES, Query
from dfst_studies.caef.expert import reference
from dfst_studies.caef.notation import OPERATORS, ROUTER
from dfst_studies.caef.one_query import one_query
from dfst_studies.caef.problems import problem
from dfst_studies.caef.request import read_request
from dfst_studies.caef.scoring import Margins, tally

#: An operator, a length, a kind of operand, and how many problems. The kinds are "random",
#: "repeated", and "mixed", which is random with any length up to the given one.
Cell = tuple[str, int, str, int]


def cell_problems(cell: Cell, seed: int | str) -> list[str]:
    operator, digits, kind, count = cell
    rng = Random(f"test {operator} {digits} {kind} {seed}")
    if kind == "mixed":
        return [problem(rng, operator, rng.randint(1, digits)) for _ in range(count)]
    return [problem(rng, operator, digits, kind) for _ in range(count)]


def cell_runs(cell: Cell, seed: int | str, style: str = "caef") -> list[list[Query]]:
    """The reference runs. The style "unrouted" leaves out the router, or it names a baseline."""
    problems = cell_problems(cell, seed)
    if style in ("caef", "unrouted"):
        return [reference(text)[style == "unrouted" :] for text in problems]
    return [[one_query(style, *map(int, text.split("+")))] for text in problems]


def score_cells(
    score: Margins, cells: Iterable[Cell], seed: int | str, style: str = "caef"
) -> list[dict[str, Any]]:
    return [
        dict(zip(("operator", "digits", "kind"), cell, strict=False))
        | tally(score, cell_runs(cell, seed, style))
        for cell in cells
    ]


def score_wordings(
    score: Margins, wordings: Sequence[str], each: int, seed: int
) -> dict[str, list[int]]:
    """For each wording, how often the router names the machine and copies the expression, of all.

    There are `each` problems for each operator, of up to 20 digits.
    """
    rng, queries = Random(f"test wordings {seed}"), []
    for wording in wordings:
        for operator in each * list(OPERATORS):
            expression = problem(rng, operator, rng.randint(1, 20))
            sentence = read_request(wording.format(expression), MAX_QUERIES)
            queries.append(Query(ROUTER, sentence, f"{OPERATORS[operator]} {expression}="))
    right = (score(queries) > 0).reshape(len(wordings), -1)
    return {w: [int(row.sum()), len(row)] for w, row in zip(wordings, right, strict=True)}
