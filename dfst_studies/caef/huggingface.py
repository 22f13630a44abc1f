"""A Hugging Face causal model in the small model's place: same examples, same driver, peft's LoRA.

It reads plain text with its own tokeniser and positions, so it gets none of `layout.py`'s help.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dfst_lib.errors import BadInput
from dfst_lib.extras import require
from dfst_lib.files import read_json, write_json
from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.caef.descriptions import description
from dfst_studies.caef.driver import Query
from dfst_studies.caef.examples import examples
from dfst_studies.caef.scoring import lead
from dfst_studies.neural.hub import causal_network, open_causal
from dfst_studies.neural.loop import fit

INDEX = "adapters.json"  # names a folder's base model and its adapters
ARROW, STOP = "\n->\n", "\n\n"  # after a prompt, and after a reply
IGNORED = -100  # a label that transformers leaves out of the loss


def _key(adapter: str) -> str:
    """peft finds an adapter's weights by substring, so no name may hold another."""
    return f"{adapter}-adapter"


class Pretrained:
    """Until it is given adapters, it is the untuned model."""

    def __init__(self, name: str, device: str = "cpu") -> None:
        require("a Hugging Face model", "pretrained", "transformers", "peft")
        dtype = torch.bfloat16 if device == "cuda" else torch.float32
        _, self.tokenizer = open_causal(name)
        self.network = causal_network(name, dtype=dtype).to(device).eval()
        self.name, self.device, self.adapters = name, device, list[str]()

    def _encode(self, text: str) -> list[int]:
        """Each digit alone, which the paper ensures with a separator before each."""
        pieces = [piece for piece in re.split(r"([0-9])", text) if piece]
        encoded = self.tokenizer(pieces, add_special_tokens=False)["input_ids"]
        return [token for piece in encoded for token in piece]

    def _prompt(self, prompt: str) -> list[int]:
        opening = self.tokenizer.bos_token_id
        return ([] if opening is None else [opening]) + self._encode(prompt + ARROW)

    def _batch(self, queries: Sequence[Query]) -> tuple[Tensor, Tensor]:
        """Tokens and labels, padded on the right, where no real token can see it."""
        pairs = [(self._prompt(q.prompt), self._encode(q.reply + STOP)) for q in queries]
        size = len(pairs), max(len(prompt) + len(reply) for prompt, reply in pairs)
        tokens, labels = torch.zeros(size, dtype=torch.long), torch.full(size, IGNORED)
        for row, (prompt, reply) in enumerate(pairs):
            tokens[row, : len(prompt) + len(reply)] = torch.tensor(prompt + reply)
            labels[row, len(prompt) : len(prompt) + len(reply)] = torch.tensor(reply)
        return tokens.to(self.device), labels.to(self.device)

    def _use(self, adapter: str) -> None:
        if self.adapters:
            self.network.set_adapter(_key(adapter))

    def add_adapter(self, adapter: str, rank: int) -> None:
        from peft import LoraConfig, get_peft_model

        config = LoraConfig(
            r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM"
        )
        if self.adapters:
            self.network.add_adapter(_key(adapter), config)
        else:
            self.network = get_peft_model(self.network, config, _key(adapter))
        self.adapters.append(adapter)

    def train(
        self,
        adapter: str,
        recipe: Recipe,
        batch: int,
        digits: int,
        prose: bool = False,
        seed: int = 0,
        checkpoint: Path | None = None,
    ) -> dict[str, Any]:
        """One of the paper's two stages: with a description of the machine, or without."""
        self._use(adapter)
        preface = description(adapter) + STOP if prose else ""

        def batches(_: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
            streams = (examples(adapter, digits, int(s)) for s in rng.integers(2**62, size=batch))
            drawn = [[next(stream) for _ in range(7)][rng.integers(7)] for stream in streams]
            return self._batch([q._replace(prompt=preface + q.prompt) for q in drawn])

        history = fit(
            self.network,
            lambda tokens, labels: self.network(input_ids=tokens, labels=labels).loss,
            batches,
            recipe,
            seed=seed,
            device=self.device,
            checkpoint=checkpoint,
            mixed=self.device == "cuda",
            replay=False,
        )
        return asdict(history)

    @torch.no_grad()
    def margins(self, queries: Sequence[Query]) -> np.ndarray:
        """As `scoring.Margins`. A right reply in other tokens than the tokeniser's own fails."""
        self._use(queries[0].adapter)
        found = []
        for query in queries:
            tokens, labels = self._batch([query])
            reply = labels[labels != IGNORED]
            logits = self.network(input_ids=tokens[:, :-1], logits_to_keep=len(reply)).logits
            found.append(lead(logits[0], reply).min())
        return torch.stack(found).cpu().numpy()

    @torch.no_grad()
    def reply(self, adapter: str, prompt: str, stop: str = STOP, most: int | None = None) -> str:
        """Greedy decoding, as the driver's `Ask`, up to `stop` or for at `most` so many tokens."""
        self._use(adapter)
        tokens = torch.tensor([self._prompt(prompt)], device=self.device)
        written = self.network.generate(
            input_ids=tokens,
            attention_mask=torch.ones_like(tokens),
            do_sample=False,
            max_new_tokens=most or 4 * tokens.shape[1] + 64,
            stop_strings=stop,
            tokenizer=self.tokenizer,
            pad_token_id=self.tokenizer.eos_token_id,
        )
        return self.tokenizer.decode(written[0, tokens.shape[1] :]).partition(stop)[0]

    def save(self, folder: Path) -> None:
        """The adapters alone, each in a folder of peft's."""
        self.network.save_pretrained(folder, save_embedding_layers=False)
        write_json(folder / INDEX, {"model": self.name, "adapters": self.adapters})

    @classmethod
    def load(cls, folder: Path, device: str = "cpu") -> "Pretrained":
        index = read_json(folder / INDEX)
        name, adapters = index.get("model"), index.get("adapters")
        if not (name and isinstance(name, str) and adapters and isinstance(adapters, list)):
            raise BadInput(f"{folder / INDEX} should name a model and its adapters")
        for adapter, file in product(
            adapters, ("adapter_config.json", "adapter_model.safetensors")
        ):
            if not (path := folder / _key(adapter) / file).is_file():
                raise BadInput(f"{folder / INDEX} names an adapter whose file {path} is missing")
        model = cls(name, device)
        from peft import PeftModel

        model.adapters = adapters
        first, *others = map(_key, model.adapters)
        model.network = PeftModel.from_pretrained(model.network, folder / first, first)
        for adapter in others:
            model.network.load_adapter(folder / adapter, adapter)
        model.network.eval()
        return model
