"""A Hugging Face causal model in the small model's place: tuned with peft's LoRA, or prompted.

It gets the same examples and the same driver. It reads plain text with its own tokeniser and
positions, so it gets none of `layout.py`'s help.
"""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice, product
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor

from dfst_lib.errors import BadInput
from dfst_lib.extras import require
from dfst_lib.files import read_json, write_json
from dfst_studies.caef.data import examples, problem
from dfst_studies.caef.driver import Query
from dfst_studies.caef.machines import reference
from dfst_studies.caef.notation import ADAPTERS
from dfst_studies.caef.scoring import Cell, cell_runs, lead, score_cells
from dfst_studies.harness.job import Config
from dfst_studies.harness.records import Outcome
from dfst_studies.neural.hub import causal_network, open_causal
from dfst_studies.neural.loop import History, fit
from dfst_studies.neural.optimizer import Recipe
from dfst_studies.neural.storage import shared_stage

_BLOCKS = (
    "A block is a machine's state, a slash, and a command. Numbers run lowest digit first, and ^ "
    "stands before the digit under a head. Carry out the command, and write the next block. "
)
_CALLS = " Write the first block of the machine that you call on a second line."
_ORDER = "Where the digits differ, set the flag to whether a's is {}. If a number ends, halt."
_MACHINES = {
    "add": "Add the two digits and the flag: put the last digit, and set the flag to the carry.",
    "reflect": "For each digit of a, put 9 minus the digit of b. Then drop the leading zeros.",
    "mask": "Copy a. Then drop its highest digit, and any leading zeros.",
    "greater": _ORDER.format("greater"),
    "less": _ORDER.format("less"),
    "equal": "At the first digit or length that differs, set the flag to False and halt.",
    "sub": "Reflect b against nines, add a, add 1, and mask the highest digit." + _CALLS,
    "mul": "While n is less than b, add a to o and 1 to n." + _CALLS,
    "div": "Until n is greater than a, add 1 to o and b to n." + _CALLS,
}


def description(adapter: str) -> str:
    """An adapter's work in prose, for models that read English."""
    if adapter == "router":
        return "Name the machine for the operator in this sentence, and copy the expression."
    if adapter.endswith("-aligner"):
        return (
            "Turn an expression into its machine's first block, or a halted block into the "
            "completed equation. A block's numbers run lowest digit first."
        )
    return _BLOCKS + _MACHINES[adapter]


INDEX = "adapters.json"  # names a folder's base model and its adapters
ARROW, STOP = "\n->\n", "\n\n"  # after a prompt, and after a reply
IGNORED = -100  # a label that transformers leaves out of the loss


def _key(adapter: str) -> str:
    """peft finds an adapter's weights by substring, so no name may hold another."""
    return f"{adapter}-adapter"


@dataclass(frozen=True)
class Tuning:
    """How a model is tuned. The rank is the paper's; its steps and rate are unknown to us."""

    model: str
    adapters: Sequence[str] = ADAPTERS
    rank: int = 8
    steps: Sequence[int] = (2000, 8000)  #: with a description of the machine, and then without
    rate: float = 1e-4
    batch: int = 8
    digits: int = 100
    seed: int = 0


class Pretrained:
    """A model by its name or folder. Until it is given adapters, it is the untuned model."""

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
        self, adapter: str, plan: Tuning, steps: int, prose: bool, checkpoint: Path | None = None
    ) -> History:
        """One of the paper's two stages: with a description of the machine, or without."""
        self._use(adapter)
        preface = description(adapter) + STOP if prose else ""

        def batches(_: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
            seeds = rng.integers(2**62, size=plan.batch)
            streams = (examples(adapter, plan.digits, int(seed)) for seed in seeds)
            drawn = [[next(stream) for _ in range(7)][rng.integers(7)] for stream in streams]
            return self._batch([q._replace(prompt=preface + q.prompt) for q in drawn])

        return fit(
            self.network,
            lambda tokens, labels: self.network(input_ids=tokens, labels=labels).loss,
            batches,
            Recipe(steps, plan.rate, warm_up=steps // 20),
            seed=plan.seed,
            device=self.device,
            checkpoint=checkpoint,
            mixed=self.device == "cuda",
            replay=False,
        )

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


def tuned_job(
    folder: Path, tuning: Config, cells: list[Cell], seed: int, device: str = "cpu"
) -> Outcome:
    """Tune the adapters, once for all jobs, and score the cells."""
    plan = Tuning(**tuning)

    def tune(place: Path) -> Outcome:
        tuned, histories = Pretrained(plan.model, device), {}
        for adapter in plan.adapters:
            torch.manual_seed(plan.seed)
            tuned.add_adapter(adapter, plan.rank)
            for stage, steps in zip(("prose", "plain"), plan.steps, strict=True):
                checkpoint = place / f"{adapter}-{stage}.safetensors"
                history = tuned.train(adapter, plan, steps, stage == "prose", checkpoint)
                histories[f"{adapter} {stage}"] = asdict(history)
        tuned.save(place)
        return histories

    place, training = shared_stage(folder, "tuned", tuning, tune)
    scored = score_cells(Pretrained.load(place, device).margins, cells, seed)
    return {"folder": place.name, "training": training, "cells": scored}


def _shots(query: Query, count: int, digits: int) -> str:
    """A description, then worked examples of the same part. An executor's span a whole run."""
    rng = Random("shots")
    runs = (reference(problem(rng, "+", digits)) for _ in range(count))
    alike = [[q for q in run if q.part == query.part] for run in runs]
    shown = (steps[(0, 1, -2, -1)[i % 4] % len(steps)] for i, steps in enumerate(alike))
    worked = (shot.prompt + ARROW + shot.reply for shot in shown)
    return STOP.join([description(query.adapter), *worked, query.prompt])


def prompted_job(
    folder: Path, model: str, shots: int, digits: int, problems: int, seed: int, device: str = "cpu"
) -> Outcome:
    """An untuned model adds step by step. Each part is scored up to its first wrong reply."""
    untuned = Pretrained(model, device)
    right = dict.fromkeys(("in", "executor", "out", "pipeline"), 0)

    def passes(query: Query) -> bool:
        """Compare texts, as an untuned model may spell a right reply in other tokens."""
        prompt = _shots(query, shots, digits)
        return (
            untuned.reply(query.adapter, prompt, "\n", len(query.reply) + 1).strip() == query.reply
        )

    for run in cell_runs(Cell("+", digits, "random", problems), seed):
        parts = {p: all(passes(q) for q in run if q.part == p) for p in islice(right, 3)}
        for part, passed in (parts | {"pipeline": all(parts.values())}).items():
            right[part] += bool(passed)
    return {"problems": problems, "right": right}
