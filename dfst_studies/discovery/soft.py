"""A rival that learns a *soft table* by gradient descent, from the outputs alone.

Each rule is a distribution, and so are the head's place and state, and each cell. A step treats
them as independent, which is exact once they are all certain.
"""

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn.functional import one_hot, pad

from dfst_studies.discovery.rival import Rival

RATE, UPDATES, BATCH = 0.3, 15, 16


def soft_run(
    grid: Float[Tensor, "batch column row symbol"],
    write: Float[Tensor, "state row symbol symbol"],
    move: Float[Tensor, "state row symbol 3 state row"],
    steps: int,
) -> tuple[Float[Tensor, "batch column row symbol"], Float[Tensor, " batch"]]:
    """The grid after some steps from the third column, and the chance of having halted."""
    (batch, columns, rows, _), states = grid.shape, len(write)
    stays = torch.eye(rows).view(rows, 1, 1, 1, rows) * torch.tensor([0, 1, 0]).view(3, 1, 1)
    halts, goes_on = (move * stays).sum((3, 4, 5)), (move * (1 - stays)).flatten(0, 2).flatten(1)
    head, seen = torch.zeros(batch, columns, states, rows), torch.zeros(())
    head[:, 2, 0, 0] = 1
    for _ in range(steps):
        fires = head[..., None] * grid[:, :, None]
        grid = grid * (1 - head.sum(2))[..., None] + (fires[..., None] * write).sum((2, 4))
        left, stay, right = (fires.flatten(2) @ goes_on).view(batch, columns, 3, -1).unbind(2)
        moved = pad(left, (0, 0, -1, 1)) + stay + pad(right, (0, 0, 1, -1))
        head, seen = moved.view_as(head), seen + fires
    return grid, (seen * halts).sum((1, 2, 3, 4))


def chance_of(
    grid: Float[Tensor, "batch column row symbol"], outputs: list[np.ndarray]
) -> Float[Tensor, " batch"]:
    """The chance that each grid, read row by row with the blanks skipped, spells its output."""
    lengths = torch.tensor([len(output) for output in outputs])
    longest = int(lengths.max())
    wanted = torch.tensor(np.array([np.pad(o, (0, longest - len(o))) for o in outputs])).long()
    cells = grid.transpose(1, 2).flatten(1, 2)
    matches = cells.gather(2, wanted[:, None].expand(-1, cells.shape[1], -1))
    spelt = one_hot(torch.zeros_like(lengths), longest + 1).float()  # by how many symbols so far
    for blank, match in zip(cells[..., :1].unbind(1), matches.unbind(1), strict=True):
        spelt = spelt * blank + pad(spelt[:, :-1] * match, (1, 0))
    return spelt[torch.arange(len(outputs)), lengths]


class SoftTable(Rival):
    """Adam, on minus the log chance of halting with the right output."""

    optimizer: torch.optim.Adam | None = None

    def learn(self) -> None:
        if self.optimizer is None:
            self.weights = torch.from_numpy(self.logits).requires_grad_()  # the same memory
            self.optimizer = torch.optim.Adam([self.weights], RATE, betas=(0.9, 0.99))
        rows, symbols = self.room.rows, self.room.symbols
        for _ in range(UPDATES):
            grid, outputs = self.batch(self.rng.permutation(self.bench.chosen)[:BATCH])
            logits = self.weights.float().view(-1, rows, symbols, *self.logits.shape[1:])
            write, step, after = (
                logits[..., f, :n].softmax(-1) for f, n in enumerate(self.choices)
            )
            move = (step[..., None] * after[..., None, :]).unflatten(-1, (-1, rows))
            grid, halted = soft_run(grid, write, move, (rows + 1) * (grid.shape[1] - 2))
            loss = -(chance_of(grid, outputs) + 1e-20).log() - (halted + 1e-20).log()
            self.optimizer.zero_grad()
            loss.mean().backward()
            torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
            self.optimizer.step()

    def batch(self, indices: np.ndarray) -> tuple[Tensor, list[np.ndarray]]:
        """The grids of some examples, with two blank columns on each side, and their outputs."""
        rows, widths, inputs, input_starts, outputs, output_starts = self.examples
        grid = np.zeros((len(indices), widths[indices].max() + 4, rows), np.int64)
        for cells, index in zip(grid, indices, strict=True):
            box = inputs[input_starts[index] : input_starts[index + 1]]
            cells[2 : 2 + widths[index]] = box.reshape(rows, -1).T
        wanted = [outputs[output_starts[index] : output_starts[index + 1]] for index in indices]
        return one_hot(torch.from_numpy(grid), self.room.symbols).float(), wanted
