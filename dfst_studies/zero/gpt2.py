"""GPT-2 with only the tokens and positions that arithmetic uses, so that it trains quickly.

Nearly a third of GPT-2's weights are embeddings of tokens that the task never shows. Those are
dropped, and the layers are kept whole. There is no dropout. `HubModel` is the plain reference.
"""

from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float, Int
from numpy.typing import NDArray
from torch import Tensor, nn

from dfst_studies.harness.records import Outcome
from dfst_studies.neural.blocks import Attention
from dfst_studies.neural.low_rank import LowRankMuon
from dfst_studies.neural.storage import ModelFile, shared_stage
from dfst_studies.zero.english import ARITHMETIC
from dfst_studies.zero.model import GPT2, SPREAD, HubModel, LanguageModel

TRIMMED = "trimmed gpt2"  #: its name in a job's config
PLACES = 16  #: more than the longest problem has tokens
WEIGHTS = "published.safetensors"
#: Our name for each part of a layer, and Hugging Face's.
PARTS = {
    "before_attention": "ln_1",
    "attention.qkv": "attn.c_attn",
    "attention.out": "attn.c_proj",
    "before_mixer": "ln_2",
    "up": "mlp.c_fc",
    "down": "mlp.c_proj",
}


class Layer(nn.Module):
    """One of GPT-2's blocks."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.before_attention, self.before_mixer = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attention = Attention(width, heads, layer=nn.Linear)
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)

    def mix(self, x: Tensor) -> Tensor:
        return self.down(nn.functional.gelu(self.up(self.before_mixer(x)), approximate="tanh"))

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.attention(self.before_attention(x), causal=True)
        return x + self.mix(x)


class TrimmedGPT2(LanguageModel):
    """It starts with random weights, drawn as GPT-2's were. The default sizes are GPT-2 124M's."""

    chunk, replayable, optimizer_class = 3000, False, LowRankMuon

    def __init__(self, seed: int = 0, width: int = 768, layers: int = 12, heads: int = 12) -> None:
        super().__init__()
        self.embed_symbol = nn.Parameter(torch.empty(len(ARITHMETIC), width))
        self.embed_place = nn.Parameter(torch.empty(PLACES, width))
        self.layers = nn.Sequential(*(Layer(width, heads) for _ in range(layers)))
        self.last = nn.LayerNorm(width)
        generator = torch.Generator().manual_seed(seed)
        for name, weight in self.named_parameters():
            if name.endswith("bias"):
                nn.init.zeros_(weight)
            elif weight.ndim == 2:
                terms = 2 * layers if name.endswith(("out.weight", "down.weight")) else 1
                nn.init.normal_(weight, std=SPREAD / terms**0.5, generator=generator)

    def symbols(self, text: str) -> NDArray[np.int64]:
        return np.array([*map(ARITHMETIC.index, text)], np.int64)

    def embeddings(self) -> Tensor:
        return self.embed_symbol

    def forward(self, tokens: Int[Tensor, "batch token"]) -> Float[Tensor, "batch token symbol"]:
        x = nn.functional.embedding(tokens, self.embed_symbol) + self.embed_place[: tokens.shape[1]]
        return self.logits(self.layers(x))

    def logits(self, x: Tensor) -> Tensor:
        """The next token's logits, from what the last layer returns."""
        with torch.autocast(x.device.type, enabled=False):  # GPT-2's logits are large, and close
            return self.last(x.float()) @ self.embed_symbol.T


def trimmed_weights(whole: HubModel) -> dict[str, Tensor]:
    """The weights of a Hugging Face GPT-2, as `TrimmedGPT2` holds them."""
    body = whole.network.transformer
    found = {
        "embed_symbol": body.wte.weight[whole.symbols(ARITHMETIC)],
        "embed_place": body.wpe.weight[:PLACES],
        "last.weight": body.ln_f.weight,
        "last.bias": body.ln_f.bias,
    }
    for index, layer in enumerate(body.h):
        for ours, theirs in PARTS.items():
            for name, weight in layer.get_submodule(theirs).named_parameters():
                found[f"layers.{index}.{ours}.{name}"] = weight.t()
    return found


def published_gpt2(job_folder: Path) -> tuple[TrimmedGPT2, Outcome]:
    """The published weights, rounded to float16, and their digest. A machine fetches them once."""
    file = ModelFile(TRIMMED, lambda _: TrimmedGPT2(), half=True)

    def make(stage: Path) -> Outcome:
        model = TrimmedGPT2()
        model.load_state_dict(trimmed_weights(HubModel(GPT2)))
        return {"weights": file.save(stage / WEIGHTS, model, {})}

    stage, outcome = shared_stage(job_folder, "trimmed", {"network": GPT2}, make)
    return file.load(stage / WEIGHTS), outcome
