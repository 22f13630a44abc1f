"""A trained model as a Sudoku player: its file, and its answers at any size that it can take."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike
from dfst_studies.harness.job import Config
from dfst_studies.neural.loop import mixed_precision
from dfst_studies.neural.storage import ModelFile
from dfst_studies.serrm.model import SERRM, Architecture, Recurrent
from dfst_studies.serrm.sudoku.stored import Adjustment, Grouped, adjusted
from dfst_studies.serrm.train import predict
from dfst_studies.serrm.variants import Vanilla

SHIPPED = Path(__file__).with_name("pretrained")
SHIPPED_NAMES = ("serrm",)


def build(shape: Architecture) -> Recurrent:
    """An untrained model. With no heads for symbols, it is the vanilla one."""
    kind = Grouped if shape.grouped else SERRM if shape.symbol_heads else Vanilla
    return kind(shape)


@dataclass
class Network:
    """A model that takes and gives Sudoku grids, with 0 for a blank."""

    model: Recurrent
    adjustments: dict[int, Adjustment] = field(
        default_factory=dict
    )  #: by side, if its file has any

    def takes(self, side: int) -> bool:
        """Whether it can play this size. Without equivariance, new digits have no embedding."""
        shape = self.model.shape
        return shape.equivariant or side <= shape.symbols - shape.specials

    def symbols_of(self, grids: np.ndarray) -> np.ndarray:
        """Digits as the model's symbols: the blank is the last special, and the digits follow."""
        return grids + np.uint8(self.model.shape.specials - 1)

    def _settings(self, side: int) -> tuple[Recurrent, int, slice]:
        """The model for this size, the number of symbols, and which of them are digits."""
        if not self.takes(side):
            raise BadInput(f"this model has no embedding for the digits of a {side}×{side} puzzle")
        shape = self.model.shape
        symbols = side + shape.specials if shape.equivariant else shape.symbols
        digits = slice(shape.specials, shape.specials + side)
        return adjusted(self.model, self.adjustments.get(side)), symbols, digits

    def answer(self, grids: np.ndarray, steps: Sequence[int], settle: float = 0.0) -> np.ndarray:
        """`[steps, puzzle, row, column]`: the likeliest digit in every cell, givens included."""
        model, symbols, digits = self._settings(grids.shape[-1])
        given = self.symbols_of(grids)
        found = predict(model, given, steps, symbols=symbols, among=digits, settle=settle)
        return found - np.uint8(digits.start - 1)

    def attempts(self, grid: np.ndarray, steps: int) -> Iterator[np.ndarray]:
        """One puzzle's `answer` after each step."""
        model, symbols, digits = self._settings(len(grid))
        given = torch.tensor(self.symbols_of(grid)[None], device=model.get_buffer("first").device)
        unrolled = model.eval().unroll(given, steps, symbols)
        for _ in range(steps):
            with torch.no_grad(), mixed_precision(given.device):
                logits = next(unrolled)[0, ..., digits]
            yield (logits.argmax(-1) + 1).to("cpu", torch.uint8).numpy()

    def save(self, path: Path) -> str:
        """Write the model's file, and return its digest."""
        adjustments = {side: asdict(adjust) for side, adjust in self.adjustments.items()}
        config = {"architecture": asdict(self.model.shape), "adjustments": adjustments}
        return MODEL_FILE.save(path, self, config)

    @classmethod
    def load(cls, path: PathLike, device: str = "cpu") -> "Network":
        """Open a model file or one of `SHIPPED_NAMES`. Raises `BadInput` if it is neither."""
        file = SHIPPED / f"{path}.safetensors" if path in SHIPPED_NAMES else path
        (network := MODEL_FILE.load(file)).model.to(device)
        return network


def _untrained(config: Config) -> Network:
    adjustments = {int(side): Adjustment(**each) for side, each in config["adjustments"].items()}
    return Network(build(Architecture(**config["architecture"])), adjustments)


MODEL_FILE = ModelFile("Sudoku", _untrained, module=lambda network: network.model)
