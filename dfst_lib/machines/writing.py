"""Write a Turing machine, or a table that keeps to its row, for other people's simulators."""

import math
from collections.abc import Container
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.grid.table import BLANK, AgentTable, Rule
from dfst_lib.machines import jflap
from dfst_lib.machines.formats import Rules, verdicts_by_name
from dfst_lib.machines.machine import Action, Machine

ACCEPT = ""  # stands for the accepting state, as no state of a table has this name
VERDICT_NAMES = {True: "accept", False: "reject", None: "halt"}
JFLAP_SIGNS = "~!}" + jflap.BLANK  # a wildcard, a negation, a variable and the blank


def _unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _on_the_tape(table: AgentTable, rule: Rule) -> Action:
    """The machine's step for a rule that does not halt. This undoes `Machine.table`'s steps up."""
    above = table.rules.get((rule.next_state, BLANK))
    if rule.move in "LRS":
        return Action(rule.write, rule.move, rule.next_state)
    if rule.move == "U" and above and above.write == BLANK and above.move in "SD":
        return Action(rule.write, "S", ACCEPT if above.halts else above.next_state)
    raise BadInput(
        f"a Turing machine has one tape, but on {rule.read!r} the state {excerpt(rule.state)} "
        "leaves its row; a .csv file can hold this table"
    )


def machine_of(table: AgentTable) -> Machine:
    """The machine that leaves the same tape. It accepts where the table halts one row above."""
    steps, halts, order = {}, [], [table.start]
    for state in order:
        for symbol in table.symbols:
            if (rule := table.rules.get((state, symbol))) and rule.halts:
                halts.append(rule)
            elif rule:
                steps[state, symbol] = action = _on_the_tape(table, rule)
                if action.next_state not in order:
                    order.append(action.next_state)
    accepts = ACCEPT in order
    end = _unused("accept" if accepts else "halt", order)
    rules: Rules = {}
    for (state, symbol), (write, move, after) in steps.items():
        rules.setdefault(state, {})[symbol] = Action(write, move, end if after == ACCEPT else after)
    if accepts:  # halting anywhere else rejects
        return Machine(rules, table.start, BLANK, frozenset({end}))
    for rule in halts:
        if rule.state in rules:
            rules[rule.state][rule.read] = Action(rule.read, "S", end)
    return Machine(rules, table.start, BLANK)


def _spelt_out(machine: Machine) -> dict[str, dict[str, Action]]:
    """Each state's rules, with one for each symbol in place of a wildcard."""
    symbols = sorted(machine.symbols)
    return {
        state: {read: action for read in symbols if (action := machine.action(state, read))}
        for state in [*machine.states, *sorted(machine.accepting or ())]
    }


def _final_names(machine: Machine, finals: list[str]) -> dict[str, str]:
    """New names for those final states whose own would tell another verdict than theirs."""
    names: dict[str, str] = {}
    for state in finals:
        verdict, (accepting, _) = machine.outcome("", 0, state).accepted, verdicts_by_name({state})
        if verdict != (None if accepting is None else bool(accepting)):
            names[state] = _unused(VERDICT_NAMES[verdict], {*machine.states, *finals})
    return names


def yaml_text(machine: Machine) -> str:
    """The YAML of turingmachine.io. Its head cannot stay, so there it steps right and back."""
    import yaml  # slow to load, and most commands write no YAML

    rows = _spelt_out(machine)
    names = _final_names(machine, [state for state, row in rows.items() if not row])
    blank = " " if machine.blank == BLANK else machine.blank
    spelt = {symbol: symbol for symbol in sorted(machine.symbols)} | {machine.blank: blank}
    steps_back: dict[str, str] = {}

    def instruction(read: str, write: str, move: str, after: str) -> dict[str, str]:
        if move == "S" and rows[after]:
            name = _unused(f"back to {after}", {*rows, *steps_back.values()})
            after = steps_back.setdefault(after, name)
        step = {move.replace("S", "R"): names.get(after, after)}
        return step if write == read else {"write": spelt[write]} | step

    table: dict[str, dict[str, dict[str, str]] | None] = {}
    for state, row in rows.items():
        cases = {spelt[read]: instruction(read, *action) for read, action in row.items()}
        table[names.get(state, state)] = cases or None
    for after, state in steps_back.items():
        table[state] = {symbol: {"L": after} for symbol in spelt.values()}
    example, head = machine.tape(machine.example)
    fields = {
        "input": example if machine.example and not head else "",
        "blank": blank,
        "start state": names.get(machine.start, machine.start),
        "table": table,
    }
    return yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, default_flow_style=None)


def _element(parent: Element, tag: str, fields: dict[str, object], **attributes: str) -> None:
    element = SubElement(parent, tag, attributes)
    for name, value in fields.items():
        SubElement(element, name).text = str(value)


def jflap_text(machine: Machine) -> str:
    """The XML of JFLAP 7, with the states on a circle.

    JFLAP shows the output only of a run that accepts. So if the machine gives no verdicts, each
    state with no rules is final. Its blank is an empty cell; a machine's blank that is a digit, as
    a busy beaver's is, stays a symbol too, and the two are read alike.
    """
    rows = _spelt_out(machine)
    if signs := (machine.symbols - {machine.blank}).intersection(JFLAP_SIGNS):
        raise BadInput(f"{min(signs)!r} has a meaning of its own in JFLAP, so cannot be a symbol")
    if names := [state for state in rows if not state.isprintable()]:
        raise BadInput(f"XML cannot hold the name of the state {excerpt(names[0])}")
    finals = machine.accepting or {
        state for state, row in rows.items() if not row and machine.accepting is None
    }
    spellings = {machine.blank: [machine.blank, ""] if machine.blank.isdigit() else [""]}
    root = Element("structure")
    SubElement(root, "type").text = "turing"
    automaton = SubElement(root, "automaton")
    ids, radius = {state: number for number, state in enumerate(rows)}, 100 + 20 * len(rows)
    for state, number in ids.items():
        angle = 2 * math.pi * number / len(rows)
        x, y = (round(100 + radius * (1 - part(angle))) for part in (math.cos, math.sin))
        marks = ["initial"] * (state == machine.start) + ["final"] * (state in finals)
        fields = {"x": x, "y": y, **dict.fromkeys(marks, "")}
        _element(automaton, "state", fields, id=str(number), name=state)
    for state, row in rows.items():
        for read, (write, move, after) in row.items():
            ends = {"from": ids[state], "to": ids[after]}
            for seen in spellings.get(read, [read]):
                step = {"read": seen, "write": spellings.get(write, [write])[0], "move": move}
                _element(automaton, "transition", {**ends, **step})
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


#: By the suffix of the file.
WRITERS = {".yaml": yaml_text, ".yml": yaml_text, ".jff": jflap_text}
