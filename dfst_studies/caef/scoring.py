"""The test sets, and how to score a model on them without letting it write token by token.

The model reads a query together with its right reply. If each token of that reply, its end
included, is the model's likeliest, then greedy decoding would write it. If one is not, the whole
problem has failed, as in the paper.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import NamedTuple, TypedDict

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from dfst_studies.caef.data import authors_division, long_problem, one_query, problem
from dfst_studies.caef.driver import Query
from dfst_studies.caef.layout import lay_out
from dfst_studies.caef.machines import reference
from dfst_studies.caef.model import SmallModel
from dfst_studies.caef.notation import OPERATORS, ROUTER, squeezed
from dfst_studies.caef.tokens import encode_query, padded

#: Gives the margin of each query to one adapter: by how much the right token's logit beats all
#: others, at the reply's weakest token. The reply is right if that is above 0.
Margins = Callable[[Sequence[Query]], np.ndarray]
BATCH_TOKENS = {"cpu": 2**12, "cuda": 2**18}
# Every attention kernel but cuDNN's, which plans afresh for every shape.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def lead(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """How far each target's logit is above the best of the others."""
    right = logits.gather(-1, targets[..., None])[..., 0]
    return right.float() - logits.scatter(-1, targets[..., None], -torch.inf).amax(-1).float()


@torch.no_grad()
def margins(model: SmallModel, queries: Sequence[Query], adapted: bool = True) -> np.ndarray:
    """The small model's `Margins`; without `adapted`, those of its base alone."""
    model.use(queries[0].adapter) if adapted else model.activate(None)
    device, encoded = model.turns.device, [encode_query(*query[:3]) for query in queries]
    waiting = sorted(range(len(queries)), key=lambda index: -len(encoded[index]))
    found = torch.empty(len(queries), device=device)
    while waiting:
        length = -(-len(encoded[waiting[0]]) // 8) * 8
        size = max(BATCH_TOKENS[device.type] // length, 1)
        batch, waiting = waiting[:size], waiting[size:]
        tokens = torch.from_numpy(padded([encoded[i] for i in batch], length)).to(device).long()
        layout = lay_out(tokens)
        with (
            torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda"),
            sdpa_kernel(_KERNELS),
        ):
            leads = lead(model(tokens, layout), tokens.roll(-1, 1))
        found[batch] = leads.masked_fill(~layout.scored, torch.inf).amin(1)
    return found.cpu().numpy()


def run_margins(score: Margins, runs: Sequence[Sequence[Query]]) -> list[list[float]]:
    """The margin of each query of each run. A query that recurs is scored once."""
    groups: dict[str, dict[Query, float]] = defaultdict(dict)
    for run in runs:
        for query in run:
            groups[query.adapter][query] = 0.0
    for group in groups.values():
        group.update(zip(list(group), score(list(group)).tolist(), strict=True))
    return [[groups[query.adapter][query] for query in run] for run in runs]


class Tally(TypedDict):
    """How a model did on some problems."""

    problems: int
    #: For each `Query.part`, and for the whole "pipeline": the problems with no wrong reply.
    right: dict[str, int]
    queries: int
    characters: int
    wrong_queries: dict[str, int]  #: by adapter
    least_margin: float


class Scored(Tally):
    """The tally of one `Cell`."""

    operator: str
    digits: int
    kind: str


def tally(score: Margins, runs: Sequence[Sequence[Query]]) -> Tally:
    """Score the right runs of some problems."""
    failed: dict[str, set[int]] = {query.part: set() for query in runs[0]}
    wrong: Counter[str] = Counter()
    found = run_margins(score, runs)
    for index, (run, leads) in enumerate(zip(runs, found, strict=True)):
        for query, margin in zip(run, leads, strict=True):
            if not margin > 0:
                failed[query.part].add(index)
                wrong[query.adapter] += 1
    failed["pipeline"] = set().union(*failed.values())
    return {
        "problems": len(runs),
        "right": {part: len(runs) - len(indices) for part, indices in failed.items()},
        "queries": sum(map(len, runs)),
        "characters": sum(len(q.prompt) + len(q.reply) for run in runs for q in run),
        "wrong_queries": dict(wrong),
        "least_margin": round(min(map(min, found)), 2),
    }


class Cell(NamedTuple):
    """One test set: a cell of a table of results."""

    operator: str
    digits: int
    #: "random" or "repeated"; "mixed", which is random with any length up to `digits`; "authors",
    #: which is their division test; or, for the long methods, "zeros"
    kind: str
    problems: int


def cell_problems(cell: Cell, seed: int | str, long: bool = False) -> list[str]:
    """The test's expressions. With `long`, multipliers and quotients are long too."""
    operator, digits, kind, count = cell
    rng = Random(f"test {operator} {digits} {kind} {seed}")
    if long:
        return [long_problem(rng, operator, digits, kind) for _ in range(count)]
    if kind == "authors":
        return [authors_division(rng, digits) for _ in range(count)]
    if kind == "mixed":
        return [problem(rng, operator, rng.randint(1, digits)) for _ in range(count)]
    return [problem(rng, operator, digits, kind) for _ in range(count)]


def cell_runs(cell: Cell, seed: int | str, style: str = "caef") -> list[list[Query]]:
    """The right run of each problem.

    `style` is "caef", "long", "unrouted" (CAEF with no router) or one of `data.ONE_QUERY`.
    """
    problems = cell_problems(cell, seed, style == "long")
    if style in ("caef", "long", "unrouted"):
        return [reference(text, style == "long")[style == "unrouted" :] for text in problems]
    return [[one_query(style, *map(int, text.split("+")))] for text in problems]


def score_cells(
    score: Margins, cells: Iterable[Cell], seed: int | str, style: str = "caef"
) -> list[Scored]:
    """The tally of each cell."""

    def scored(cell: Cell) -> Scored:
        found = tally(score, cell_runs(cell, seed, style))
        return {"operator": cell.operator, "digits": cell.digits, "kind": cell.kind, **found}

    return [scored(Cell(*cell)) for cell in cells]  # a job's config holds them as plain lists


def score_wordings(
    score: Margins, wordings: Sequence[str], each: int, seed: int
) -> dict[str, list[int]]:
    """For each wording: the problems that the router gets right, and all its problems.

    There are `each` problems for each operator, of up to 20 digits.
    """
    rng, queries = Random(f"test wordings {seed}"), []
    for wording in wordings:
        for operator in each * list(OPERATORS):
            expression = problem(rng, operator, rng.randint(1, 20))
            sentence = squeezed(wording.format(expression))
            queries.append(Query(ROUTER, sentence, f"{OPERATORS[operator]} {expression}="))
    right = (score(queries) > 0).reshape(len(wordings), -1)
    return {w: [int(row.sum()), len(row)] for w, row in zip(wordings, right, strict=True)}
