"""Train a model on English, and measure its perplexity on English and on arithmetic."""

import math
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dfst_lib.errors import BadInput
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.loop import fit, mixed_precision
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.zero.data import Run, all_problems
from dfst_studies.zero.english import END
from dfst_studies.zero.model import CONTEXT, LanguageModel
from dfst_studies.zero.train import IGNORED, LENGTH

PASSAGE = 2000  #: the characters in each passage on which perplexity is measured


@torch.no_grad()
def _mean_loss(model: LanguageModel, inputs: Tensor, targets: Tensor, device: str) -> float:
    size, total = max(model.chunk * LENGTH // inputs.shape[1], 1), torch.zeros((), device=device)
    for part, wanted in zip(*(t.to(device).split(size) for t in (inputs, targets)), strict=True):
        with mixed_precision(device):
            logits = model(part).flatten(0, 1)
        total += cross_entropy(logits.float(), wanted.flatten(), reduction="sum")
    return total.item() / int((targets != IGNORED).sum())


def english_perplexity(model: LanguageModel, text: str, characters: int, device: str) -> float:
    """The perplexity per character, on evenly spaced passages of about `characters` in all."""
    if len(text) > characters:
        starts = np.linspace(0, len(text), -(-characters // PASSAGE), endpoint=False, dtype=int)
        text = " ".join(text[start : start + PASSAGE] for start in starts)
    tokens = torch.from_numpy(model.prose(text))
    if len(tokens) < 2:
        raise BadInput("the held-out documents have too little text to measure a perplexity")
    windows = tokens.unfold(0, min(CONTEXT + 1, len(tokens)), CONTEXT)
    loss = _mean_loss(model, windows[:, :-1], windows[:, 1:], device)
    return round(math.exp(loss * len(tokens) / len(text)), 3)


def arithmetic_perplexity(model: LanguageModel, count: int, device: str) -> float:
    """The perplexity per symbol after the first, on `count` validation problems in base 10."""
    texts = [str(all_problems(10)[place]) for place in Run().splits()["validation"][:count]]
    padded = "".join(text.ljust(LENGTH, END) for text in texts)
    tokens = torch.from_numpy(model.symbols(padded)).view(-1, LENGTH)
    written = torch.arange(LENGTH - 1) < torch.tensor([*map(len, texts)])[:, None]
    loss = _mean_loss(model, tokens[:, :-1], tokens[:, 1:].where(written, IGNORED), device)
    return round(math.exp(loss), 3)


def pretrain(
    model: LanguageModel, text: str, recipe: Recipe, batch: int, device: str, checkpoint: Path
) -> Outcome:
    """Train the model to predict the next token of `text`, on `batch` random passages a step."""
    tokens = torch.from_numpy(model.prose(text)).to(device)
    if len(tokens) <= CONTEXT:
        raise BadInput("the documents that are not held out have too little text to pretrain on")
    starts = np.random.default_rng(0).integers(len(tokens) - CONTEXT, size=(recipe.steps, batch, 1))
    batches, offsets = torch.from_numpy(starts).to(device), torch.arange(CONTEXT + 1, device=device)

    def loss(starts: Tensor) -> Tensor:
        windows = tokens[starts + offsets]
        return cross_entropy(model(windows[:, :-1]).flatten(0, 1).float(), windows[:, 1:].flatten())

    history = fit(
        model, loss, lambda step, _: [batches[step]], recipe, device=device, checkpoint=checkpoint
    )
    seen = recipe.steps * batch * CONTEXT
    return {"history": asdict(history), "corpus_tokens": len(tokens), "tokens_seen": seen}
