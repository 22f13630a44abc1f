"""Marking the path through a maze that has no loops."""

import numpy as np

from dfst_lib.errors import BadInput
from dfst_lib.grid.inputs import parse_input
from dfst_lib.grid.table import BLANK, OFFSETS, AgentTable
from dfst_lib.tasks.base import Task
from dfst_lib.tasks.builder import TableBuilder

CLOCKWISE = "URDL"


def _parents(text: str) -> dict[int, int]:
    """For each cell that can be reached from S, by its index in `text`, the cell before it."""
    stride, queue = text.index("/") + 1, [text.index("S")]
    parents = {queue[0]: -1}
    for cell in queue:
        for near in (cell - stride, cell + 1, cell + stride, cell - 1):
            if text[near] != "#" and near != parents[cell]:
                if near in parents:
                    raise BadInput(f"the maze has a loop, through row {near // stride + 1}")
                parents[near] = cell
                queue.append(near)
    return parents


class Maze(Task):
    """`#` is a wall and `.` is free. The free cells between `S` and `G` become `o`."""

    name, train_size, eval_size, max_size = "maze", 7, 61, 2001

    def expert(self) -> AgentTable:
        """Scan for S, then keep a hand on the right wall, unmarking each cell on the way back."""
        table = TableBuilder()
        on = table.on
        for way, back in ("RL", "LR"):
            on(f"scan {way}", "#.G", way)
            on(f"scan {way}", "S", "R", "enter R")
            on(f"scan {way}", BLANK, "D", f"next row {back}")
            on(f"next row {back}", BLANK, back, f"scan {back}")
        for index, way in enumerate(CLOCKWISE):
            right, back, left = (CLOCKWISE[(index + turn) % 4] for turn in (1, 2, 3))
            on(f"enter {way}", "#", back, f"try {left}")
            on(f"enter {way}", ".", right, f"enter {right}", write="o")
            on(f"enter {way}", "oS", back, f"unmark {way}")
            on(f"enter {way}", "G", "S")
            on(f"unmark {way}", "o", way, f"try {right}", write=".")
            on(f"try {way}", "oS", way, f"enter {way}")
        return table.build()

    def answer(self, text: str) -> str:
        cells, parents = list(text), _parents(text)
        cell = parents[text.index("G")]
        while cells[cell] != "S":
            cells[cell], cell = "o", parents[cell]
        return "".join(cells)

    def parse(self, text: str) -> str:
        """Rows are divided by `/` or by line breaks, and a space inside a row is a free cell."""
        rows = [row.strip().replace(" ", ".") for row in text.strip().replace("\n", "/").split("/")]
        text = parse_input("/".join(rows), "#.SG")
        self.check_size(self.size(text))
        if len(set(map(len, rows))) != 1:
            raise BadInput("the maze's rows differ in length")
        if set(rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)) != {"#"}:
            raise BadInput("the maze needs a wall of # all around it")
        if text.count("S") != 1 or text.count("G") != 1:
            raise BadInput("the maze needs exactly one S and one G")
        if text.index("G") not in _parents(text):
            raise BadInput("the maze has no path from S to G")
        return text

    def size(self, text: str) -> int:
        return max(super().size(text), text.count("/") + 1)

    def step_limit(self, text: str) -> int:
        return 1000 + 20 * len(text)

    def sample(self, rng: np.random.Generator, size: int) -> str:
        """Grown by Prim's method or depth first. Its side is odd, and at least 5."""
        side = max(size - 1 + size % 2, 5)
        cells = [["#"] * side for _ in range(side)]
        y, x = (2 * rng.integers(side // 2, size=2) + 1).tolist()
        frontier, depth_first = [(y, x, 0, 0)], rng.random() < 0.5
        draws = iter(rng.random(side * side).tolist())
        while frontier:
            choices = min(len(frontier), 3) if depth_first else len(frontier)
            pick = -1 - int(next(draws) * choices)
            frontier[pick], frontier[-1] = frontier[-1], frontier[pick]
            y, x, dy, dx = frontier.pop()
            if cells[y][x] == "#":
                cells[y][x] = cells[y - dy][x - dx] = "."
                for dy, dx in map(OFFSETS.__getitem__, CLOCKWISE):
                    if 0 < y + 2 * dy < side and 0 < x + 2 * dx < side:
                        frontier.append((y + 2 * dy, x + 2 * dx, dy, dx))
        text = list("/".join(map("".join, cells)))
        start, goal = rng.choice(np.flatnonzero(np.array(text) == "."), 2, replace=False)
        text[start], text[goal] = "S", "G"
        return "".join(text)

    def sample_up_to(self, rng: np.random.Generator, size: int) -> str:
        return self.sample(rng, int(rng.integers(min(6, size), size + 1)))
