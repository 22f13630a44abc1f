"""Check that a table computes a specification, with the standard library and no other file.

    python function_checker.py certificate.json

Lay `margin` blank columns on both sides of an input. A crossing sequence lists the state and row of
the head each time that it crosses one boundary between columns. A tile is a column that agrees with
a sequence on each side, when it is run alone. The table is deterministic, so if tiles match at all
boundaries and the outermost sequences are empty, then they are its run, and that run halts.

Two inductions over the columns, from left to right, finish the proof:

- `sets`: after any first part of an input, every sequence in one of the sets can be reached by
  tiles. At the end, each set holds the empty sequence. So every input has a tiling.
- `spans`: read the table's symbols, in row order, and the specification's answer as two numbers.
  Each column changes them linearly, and keeps them in the span that is listed. At the end, they are
  equal throughout the span. No digit is 0, so equal numbers are equal texts.
"""

import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

BLANK, MAX_MARGIN, MAX_VISIT = "λ", 100, 10_000
ROW_STEPS, EXITS = {"U": -1, "D": 1, "S": 0}, {"L": "left", "R": "right"}

Place = tuple[str, int]
Contents = tuple[tuple[int, str], ...]
Graph = dict[Place, list[tuple[str, str, str, Place]]]  # column, head's side, piece, next place
Tiles = dict[tuple[int, str, str], list[tuple[int, Contents]]]


class Invalid(Exception):
    """The certificate does not show what it claims."""


def need(condition: object, reason: str) -> None:
    if not condition:
        raise Invalid(reason)


def run_column(
    rules: Mapping[tuple[str, str], list[str]],
    start: str,
    column: str,
    head: str,
    sides: dict[str, list[Any]],
) -> Contents:
    """What a column holds at the end. It must use up the crossings on both sides, in order."""
    cells, state, row, visit = dict(enumerate(column)), start, 0, 0
    while head == "here" or sides[head]:
        if head != "here":
            (state, row), head, visit = sides[head].pop(0), "here", 0
        need((state, read := cells.get(row, BLANK)) in rules, "a tile meets a missing rule")
        need((visit := visit + 1) < MAX_VISIT, "a tile's run does not end")
        cells[row], move, state = rules[state, read]
        if move == "S" and cells[row] == read:
            break
        if move in EXITS:
            head = EXITS[move]
            need(sides[head] and sides[head].pop(0) == [state, row], "a tile does not fit")
        else:
            row += ROW_STEPS[move]
    need(not sides["left"] and not sides["right"], "a tile leaves crossings unused")
    return tuple((row, cells[row]) for row in sorted(cells) if cells[row] != BLANK)


def read_tiles(certificate: Mapping[str, Any]) -> Tiles:
    """For each left sequence, column and side of the head: the right sequences and contents."""
    table, sequences = certificate["table"], certificate["sequences"]
    for rule in table:  # one spelling for each rule, or a look-up could miss it
        need(type(rule) is list and {type(part) for part in rule} == {str}, "a rule is not text")
        need(all(len(part) == 1 and part != "_" for part in rule[1:4]), "a rule is misspelt")
    rules = {(rule[0], rule[1]): rule[2:] for rule in table}
    need(len(rules) == len(table), "the table has two rules for one state and symbol")
    need(sequences[0] == [], "the first sequence is not the empty one")
    tiles = defaultdict(list)
    for left, column, head, right in certificate["tiles"]:
        sides = {"left": list(sequences[left]), "right": list(sequences[right])}
        contents = run_column(rules, table[0][0], column, head, sides)
        tiles[left, column, head].append((right, contents))
    return tiles


def read_graph(specification: Mapping[str, Any], margin: int) -> Graph:
    """Each path from ("before", 0) to ("after", margin) is an input with its answer."""
    steps, firsts, lasts = specification["steps"], [(0, "")], specification["ends"]
    if not specification["from_left"]:
        steps = [(after, column, state, piece) for state, column, after, piece in steps]
        firsts, lasts = lasts, firsts
    graph: Graph = defaultdict(list)
    for count in range(margin - 1):
        graph["before", count].append(("", "right", "", ("before", count + 1)))
        graph["after", count + 1].append(("", "left", "", ("after", count + 2)))
    graph["before", margin - 1] = [("", "right", piece, ("first", q)) for q, piece in firsts]
    for state, column, after, piece in steps:
        graph["first", state].append((column, "here", piece, ("inside", after)))
        graph["inside", state].append((column, "left", piece, ("inside", after)))
    for state, piece in lasts:
        graph["inside", state].append(("", "left", piece, ("after", 1)))
    return graph


