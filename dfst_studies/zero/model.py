"""The small transformer, and a way to train many of them in one pass."""

from collections.abc import Sequence

import numpy as np
import torch
from jaxtyping import Float, Int
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.func import functional_call

from dfst_studies.neural.blocks import Decoder
from dfst_studies.zero.text import SYMBOLS, encode

WIDTH, LAYERS, HEADS, CONTEXT = 128, 4, 4, 128
SPREAD = 0.02  # of the first weights, as in GPT-2


class LanguageModel(nn.Module):
    """What the study needs of a network: from `[batch, token]` to the next tokens' logits."""

    chunk = 500  #: problems to score at once
    replayable = True  #: as a CUDA graph

    def symbols(self, text: str) -> NDArray[np.int64]:
        """One token for each character of arithmetic."""
        return encode(text)

    def prose(self, text: str) -> NDArray[np.int64]:
        return encode(text)

    def embeddings(self) -> Float[Tensor, "token width"]:
        raise NotImplementedError


def _times(x: Tensor, weight: Tensor) -> Tensor:
    """`x @ weight.T`. Of a stack of weights, each takes an equal run of the batch."""
    if weight.ndim == 2:
        return nn.functional.linear(x, weight)
    return x.reshape(len(weight), -1, x.shape[-1]).bmm(weight.mT).view(*x.shape[:-1], -1)


class _Dense(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, inputs))

    def forward(self, x: Tensor) -> Tensor:
        return _times(x, self.weight)


class Transformer(LanguageModel):
    """Like GPT-2, it learns its positions, and its embeddings serve as its head too."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.embed_symbol = nn.Parameter(torch.empty(len(SYMBOLS), WIDTH))
        self.embed_place = nn.Parameter(torch.empty(CONTEXT, WIDTH))
        self.decoder = Decoder(WIDTH, LAYERS, HEADS, layer=_Dense)
        generator = torch.Generator().manual_seed(seed)
        for weight in self.parameters():
            nn.init.normal_(weight, std=SPREAD, generator=generator)

    def embeddings(self) -> Tensor:
        return self.embed_symbol

    def forward(self, tokens: Int[Tensor, "batch token"]) -> Float[Tensor, "batch token symbol"]:
        one_hot = tokens[..., None] == torch.arange(len(SYMBOLS), device=tokens.device)
        x = _times(one_hot.float(), self.embed_symbol.mT)
        places = self.embed_place.view(-1, 1, CONTEXT, WIDTH)[:, :, : tokens.shape[1]]
        x = (x.unflatten(0, (len(places), -1)) + places).flatten(0, 1)
        return _times(self.decoder(x), self.embed_symbol)


class Ensemble(nn.Module):
    """Models that share nothing but kernel launches, of which a GPU would otherwise run short."""

    def __init__(self, members: Sequence[LanguageModel]) -> None:
        super().__init__()
        self.members = nn.ModuleList(members)

    def forward(self, tokens: Int[Tensor, "member batch token"]) -> Tensor:
        first = self.members[0]
        if len(self.members) == 1:
            return first(tokens[0])[None]
        stacked = {
            name: torch.stack([member.get_parameter(name) for member in self.members])
            for name, _ in first.named_parameters()
        }
        return functional_call(first, stacked, tokens.flatten(0, 1)).unflatten(0, tokens.shape[:2])
