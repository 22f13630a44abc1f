"""The profiles of `dfst reproduce zero`, and how long and how fast each network trains.

The paper's training settings are unknown, so every one here is ours, in the `paper` profile too.
`SMALL` was chosen on validation problems, and `LONG` lengthens it. The jobs `tuned-*` and `gpt2-*`
give each pretraining its own rate and length. The other settings are untuned.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Outcome, Records
from dfst_studies.harness.shipping import Shipment
from dfst_studies.zero.agent import learn_zero
from dfst_studies.zero.data import PRETRAININGS, PUBLISHED, TESTS, TRAINING
from dfst_studies.zero.english import PACKAGED, corpus_name
from dfst_studies.zero.gpt2 import TRIMMED
from dfst_studies.zero.jobs import (
    STUDY,
    Config,
    learn_arithmetic,
    read_english,
    tune,
    with_rate,
    with_steps,
)
from dfst_studies.zero.model import GPT2, model_label
from dfst_studies.zero.train import BAR

PUBLIC = GPT2.replace("/", "_")
EXAMPLES = (0, *(2**power for power in range(11)))
SEEDS, CONTROL_SEEDS = range(5), range(3)
COMPARED = ("none", "filtered")  #: the pretrainings between which the saving is measured
SHIPPED = ("filtered", "unfiltered")  #: those whose weights come with the package
TUNED_EXAMPLES = (0, 16, 64, 256, 1024)
FACTORS = (0.5, 1, 2, 4)  #: the multiples of the learning rate that tuning tries
TRACES_WITH_ZERO = {"random": (0, 16, 32, 64, 128, 256), "chosen": (8, 16, 32)}


def _recipe(steps: int, rate: float, muon_rate: float | None, clip: float = 1.0) -> Config:
    """Muon, with AdamW at `rate` for the embeddings; or with no `muon_rate`, AdamW for all."""
    muon = {"optimizer": "muon", "muon_rate": muon_rate} if muon_rate else {}
    schedule = {"warm_up": steps // 20, "hold": 0.3, "weight_decay": 0.1, "clip": clip}
    return {"steps": steps, "rate": rate, **muon, **schedule}


# Arithmetic. The small transformer's gradient is not clipped, so that many can train as one.
SMALL: Config = {"recipe": _recipe(500, 2e-3, 0.005, clip=0), "batch": 64, "rounds": 10}
LONG: Config = with_steps(SMALL, 900, rounds=18)
LARGE: Config = {"recipe": _recipe(400, 5e-4, 0.002), "batch": 128, "rounds": 8}
TRIMMED_RECIPE = _recipe(700, 1e-3, 0.0025) | {"hold": 0.5, "weight_decay": 0.0}
TRIMMED_ORDER = {"batch": 48, "late": 190, "group": 4}
TRIMMED_TRAINING: Config = {"recipe": TRIMMED_RECIPE, "rounds": 2, **TRIMMED_ORDER}
#: A run of GPT-2 is costly, so tuning tries two rates, on a seed whose runs are then used again.
TRIMMED_SEARCH: Config = {"factors": [1, 2], "seed": 0, "enough": BAR}
FINE_TUNING: Config = {"recipe": _recipe(2000, 1e-4, None), "batch": 64, "rounds": 10}

# English, in passages of 128 tokens.
SMALL_READING: Config = {"recipe": _recipe(1200, 3e-3, 0.005), "batch": 16}
LONG_READING: Config = with_steps(SMALL_READING, 3000, batch=64)
LARGE_READING: Config = {"recipe": _recipe(600, 1e-3, 0.005), "batch": 32}


@dataclass(frozen=True)
class JobMaker:
    """Makes the jobs of one network. Their names are `label-what`, and end with a user's corpus."""

    label: str
    network: str | None
    training: Config
    reading: Config
    where: Config  #: the device and the folder of text, which are no part of a record
    most: int = TESTS  #: how many problems of each split are scored
    search: Config = field(default_factory=dict)  #: settings of `tune` that differ from the usual

    def _job(self, what: str, function: Callable[..., Outcome], **config: Any) -> Job:
        corpus = self.reading["corpus"]
        name = f"{self.label}-{what}" + ("" if corpus == PACKAGED else f"-{corpus}")
        config = {"network": self.network, **config, "reading": self.reading, "most": self.most}
        return Job(STUDY, name, function, config, self.where)

    def english(self, pretraining: str) -> Job:
        return self._job(f"english-{pretraining}", read_english, pretraining=pretraining)

    def tuning(self, pretraining: str, lengths: Sequence[int]) -> Job:
        grid = {"training": self.training, "lengths": [*lengths], "factors": [*FACTORS]}
        grid |= self.search
        return self._job(f"tuning-{pretraining}", tune, pretraining=pretraining, **grid)

    def arithmetic(
        self,
        what: str,
        pretrainings: Iterable[str],
        seed: int = 0,
        examples: Iterable[int] = (0,),
        base: int = 10,
        digits: Iterable[int | None] = (0,),
    ) -> Job:
        runs = {"digits": [*digits], "examples": [*examples], "pretrainings": [*pretrainings]}
        config = {"base": base, **runs, "seed": seed, **self.training}
        return self._job(f"{what}-seed{seed}", learn_arithmetic, **config)

    def few_shot(self, kind: str, count: int, seed: int) -> Job:
        return self.arithmetic(f"{kind}-examples{count}", [kind], seed, [count])

    def control(self, kind: str, base: int, digit: int | None, seed: int) -> Job:
        what = f"{kind}-base{base}-" + ("whole" if digit is None else f"digit{digit}")
        return self.arithmetic(what, [kind], seed, base=base, digits=[digit])

    def tuned(self, pretrainings: Sequence[str], lengths: Sequence[int]) -> list[Job]:
        """A job that tunes each pretraining and, once that has a record, its few-shot runs.

        The control, `crossed-*`, has no pretraining but the settings chosen for filtered English.
        """
        found = [self.tuning(kind, lengths) for kind in pretrainings]
        records, makers = Records.read(STUDY), {}
        for kind, job in zip(pretrainings, found, strict=True):
            if best := records.outcome(job.name).get("chosen"):
                own = with_rate(with_steps(self.training, best["steps"]), best["factor"])
                makers[kind] = replace(self, training=own)
        runs = product(CONTROL_SEEDS, TUNED_EXAMPLES, makers)
        found += [makers[kind].few_shot(kind, count, seed) for seed, count, kind in runs]
        if "filtered" in makers:
            maker = replace(makers["filtered"], label="crossed")
            pairs = product(CONTROL_SEEDS, TUNED_EXAMPLES)
            found += [maker.few_shot("none", count, seed) for seed, count in pairs]
        return found

    def one_by_one(self, pretrainings: Sequence[str]) -> list[Job]:
        """The whole study, a job for each run, with one recipe for all."""
        found = [self.english(pretraining) for pretraining in pretrainings]
        found += [self.few_shot(kind, 0, seed) for seed, kind in product(SEEDS, pretrainings)]
        kinds = [kind for kind in pretrainings if kind != "unfiltered"]
        for seed, count, kind in product(SEEDS, EXAMPLES[1:], kinds):
            found.append(self.few_shot(kind, count, seed))
        for seed, base in product(CONTROL_SEEDS, TRAINING):
            digits = [digit for digit in [*range(base), None] if (base, digit) != (10, 0)]
            found += [self.control(k, base, digit, seed) for k, digit in product(kinds, digits)]
        return found


