"""State diagrams of agent tables, laid out by Graphviz."""

import os
from collections import defaultdict
from collections.abc import Mapping
from html import escape
from textwrap import wrap

from pygraphviz import AGraph

from dfst_book.page import BLUE, GREY
from dfst_lib.grid.table import AgentTable

ARROWS = {"U": "↑", "D": "↓", "L": "←", "R": "→", "S": "■"}


def _actions(table: AgentTable) -> dict[tuple[str, str], list[str]]:
    """For each pair of states, the rules between them: symbols read, `/` and one written, move."""
    reads = defaultdict(list)
    for rule in table.rows:
        action = (f"/{rule.write}" if rule.write != rule.read else "") + ARROWS[rule.move]
        reads[rule.state, rule.state if rule.halts else rule.next_state, action].append(rule.read)
    actions = defaultdict(list)
    for (source, target, action), symbols in reads.items():
        actions[source, target].append("".join(sorted(symbols)) + action)
    return actions


def _label(*lines: str) -> str:
    """Lines of text for Graphviz, with all that it would take for markup escaped."""
    return "\n".join(f" {escape(line)} ".replace("\\", "\\\\") for line in lines)


class StateDiagrams:
    """Tables side by side, each under its title. A notebook shows them as one picture."""

    def __init__(self, tables: Mapping[str, AgentTable]) -> None:
        self.alt, font = f"State diagrams: {', '.join(tables)}.", {"fontname": "Helvetica"}
        self.graph = graph = AGraph(directed=True, ranksep=0.2, nodesep=0.3, **font)
        graph.node_attr.update(font, fontsize=11, color=BLUE, shape="box", style="rounded")
        graph.edge_attr.update(font, fontsize=11, color=GREY, arrowsize=0.7)
        for number, (title, table) in enumerate(tables.items()):
            part = graph.add_subgraph(name=f"cluster{number}", label=_label(title), penwidth=0)
            actions = _actions(table)
            nodes = {state: f"{number}.{index}" for index, state in enumerate(table.states)}
            for state, node in nodes.items():
                loops = wrap("  ".join(actions.pop((state, state), [])), 24)
                label = _label(f"q{state}" if state.isdigit() else state, *loops)
                part.add_node(node, label=label, penwidth=2.5 if state == table.start else 1)
            for (source, target), lines in actions.items():
                part.add_edge(nodes[source], nodes[target], label=_label(*lines))

    def _repr_svg_(self) -> tuple[str, dict[str, str]]:
        errors, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 2)  # the fontconfig in Graphviz's wheel warns about newer systems' files
        try:
            return self.graph.draw(format="svg", prog="dot").decode(), {"alt": self.alt}
        finally:
            os.dup2(errors, 2)
            os.close(errors)
            os.close(nowhere)

    def __repr__(self) -> str:
        return "StateDiagrams(…)"
