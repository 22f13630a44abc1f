"""The README's picture of an agent at work. `python -m dfst_book.frames FILE.png` draws it."""

import sys
from itertools import product

from matplotlib.patches import Rectangle

from dfst_book.page import GREY, ORANGE, Picture, picture
from dfst_lib import BLANK, AgentTable, load_model
from dfst_lib.grid.reference import cells_of, rules_fired
from dfst_lib.grid.table import OFFSETS


def plot_frames(table: AgentTable, text: str, count: int = 6) -> Picture:
    """The grid and the head, at `count` evenly spaced steps of one run."""
    cells, (y, x) = cells_of(text), (0, 0)
    frames = [(dict(cells), y, x)]
    for rule in rules_fired(table, cells):
        y, x = y + OFFSETS[rule.move][0], x + OFFSETS[rule.move][1]
        frames.append((dict(cells), y, x))
    rows, columns = (range(min(axis), max(axis) + 1) for axis in zip(*cells, strict=True))
    with picture(f"An agent works out {text} on a grid.", count // 2, 2, height=2.1) as result:
        for index, axes in enumerate(result.axes):
            shown, y, x = frames[step := index * (len(frames) - 1) // (count - 1)]
            for row, column in product(rows, columns):
                axes.add_patch(Rectangle((column, row), 1, 1, fill=False, ec=GREY, lw=0.4))
                symbol = shown.get((row, column), BLANK).replace(BLANK, "")
                axes.text(column + 0.5, row + 0.55, symbol, ha="center", va="center", size=13)
            axes.add_patch(Rectangle((x, y), 1, 1, fill=False, ec=ORANGE, lw=2.5))
            axes.set(title=f"step {step}", aspect="equal")
            axes.autoscale()
            axes.invert_yaxis()
            axes.set_axis_off()
    return result


if __name__ == "__main__":
    learned = load_model("add10-exact").table
    assert learned is not None
    plot_frames(learned, "85+47").figure.savefig(sys.argv[1], dpi=130, metadata={"Software": None})
