"""State diagrams of small tables."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from dfst_book.page import BLUE, GREY
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.table import AgentTable
from dfst_lib.tasks import Task

ARROWS = {"U": "↑", "D": "↓", "L": "←", "R": "→", "S": "■"}
BEND = 0.16


def _labels(table: AgentTable) -> dict[tuple[str, str], list[str]]:
    """For each edge: the symbols read, then what is written if that differs, then the move."""
    reads = defaultdict(list)
    for rule in table.rows:
        action = (f"/{rule.write}" if rule.write != rule.read else "") + ARROWS[rule.move]
        reads[rule.state, rule.state if rule.halts else rule.next_state, action].append(rule.read)
    labels = defaultdict(list)
    for (source, target, action), symbols in reads.items():
        labels[source, target].append("".join(sorted(symbols)) + action)
    return labels


def draw_diagram(axes: Axes, table: AgentTable, places: Mapping[str, tuple[float, float]]) -> None:
    """Draw each state at its place. The rules that keep a state are listed inside its box."""
    labels, boxes = _labels(table), {}
    for state in table.states:
        lines = [
            f"q{state}" if state.isdigit() else state,
            *filter(None, ["  ".join(labels.get((state, state), []))]),
        ]
        frame = {
            "boxstyle": "round",
            "fc": "white",
            "ec": BLUE,
            "lw": 2.5 if state == table.start else 1,
        }
        text = axes.text(
            *places[state],
            "\n".join(lines),
            ha="center",
            va="center",
            bbox=frame,
            size=9,
            parse_math=False,
        )
        boxes[state] = text.get_bbox_patch()
    for (source, target), actions in labels.items():
        if source != target:
            start, end = np.array(places[source]), np.array(places[target])
            arrow = FancyArrowPatch(
                places[source],
                places[target],
                patchA=boxes[source],
                patchB=boxes[target],
                arrowstyle="-|>",
                mutation_scale=11,
                connectionstyle=f"arc3,rad={BEND}",
                color=GREY,
                zorder=4,
            )
            axes.add_artist(arrow)
            x, y = (start + end) / 2 + BEND / 2 * (end - start)[::-1] * (1, -1)
            backing = {"fc": "white", "ec": "none", "pad": 0.6}
            axes.text(
                x,
                y,
                "\n".join(actions),
                ha="center",
                va="center",
                size=8,
                bbox=backing,
                zorder=5,
                parse_math=False,
            )
    xs, ys = zip(*places.values(), strict=True)
    axes.set(
        xlim=(min(xs) - 0.4, max(xs) + 0.4), ylim=(min(ys) - 0.3, max(ys) + 0.3), aspect="equal"
    )
    axes.set_axis_off()


def places_like(
    learned: AgentTable,
    task: Task,
    inputs: Sequence[str],
    places: Mapping[str, tuple[float, float]],
) -> dict[str, tuple[float, float]]:
    """Put each learned state where the expert state is that it most often stands in for."""
    pairs = Counter(
        (ours.state, theirs.state)
        for text in inputs
        for ours, theirs in zip(
            *(rules_fired(t, cells_of(text)) for t in (learned, task.table)), strict=False
        )
    )
    found: dict[str, tuple[float, float]] = {}
    for (state, like), _ in pairs.most_common():
        if state not in found and places[like] not in found.values():
            found[state] = places[like]
    homeless = [state for state in learned.states if state not in found]
    return found | {state: (index % 3, -1 - index // 3) for index, state in enumerate(homeless)}
