"""The XML files of JFLAP."""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from dfst_lib.errors import BadInput, excerpt
from dfst_lib.machines.formats import (
    Rules,
    fault,
    nondeterministic,
    one_move,
    one_symbol,
    several_tapes,
)
from dfst_lib.machines.machine import ANY, Action, Machine

BLANK = "□"


def _parse(text: str) -> Element:
    """The tree, with each element's line as an attribute. With no DOCTYPE there are no entities."""
    parser, tree = expat.ParserCreate(), TreeBuilder()
    skipped = text[: text.find("<")].count("\n")

    def start(tag: str, attributes: dict[str, str]) -> None:
        tree.start(tag, attributes | {"line": str(skipped + parser.CurrentLineNumber)})

    def refuse_doctype(*_: object) -> None:
        raise fault(skipped + parser.CurrentLineNumber, "a JFLAP file has no DOCTYPE")

    parser.StartElementHandler, parser.EndElementHandler = start, tree.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = tree.data, refuse_doctype
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise fault(skipped + error.lineno, f"cut off, or not valid XML: {reason}") from None
    return tree.close()


def _line(element: Element) -> int:
    return int(element.attrib["line"])


def _automaton(root: Element) -> Element:
    """The element that holds the states, if the machine is one that we can represent."""
    if "type" in root.attrib:
        raise fault(_line(root), "this is a file of JFLAP 8; only JFLAP 7 and earlier can be read")
    if (kind := root.findtext("type", "").strip()) not in ("turing", "turingbb"):
        line = _line(next(root.iter("type"), root))
        raise fault(line, f"the type is {excerpt(kind)}; only turing and turingbb can be read")
    for element in root.iter():
        tapes = (element.text or "") if element.tag == "tapes" else element.get("tape", "1")
        if tapes.strip() != "1":
            raise several_tapes(_line(element))
    automaton = next(root.iter("automaton"), root)
    if inner := automaton.findall("*//state") + automaton.findall("*//block"):
        raise fault(_line(inner[0]), "nested building blocks cannot be represented")
    return automaton


def _add_transition(
    row: dict[str, Action | None], line: int, state: str, read: str, action: Action
) -> None:
    """`~` reads anything and `!a` anything but `a`. Transitions that overlap must agree."""
    if read == "~":
        new: dict[str, Action | None] = {ANY: action}
    elif len(read) == 2 and read[0] == "!":
        new = {ANY: action, read[1]: None}
    elif "}" in read[1:]:
        raise fault(line, f"{excerpt(read)} sets a variable; variables cannot be represented")
    else:
        new = {one_symbol(line, read): action}
    old = dict(row)
    for symbol in old | new:
        ours, theirs = (case.get(symbol, case.get(ANY)) for case in (old, new))
        if ours and theirs and ours != theirs:
            raise nondeterministic(line, state, symbol or "~")
        row[symbol] = ours or theirs


def read_jflap(text: str) -> Machine:
    """A one-tape machine, whose states are `<state>` or plain `<block>` elements."""
    automaton = _automaton(_parse(text))
    states = [element for element in automaton if element.tag in ("state", "block")]
    names: dict[str, str] = {}
    for state in states:
        number = state.get("id", "")
        name = state.get("name") or f"q{number}"
        names[number] = f"{name} ({number})" if name in names.values() else name
    initial, final = (
        [names[state.get("id", "")] for state in states if state.find(tag) is not None]
        for tag in ("initial", "final")
    )
    if len(initial) != 1:
        raise BadInput(f"the machine needs one initial state, but has {len(initial)}")
    rules: Rules = {}
    for transition in automaton.findall("transition"):
        line = _line(transition)
        source, target = (names.get(transition.findtext(end, "").strip()) for end in ("from", "to"))
        if source is None or target is None:
            raise fault(line, "the transition's <from> and <to> should be the ids of states")
        read, write = (transition.findtext(tag) or BLANK for tag in ("read", "write"))
        if transition.get("block") == "true":
            raise fault(line, "a transition between building blocks cannot be represented")
        move = one_move(line, transition.findtext("move", "").strip(), {m: m for m in "LRS"})
        action = Action(one_symbol(line, write).replace("~", ANY), move, target)
        if source not in final:
            _add_transition(rules.setdefault(source, {}), line, source, read, action)
    return Machine(rules, initial[0], BLANK, frozenset(final))
