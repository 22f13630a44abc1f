"""The jobs of `dfst reproduce zero`, and how long and how fast each network trains.

The paper's training settings are unknown, so all of these are ours, in the `paper` profile too.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple

from dfst_lib.errors import BadInput
from dfst_studies.harness.job import Config, Job
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.harness.shipping import Shipment
from dfst_studies.zero.agent import Picking, learn_zero
from dfst_studies.zero.data import PRETRAININGS, PUBLISHED, TESTS, TRAINING
from dfst_studies.zero.english import PACKAGED, corpus_name
from dfst_studies.zero.gpt2 import TRIMMED
from dfst_studies.zero.jobs import STUDY, Settings, adjusted, learn_arithmetic, read_english, tune
from dfst_studies.zero.model import GPT2, model_label
from dfst_studies.zero.train import BAR

PUBLIC = GPT2.replace("/", "_")  #: the series of the whole, untrimmed GPT-2
EXAMPLES = (0, *(2**power for power in range(11)))
TUNED_EXAMPLES = (0, 16, 64, 256, 1024)
SEEDS, CONTROL_SEEDS = range(5), range(3)
COMPARED = ("none", "filtered")  #: the pretrainings between which the saving is measured
SHIPPED = ("filtered", "unfiltered")  #: those whose weights come with the package
TRACES_WITH_ZERO: dict[Picking, tuple[int, ...]] = {
    "random": (0, 16, 32, 64, 128, 256),
    "chosen": (8, 16, 32),
}


def _recipe(steps: int, rate: float, muon_rate: float | None, **changes: float) -> Config:
    """Muon, with AdamW at `rate` for the embeddings; or with no `muon_rate`, AdamW for all."""
    muon = {"optimizer": "muon", "muon_rate": muon_rate} if muon_rate else {}
    schedule = {"warm_up": steps // 20, "hold": 0.3, "weight_decay": 0.1, "clip": 1.0}
    return {"steps": steps, "rate": rate, **muon, **schedule, **changes}


SMALL = Settings(recipe=_recipe(500, 2e-3, 0.005, clip=0), batch=64, rounds=10)
SMALL_READING = Settings(recipe=_recipe(1200, 3e-3, 0.005), batch=16)
SMALL_SEARCH = {"lengths": [500, 750, 1000], "factors": [0.5, 1, 2, 4]}
_TRIMMED_RECIPE = _recipe(700, 1e-3, 0.0025, hold=0.5, weight_decay=0.0)
TRIMMED_TRAINING = Settings(recipe=_TRIMMED_RECIPE, rounds=2, batch=48, late=190, group=4)
#: A run of GPT-2 is costly, so tuning tries two rates, on a seed whose runs are then used again.
TRIMMED_SEARCH = {"lengths": [700, 900], "factors": [1, 2], "seed": 0, "enough": BAR}
FINE_TUNING = Settings(recipe=_recipe(2000, 1e-4, None), batch=64, rounds=10)

Stage = Literal["english", "tuning", "arithmetic", "agent"]


class Place(NamedTuple):
    """A job's place in the study.

    The 4-layer model has three series: "small" has one learning rate for all runs, "tuned" has one
    for each pretraining, and "crossed" has no pretraining but the rate tuned for filtered English.
    The others are "gpt2", "dfst", and a Hugging Face model's label.
    """

    series: str
    stage: Stage


@dataclass(frozen=True)
class Series:
    """Makes the jobs of one network with one set of training settings."""

    label: str
    network: str | None  #: None for the 4-layer model
    training: Settings
    reading: Settings  #: how to pretrain, and on which corpus
    where: Config  #: the device and the folder of text, which are no part of a record
    most: int = TESTS  #: how many problems of each split are scored

    def _job(
        self, stage: Stage, what: str, function: Callable[..., Outcome], config: Config
    ) -> Job[Place]:
        corpus = self.reading["corpus"]
        name = f"{self.label}-{what}" + ("" if corpus == PACKAGED else f"-{corpus}")
        config = {"network": self.network, **config, "reading": self.reading, "most": self.most}
        return Job(STUDY, name, function, config, self.where, Place(self.label, stage))

    def english(self, kind: str) -> Job[Place]:
        """Pretrain, and measure the model before it trains on arithmetic."""
        return self._job("english", f"english-{kind}", read_english, {"pretraining": kind})

    def arithmetic(self, what: str, seed: int, **runs: object) -> Job[Place]:
        """Train on arithmetic. By default 0 is held out of base 10, and no example shows it."""
        config = {"base": 10, "digits": [0], "examples": [0], **runs, "seed": seed, **self.training}
        return self._job("arithmetic", f"{what}-seed{seed}", learn_arithmetic, config)

    def few_shot(self, kind: str, count: int, seed: int) -> Job[Place]:
        """One run after this kind of pretraining, with `count` examples of 0."""
        what = f"{kind}-examples{count}"
        return self.arithmetic(what, seed, examples=[count], pretrainings=[kind])

    def untuned(self, pretrainings: Sequence[str]) -> list[Job[Place]]:
        """The whole study at one learning rate, with the controls that hold out other digits."""
        found = [self.english(kind) for kind in pretrainings]
        found += [self.few_shot(kind, 0, seed) for seed, kind in product(SEEDS, pretrainings)]
        kinds = [kind for kind in pretrainings if kind != "unfiltered"]
        for seed, count, kind in product(SEEDS, EXAMPLES[1:], kinds):
            found.append(self.few_shot(kind, count, seed))
        for seed, base, kind in product(CONTROL_SEEDS, TRAINING, kinds):
            for digit in (d for d in [*range(base), None] if (base, d) != (10, 0)):
                what = f"{kind}-base{base}-" + ("whole" if digit is None else f"digit{digit}")
                runs = {"base": base, "digits": [digit], "pretrainings": [kind]}
                found.append(self.arithmetic(what, seed, **runs))
        return found

    def tuned(self, kinds: Sequence[str], search: Config, records: Records) -> list[Job[Place]]:
        """A job that tunes each pretraining and, once `records` has its outcome, few-shot runs."""
        found, chosen = [], []
        for kind in kinds:
            config = {"pretraining": kind, "training": self.training, **search}
            found.append(job := self._job("tuning", f"tuning-{kind}", tune, config))
            if best := records.outcome(job).get("chosen"):
                own = replace(self, training=adjusted(self.training, best["steps"], best["factor"]))
                chosen.append((own, kind))
                if kind == "filtered":
                    chosen.append((replace(own, label="crossed"), "none"))
        runs = product(CONTROL_SEEDS, TUNED_EXAMPLES, chosen)
        return found + [series.few_shot(kind, count, seed) for seed, count, (series, kind) in runs]


def _agent(picking: Picking, examples: int, seed: int, **more: int) -> Job[Place]:
    config = {"picking": picking, "examples": examples, "seed": seed, **more}
    name = f"dfst-{picking}{examples}-seed{seed}"
    return Job(STUDY, name, learn_zero, config, fields=Place("dfst", "agent"))


def jobs(
    profile: str,
    device: str = "cpu",
    data: str | None = None,
    model: str | None = None,
    results: Path | None = None,
) -> list[Job[Place]]:
    """The jobs of a profile. `paper` trains GPT-2, and the other two the 4-layer model.

    `data` is a folder of text to pretrain on. `model` names a causal Hugging Face model, which
    replaces all other networks and keeps its published weights: `quick` then tries a few steps,
    `full` is one zero-shot run, `paper` the whole study, and `data` only measures its perplexity.
    Tuned settings come from the records in `results`, by default those behind the book.
    """
    corpus, where = Settings(corpus=corpus_name(data)), {"device": device, "data": data}
    if model is not None:
        hub = Series(model_label(model), model, FINE_TUNING, corpus, where)
        if profile == "quick":
            brief = adjusted(FINE_TUNING, 4) | {"rounds": 2}
            hub = replace(hub, label=f"{hub.label}-smoke", training=brief, most=50)
        return hub.untuned([PUBLISHED])[: None if profile == "paper" else 2]
    if profile == "quick":
        reading = adjusted(SMALL_READING, 20) | {"batch": 8} | corpus
        quick = Series("quick", None, adjusted(SMALL, 40) | {"rounds": 2}, reading, where, 200)
        examples = quick.arithmetic("examples", 0, examples=[0, 64], pretrainings=[*COMPARED])
        return [quick.english("filtered"), examples, _agent("random", 0, 0, steps=3000)]
    records = Records.read(STUDY, results)
    if profile == "paper":
        if data is not None:
            raise BadInput("the paper profile of zero pretrains nothing; use --data with full")
        gpt2 = Series("gpt2", TRIMMED, TRIMMED_TRAINING, corpus, where, 1000)
        untrained = Series(PUBLIC, GPT2, FINE_TUNING, corpus, where).english(PUBLISHED)
        return [*gpt2.tuned(["none", PUBLISHED], TRIMMED_SEARCH, records), untrained]
    small = Series("small", None, SMALL, SMALL_READING | corpus, where)
    found = small.untuned(PRETRAININGS)
    found += replace(small, label="tuned").tuned(PRETRAININGS, SMALL_SEARCH, records)
    if data is None:  # a DFST reads no text
        for picking, counts in TRACES_WITH_ZERO.items():
            found += [_agent(picking, count, seed) for count, seed in product(counts, SEEDS)]
    return found


def shipped(pretraining: str) -> Path:
    """The package's file of the 4-layer model's weights after this pretraining."""
    return Path(__file__).with_name("pretrained") / f"{pretraining}.safetensors"


def shipments() -> list[Shipment]:
    """The recorded pretrained transformers."""
    records = Records.read(STUDY).of(jobs("full"), stage="english")
    chosen = ((record, kind) for kind in SHIPPED for record in records.where(pretraining=kind))
    return [Shipment(r, r["outcome"]["weights"], shipped(kind)) for r, kind in chosen]