def check_sets(listed: list[Any], graph: Graph, tiles: Tiles, end: Place) -> None:
    """Every input has a tiling."""
    sets = defaultdict(list)
    for part, number, sequences in listed:
        sets[part, number].append(set(sequences))
    need({0} in sets["before", 0], "no set starts the proof")
    need(all(0 in last for last in sets[end]), "a run may not halt")
    for part, number, sequences in listed:
        for column, head, _, target in graph[part, number]:
            rights = {r for left in sequences for r, _ in tiles.get((left, column, head), [])}
            need(any(other <= rights for other in sets[target]), "a column leaves the sets")


def in_span(vector: list[int], basis: list[list[int]]) -> bool:
    """True only if a multiple of `vector` is a sum of multiples of those in `basis`."""
    for other in basis:
        pivot, entry = next(pair for pair in zip(other, vector, strict=True) if pair[0])
        vector = [pivot * mine - entry * theirs for mine, theirs in zip(vector, other, strict=True)]
    return not any(vector)


def check_spans(listed: list[Any], graph: Graph, tiles: Tiles, end: Place, symbols: str) -> None:
    """Every tiling leaves the specification's answer."""
    digit, base = {symbol: i + 1 for i, symbol in enumerate(symbols)}, len(symbols) + 1
    rows = sorted({0} | {row for found in tiles.values() for _, c in found for row, _ in c})
    count = len(rows)

    def extended(vector: list[int], piece: str, contents: Contents) -> list[int]:
        """A vector is the answer, each row's number times its weight, and those weights."""
        answer, values, weights = vector[0], vector[1 : count + 1], vector[count + 1 :]
        for symbol in piece:
            answer = base * answer + digit[symbol] * weights[-1]  # the lowest row's weight stays 1
        written, shift = dict(contents), 1  # a row is shifted by what the lower rows gain
        for i in reversed(range(count)):
            values[i], weights[i] = shift * values[i], shift * weights[i]
            if rows[i] in written:
                values[i] = base * values[i] + digit[written[rows[i]]] * weights[i]
                shift *= base
        return [answer, *values, *weights]

    spans = {((part, number), sequence): basis for part, number, sequence, basis in listed}
    for vector in (vector for basis in spans.values() for vector in basis):
        need([type(entry) for entry in vector] == [int] * (2 * count + 1), "a vector is misshapen")
    first = [0] * (count + 1) + [1] * count
    need(in_span(first, spans.get((("before", 0), 0), [])), "no span starts the proof")
    for vector in spans.get((end, 0), []):
        need(vector[0] == sum(vector[1 : count + 1]), "an answer may be wrong")
    for (place, left), basis in spans.items():
        effects = {
            (piece, contents, (target, right))
            for column, head, piece, target in graph[place]
            for right, contents in tiles.get((left, column, head), [])
        }
        for piece, contents, node in effects:
            images = (extended(vector, piece, contents) for vector in basis)
            need(all(in_span(v, spans.get(node, [])) for v in images), "a column leaves the spans")


def check(certificate: Mapping[str, Any]) -> None:
    """Raise `Invalid` unless the certificate is valid."""
    try:
        need(certificate["format_version"] == 3, "its format_version is not 3")
        for part in ("table", "specification"):
            text = json.dumps(certificate[part], separators=(",", ":")).encode()
            found = hashlib.sha256(text).hexdigest()
            need(found == certificate["sha256"][part], f"its {part} was altered")
        need((margin := certificate["margin"]) in range(1, MAX_MARGIN), "its margin is not valid")
        graph, tiles = read_graph(certificate["specification"], margin), read_tiles(certificate)
        check_sets(certificate["sets"], graph, tiles, ("after", margin))
        check_spans(certificate["spans"], graph, tiles, ("after", margin), certificate["symbols"])
    except (LookupError, TypeError, ValueError, StopIteration, RuntimeError) as error:
        raise Invalid(f"it is malformed ({type(error).__name__}: {error})") from None


if __name__ == "__main__":
    try:
        check(proof := json.loads(Path(sys.argv[1]).read_text(encoding="utf-8-sig")))
    except (Invalid, OSError, ValueError, IndexError, RecursionError) as error:
        sys.exit(f"rejected: {error}")
    print("valid for", json.dumps(proof["sha256"], indent=1))
