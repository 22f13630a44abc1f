"""Check a certificate, with the standard library alone and no code of the proof search.

    python checker.py certificate.json

A certificate holds a table, an expert, a walk grammar, and a set of triples (table state, expert
state, grammar position). If the set has the starting triple and is closed under every step that
the grammar and the expert allow, and the table acts as the expert on each such step, then by
induction the two act alike on every input whose walk is in the grammar.
"""

import hashlib
import itertools
import json
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any, TypedDict

WALK_END = -2  # the joint that `read_grammar` puts after the whole walk


class Certificate(TypedDict, total=False):
    """A proof, as it is stored in JSON. The manual's page on formats explains each key."""

    format_version: int  # 1 for a table, 2 for a softmax DFST, and 3 for a specification
    task: str
    source: str
    sha256: dict[str, str]
    expert: list[list[str]]
    grammar: str
    table: list[list[str]]  # of a table, as is `invariant`
    invariant: list[list[Any]]
    symbols: str  # of a softmax DFST, as is `regions`
    regions: list[list[Any]]
    teacher: "Certificate | None"  # if the expert is a table that was found: its own proof
    specification: dict[str, Any]  # of version 3, as are the rest
    margin: int
    sequences: list[list[list[Any]]]
    tiles: list[list[Any]]
    sets: list[list[Any]]
    spans: list[list[Any]]


class Rejected(Exception):
    """The certificate does not show what it claims."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


def digest(part: object) -> str:
    return hashlib.sha256(json.dumps(part, separators=(",", ":")).encode()).hexdigest()


def check_digests(certificate: Certificate, *parts: str) -> None:
    for part in parts:
        found = digest(certificate.get(part))
        require(found == certificate["sha256"][part], f"its {part} was altered")


def index_rules(rows: list[list[str]]) -> dict[tuple[str, str], tuple[str, str, str]]:
    for row in rows:  # one spelling for each rule, or a look-up could miss it
        require(type(row) is list and all(type(part) is str for part in row), "a rule is not text")
        require(all(len(field) == 1 and field != "_" for field in row[1:4]), "a rule is misspelt")
    rules = {(state, read): (write, move, after) for state, read, write, move, after in rows}
    require(len(rules) == len(rows), "a table has two rules for one state and symbol")
    return rules


def read_grammar(text: str) -> tuple[list[tuple[str, str]], dict[int, list[int]]]:
    """The walk as a graph. Nodes from 1 are steps (symbols, move); negative joints link them."""
    classes: dict[str, str] = {}
    names: dict[str, list[str]] = {}
    for line in map(str.strip, text.split("\n")):
        if match := re.fullmatch(r"([a-z])\s*:\s*(.+)", line):
            classes[match[1]] = "".join(match[2].split()).replace("_", "λ")
        elif line and line[0] != "#":
            name, body = map(str.strip, line.split("="))
            words = (t for word in re.findall(r"\w+|\S", body) for t in names.get(word, [word]))
            names[name] = walk = ["(", *itertools.islice(words, 10_000), ")"]
            require(len(walk) < 10_000, "the grammar is too large")
    steps, edges, joints = [("", "")], defaultdict(list), itertools.count(-1, -1)

    def item(before: int) -> int:
        token, entry, end = walk.pop(0), next(joints), next(joints)
        edges[before].append(entry)
        if token == "(":
            while token != ")":  # once for each alternative
                here = entry
                while walk[0] not in ("|", ")"):
                    here = item(here)
                edges[here].append(end)
                token = walk.pop(0)
        else:
            kind, move = list(token)
            edges[entry].append(len(steps))
            edges[len(steps)].append(end)
            steps.append((classes[kind], move))
        while walk and walk[0] in ("*", "+", "?"):
            mark = walk.pop(0)
            edges[end] += [entry] if mark != "?" else []
            edges[entry] += [end] if mark != "+" else []
        return end

    item(0)
    require(not walk, "the grammar's brackets do not match")
    return steps, edges


def next_steps(edges: dict[int, list[int]], position: int) -> list[int]:
    """The steps that can follow this one, through joints alone."""
    seen, new = set(), set(edges[position])
    while new:
        seen |= new
        new = {other for node in new if node < 0 for other in edges[node]} - seen
    return [node for node in seen if node > 0]


def check(certificate: Certificate) -> None:
    """Raise `Rejected` unless the certificate is valid."""
    try:
        require(certificate["format_version"] == 1, "its format_version is not 1")
        check_digests(certificate, "table", "expert", "grammar")
        table, expert = index_rules(certificate["table"]), index_rules(certificate["expert"])
        steps, edges = read_grammar(certificate["grammar"])
        invariant = {tuple(triple) for triple in certificate["invariant"]}
        start = certificate["table"][0][0], certificate["expert"][0][0], 0
        require(start in invariant, "the invariant lacks the starting triple")
        for state, expert_state, position in invariant:
            for target in next_steps(edges, position):
                symbols, move = steps[target]
                for read in symbols:
                    wanted, got = expert.get((expert_state, read)), table.get((state, read))
                    if wanted is None or wanted[1] != move:
                        continue
                    where = f"state {state!r} on {read!r}"
                    if got is None or got[:2] != wanted[:2]:
                        raise Rejected(f"{where} does not act as the expert does")
                    halts, after = got[:2] == (read, "S"), (got[2], wanted[2], target)
                    require(halts or after in invariant, f"{where} leaves the invariant")
    except (LookupError, TypeError, ValueError, AttributeError, NameError, RecursionError) as error:
        raise Rejected(f"it is malformed ({type(error).__name__}: {error})") from None


if __name__ == "__main__":
    try:
        check(loaded := json.loads(Path(sys.argv[1]).read_text(encoding="utf-8-sig")))
    except (Rejected, OSError, ValueError, IndexError) as error:
        sys.exit(f"rejected: {error}")
    print("valid for", json.dumps(loaded["sha256"], indent=1))
