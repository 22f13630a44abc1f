"""Decide, where we can, whether a table computes a task's specification. No expert is needed."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product

from dfst_lib.errors import excerpt
from dfst_lib.exact.certificate import check_function, what_it_computes
from dfst_lib.exact.checker import Certificate, digest
from dfst_lib.exact.crossings import Outside, Tiles
from dfst_lib.exact.invariants import Inputs, untiled_inputs, wrong_input
from dfst_lib.exact.refute import fault_of, long_inputs
from dfst_lib.exact.tabulate import (
    Automaton,
    columns_of,
    is_input,
    sample_inputs,
    tabulate,
    text_of,
)
from dfst_lib.exact.verdict import Verdict
from dfst_lib.grid.plane import GridTooLarge
from dfst_lib.grid.run import Status, TableRun
from dfst_lib.grid.table import BLANK, AgentTable, alphabet
from dfst_lib.tasks.base import Task

LONGEST, MAX_STEPS, MAX_UNFINISHED = 512, 200_000_000, 3  # in the search for an input that fails
NEEDS_FEW_PASSES = (
    "the method covers a table that passes over its input a fixed number of times; "
    "discover another, with another --seed or fewer --states"
)


class Blocked(Exception):
    """The run on this input stands in the way of a proof."""

    def __init__(self, text: str, reason: object) -> None:
        super().__init__(f"on {excerpt(text)}, {reason}")
        self.text = text


def _watch(tiles: Tiles, automaton: Automaton, text: str) -> bool:
    """Run the table on an input. True if that showed a new crossing sequence."""
    known = len(tiles.sequences)
    try:
        if (answer := automaton.answer(text)) is not None and tiles.watch(text) != answer:
            raise Blocked(text, "it fails its specification, but the task takes no such input")
    except Outside as error:
        raise Blocked(text, error) from None
    return len(tiles.sequences) > known


def _neighbours(text: str, columns: list[str]) -> Iterator[str]:
    """The input twice over, and then with one column put in or replaced."""
    own = columns_of(text)
    yield text_of(own * 2)
    for index, column, replaced in product(range(len(own) + 1), columns, (0, 1)):
        yield text_of([*own[:index], column, *own[index + replaced :]])


def _explore(tiles: Tiles, automaton: Automaton, texts: list[str], work: int) -> None:
    """Run these inputs. Rare sequences lie close together, so spend `work` on inputs near them."""
    columns, until = sorted({column for _, column in automaton.steps}), tiles.work + work
    fruitful = [text for text in texts if _watch(tiles, automaton, text)]
    for text in fruitful:
        for near in _neighbours(text, columns):
            if tiles.work >= until:
                return
            if _watch(tiles, automaton, near):
                fruitful.append(near)


def find_proof(table: AgentTable, automaton: Automaton, examples: list[str]) -> Certificate:
    """The parts of a certificate that the search finds. Raises `Blocked` or `Outside`.

    An input that has no tiling is run in its turn. It then fails, or shows what was missing.
    """
    tiles, untiled, round_work = Tiles(table), examples, 0
    while untiled:
        _explore(tiles, automaton, untiled, round_work)
        inputs, before = Inputs(automaton, tiles.margin), tiles.work
        untiled, sets = untiled_inputs(tiles, inputs)
        round_work = tiles.work - before
    written = (edge.column + edge.piece for edges in inputs.edges.values() for edge in edges)
    symbols = "".join(sorted(set(table.symbols).union(*written) - {BLANK}))
    wrong, spans = wrong_input(tiles, inputs, symbols)
    if wrong is not None:
        _watch(tiles, automaton, wrong)
    return Certificate(
        margin=tiles.margin,
        symbols=symbols,
        sequences=[[list(crossing) for crossing in sequence] for sequence in tiles.sequences],
        tiles=[[*key, tile.right] for key, found in tiles.found.items() for tile in found],
        sets=[[*place, sorted(one)] for place, found in sets.items() for one in found],
        spans=[[*place, left, [*map(list, basis)]] for (place, left), basis in spans.items()],
    )


def _without_proof(table: AgentTable, task: Task, obstacle: Exception) -> Verdict:
    """Refuted, if the table is seen to fail on a real input, and otherwise unknown."""
    examples = sample_inputs(task)
    if isinstance(obstacle, Blocked) and is_input(task, obstacle.text):
        examples = [*examples[:20], obstacle.text, *examples[20:]]  # a short one reads best
    steps, unfinished = 0, []
    for text in chain(examples, long_inputs(task, LONGEST)):
        run = TableRun(table.over(alphabet(set(text) - {"/", "_"})), text)
        with suppress(GridTooLarge):
            steps += run.advance(min(task.step_limit(text), MAX_STEPS - steps))
        if fault := fault_of(run, task):
            return Verdict("refuted", f"on {excerpt(text)}, {fault}", text, against="specification")
        if run.status == Status.RUNNING and steps < MAX_STEPS:
            unfinished.append(f"on {excerpt(text)} it has not halted after {run.steps:,} steps")
        if steps == MAX_STEPS or len(unfinished) == MAX_UNFINISHED:
            break
    seen = unfinished[0] if unfinished else "no input was seen to fail"
    reason = f"{seen}, and the table is outside the method: {obstacle}"
    return Verdict("unknown", reason, advice=NEEDS_FEW_PASSES, against="specification")


def prove_function(table: AgentTable, task: Task) -> Verdict:
    """Prove that `table` leaves the right answer, or see it fail, or say what stands in the way."""
    automaton, examples = tabulate(task), sample_inputs(task)
    started = time.process_time()
    try:
        proof = find_proof(table, automaton, examples[::4])  # the search asks for what these miss
    except (Blocked, Outside) as error:
        seconds = round(time.process_time() - started, 4)
        return replace(_without_proof(table, task, error), search_seconds=seconds)
    seconds = round(time.process_time() - started, 4)
    rows, specification = [list(rule) for rule in table.rows], automaton.to_json()
    hashes = {"table": digest(rows), "specification": digest(specification)}
    certificate = Certificate(format_version=3, task=task.name, sha256=hashes, table=rows)
    certificate |= {"specification": specification, **proof}
    check_function(certificate)
    claim, nodes = f"the table {what_it_computes(task)}", len(proof["spans"])
    verdict = Verdict("proved", claim, certificate=certificate, against="specification")
    return replace(verdict, triples=nodes, search_seconds=seconds)