def _agent(picking: str, examples: int, seed: int, **more: int) -> Job:
    config = {"picking": picking, "examples": examples, "seed": seed, **more}
    return Job(STUDY, f"dfst-{picking}{examples}-seed{seed}", learn_zero, config)


def _published(model: str, label: str, profile: str, corpus: Config, where: Config) -> list[Job]:
    training, most = FINE_TUNING, TESTS
    if profile == "quick":
        label, training, most = f"{label}-smoke", with_steps(training, 4, rounds=2), 50
    maker = JobMaker(label, model, training, corpus, where, most)
    every = maker.one_by_one([PUBLISHED])
    return every if profile == "paper" else every[:2]


def _quick(corpus: Config, where: Config) -> list[Job]:
    reading = with_steps(SMALL_READING, 20, batch=8) | corpus
    maker = JobMaker("quick", None, with_steps(SMALL, 40, rounds=2), reading, where, 200)
    examples = maker.arithmetic("examples", COMPARED, examples=[0, 64])
    return [maker.english("filtered"), examples, _agent("random", 0, 0, steps=3000)]


def _long(corpus: Config, where: Config) -> list[Job]:
    """More English and more arithmetic. A job has many runs, which a GPU trains as one."""
    maker = JobMaker("long", None, LONG, LONG_READING | corpus, where)
    found = [maker.english(pretraining) for pretraining in PRETRAININGS]
    found += [maker.arithmetic("examples", COMPARED, seed, EXAMPLES) for seed in SEEDS]
    found += [maker.arithmetic("unfiltered", ["unfiltered"], seed) for seed in SEEDS]
    for base, seed in product(TRAINING, CONTROL_SEEDS):
        digits = [*range(base), None]
        found.append(maker.arithmetic(f"base{base}", COMPARED, seed, base=base, digits=digits))
    return found


