"""Any causal Hugging Face model, behind the small transformer's interface."""

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from dfst_lib.errors import BadInput
from dfst_studies.neural.hub import causal_network, open_causal
from dfst_studies.zero.model import LanguageModel
from dfst_studies.zero.text import ARITHMETIC, END

GPT2 = "openai-community/gpt2"


def _open(name: str) -> tuple[Any, Any, dict[str, int]]:
    """The config, the tokenizer and the tokens of arithmetic. This reads no weights."""
    config, tokenizer = open_causal(name)
    vocabulary = tokenizer.get_vocab() | {END: tokenizer.eos_token_id}
    if missing := [symbol for symbol in ARITHMETIC if vocabulary.get(symbol) is None]:
        lacking = "the end" if missing[0] == END else repr(missing[0])
        raise BadInput(f"the tokenizer of {name} has no single token for {lacking}")
    return config, tokenizer, {symbol: vocabulary[symbol] for symbol in ARITHMETIC}


def model_label(name: str) -> str:
    """Check a model, and name it for jobs. A folder's label changes with what it holds."""
    _open(name)
    if (folder := Path(name)).is_dir():
        digest = hashlib.sha256()
        for path in sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")]):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        name = f"{folder.resolve().name}-{digest.hexdigest()[:8]}"
    return re.sub(r"[^\w.-]+", "_", name)


class HubModel(LanguageModel):
    """With a `seed`, it has the architecture and the tokenizer, but random weights."""

    chunk, replayable = 100, False

    def __init__(self, name: str, seed: int | None = None) -> None:
        super().__init__()
        config, self.tokenizer, self.tokens = _open(name)
        if seed is not None:
            torch.manual_seed(seed)
        network = causal_network(name, None if seed is None else config)
        # Named first, so that the optimiser knows them for embeddings under any model's names.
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
        if self.start is not None:  # such a model has seen no text without it
            tokens = nn.functional.pad(tokens, (1, 0), value=self.start)
        return self.network(input_ids=tokens, use_cache=False).logits[:, -length:]
