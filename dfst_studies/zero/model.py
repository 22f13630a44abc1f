"""The 4-layer transformer, and any causal Hugging Face model in its place."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from jaxtyping import Float, Int
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import linear

from dfst_lib.errors import BadInput
from dfst_studies.neural.blocks import Decoder
from dfst_studies.neural.hub import causal_network, open_causal
from dfst_studies.neural.optimizer import Optimizer
from dfst_studies.zero.english import ARITHMETIC, END, SYMBOLS, encode

WIDTH, LAYERS, HEADS, CONTEXT = 128, 4, 4, 128
SPREAD = 0.02  #: the standard deviation of the initial weights, as in GPT-2
GPT2 = "openai-community/gpt2"


class LanguageModel(nn.Module):
    """What the study needs of a network: from `[batch, token]` to the next tokens' logits."""

    chunk = 500  #: problems to score at once
    replayable = True  #: whether a training step can be replayed as a CUDA graph
    optimizer_class: type[Optimizer] = Optimizer  #: what takes a step on arithmetic

    def symbols(self, text: str) -> NDArray[np.int64]:
        """One token for each character of arithmetic."""
        return encode(text)

    def prose(self, text: str) -> NDArray[np.int64]:
        """The tokens of English text, which may span several characters."""
        return encode(text)

    def embeddings(self) -> Float[Tensor, "token width"]:
        """The input embedding of each token."""
        raise NotImplementedError


class Transformer(LanguageModel):
    """A causal transformer. Like GPT-2, it learns its positions and scores by its embeddings."""

    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.embed_symbol = nn.Parameter(torch.empty(len(SYMBOLS), WIDTH))
        self.embed_place = nn.Parameter(torch.empty(CONTEXT, WIDTH))
        self.decoder = Decoder(WIDTH, LAYERS, HEADS)
        generator = torch.Generator().manual_seed(seed)
        for weight in self.parameters():
            nn.init.normal_(weight, std=SPREAD, generator=generator)

    def embeddings(self) -> Tensor:
        return self.embed_symbol

    def forward(self, tokens: Int[Tensor, "batch token"]) -> Float[Tensor, "batch token symbol"]:
        one_hot = tokens[..., None] == torch.arange(len(SYMBOLS), device=tokens.device)
        x = linear(one_hot.float(), self.embed_symbol.mT) + self.embed_place[: tokens.shape[1]]
        return linear(self.decoder(x), self.embed_symbol)


def _open(name: str) -> tuple[Any, dict[str, int]]:
    """The tokenizer, and the tokens of arithmetic. This reads no weights."""
    _, tokenizer = open_causal(name)
    vocabulary = tokenizer.get_vocab() | {END: tokenizer.eos_token_id}
    if missing := [symbol for symbol in ARITHMETIC if vocabulary.get(symbol) is None]:
        lacking = "the end" if missing[0] == END else repr(missing[0])
        raise BadInput(f"the tokenizer of {name} has no single token for {lacking}")
    return tokenizer, {symbol: vocabulary[symbol] for symbol in ARITHMETIC}


def model_label(name: str) -> str:
    """A label for the model's jobs, once it is known to load. A folder's has its files' digest."""
    _open(name)
    if (folder := Path(name)).is_dir():
        digest = hashlib.sha256()
        for path in sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")]):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        name = f"{folder.resolve().name}-{digest.hexdigest()[:8]}"
    return re.sub(r"[^\w.-]+", "_", name)


class HubModel(LanguageModel):
    """A Hugging Face model with its published weights."""

    chunk, replayable = 100, False

    def __init__(self, name: str) -> None:
        super().__init__()
        self.tokenizer, self.tokens = _open(name)
        network = causal_network(name)
        # The optimiser knows an embedding by "embed" in its name, so list them under that first.
        self.embeds = nn.ModuleList(m for m in network.modules() if isinstance(m, nn.Embedding))
        self.network = network.float().eval()
        start = self.tokenizer.bos_token_id
        self.start = start if self.tokenizer("1").input_ids[0] == start else None

    def symbols(self, text: str) -> NDArray[np.int64]:
        return np.array([self.tokens[symbol] for symbol in text], np.int64)

    def prose(self, text: str) -> NDArray[np.int64]:
        pieces = re.findall(r"(?s).{1,5000}\S{0,50}", text)  # they end where words do
        found = self.tokenizer(pieces, add_special_tokens=False, verbose=False).input_ids
        return np.concatenate(found, dtype=np.int64, casting="unsafe")

    def embeddings(self) -> Tensor:
        return self.network.get_input_embeddings().weight

    def forward(self, tokens: Tensor) -> Tensor:
        length = tokens.shape[1]
        if self.start is not None:  # the model was trained with a start token before every text
            tokens = nn.functional.pad(tokens, (1, 0), value=self.start)
        return self.network(input_ids=tokens, use_cache=False).logits[:, -length:]