def _full(corpus: Config, where: Config) -> list[Job]:
    maker = JobMaker("small", None, SMALL, SMALL_READING | corpus, where)
    found = maker.one_by_one(PRETRAININGS)
    if corpus["corpus"] != PACKAGED:  # the rest does not depend on the text
        return found
    found += replace(maker, label="tuned").tuned(PRETRAININGS, (500, 750, 1000))
    for picking, counts in TRACES_WITH_ZERO.items():
        found += [_agent(picking, count, seed) for count, seed in product(counts, SEEDS)]
    return found


def jobs(
    profile: str, device: str = "cpu", data: str | None = None, model: str | None = None
) -> list[Job]:
    """The jobs of a profile. `paper` has the paper's model sizes, but our training settings.

    `data` is a folder of text to pretrain on. `model` names a causal Hugging Face model, which
    replaces all other networks and keeps its published weights: `quick` then tries a few steps,
    `full` is one zero-shot run, and `paper` the whole study.
    """
    corpus, where = {"corpus": corpus_name(data)}, {"device": device, "data": data}
    if model is not None:
        return _published(model, model_label(model), profile, corpus, where)
    if profile != "paper":
        return _quick(corpus, where) if profile == "quick" else _full(corpus, where)
    large = JobMaker("large", GPT2, LARGE, LARGE_READING | corpus, where)
    smoke = _published(GPT2, PUBLIC, "quick", corpus, where | {"device": "cpu"})
    public = _published(GPT2, PUBLIC, profile, corpus, where)
    compared = JobMaker("gpt2", TRIMMED, TRIMMED_TRAINING, corpus, where, 1000, TRIMMED_SEARCH)
    tuned = compared.tuned(["none", PUBLISHED], (700, 900))
    return tuned + _long(corpus, where) + large.one_by_one(PRETRAININGS) + smoke + public


def shipped(pretraining: str) -> Path:
    """The package's file of the small transformer's weights after this pretraining."""
    return Path(__file__).with_name("pretrained") / f"{pretraining}.safetensors"


def shipments() -> list[Shipment]:
    """The recorded pretrained transformers."""
    records = {kind: Records.read(STUDY).by_job[f"small-english-{kind}"] for kind in SHIPPED}
    return [Shipment(r, r["outcome"]["weights"], shipped(kind)) for kind, r in records.items()]
