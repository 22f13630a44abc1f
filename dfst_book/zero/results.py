"""The zero study's records as arrays, in which a run that missed the validation bar is NaN."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from dfst_book.zero.saving import Saving, mean, savings
from dfst_studies.harness.job import Job
from dfst_studies.harness.records import Records
from dfst_studies.zero.study import CONTROL_SEEDS, EXAMPLES, Place, jobs
from dfst_studies.zero.train import Scores

FEW_SHOT = {64: 0.6, 1024: 0.9}  #: with so many examples, the paper's model scores above this
CUTOFF = 0.4  #: the cosine above which two digits count as neighbours
NAMES = {
    "none": "no pretraining",
    "filtered": "filtered English",
    "unfiltered": "unfiltered English",
    "published": "published weights",
}


@cache
def book_jobs() -> list[Job[Place]]:
    """The jobs whose records the book shows."""
    return jobs("full") + jobs("paper")


class Results:
    """The records of one series of jobs, as `Place` names them."""

    def __init__(self, series: str, records: Records) -> None:
        self.records = records.of(book_jobs(), series=series)
        self.all_runs = [run for job in self.stage("arithmetic").outcomes for run in job["runs"]]

    def stage(self, stage: str) -> Records:
        """The records of one of `Place`'s stages."""
        return self.records.of(book_jobs(), stage=stage)

    def runs(
        self, pretraining: str, examples: int = 0, base: int = 10, digit: int | None = 0
    ) -> list[Scores]:
        """The runs with these settings, one for each seed."""
        wanted = {"pretraining": pretraining, "examples": examples, "base": base, "digit": digit}
        return [run for run in self.all_runs if wanted.items() <= run.items()]

    def perplexities(self) -> dict[str, dict[str, float]]:
        """After each pretraining, on "filtered" and "unfiltered" text and on "arithmetic"."""
        done = (record for record in self.stage("english") if record["outcome"])
        return {r["config"]["pretraining"]: r["outcome"]["perplexity"] for r in done}

    def accuracy(self, pretraining: str, examples: int = 0) -> float:
        """The mean test score of the runs that count, with 0 held out of base 10."""
        return mean([run["test"] for run in self.runs(pretraining, examples) if run["counts"]])

    def few_shot(self, pretraining: str, bar: bool = True) -> ndarray:
        """Test accuracy as `[seed, number of examples]`. Without `bar`, every run counts."""
        seeds = sorted({run["seed"] for run in self.all_runs})
        return _by_seed([self.runs(pretraining, count) for count in EXAMPLES], seeds, bar)

    def savings(
        self, pretraining: str, scratch: "Results | None" = None, bar: bool = True
    ) -> list[Saving]:
        """What this pretraining saves against none, in this series or else in `scratch`."""
        plain = (scratch or self).few_shot("none", bar)
        return savings(EXAMPLES, plain, self.few_shot(pretraining, bar))

    def by_digit(self, pretraining: str, base: int) -> ndarray:
        """Test accuracy as `[seed, held-out digit]`, with no examples."""
        return _by_seed([self.runs(pretraining, 0, base, d) for d in range(base)], CONTROL_SEEDS)

    def similarity(self, pretraining: str, base: int) -> ndarray:
        """`[seed, digit, digit]` cosines of the embeddings, from runs that held nothing out."""
        runs = self.runs(pretraining, 0, base, None)
        return np.reshape([run["similarity"] for run in runs if run["counts"]], (-1, base, base))

    def neighbours(self, pretraining: str, base: int, cutoff: float) -> ndarray:
        """For each digit, how many others are closer than `cutoff`: the mean over the seeds."""
        return mean((self.similarity(pretraining, base) > cutoff).sum(-1) - 1)


def _by_seed(columns: list[list[Scores]], seeds: Iterable[int], bar: bool = True) -> ndarray:
    scores = [{r["seed"]: r["test"] for r in runs if r["counts"] or not bar} for runs in columns]
    return np.array([[column.get(seed, np.nan) for seed in seeds] for column in scores]).T


class SmallSavings(NamedTuple):
    """What filtered English saves the 4-layer model, by the learning rates of the two sides."""

    tuned: Saving  #: each has its own
    crossed: Saving  #: both have the one tuned for filtered English
    untuned: Saving  #: both have the study's first


def small_savings(records: Records) -> SmallSavings:
    tuned, crossed, small = (Results(series, records) for series in ("tuned", "crossed", "small"))
    pairs = (tuned, tuned), (tuned, crossed), (small, small)
    return SmallSavings(*(read.savings("filtered", plain)[-1] for read, plain in pairs))
