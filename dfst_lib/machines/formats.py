"""One reader for each plain-text format of Turing machine, and the checks that all readers share.

A reader takes a file's text. Its errors and warnings begin with the line that they are about.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from string import ascii_uppercase

from dfst_lib.errors import BadInput, DFSTWarning, excerpt
from dfst_lib.machines.machine import ANY, Action, Machine

Rules = dict[str, dict[str, Action | None]]


def fault(line: int, message: str) -> BadInput:
    return BadInput(f"line {line}: {message}")


def one_symbol(line: int, text: str) -> str:
    if len(text) != 1 or not text.isprintable():
        raise fault(line, f"{excerpt(text)} is not a symbol; a cell holds one character")
    return text


def one_move(line: int, text: str, moves: Mapping[str, str]) -> str:
    """L, R or S, from the format's own names for them."""
    if text.upper() not in moves:
        raise fault(line, f"unknown move {excerpt(text)}; the moves are {' '.join(moves)}")
    return moves[text.upper()]


def nondeterministic(line: int, state: str, symbol: str) -> BadInput:
    return fault(
        line,
        f"state {excerpt(state)} has two rules for {symbol!r}; "
        "a nondeterministic machine cannot be represented",
    )


def verdicts_by_name(halting: Set[str]) -> tuple[frozenset[str] | None, frozenset[str]]:
    """A machine's `accepting` and `neutral` states, for formats that mark them only by name."""
    verdict = re.compile(r"(?:halt|q)?[\W_]*(?:(accept\w*|yes)|reject\w*|no)", re.IGNORECASE)
    named = {state: bool(match[1]) for state in halting if (match := verdict.fullmatch(state))}
    accepting = frozenset(state for state, accepts in named.items() if accepts)
    return accepting if named else None, frozenset(halting - named.keys())


def several_tapes(line: int) -> BadInput:
    return fault(line, "the machine has several tapes; only one can be represented")


def _code_lines(text: str, comment: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), start=1):
        if code := line.partition(comment)[0].strip():
            yield number, code


def read_morphett(text: str) -> Machine:
    """A rule a line, `state read write move next`, where `*` is a wildcard."""
    given: dict[str, dict[str, Action]] = defaultdict(dict)
    entered = {"0": 1}  # each state that the machine may enter, and a line that says so
    for line, code in _code_lines(text, ";"):
        if len(fields := code.split()) != 5 and fields[5:] != ["!"]:
            raise fault(line, f"{excerpt(code)} should be five fields: state read write move next")
        state, after = fields[0], fields[4]
        read, write = (one_symbol(line, field).replace("*", ANY) for field in fields[1:3])
        move = one_move(line, fields[3], {"L": "L", "R": "R", "*": "S"})
        if read in given[state]:
            message = f"line {line}: a second rule for {state} {fields[1]} replaces the first"
            warnings.warn(message, DFSTWarning, stacklevel=2)
        given[state][read] = Action(write, move, after)
        entered.setdefault(after, line)
    if "0" not in given and "*" not in given:
        raise BadInput("no rule is for the state 0, in which a machine of this format starts")
    rules: Rules = {}
    halting = {state for state in entered if state.lower().startswith("halt")}
    for state in sorted(entered.keys() - halting - {"*"}):
        row = given[state] if ANY in given[state] else given["*"] | given[state]
        rules[state] = {
            read: Action(write, move, state if after == "*" else after)
            for read, (write, move, after) in row.items()
        }
        if not row:
            message = f"line {entered[state]}: the state {excerpt(state)} has no rules"
            warnings.warn(f"{message}; is it misspelt?", DFSTWarning, stacklevel=2)
    example = re.search(r"\$INITIAL_TAPE: *(.*\S)", text)
    return Machine(rules, "0", "_", *verdicts_by_name(halting), example[1] if example else "", "*")


def read_simulator(text: str) -> Machine:
    """turingmachinesimulator.com: a header, then `state,read` and `next,write,move` in turn."""
    header, lines = {}, []
    for line, code in _code_lines(text, "//"):
        if match := re.fullmatch(r"(name|init|accept)\s*:\s*(.*)", code, re.IGNORECASE):
            header[match[1].lower()] = match[2]
        else:
            lines.append((line, [field.strip() for field in code.split(",")]))
    rules: Rules = {}
    for (line, first), (below, second) in zip(lines[::2], [*lines[1::2], (0, [])], strict=False):
        if len(first) > 2 and len(second) == 2 * len(first) - 1:
            raise several_tapes(line)
        if len(first) != 2 or not first[0]:
            raise fault(line, f"{excerpt(','.join(first))} should be state,read")
        if len(second) != 3 or not second[0]:
            raise fault(below or line, "a rule's second line should be next,write,move")
        move = one_move(below, second[2], {"<": "L", ">": "R", "-": "S"})
        action = Action(one_symbol(below, second[1]), move, second[0])
        if rules.setdefault(first[0], {}).setdefault(one_symbol(line, first[1]), action) != action:
            raise nondeterministic(line, *first)
    if (start := header.get("init", "")) not in rules:
        raise BadInput(f"init: should name a state that has rules, not {excerpt(start)}")
    accepting = frozenset(state.strip() for state in header.get("accept", "").split(",")) - {""}
    rules = {state: row for state, row in rules.items() if state not in accepting}
    return Machine(rules, start, "_", accepting)


def _state_groups(code: str) -> list[str]:
    """Each state's triples, from a line that divides the states by `_` or by spaces."""
    divider = next((mark for mark in ("_", r"\s{2,}|\t") if re.search(mark, code)), r"\s")
    groups = ["".join(group.split()) for group in re.split(divider, code)]
    if divider == "_" or any(len(group) != 3 for group in groups):
        return groups
    # Triples that are evenly spaced: the highest digit says how many each state has.
    symbols = int(max(re.findall(r"\d", code + "1"))) + 1
    return ["".join(groups[first : first + symbols]) for first in range(0, len(groups), symbols)]


def read_one_line(text: str) -> Machine:
    """The busy beaver community's form, such as `1RB1LB_1LA1RZ` or `1RB 1LB 1LA 1RZ`."""
    (line, code), *others = _code_lines(text, "#")
    if others:
        raise fault(others[0][0], "a file in the one-line form holds one machine, and nothing else")
    if len(groups := _state_groups(code.upper())) > len(ascii_uppercase):
        raise fault(line, "the one-line form has at most 26 states, A to Z")
    rules: Rules = {}
    for state, group in zip(ascii_uppercase, groups, strict=False):
        if len(group) != len(groups[0]) or not re.fullmatch(r"(\d[LR][A-Z]|---){1,10}", group):
            message = f"state {state}, {excerpt(group)}, needs a triple like 1RB for each symbol"
            raise fault(line, message)
        if any(int(digit) >= len(group) // 3 for digit in re.findall(r"\d", group)):
            raise fault(line, f"state {state}, {excerpt(group)}, writes a symbol with no triple")
        rules[state] = {
            str(read): Action(ANY, "S", "halt") if triple == "---" else Action(*triple)
            for read, triple in enumerate(re.findall("...", group))
        }
    return Machine(rules, "A", "0")
