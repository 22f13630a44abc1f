"""Grids on the model's square canvas, in any of eight orientations, and back again."""

import numpy as np

from dfst_studies.serrm.arc.tasks import COLOURS

#: The two special symbols. Colour c is the symbol c + SPECIAL.
PADDING, END, SPECIAL = 0, 1, 2
SYMBOLS = COLOURS + SPECIAL
ORIENTATIONS = 8


def oriented(grid: np.ndarray, orientation: int) -> np.ndarray:
    """Mirrored if `orientation` is 4 or more, then turned that many quarters."""
    return np.rot90(grid.T if orientation >= 4 else grid, orientation)


def restored(grid: np.ndarray, orientation: int) -> np.ndarray:
    turned = np.rot90(grid, -orientation)
    return turned.T if orientation >= 4 else turned


def painted(grid: np.ndarray, side: int) -> np.ndarray:
    """The grid at the top left, with end markers below it and to its right where there is room."""
    canvas, (height, width) = np.full((side, side), PADDING, np.uint8), grid.shape
    canvas[:height, :width] = grid + SPECIAL
    canvas[height : height + 1, :width] = canvas[:height, width : width + 1] = END
    return canvas


def shifted(canvases: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each of `[canvas, row, column]` moved down and right by its two `offsets`."""
    count, side, _ = canvases.shape
    rows, columns = (np.arange(side) - offsets[..., None]).swapaxes(0, 1)
    rows, columns = rows[:, :, None], columns[:, None]
    moved = canvases[np.arange(count)[:, None, None], rows, columns]
    return np.where((rows < 0) | (columns < 0), PADDING, moved).astype(np.uint8)


def cropped(canvas: np.ndarray) -> np.ndarray:
    """The largest rectangle of colours at the top left. It may be empty.

    >>> cropped(painted(np.array([[0, 7]]), 3)).tolist()
    [[0, 7]]
    """
    widths = np.minimum.accumulate((canvas >= SPECIAL).cumprod(1).sum(1))
    last = int((widths * np.arange(1, len(canvas) + 1)).argmax())
    return canvas[: last + 1, : widths[last]] - SPECIAL
