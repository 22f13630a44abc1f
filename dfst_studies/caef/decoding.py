"""Open a saved small model without torch, merge each adapter into its base, and let it reply."""

from typing import Any

import numpy as np

from dfst_lib.errors import BadInput
from dfst_lib.files import PathLike
from dfst_lib.kernels.product import Floats, aligned_zeros, padded
from dfst_studies.caef import tokens as marks
from dfst_studies.caef.kernel import Memory, Weights, decode
from dfst_studies.caef.notation import LONG_ADAPTERS
from dfst_studies.neural.weights_file import load_weights

MATRICES = "attentions.{}.qkv", "attentions.{}.out", "mixers.{}.up", "mixers.{}.down"


class Decoding:
    """A file that `model.save_model` wrote, ready to reply. Raises `BadInput` for any other."""

    def __init__(self, path: PathLike) -> None:
        tensors, self.shape = load_weights(path, "CAEF", "numpy")
        try:
            adapters = self.shape["adapters"]
            self.slots = {n: i for i, names in enumerate(adapters) for n in names.split("+")}
            # The kernel checks no bounds.
            fits = {name: array.shape for name, array in tensors.items()} == self._shapes()
        except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError):
            fits = False
        if not fits:
            raise BadInput(f"{path} is damaged: its weights do not fit its settings")
        self.tensors = {name: array.astype(np.float32) for name, array in tensors.items()}
        self.merged: dict[int, Weights] = {}

    def _shapes(self) -> dict[str, tuple[int, int]]:
        """Those of a `SmallModel` with the file's settings."""
        width, layers, heads, rank = (self.shape[k] for k in ("width", "layers", "heads", "rank"))
        if min(layers, heads, rank) < 1 or width % (2 * heads) or "positions" not in self.shape:
            raise ValueError
        long = any(name in self.slots for name in LONG_ADAPTERS)
        tokens = len(marks.VOCABULARY) - (0 if long else len(marks.LONG_WORDS))
        inner, ranks = round(width / 3) * 8, rank * len(self.shape["adapters"])
        sizes = (width, 3 * width), (width, width), (width, 2 * inner), (inner, width)
        matrices = {"head": (width, tokens)} | {
            f"decoder.{name.format(layer)}": size
            for layer in range(layers)
            for name, size in zip(MATRICES, sizes, strict=True)
        }
        rows = {"embed": tokens, "embed_label": tokens, "embed_line": marks.LINES}
        shapes = {f"{name}.weight": (count, width) for name, count in rows.items()}
        for name, (inputs, outputs) in matrices.items():
            shapes[f"{name}.base.weight"] = outputs, inputs
            shapes[f"{name}.lora_in"], shapes[f"{name}.lora_out"] = (
                (ranks, inputs),
                (ranks, outputs),
            )
        return shapes

    def _merge(self, slot: int) -> Weights:
        tensors, shape = self.tensors, self.shape
        own = slice(slot * shape["rank"], (slot + 1) * shape["rank"])

        def stack(names: list[str]) -> Floats:
            outputs, inputs = tensors[f"{names[0]}.base.weight"].shape
            matrices = aligned_zeros(len(names), inputs, padded(outputs))
            for matrix, name in zip(matrices, names, strict=True):
                change = tensors[f"{name}.lora_in"][own].T @ tensors[f"{name}.lora_out"][own]
                matrix[:, :outputs] = tensors[f"{name}.base.weight"].T + change
            return matrices

        layers, pairs = range(shape["layers"]), np.arange(shape["width"] // shape["heads"] // 2)
        if columns := shape["positions"] == "columns":
            turns = (pairs % 4 - 1).clip(min=0) * 2 * np.pi / marks.PERIOD
        else:
            turns = 10_000.0 ** (-pairs / len(pairs))
        parts: list[Any] = [stack([f"decoder.{m.format(i)}" for i in layers]) for m in MATRICES]
        parts += [stack(["head"]), *(tensors[f"embed{e}.weight"] for e in ("", "_label", "_line"))]
        return Weights(*[*parts, turns.astype(np.float32), columns])

    def reply(self, adapter: str, prompt: str) -> str:
        """The greedy reply."""
        if (slot := self.slots[adapter]) not in self.merged:
            self.merged[slot] = self._merge(slot)
        start, weights = marks.encode_prompt(adapter, prompt), self.merged[slot]
        if max(start) >= len(weights.embed):
            raise BadInput("the model has no token for a word of the long methods")
        tokens = np.zeros(marks.longest_query(start), dtype=np.int64)
        tokens[: len(start)] = list(start)
        end = decode(weights, Memory.allocate(weights, len(tokens)), tokens, len(start))
        return marks.decode(tokens[len(start) : end].tolist()).removesuffix("<end>")
