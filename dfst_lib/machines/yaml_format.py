"""The YAML files of turingmachine.io.

They are read as a tree of nodes. So nothing is constructed, a list may be a key, `no` and `0` stay
text, and every node knows its line.
"""

import re

import yaml

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.table import MAX_SYMBOLS
from dfst_lib.machines.formats import (
    Rules,
    add_rule,
    fault,
    one_symbol,
    several_tapes,
    verdicts_by_name,
)
from dfst_lib.machines.machine import ANY, Action, Machine

MOVES = {"L": "L", "R": "R", "N": "S"}


def _line(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _is_empty(node: yaml.Node) -> bool:
    return node.tag == "tag:yaml.org,2002:null"


def _text(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise fault(_line(node), "expected a name or a symbol, not a list or a map")
    return node.value


def _pairs(node: yaml.Node | None) -> list[tuple[yaml.Node, yaml.Node]]:
    if node is None or _is_empty(node):
        return []
    if not isinstance(node, yaml.MappingNode):
        raise fault(_line(node), "expected a map of keys to values")
    return node.value


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    fields = {}
    for key, value in _pairs(node):
        if _text(key) in fields:
            raise fault(_line(key), f"{excerpt(_text(key))} is given twice")
        fields[_text(key)] = value
    return fields


def _symbols(key: yaml.Node) -> list[str]:
    """A key is one symbol, a list of them, or several joined by commas."""
    if isinstance(key, yaml.SequenceNode):
        symbols = [_text(item) for item in key.value]
    elif re.fullmatch(".(,.)*", _text(key)):
        symbols = list(_text(key)[::2])
    else:
        symbols = [part.strip() or part[:1] for part in _text(key).split(",")]
    return [one_symbol(_line(key), symbol) for symbol in symbols]


def _action(node: yaml.Node, state: str, synonyms: dict[str, yaml.Node]) -> Action:
    line = _line(node)
    if isinstance(node, yaml.SequenceNode):
        raise fault(line, "a list of instructions is nondeterministic, and cannot be represented")
    if isinstance(node, yaml.ScalarNode):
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


def read_yaml(text: str) -> Machine:
    """A machine with the keys `blank`, `start state` and `table`."""
    try:
        top = _fields(yaml.compose(text, yaml.SafeLoader))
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
        cases = [(symbol, key, value) for key, value in _pairs(row) for symbol in _symbols(key)]
        if len(cases) > MAX_SYMBOLS:
            raise fault(_line(row), f"a state reads more than the limit of {MAX_SYMBOLS} symbols")
        for symbol, key, value in cases:
            action = _action(value, state, synonyms)
            if action.next_state not in table:
                raise fault(
                    _line(key), f"the state {excerpt(action.next_state)} is not in the table"
                )
            add_rule(_line(key), rules, state, symbol, action)
    blank = one_symbol(_line(top["blank"]), _text(top["blank"]))
    example = _text(top["input"]) if "input" in top else ""
    return Machine(rules, _text(start), blank, *verdicts_by_name(table.keys() - rules), example)
