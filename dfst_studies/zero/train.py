"""Train a model on arithmetic, and score it."""

from collections import defaultdict
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import NotRequired, TypedDict, cast

import numpy as np
import torch
from filelock import FileLock
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from dfst_lib.files import write_atomic
from dfst_studies.neural.loop import fit, mixed_precision
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.zero.data import TESTS, VALIDATION, Run, all_problems
from dfst_studies.zero.english import END
from dfst_studies.zero.gpt2 import TrimmedGPT2
from dfst_studies.zero.kernels import wanted_logits
from dfst_studies.zero.model import LanguageModel, Transformer

BAR = 0.98  #: the validation accuracy below which a test score does not count
LENGTH = len("9+9+9+9=36" + END)
IGNORED = -100  #: the target that `cross_entropy` skips
WATCHED = 250  #: how many problems of each split are scored for a learning curve

Marks = dict[str, NDArray[np.bool_]]  #: for each split, which problems are answered rightly


class Scores(TypedDict):
    """What a run found. A record also holds the `Run`'s fields, and the accuracy on "train"."""

    seed: int
    validation: float
    test: float
    counts: bool  #: whether `validation` reached the `BAR`
    test_by_kind: NotRequired[dict[str, list[int]]]  #: [right, of] for each kind of problem
    similarity: NotRequired[list[list[float]]]  #: with no digit held out: the digits' cosines
    curve: NotRequired[dict[str, list[float]]]  #: "step", and each split's accuracy there
    seconds: NotRequired[float]
    losses: NotRequired[list[float]]


@cache
def _layout(base: int) -> tuple[str, NDArray[np.bool_]]:
    """All problems as one padded text, and a mask of the targets that are an answer or its end."""
    problems, places = all_problems(base), np.arange(1, LENGTH)
    starts, ends = np.array([(len(p.question), len(str(p))) for p in problems]).T[..., None]
    text = "".join(str(problem).ljust(LENGTH, END) for problem in problems)
    return text, (places >= starts) & (places <= ends)


class Exam:
    """A model's loss and marks in one base. `places` are indices into `all_problems(base)`."""

    def __init__(self, model: LanguageModel, base: int, device: str) -> None:
        text, answers = _layout(base)
        tokens = torch.from_numpy(model.symbols(text)).view(-1, LENGTH)
        self.model, self.device, self.inputs = model, device, tokens[:, :-1].to(device)
        self.targets = tokens[:, 1:].where(torch.from_numpy(answers), IGNORED).to(device)

    def _logits(self, places: Tensor) -> Tensor:
        """`[batch, token, symbol]`. Where no answer is predicted they may be zero."""
        if self.device != "cpu" or not isinstance(self.model, Transformer | TrimmedGPT2):
            return self.model(self.inputs[places])
        wanted = self.targets[places] != IGNORED
        found = wanted_logits(self.model, self.inputs[places], wanted)
        return found.new_zeros(*wanted.shape, found.shape[-1]).index_put((wanted,), found)

    def loss(self, places: Tensor) -> Tensor:
        """The mean cross-entropy on answer tokens."""
        logits = self._logits(places).flatten(0, 1).float()
        return cross_entropy(logits, self.targets[places].flatten())

    @torch.no_grad()
    def right(self, places: NDArray[np.intp]) -> NDArray[np.bool_]:
        """Whether greedy decoding gives each answer: every true token must be the likeliest."""
        marks = []
        with mixed_precision(self.device):
            for part in torch.from_numpy(places).to(self.device).split(self.model.chunk):
                guesses, targets = self._logits(part).argmax(-1), self.targets[part]
                marks.append(((guesses == targets) | (targets == IGNORED)).all(-1))
        return torch.cat(marks).cpu().numpy()

    def marks(self, run: Run, most: int) -> Marks:
        """Mark the last `most` problems of each split, and no more than `VALIDATION` of "train"."""
        splits = run.splits()
        splits["train"] = splits["train"][-VALIDATION:]
        return {name: self.right(places[-most:]) for name, places in splits.items()}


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


def _accuracies(marks: Marks) -> dict[str, float]:
    return {name: round(float(right.mean()), 4) for name, right in marks.items()}


def score(run: Run, model: LanguageModel, device: str = "cpu", most: int = TESTS) -> Scores:
    """Score a model on up to `most` problems of each split."""
    marks = Exam(model, run.base, device).marks(run, most)
    found = cast(Scores, asdict(run) | _accuracies(marks))
    found["counts"] = found["validation"] >= BAR
    if run.digit is None:
        digits = model.symbols("0123456789"[: run.base])
        vectors = normalize(model.embeddings().detach().cpu()[digits].double(), dim=1)
        return found | {"similarity": (vectors @ vectors.T).numpy().round(3).tolist()}
    kinds: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for place, right in zip(run.splits()["test"][-most:], marks["test"], strict=True):
        problem = all_problems(run.base)[place]
        for kind in (problem.role(run.digit), f"{len(problem.operands)} operands"):
            kinds[kind][0] += int(right)
            kinds[kind][1] += 1
    return found | {"test_by_kind": dict(sorted(kinds.items()))}


def learn(
    run: Run,
    model: LanguageModel,
    recipe: Recipe,
    device: str = "cpu",
    checkpoint: Path | None = None,
    early_checkpoint: Path | None = None,
    *,
    batch: int,
    rounds: int = 10,
    most: int = TESTS,
    late: int = 0,
    group: int = 1,
) -> Scores:
    """Train the model in place on the run's problems, and score its final weights.

    The learning curve has a point for each of `rounds`. `late` and `group` set the order, as in
    `Run.batches`. Runs that differ only in their examples compute the steps before the late ones
    once, if they name the same `early_checkpoint`.
    """
    exam = Exam(model, run.base, device)
    batches = torch.from_numpy(run.batches(recipe.steps, batch, late, group)).to(device)
    # A checkpoint's format has lists of one: weights under "members.0", and scores under "runs".
    train = partial(
        fit,
        nn.ModuleDict({"members": nn.ModuleList([model])}),
        exam.loss,
        lambda step, _: [batches[step]],
        recipe,
        seed=run.seed,
        device=device,
        rounds=rounds,
        watch=lambda _: {"runs": [_accuracies(exam.marks(run, min(most, WATCHED)))]},
        replay=model.replayable,
        optimizer_class=model.optimizer_class,
    )
    if late and early_checkpoint and checkpoint and not checkpoint.exists():
        with FileLock(early_checkpoint.with_name("lock")):
            train(checkpoint=early_checkpoint, until=recipe.steps - late)
        write_atomic(checkpoint, early_checkpoint.read_bytes())
    history = train(checkpoint=checkpoint)
    points = [{"step": point["step"], **point["runs"][0]} for point in history.curve]
    return score(run, model, device, most) | {
        "curve": {name: [point[name] for point in points] for name in points[0]},
        "seconds": history.seconds,
        "losses": [loss for _, loss in history.losses],
    }
