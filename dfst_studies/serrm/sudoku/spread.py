"""Spread, our addition to SE-RRM's training: some 9×9 puzzles pose as parts of other grids.

Such a puzzle's boxes are out of place, so the network learns what rows, columns and nearness can
tell. Its lines lie as far apart, its embedding is as large, and its attention over symbols is as
flat, as in a grid of another size.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dfst_studies.serrm.model import SERRM, Step
from dfst_studies.serrm.sudoku.data import Puzzles, rearranged
from dfst_studies.serrm.train import Slots, Supervision


def shifted(grids: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each grid rolled down and to the right, by random numbers of lines."""
    shifts = rng.integers(grids.shape[-1], size=(len(grids), 2))
    return np.stack([np.roll(grid, by, (0, 1)) for grid, by in zip(grids, shifts, strict=True)])


@dataclass(frozen=True)
class Spread:
    """Which places of the batch hold spread puzzles, and what those are like."""

    slots: int = 0  #: the first so many
    sides: tuple[int, ...] = (4, 16, 25, 25)  #: each puzzle draws the size that it poses as
    blanks: tuple[float, float] = (0.4, 0.7)  #: the range of its share of blank cells
    coordinates: bool = True  #: whether its lines get nine of that size's coordinates
    embedding: bool = True  #: whether its embedding gets that size's factor √K
    flattening: bool = True  #: whether its logits over symbols are divided by that factor's growth
    nearness: bool = True  #: whether its lines are only shifted; if not, they are shuffled freely

    def puzzles(self, pool: Puzzles, rng: np.random.Generator) -> Puzzles:
        """The solved grids of `pool`, with their lines moved, and blanked afresh."""
        solutions = shifted(pool.solutions, rng)
        if not self.nearness:
            solutions = rearranged(pool, rng, keep_boxes=False).solutions
        shares = rng.uniform(*self.blanks, (len(solutions), 1, 1))
        return Puzzles(solutions * (rng.random(solutions.shape) >= shares), solutions)


class SpreadSlots(Slots):
    """Slots in which each spread puzzle draws its own size and coordinates as it arrives."""

    choices: Tensor
    sides: Tensor
    lines: Tensor

    def __init__(self, model: SERRM, rule: Supervision, like: Tensor, spread: Spread) -> None:
        super().__init__(model, rule, like)
        self.spread = spread
        self.register_buffer("choices", self.age.new_tensor(spread.sides))
        self.register_buffer("sides", torch.zeros_like(self.age))
        self.register_buffer("lines", torch.zeros(len(like), 2, 9, device=like.device))

    def _draw(self) -> None:
        """Give each free slot a side, and nine of that side's coordinates each way, in order."""
        spread, device = self.spread, self.age.device
        sides = self.choices[torch.randint_like(self.age, len(self.choices))]
        sides[spread.slots :] = 9
        places = torch.arange(max(9, *spread.sides), device=device)
        beyond = places >= (sides * spread.coordinates).clamp(min=9)[:, None, None]
        order = (torch.rand(len(sides), 2, len(places), device=device) + beyond).argsort()
        self.sides.copy_(self._refilled(self.sides, sides))
        self.lines.copy_(self._refilled(self.lines, order[..., :9].sort().values))

    def _step(self, embedded: Tensor, *_: Tensor) -> Step:
        self._draw()
        spread, shape = self.spread, self.model.shape
        growth = ((self.sides + shape.specials) / shape.symbols).sqrt()
        embedded = embedded * (growth**spread.embedding).to(embedded.dtype)[:, None, None, None]
        return super()._step(embedded, self.lines, 1 / growth**spread.flattening)
