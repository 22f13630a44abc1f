"""The small model: a base transformer with LoRA adapters on each matrix, and its decoding."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch
from jaxtyping import Float, Int
from torch import Tensor, nn

from dfst_lib.files import PathLike
from dfst_studies.caef.layout import Layout, lay_out
from dfst_studies.caef.notation import ADAPTERS, LONG_ADAPTERS
from dfst_studies.caef.tokens import (
    END,
    LINES,
    LONG_WORDS,
    PERIOD,
    VOCABULARY,
    decode,
    encode_prompt,
    longest_query,
)
from dfst_studies.neural.blocks import Cache, Decoder, linear, rotary_angles
from dfst_studies.neural.storage import ModelFile


@dataclass(frozen=True)
class Shape:
    """The sizes of a small model, and the names of its adapters."""

    width: int = 64
    layers: int = 3
    heads: int = 4
    rank: int = 8
    positions: str = "columns"  #: or "rotary": the place in the text, and no other help
    adapters: Sequence[str] = ADAPTERS  #: "x+y" is one adapter that does the work of two


class LoRA(nn.Module):
    """The base's matrix plus a low-rank change for each adapter (Hu et al., arXiv 2106.09685)."""

    def __init__(self, inputs: int, outputs: int, count: int, rank: int) -> None:
        super().__init__()
        self.base, self.rank = linear(inputs, outputs), rank
        self.lora_in = nn.Parameter(torch.randn(count * rank, inputs) * inputs**-0.5)
        self.lora_out = nn.Parameter(torch.zeros(count * rank, outputs))
        #: The rows of a batch are shared out equally, in order, between these adapters.
        self.active: slice | None = None

    def forward(self, x: Tensor) -> Tensor:
        if self.active is None:
            return self.base(x)
        down = self.lora_in.unflatten(0, (-1, self.rank))[self.active]
        up = self.lora_out.unflatten(0, (-1, self.rank))[self.active]
        weights = torch.baddbmm(self.base.weight.T, down.mT, up)  # one matrix for each adapter
        return x.reshape(len(weights), -1, x.shape[-1]).bmm(weights).view(*x.shape[:-1], -1)


