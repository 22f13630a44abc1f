"""Decide, where we can, whether a table computes a task's specification. No expert is needed."""

import time
from functools import partial

from dfst_lib.errors import excerpt
from dfst_lib.exact.certificate import check_function, what_it_computes
from dfst_lib.exact.checker import Certificate, digest
from dfst_lib.exact.crossings import Outside, Tiles
from dfst_lib.exact.invariants import Inputs, untiled_inputs, wrong_input
from dfst_lib.exact.refute import refute
from dfst_lib.exact.tabulate import Automaton, is_input, sample_inputs, tabulate
from dfst_lib.exact.verdict import Verdict
from dfst_lib.grid.run import TableRun
from dfst_lib.grid.table import BLANK, AgentTable, alphabet
from dfst_lib.tasks.base import Task

NEEDS_FEW_PASSES = (
    "the method covers a table that passes over its input a fixed number of times; "
    "discover another, with another --seed or fewer --states"
)


class Blocked(Exception):
    """The run on this input stands in the way of a proof."""

    def __init__(self, text: str, reason: object) -> None:
        super().__init__(f"on {excerpt(text)}, {reason}")
        self.text = text


def _watch(tiles: Tiles, automaton: Automaton, texts: list[str]) -> None:
    for text in texts:
        try:
            if tiles.watch(text) != automaton.answer(text):
                raise Blocked(text, "it fails its specification, but the task takes no such input")
        except Outside as error:
            raise Blocked(text, error) from None


def find_proof(table: AgentTable, automaton: Automaton, examples: list[str]) -> Certificate:
    """The parts of a certificate that the search finds. Raises `Blocked` or `Outside`.

    An input that has no tiling is run in its turn. It then fails, or shows what was missing.
    """
    tiles, untiled = Tiles(table), examples
    while untiled:
        _watch(tiles, automaton, untiled)
        inputs = Inputs(automaton, tiles.margin)
        untiled, sets = untiled_inputs(tiles, inputs)
    written = (edge.column + edge.piece for edges in inputs.edges.values() for edge in edges)
    symbols = "".join(sorted(set(table.symbols).union(*written) - {BLANK}))
    wrong, spans = wrong_input(tiles, inputs, symbols)
    _watch(tiles, automaton, [] if wrong is None else [wrong])
    return Certificate(
        margin=tiles.margin,
        symbols=symbols,
        sequences=[[list(crossing) for crossing in sequence] for sequence in tiles.sequences],
        tiles=[[*key, tile.right] for key, found in tiles.found.items() for tile in found],
        sets=[[*place, sorted(one)] for place, found in sets.items() for one in found],
        spans=[[*place, left, [*map(list, basis)]] for (place, left), basis in spans.items()],
    )


def prove_function(table: AgentTable, task: Task) -> Verdict:
    """Prove that `table` leaves the right answer, or see it fail, or say what stands in the way."""
    automaton, examples = tabulate(task), sample_inputs(task)
    started, verdict = time.process_time(), partial(Verdict, against="specification")
    try:
        proof = find_proof(table, automaton, examples[::4])  # the search asks for what these miss
    except (Blocked, Outside) as error:
        seconds = round(time.process_time() - started, 4)
        if isinstance(error, Blocked) and is_input(task, error.text):
            examples = [error.text, *examples]
        start = partial(TableRun, table.over(alphabet("".join(examples).replace("/", "_"))))
        if failure := refute(start, task, examples, []):
            text, fault = failure
            return verdict("refuted", f"on {excerpt(text)}, {fault}", text, search_seconds=seconds)
        reason = f"no input was seen to fail, but the table is outside the method: {error}"
        return verdict("unknown", reason, search_seconds=seconds, advice=NEEDS_FEW_PASSES)
    seconds = round(time.process_time() - started, 4)
    rows, specification = [list(rule) for rule in table.rows], automaton.to_json()
    hashes = {"table": digest(rows), "specification": digest(specification)}
    certificate = Certificate(format_version=3, task=task.name, sha256=hashes, table=rows)
    certificate |= {"specification": specification, **proof}
    check_function(certificate)
    claim, nodes = f"the table {what_it_computes(task)}", len(proof["spans"])
    return verdict("proved", claim, certificate=certificate, triples=nodes, search_seconds=seconds)
