"""The jobs of `dfst reproduce zero`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from dfst_lib.records.sweep import Job
from dfst_studies.zero import settings
from dfst_studies.zero.agent import learn_zero
from dfst_studies.zero.corpus import PACKAGED, corpus_name
from dfst_studies.zero.experiments import learn_arithmetic, read_english
from dfst_studies.zero.hub import GPT2, model_label
from dfst_studies.zero.problems import PRETRAININGS, PUBLISHED, TESTS, TRAINING
from dfst_studies.zero.settings import Config, with_steps

STUDY, PUBLIC = "zero", GPT2.replace("/", "_")
EXAMPLES = (0, *(2**power for power in range(11)))
SEEDS, CONTROL_SEEDS = range(5), range(3)
COMPARED = ("none", "filtered")
TRACES_WITH_ZERO = {"random": (0, 16, 32, 64, 128, 256), "chosen": (8, 16, 32)}


@dataclass(frozen=True)
class Plan:
    """Makes the jobs of one network. Their names are `label-what`, and end with a user's corpus."""

    label: str
    network: str | None
    training: Config
    reading: Config
    where: Config
    most: int = TESTS

    def _job(self, what: str, function: Callable[..., Config], **config: Any) -> Job:
        corpus = self.reading["corpus"]
        name = f"{self.label}-{what}" + ("" if corpus == PACKAGED else f"-{corpus}")
        config = {"network": self.network, **config, "reading": self.reading, "most": self.most}
        return Job(STUDY, name, function, config, self.where)

    def english(self, pretraining: str) -> Job:
        return self._job(f"english-{pretraining}", read_english, pretraining=pretraining)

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

    def one_by_one(self, pretrainings: Sequence[str]) -> list[Job]:
        """The whole study with a job for each run, zero-shot first.

        The controls are in the first condition alone.
        """
        found = [self.english(pretraining) for pretraining in pretrainings]
        found += [self.few_shot(kind, 0, seed) for seed, kind in product(SEEDS, pretrainings)]
        kinds = [kind for kind in pretrainings if kind != "unfiltered"]
        for seed, count, kind in product(SEEDS, EXAMPLES[1:], kinds):
            found.append(self.few_shot(kind, count, seed))
        for seed, base in product(CONTROL_SEEDS, TRAINING):
            digits = [digit for digit in [*range(base), None] if (base, digit) != (10, 0)]
            found += [self.control(kinds[0], base, digit, seed) for digit in digits]
        return found


def _agent(picking: str, examples: int, seed: int, **more: int) -> Job:
    config = {"picking": picking, "examples": examples, "seed": seed, **more}
    return Job(STUDY, f"dfst-{picking}{examples}-seed{seed}", learn_zero, config)


def _published(model: str, label: str, profile: str, corpus: Config, where: Config) -> list[Job]:
    training, most = settings.FINE_TUNING, TESTS
    if profile == "quick":
        label, training, most = f"{label}-smoke", with_steps(training, 4, rounds=2), 50
    plan = Plan(label, model, training, corpus, where, most)
    every = plan.one_by_one([PUBLISHED])
    return every if profile == "paper" else every[:2]


def _quick(corpus: Config, where: Config) -> list[Job]:
    reading = with_steps(settings.SMALL_READING, 20, batch=8) | corpus
    plan = Plan("quick", None, with_steps(settings.SMALL, 40, rounds=2), reading, where, 200)
    examples = plan.arithmetic("examples", COMPARED, examples=[0, 64])
    return [plan.english("filtered"), examples, _agent("random", 0, 0, steps=3000)]


def _long(corpus: Config, where: Config) -> list[Job]:
    """More English and more arithmetic. A job has many runs, which a GPU trains as one."""
    plan = Plan("long", None, settings.LONG, settings.LONG_READING | corpus, where)
    found = [plan.english(pretraining) for pretraining in PRETRAININGS]
    found += [plan.arithmetic("examples", COMPARED, seed, EXAMPLES) for seed in SEEDS]
    found += [plan.arithmetic("unfiltered", ["unfiltered"], seed) for seed in SEEDS]
    for base, seed in product(TRAINING, CONTROL_SEEDS):
        digits = [*range(base), None]
        found.append(plan.arithmetic(f"base{base}", COMPARED, seed, base=base, digits=digits))
    return found


def _full(corpus: Config, where: Config) -> list[Job]:
    plan = Plan("small", None, settings.SMALL, settings.SMALL_READING | corpus, where)
    found = plan.one_by_one(PRETRAININGS)
    if corpus["corpus"] != PACKAGED:  # the rest does not depend on the text
        return found
    for picking, counts in TRACES_WITH_ZERO.items():
        found += [_agent(picking, count, seed) for count, seed in product(counts, SEEDS)]
    return found


def jobs(
    profile: str, device: str = "cpu", data: str | None = None, model: str | None = None
) -> list[Job]:
    """`data` is a folder of text to pretrain on, and `model` a causal Hugging Face model.

    A `model` takes the place of all other networks, and keeps its published weights: `quick` tries
    a few steps, `full` is one zero-shot run, and `paper` the whole study.
    """
    corpus, where = {"corpus": corpus_name(data)}, {"device": device, "data": data}
    if model is not None:
        return _published(model, model_label(model), profile, corpus, where)
    if profile != "paper":
        return _quick(corpus, where) if profile == "quick" else _full(corpus, where)
    large = Plan("large", GPT2, settings.LARGE, settings.LARGE_READING | corpus, where)
    smoke = _published(GPT2, PUBLIC, "quick", corpus, where | {"device": "cpu"})
    public = _published(GPT2, PUBLIC, profile, corpus, where)
    return _long(corpus, where) + large.one_by_one(PRETRAININGS) + smoke + public