class SmallModel(nn.Module):
    """A causal transformer over the tokens of `tokens.py`, with one adapter in force at a time."""

    turns: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape, self.adapted = shape, list[LoRA]()
        self.slots = {n: i for i, names in enumerate(shape.adapters) for n in names.split("+")}

        def layer(inputs: int, outputs: int) -> LoRA:
            self.adapted.append(LoRA(inputs, outputs, len(shape.adapters), shape.rank))
            return self.adapted[-1]

        long = any(name in self.slots for name in LONG_ADAPTERS)
        tokens = len(VOCABULARY) - (0 if long else len(LONG_WORDS))
        self.embed = nn.Embedding(tokens, shape.width)
        self.embed_label = nn.Embedding(tokens, shape.width)
        self.embed_line = nn.Embedding(LINES, shape.width)
        self.decoder = Decoder(shape.width, shape.layers, shape.heads, layer=layer)
        self.head = layer(shape.width, tokens)
        # Half of the pairs of features ignore the column; the rest turn once or twice a period.
        pairs = torch.arange(shape.width // shape.heads // 2)
        turns = (pairs % 4 - 1).clamp(min=0) * 2 * math.pi / PERIOD
        self.register_buffer("turns", turns, persistent=False)

    def activate(self, slots: slice | None) -> None:
        """Put these adapters in force; or none, which leaves the base alone."""
        for layer in self.adapted:
            layer.active = slots

    def use(self, adapter: str) -> None:
        """Swap to one adapter."""
        self.activate(slice(self.slots[adapter], self.slots[adapter] + 1))

    def forward(
        self,
        tokens: Int[Tensor, "row token"],
        layout: Layout | None = None,
        caches: list[Cache] | None = None,
    ) -> Float[Tensor, "row new vocabulary"]:
        """The logits after each token that is not yet in the caches."""
        layout, columns = layout or lay_out(tokens), self.shape.positions == "columns"
        start = caches[0][0].shape[-2] if caches and caches[0] else 0
        x = self.embed(tokens[:, start:])
        if columns:
            x = x + self.embed_label(layout.label[:, start:])
            x = x + self.embed_line(layout.line[:, start:])
            angles = (layout.column[:, None, start:, None] % PERIOD) * self.turns
        else:
            places = torch.arange(start, tokens.shape[1], device=tokens.device)
            angles = rotary_angles(places, len(self.turns))
        return self.head(self.decoder(x, angles, layout.visible(start, columns), caches))

    def base_weights(self) -> dict[str, Tensor]:
        """All but the adapters' weights, by name."""
        return {name: p for name, p in self.named_parameters() if "lora" not in name}

    def sizes(self) -> dict[str, int]:
        """The number of parameters in the base, and in each adapter."""
        base = sum(p.numel() for p in self.base_weights().values())
        rest = sum(p.numel() for p in self.parameters()) - base
        return {"base": base, "adapter": rest // len(self.shape.adapters)}


def on_base(base: SmallModel, adapters: Sequence[str], rank: int) -> SmallModel:
    """Untrained adapters on a copy of a model's base. New tokens get fixed random weights."""
    torch.manual_seed(0)
    model = SmallModel(replace(base.shape, rank=rank, adapters=adapters))
    with torch.no_grad():
        for name, weight in base.base_weights().items():
            model.base_weights()[name][: len(weight)] = weight
    return model


def joined(models: Sequence[SmallModel]) -> SmallModel:
    """One model with the adapters of several that have the same base and rank."""
    adapters = [name for model in models for name in model.shape.adapters]
    whole = on_base(models[0], adapters, models[0].shape.rank)
    states = [model.state_dict() for model in models]
    stacks = {name: torch.cat([s[name] for s in states]) for name in states[0] if "lora" in name}
    whole.load_state_dict(stacks, strict=False)
    return whole


_FILE = ModelFile("CAEF", lambda config: SmallModel(Shape(**config)), half=True)


def save_model(model: SmallModel, path: Path) -> str:
    """Write the weights in float16, and return the file's digest."""
    return _FILE.save(path, model, asdict(model.shape))


def load_model(path: PathLike) -> SmallModel:
    """Read what `save_model` wrote. Raises `BadInput` for any other file."""
    return _FILE.load(path).requires_grad_(False)


SHORTEST_REACH = 12  # a pass checks at least so many tokens of the draft


@torch.inference_mode()
def reply(model: SmallModel, adapter: str, prompt: str) -> str:
    """The greedy reply, in few passes, by Jacobi decoding (Santilli et al., arXiv 2305.10427).

    A pass reads a draft of the rest of the reply. Its predictions are kept up to and including the
    first that differs from the draft, as each of those followed only kept tokens; the others become
    the next draft. The first draft is the prompt itself, since most of a step is copying.
    This is the reference for `decoding.py`, which writes the same reply without torch.
    """
    model.use(adapter)
    start = encode_prompt(adapter, prompt)
    tokens, draft = list(start), list(start[1:-1])
    most = longest_query(start)
    caches: list[Cache] = [[] for _ in range(model.shape.layers)]
    reach = len(draft)
    while tokens[-1] != END and len(tokens) < most:
        checked = draft[: min(reach, most - len(tokens) - 1)]
        row = torch.tensor([tokens + checked], device=model.turns.device)
        predicted = model(row, caches=caches)[0, -len(checked) - 1 :].argmax(-1).tolist()
        for kept, token in enumerate(predicted, start=1):
            tokens.append(token)
            if token == END or checked[kept - 1 : kept] != [token]:
                break
        draft = predicted[kept:] + draft[len(predicted) :]
        reach = max(SHORTEST_REACH, reach // 2, 4 * kept)
        for cache in caches:
            cache[:] = [part[..., : len(tokens) - 1, :] for part in cache]
    return decode(tokens[len(start) :]).removesuffix("<end>")
