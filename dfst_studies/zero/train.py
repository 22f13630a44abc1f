"""Train a model on English and on arithmetic, and measure what it has learned of each."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from dfst_lib.errors import BadInput
from dfst_lib.files import write_atomic
from dfst_lib.learn.module_optimizer import Recipe
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.loop import fit, mixed_precision
from dfst_studies.zero.data import VALIDATION, Run, all_problems
from dfst_studies.zero.english import END
from dfst_studies.zero.gpt2 import TrimmedGPT2
from dfst_studies.zero.kernels import wanted_logits
from dfst_studies.zero.model import CONTEXT, Ensemble, LanguageModel, Transformer

BAR = 0.98  #: the validation accuracy below which a test score does not count
LENGTH = len("9+9+9+9=36" + END)
IGNORED = -100  #: the target that `cross_entropy` skips
WATCHED = 250  #: how many problems of each split are scored for a learning curve
PASSAGE = 2000  #: the characters in each passage on which perplexity is measured


@cache
def _layout(base: int) -> tuple[str, NDArray[np.bool_]]:
    """All problems as one padded text, and a mask of the targets that are an answer or its end."""
    problems, places = all_problems(base), np.arange(1, LENGTH)
    starts, ends = np.array([(len(p.question), len(str(p))) for p in problems]).T[..., None]
    text = "".join(str(problem).ljust(LENGTH, END) for problem in problems)
    return text, (places >= starts) & (places <= ends)


class Exam:
    """The loss and the marking of problems in one base, for models that share a vocabulary.

    `places` are indices into `all_problems(base)`, with a row for each model.
    """

    def __init__(self, models: Sequence[LanguageModel], base: int, device: str) -> None:
        text, answers = _layout(base)
        tokens = torch.from_numpy(models[0].symbols(text)).view(-1, LENGTH)
        self.inputs = tokens[:, :-1].to(device)
        self.targets = tokens[:, 1:].where(torch.from_numpy(answers), IGNORED).to(device)
        self.ensemble, self.chunk, self.device = Ensemble(models), models[0].chunk, device
        first, alone = models[0], len(models) == 1 and device == "cpu"
        self.fast = first if alone and isinstance(first, Transformer | TrimmedGPT2) else None

    def _logits(self, places: Tensor) -> Tensor:
        """`[model, batch, token, symbol]`. Where no answer is predicted they may be zero."""
        if self.fast is None:
            return self.ensemble(self.inputs[places])
        wanted = self.targets[places] != IGNORED
        found = wanted_logits(self.fast, self.inputs[places[0]], wanted[0])
        return found.new_zeros(*wanted.shape, found.shape[-1]).index_put((wanted,), found)

    def loss(self, places: Tensor) -> Tensor:
        """The sum over the models of the mean cross-entropy on answer tokens."""
        logits, targets = self._logits(places), self.targets[places].flatten(1)
        losses = cross_entropy(logits.flatten(0, 2).float(), targets.flatten(), reduction="none")
        return (losses.view_as(targets).sum(1) / (targets != IGNORED).sum(1)).sum()

    @torch.no_grad()
    def right(self, places: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Whether greedy decoding gives each answer: every true token must be the likeliest."""
        marks = []
        with mixed_precision(self.device):
            for part in torch.from_numpy(places).to(self.device).split(self.chunk, dim=1):
                guesses, targets = self._logits(part).argmax(-1), self.targets[part]
                marks.append(((guesses == targets) | (targets == IGNORED)).all(-1))
        return torch.cat(marks, 1).cpu().numpy()

    def marks(self, splits: Sequence[dict[str, Any]], most: int) -> list[dict[str, Any]]:
        """For each model and split, which of its last `most` problems are answered rightly."""
        sizes = {name: min(len(part), most) for name, part in splits[0].items()}
        sizes["train"] = min(most, VALIDATION)
        places = [
            np.concatenate([split[n][-size:] for n, size in sizes.items()]) for split in splits
        ]
        parts = np.split(self.right(np.stack(places)), np.cumsum([*sizes.values()])[:-1], axis=1)
        return [dict(zip(sizes, row, strict=True)) for row in zip(*parts, strict=True)]


