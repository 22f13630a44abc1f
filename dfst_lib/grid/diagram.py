"""State diagrams, laid out by Graphviz. Tables and Turing machines both draw themselves by this."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from html import escape
from itertools import groupby
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, NamedTuple

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike, write_atomic

if TYPE_CHECKING:
    from pygraphviz import AGraph

HALT = "halt"  #: in place of a move
SIGNS = {"U": "↑", "D": "↓", "L": "←", "R": "→", "S": "•", HALT: "■"}
LEGEND = (
    "1/0← reads 1, writes 0, moves left.",
    "• stays, ■ halts, λ is the blank.",
    "A box lists the rules that keep its state.",
)
DOT_SUFFIXES = ".dot", ".gv"
#: A diagram with no more edges or states than this is laid out in layers, and a notebook shows it.
#: On a larger one that can take minutes, so it is laid out by springs.
SMALL = 120
MAX_STATES, MAX_EDGES = 500, 3000
MAX_ROWS = 60  # of rules, in place of a diagram

Bundle = tuple[dict[str, str], dict[str, object]]  # what a notebook shows, and its metadata


class Transition(NamedTuple):
    """A rule to draw."""

    state: str
    read: str
    write: str
    move: str
    next_state: str


def _spans(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Pairs of (read, write), in which three or more digits that count up together are joined.

    >>> _spans(zip("0123+", "4567+"))
    [('+', '+'), ('0–3', '4–7')]
    """

    def drift(item: tuple[int, tuple[str, str]]) -> object:
        place, (read, write) = item
        counts = (read + write).isascii() and (read + write).isdigit()
        return (int(read) - place, int(write) - place) if counts else place

    spans = []
    for _, group in groupby(enumerate(sorted(pairs)), drift):
        run = [pair for _, pair in group]
        (read, write), (last_read, last_write) = run[0], run[-1]
        spans += run if len(run) < 3 else [(f"{read}–{last_read}", f"{write}–{last_write}")]
    return spans


def _actions(rules: Iterable[Transition]) -> list[str]:
    """Rules between two states, as few phrases: the symbols read, `/` and any written, the move."""
    by_move = defaultdict(list)
    for rule in rules:
        by_move[SIGNS[rule.move]].append((rule.read, rule.write))
    phrases = []
    for sign, pairs in by_move.items():
        by_write = defaultdict(list)
        for read, write in _spans(pairs):
            by_write["" if write == read else f"/{write}"].append(read)
        for write, reads in by_write.items():
            spans = _spans((read, read) for read in reads if len(read) == 1)
            listed = [read for read in reads if len(read) > 1] + [read for read, _ in spans]
            phrases.append(",".join(listed) + write + sign)
    return phrases


def _label(*lines: str) -> str:
    """Lines of text for Graphviz, with all that it would take for markup escaped."""
    shown = ("".join(c if c.isprintable() else "\ufffd" for c in line) for line in lines)
    return "\n".join(f" {escape(line)} ".replace("\\", "\\\\") for line in shown)


class Diagram:
    """A state diagram, with one edge for all the rules between two states. `draw` returns one.

    A notebook shows it as a picture. `names` gives the states other names to be shown by, and those
    that are `accepting` get a double border.
    """

    def __init__(
        self,
        start: str,
        rules: Iterable[Transition],
        names: Mapping[str, str] | None = None,
        accepting: Container[str] = (),
    ) -> None:
        self.rules, self.names, self._accepting = list(rules), names or {}, accepting
        ends = (state for rule in self.rules for state in (rule.state, rule.next_state))
        self.states = list(dict.fromkeys([start, *ends]))
        self._loops: dict[str, list[Transition]] = defaultdict(list)
        self._edges: dict[tuple[str, str], list[Transition]] = defaultdict(list)
        for rule in self.rules:
            if rule.state == rule.next_state:
                self._loops[rule.state].append(rule)
            else:
                self._edges[rule.state, rule.next_state].append(rule)
        self._large = max(len(self._edges), len(self.states)) > SMALL

    @property
    def summary(self) -> str:
        """How many states and rules it has."""
        return f"{len(self.states):,} states, {len(self.rules):,} rules"

    def _name(self, state: str) -> str:
        own = f"q{state}" if state.isdigit() else state
        return own if self.names.get(state, state) == state else f"{self.names[state]} ({own})"

    def _graph(self) -> AGraph:
        from pygraphviz import AGraph  # slow to load

        font = {"fontname": "Helvetica", "fontsize": 11}
        graph = AGraph(directed=True, ranksep=0.25, nodesep=0.3, label=_label("", *LEGEND), **font)
        graph.node_attr.update(font, color="#0072b2", shape="box", style="rounded")
        graph.edge_attr.update(font, color="#777777", arrowsize=0.7)
        if self._large:
            graph.graph_attr.update(layout="sfdp", overlap="false", sep="+35")
        graph.add_node("start", label="", shape="point")
        nodes = {state: f"s{index}" for index, state in enumerate(self.states)}
        for state, node in nodes.items():
            loops = "  ".join(_actions(self._loops.get(state, ())))
            lines = *wrap(self._name(state), 28), *wrap(loops, 28, break_on_hyphens=False)
            graph.add_node(node, label=_label(*lines), peripheries=1 + (state in self._accepting))
        graph.add_edge("start", "s0")
        for (source, target), rules in self._edges.items():
            label, ends = _label(*_actions(rules)), _label(*map(self._name, (source, target)))
            graph.add_edge(nodes[source], nodes[target], label=label, tooltip=f"{ends}\n{label}")
        return graph

    def dot(self) -> str:
        """The diagram in Graphviz's language, not yet laid out."""
        return self._graph().string()

    def svg(self) -> str:
        """The picture. Raises `BadInput` past 500 states or 3,000 edges."""
        if len(self.states) > MAX_STATES or len(self._edges) > MAX_EDGES:
            raise BadInput(
                f"the diagram has {len(self.states):,} states and {len(self._edges):,} edges, but "
                f"a picture's limits are {MAX_STATES:,} and {MAX_EDGES:,}; write a .dot file"
            )
        errors, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 2)  # the fontconfig in Graphviz's wheel warns about newer systems' files
        try:
            return self._graph().draw(format="svg", prog="dot").decode()
        finally:
            os.dup2(errors, 2)
            os.close(errors)
            os.close(nowhere)

    def save(self, path: PathLike) -> None:
        """Write the picture as SVG; or, to a `.dot` or `.gv` file, its source."""
        write_atomic(path, self.dot() if Path(path).suffix.lower() in DOT_SUFFIXES else self.svg())

    def _listing(self) -> str:
        def row(cells: Iterable[str], tag: str = "td") -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        rows = "".join(
            row([self._name(state), read, write, move, self._name(after)])
            for state, read, write, move, after in self.rules[:MAX_ROWS]
        )
        return (
            f"<p>{self.summary}: too many to draw here, so these are the first {MAX_ROWS}. "
            "<code>draw(…, out)</code> writes the whole diagram.</p>"
            f"<table>{row(Transition._fields, 'th')}{rows}</table>"
        )

    def _repr_mimebundle_(self, **_: object) -> Bundle:
        if self._large:
            return {"text/html": self._listing()}, {}
        alt = f"A state diagram with {self.summary}. It starts in {self._name(self.states[0])}."
        return {"image/svg+xml": self.svg()}, {"image/svg+xml": {"alt": alt}}

    def __repr__(self) -> str:
        return f"Diagram({self.summary})"
