"""The YAML files of turingmachine.io.

They are read as a tree of nodes. So nothing is constructed, a list may be a key, `no` and `0` stay
text, and every node knows its line.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.table import MAX_SYMBOLS
from dfst_lib.machines.formats import Rules, fault, one_symbol, several_tapes, verdicts_by_name
from dfst_lib.machines.machine import ANY, Action, Machine

if TYPE_CHECKING:
    from yaml import Node

MOVES = {"L": "L", "R": "R", "N": "S"}


def _line(node: Node) -> int:
    return node.start_mark.line + 1


def _is_empty(node: Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"


def _text(node: Node) -> str:
    if not isinstance(node.value, str):
        raise fault(_line(node), "expected a name or a symbol, not a list or a map")
    return node.value


def _pairs(node: Node | None) -> list[tuple[Node, Node]]:
    if node is None or _is_empty(node):
        return []
    if not node.tag.endswith(":map"):
        raise fault(_line(node), "expected a map of keys to values")
    return node.value


def _fields(node: Node | None) -> dict[str, Node]:
    fields = {}
    for key, value in _pairs(node):
        if _text(key) in fields:
            raise fault(_line(key), f"{excerpt(_text(key))} is given twice")
        fields[_text(key)] = value
    return fields


def _symbols(key: Node) -> list[str]:
    """A key is one symbol, a list of them, or several joined by commas."""
    if key.tag.endswith(":seq"):
        symbols = [_text(item) for item in key.value]
    elif re.fullmatch(".(,.)*", _text(key)):
        symbols = list(_text(key)[::2])
    else:
        symbols = [part.strip() or part[:1] for part in _text(key).split(",")]
    return [one_symbol(_line(key), symbol) for symbol in symbols]


def _action(node: Node, state: str, synonyms: dict[str, Node]) -> Action:
    line = _line(node)
    if node.tag.endswith(":seq"):
        raise fault(line, "a list of instructions is nondeterministic, and cannot be represented")
    if isinstance(node.value, str):
        if node.value in MOVES:
            return Action(ANY, MOVES[node.value], state)
        if node.value not in synonyms:
            raise fault(line, f"{excerpt(node.value)} is neither L, R, N nor a synonym")
        return _action(synonyms[node.value], state, {})
    fields = _fields(node)
    write = one_symbol(line, _text(fields.pop("write"))) if "write" in fields else ANY
    if len(fields) != 1 or fields.keys() - MOVES:
        raise fault(line, "an instruction has one of L, R and N, and may have write; nothing else")
    ((move, after),) = fields.items()
    return Action(write, MOVES[move], state if _is_empty(after) else _text(after))


def _cases(row: Node) -> dict[str, tuple[Node, Node]]:
    """The key and the instruction for each symbol that a state reads.

    Where keys overlap the later wins, in JavaScript's order of keys, which has lone digits first.
    """
    keyed: dict[str, tuple[Node, Node]] = {}
    for key, value in _pairs(row):
        if (name := ",".join(_symbols(key))) in keyed:
            raise fault(_line(key), f"{excerpt(name)} is given twice")
        keyed[name] = key, value
    pairs = [keyed[name] for name in sorted(keyed, key=lambda name: not name.isdigit())]
    cases = {symbol: (key, value) for key, value in pairs for symbol in _symbols(key)}
    if len(cases) > MAX_SYMBOLS:
        raise fault(_line(row), f"a state reads more than the limit of {MAX_SYMBOLS} symbols")
    return cases


def read_yaml(text: str) -> Machine:
    """A machine with the keys `blank`, `start state` and `table`."""
    import yaml  # slow to load, and most commands read no YAML

    # The site's parser takes a tab for white space that does not indent; PyYAML refuses any.
    spaced = re.sub(r"(?m)(?<=\S)[ \t]+", lambda gap: gap[0].expandtabs(1), text)
    spaced = re.sub(r"(?m)(?<= )\t[ \t]*|^\t[ \t]*(?=#|$)", "", spaced)
    try:
        top = _fields(yaml.compose(spaced, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError) as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else 1
        raise fault(line, f"not valid YAML: {getattr(error, 'problem', error)}") from None
    if source := top.get("source code"):  # a downloaded file wraps the machine in a block of text
        return read_yaml("\n" * _line(source) + _text(source))
    if "tapes" in top and _text(top["tapes"]) != "1":
        raise several_tapes(_line(top["tapes"]))
    if missing := [key for key in ("blank", "start state", "table") if key not in top]:
        raise BadInput(f"the key {missing[0]!r} is missing")
    table, synonyms, start = _fields(top["table"]), _fields(top.get("synonyms")), top["start state"]
    if _text(start) not in table:
        raise fault(_line(start), f"the start state {excerpt(_text(start))} is not in the table")
    rules: Rules = {}
    for state, row in table.items():
        for symbol, (key, value) in _cases(row).items():
            action = _action(value, state, synonyms)
            if action.next_state not in table:
                raise fault(
                    _line(key), f"the state {excerpt(action.next_state)} is not in the table"
                )
            rules.setdefault(state, {})[symbol] = action
    blank = one_symbol(_line(top["blank"]), _text(top["blank"]))
    example = _text(top["input"]) if "input" in top else ""
    return Machine(rules, _text(start), blank, *verdicts_by_name(table.keys() - rules), example)