@torch.no_grad()
def complete(model: LanguageModel, question: str) -> str:
    """The greedy answer to a question such as `4+0=`. A token that is no digit shows as `?`."""
    known = "0123456789" + END
    names = dict(zip(model.symbols(known).tolist(), known, strict=True))
    tokens, answer = model.symbols(question).tolist(), ""
    device = model.embeddings().device
    while len(answer) < 3 and not answer.endswith(END):
        with mixed_precision(device):
            tokens.append(int(model(torch.tensor([tokens], device=device))[0, -1].argmax()))
        answer += names.get(tokens[-1], "?")
    return answer.removesuffix(END)


def _accuracies(marks: dict[str, Any]) -> dict[str, float]:
    return {name: round(float(right.mean()), 4) for name, right in marks.items()}


def _outcome(run: Run, model: LanguageModel, marks: dict[str, Any]) -> Outcome:
    """The accuracies, by kind of problem too; with no digit held out, the digits' cosines."""
    outcome: Outcome = asdict(run) | _accuracies(marks)
    outcome["counts"] = outcome["validation"] >= BAR
    if run.digit is None:
        digits = model.symbols("0123456789"[: run.base])
        vectors = normalize(model.embeddings().detach().cpu()[digits].double(), dim=1)
        return outcome | {"similarity": (vectors @ vectors.T).numpy().round(3).tolist()}
    kinds: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for place, right in zip(run.splits()["test"][::-1], marks["test"][::-1], strict=False):
        problem = all_problems(run.base)[place]
        for kind in (problem.role(run.digit), f"{len(problem.operands)} operands"):
            kinds[kind][0] += int(right)
            kinds[kind][1] += 1
    return outcome | {"test_by_kind": dict(sorted(kinds.items()))}  # each [right, of]


def score(run: Run, model: LanguageModel, device: str = "cpu", most: int = 2000) -> Outcome:
    """Score a model without training it, on up to `most` problems of each split."""
    return _outcome(run, model, Exam([model], run.base, device).marks([run.splits()], most)[0])


def learn(
    runs: Sequence[Run],
    models: Sequence[LanguageModel],
    recipe: Recipe,
    batch: int,
    *,
    rounds: int = 10,
    most: int = 2000,
    device: str = "cpu",
    checkpoint: Path | None = None,
    late: int = 0,
    group: int = 1,
    early_checkpoint: Path | None = None,
) -> list[Outcome]:
    """Train each model in place on its run's problems, and score its final weights.

    `late` and `group` set the order, as in `Run.batches`. Runs that differ in nothing but their
    examples can share the steps before the late ones, if they name the same `early_checkpoint`.
    """
    if len(runs) > 1 and (recipe.clip or len({run.base for run in runs}) > 1):
        raise ValueError("runs that train together need one base, and no clipping to couple them")
    exam, splits = Exam(models, runs[0].base, device), [run.splits() for run in runs]
    order = np.stack([run.batches(recipe.steps, batch, late, group) for run in runs], axis=1)
    batches = torch.from_numpy(order).to(device)

    def measure(step: int) -> dict[str, Any]:
        return {"runs": [*map(_accuracies, exam.marks(splits, min(most, WATCHED)))]}

    train = partial(
        fit,
        exam.ensemble,
        exam.loss,
        lambda step, _: [batches[step]],
        recipe,
        seed=runs[0].seed,
        device=device,
        rounds=rounds,
        watch=measure,
        replay=models[0].replayable,
        optimizer_class=models[0].optimizer_class,
    )
    if late and early_checkpoint and checkpoint and not checkpoint.exists():
        with FileLock(early_checkpoint.with_name("lock")):
            train(checkpoint=early_checkpoint, until=recipe.steps - late)
        write_atomic(checkpoint, early_checkpoint.read_bytes())
    history = train(checkpoint=checkpoint)
    outcomes = [*map(_outcome, runs, models, exam.marks(splits, most))]
    for index, outcome in enumerate(outcomes):
        curve = {name: [p["runs"][index][name] for p in history.curve] for name in splits[0]}
        outcome["curve"] = {"step": [point["step"] for point in history.curve], **curve}
        if len(runs) == 1:
            outcome |= {"seconds": history.seconds, "losses": [v for _, v in history.losses]}
    return outcomes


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
    model: LanguageModel,
    text: str,
    recipe: Recipe,
    batch: int,
    device: str = "cpu",
    checkpoint: Path | None = None,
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
        model,
        loss,
        lambda step, _: [batches[step]],
        recipe,
        device=device,
        checkpoint=checkpoint,
        replay=model.replayable,
    )
    seen = recipe.steps * batch * CONTEXT
    return {"history": asdict(history), "corpus_tokens": len(tokens), "tokens_seen": seen}
