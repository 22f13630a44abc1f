"""The test sets, and how to score a whole run on them in one pass a query.

If each token of each reference reply, its end included, beats every other token, greedy decoding
writes that run. If one does not, the problem has failed, as in the paper.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from dfst_studies.caef.data import authors_division, long_problem, one_query, problem
from dfst_studies.caef.driver import Query
from dfst_studies.caef.layout import encode_query, lay_out
from dfst_studies.caef.machines import reference
from dfst_studies.caef.model import SmallModel, by_adapter
from dfst_studies.caef.notation import OPERATORS, ROUTER, squeezed

#: For each of one adapter's queries, the least lead of a right token's logit over the others.
Margins = Callable[[Sequence[Query]], np.ndarray]
BATCH_TOKENS = {"cpu": 2**12, "cuda": 2**18}
WINDOWED_FROM = 2**18  # tokens in all; fewer do not repay compiling that kernel
# All but cuDNN's, which plans afresh for every shape.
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
    windowed = device.type == "cpu" and model.shape.positions == "columns"
    if windowed and sum(map(len, encoded)) >= WINDOWED_FROM:
        return _windowed_margins(model, encoded)
    return _dense_margins(model, encoded)


def scorer(*models: SmallModel) -> Margins:
    """The `Margins` of whichever of the models holds the queries' adapter."""
    holders = by_adapter(*models)
    return lambda queries: margins(holders[queries[0].adapter], queries)


def _windowed_margins(model: SmallModel, encoded: Sequence[bytes]) -> np.ndarray:
    from dfst_studies.caef.windowed import Windowed

    network, found = Windowed(model), []
    for query in encoded:
        tokens = torch.frombuffer(bytearray(query), dtype=torch.uint8).long()[None]
        layout = lay_out(tokens)
        targets = tokens.roll(-1, 1)[layout.scored]
        found.append(lead(network.scored_logits(tokens, layout), targets).min().item())
    return np.array(found, dtype=np.float32)


def _dense_margins(model: SmallModel, encoded: Sequence[bytes]) -> np.ndarray:
    device, sizes = model.turns.device, np.array([len(tokens) for tokens in encoded])
    order = np.argsort(-sizes, kind="stable")
    stream = torch.frombuffer(bytearray().join(encoded), dtype=torch.uint8).to(device)
    starts, lengths = (
        torch.from_numpy(x[order]).to(device) for x in (sizes.cumsum() - sizes, sizes)
    )
    found, done = torch.empty(len(encoded), device=device), 0
    while done < len(encoded):
        places = torch.arange(-(-sizes[order[done]] // 8) * 8, device=device)
        rows = slice(done, done + max(BATCH_TOKENS[device.type] // len(places), 1))
        tokens = stream[(starts[rows, None] + places).clamp(max=len(stream) - 1)].long()
        layout = lay_out(tokens)
        with (
            torch.autocast("cuda", torch.bfloat16, enabled=device.type == "cuda"),
            sdpa_kernel(_KERNELS),
        ):
            leads = lead(model(tokens, layout), tokens.roll(-1, 1))
        counted = layout.scored & (places < lengths[rows, None])
        found[rows], done = leads.masked_fill(~counted, torch.inf).amin(1), rows.stop
    return found.cpu().numpy()[np.argsort(order)]


def run_margins(score: Margins, runs: Sequence[Sequence[Query]]) -> list[list[float]]:
    """The margin of each query of each run. A query that recurs is scored once."""
    groups: dict[str, dict[Query, float]] = defaultdict(dict)
    for run in runs:
        for query in run:
            groups[query.adapter][query] = 0.0
    for group in groups.values():
        group.update(zip(list(group), score(list(group)).tolist(), strict=True))
    return [[groups[query.adapter][query] for query in run] for run in runs]


def tally(score: Margins, runs: Sequence[Sequence[Query]]) -> dict[str, Any]:
    """How many of the runs each part, and the whole pipeline, gets right throughout."""
    failed: dict[str, set[int]] = {query.part: set() for query in runs[0]}
    wrong: dict[str, int] = defaultdict(int)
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
    """The reference runs, in the style "caef", "long", "unrouted" (no router) or a baseline's."""
    problems = cell_problems(cell, seed, style == "long")
    if style in ("caef", "long", "unrouted"):
        return [reference(text, style == "long")[style == "unrouted" :] for text in problems]
    return [[one_query(style, *map(int, text.split("+")))] for text in problems]


def score_cells(
    score: Margins, cells: Iterable[Cell], seed: int | str, style: str = "caef"
) -> list[dict[str, Any]]:
    """The `tally` of each cell, with the cell's operator, digits and kind."""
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
            sentence = squeezed(wording.format(expression))
            queries.append(Query(ROUTER, sentence, f"{OPERATORS[operator]} {expression}="))
    right = (score(queries) > 0).reshape(len(wordings), -1)
    return {w: [int(row.sum()), len(row)] for w, row in zip(wordings, right, strict=True)}
