"""Any causal Hugging Face model, behind the small transformer's interface."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from dfst_lib.errors import BadInput, DFSTError
from dfst_lib.extras import require
from dfst_lib.studies.zero.model import LanguageModel
from dfst_lib.studies.zero.text import ARITHMETIC, END

GPT2 = "openai-community/gpt2"


@contextmanager
def _loading(name: str) -> Iterator[Any]:
    """Gives `transformers`, and turns its many kinds of failure into one line."""
    require("a Hugging Face model", "pretrained", "transformers")
    import transformers

    try:
        yield transformers
    except DFSTError:
        raise
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        if Path(name).exists():
            raise BadInput(f"{name} holds no causal model that can be loaded: {cause}") from None
        raise DFSTError(
            f"the model {name} cannot be downloaded, and is no folder here; check its name and "
            f"the connection, or save it in a folder and name that ({cause})"
        ) from None


def _open(name: str) -> tuple[Any, Any, dict[str, int]]:
    """The config, the tokenizer and the tokens of arithmetic. This reads no weights."""
    with _loading(name) as library:
        config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
        # Encoders have a causal head in the library too, but it looks ahead unless told not to.
        encoder = type(config) in library.MODEL_FOR_MASKED_LM_MAPPING
        encoder = encoder and not getattr(config, "is_decoder", False)
        if encoder or type(config) not in library.MODEL_FOR_CAUSAL_LM_MAPPING:
            raise BadInput(f"{name} is a {config.model_type} model, which is not a causal one")
        tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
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
        with _loading(name) as library:
            causal, options = library.AutoModelForCausalLM, {"trust_remote_code": False}
            if seed is None:
                network = causal.from_pretrained(name, use_safetensors=True, **options)
            else:
                torch.manual_seed(seed)
                network = causal.from_config(config, **options)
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
