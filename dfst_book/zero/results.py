"""The zero study's records as arrays, and our estimate of the examples that pretraining saves.

A run that missed the validation bar is NaN in every array, and `mean` leaves it out.
"""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from numpy import ndarray
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression
from scipy.stats import spearmanr

from dfst_lib.files import PathLike
from dfst_studies.harness.records import PUBLISHED, Outcome, Records
from dfst_studies.zero.english import corpus_name
from dfst_studies.zero.jobs import STUDY
from dfst_studies.zero.study import EXAMPLES

# The paper's figures. Only its abstract was at hand; FEW_SHOT is from summaries of it.
SAVING = 0.5
FEW_SHOT = {64: 0.6, 1024: 0.9}  #: with so many examples, the pretrained model is above this

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)  #: the accuracies at which the saving is measured
RESAMPLES = 10_000
CUTOFFS = (0.0, 0.2, 0.4, 0.6, 0.98)  #: cosines above which two digits count as neighbours
CUTOFF = 0.4  #: the one that is plotted


class Saving(NamedTuple):
    """A share of examples saved. It is NaN, or *censored*, if a curve misses the threshold."""

    value: float
    low: float  #: of a 95% percentile interval, from the resamples that are not censored
    high: float
    censored: float  #: the share of the resamples in which there is no value


def mean(values: ArrayLike) -> Any:
    """The mean along the first axis, skipping NaN. It is NaN where nothing else is."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, 0) / np.isfinite(values).sum(0)


def needed(examples: Sequence[int], accuracy: Float[ndarray, "seed count"]) -> ndarray:
    """The examples at which the mean curve, made monotone, reaches each threshold.

    A threshold that the curve does not cross gives NaN: nothing is extrapolated.
    """
    means, found = mean(accuracy), np.full(len(THRESHOLDS), np.nan)
    if not (known := np.isfinite(means)).any():
        return found
    places, curve = np.log1p(examples)[known], isotonic_regression(means[known]).x
    for index, threshold in enumerate(THRESHOLDS):
        if 0 < (after := int(np.searchsorted(curve, threshold))) < len(curve):
            ends = slice(after - 1, after + 1)
            found[index] = np.expm1(np.interp(threshold, curve[ends], places[ends]))
    return found


def savings(
    examples: Sequence[int],
    scratch: Float[ndarray, "seed count"],
    pretrained: Float[ndarray, "seed count"],
) -> list[Saving]:
    """1 − needed with pretraining / needed without, at each threshold; then the mean of those.

    Seeds are resampled in pairs, as the two conditions share each seed's data and batches.
    """

    def at_each(seeds: ndarray) -> ndarray:
        return 1 - needed(examples, pretrained[seeds]) / needed(examples, scratch[seeds])

    crossed = np.isfinite(at_each(np.arange(len(scratch))))

    def estimate(seeds: ndarray) -> ndarray:
        """The mean is always over the same thresholds, so it is censored if any of them is."""
        each = at_each(seeds)
        return np.append(each, each[crossed].mean() if crossed.any() else np.nan)

    if (count := len(scratch)) < 2:  # there is nothing to resample
        return [Saving(float(v), np.nan, np.nan, np.nan) for v in estimate(np.arange(count))]
    draws = np.sort(np.random.default_rng(0).integers(count, size=(RESAMPLES, count)))
    distinct, which = np.unique(draws, axis=0, return_inverse=True)
    resampled = np.array([*map(estimate, distinct)])[which.ravel()]
    found = []
    for value, column in zip(estimate(np.arange(count)), resampled.T, strict=True):
        kept = column[np.isfinite(column)]
        low, high = np.percentile(kept, [2.5, 97.5]) if len(kept) else (np.nan, np.nan)
        found.append(Saving(float(value), float(low), float(high), 1 - len(kept) / RESAMPLES))
    return found


def scores(runs: Iterable[Outcome]) -> ndarray:
    """The test accuracy of each run."""
    return np.array([run["test"] if run["counts"] else np.nan for run in runs])


class Results:
    """The records in `folder` of one network, pretrained on the text in `data` if that is given.

    `label` begins the names of its jobs: "small", "tuned", "crossed", "gpt2", "long", "large",
    "dfst", or a Hugging Face model's. `records` may be given in place of a folder.
    """

    def __init__(
        self,
        label: str = "small",
        folder: PathLike = PUBLISHED,
        data: str | None = None,
        records: Records | None = None,
    ) -> None:
        corpus = corpus_name(data)
        records = Records.read(STUDY, folder) if records is None else records
        self.records = [
            record
            for record in records.named(f"{label}-*")
            if record["config"].get("reading", {"corpus": corpus})["corpus"] == corpus
            and "-smoke-" not in record["job"].removeprefix(label)
        ]
        self.done = [record for record in self.records if record["outcome"]]

    @cached_property
    def all_runs(self) -> list[Outcome]:
        """The outcome of every run. One that two jobs share is listed once."""
        found: dict[tuple[Any, ...], Outcome] = {}
        for record in sorted(self.done, key=lambda record: "-examples" not in record["job"]):
            for run in record["outcome"].get("runs", ()):
                key = tuple(run[k] for k in ("base", "digit", "examples", "pretraining", "seed"))
                found.setdefault(key, run)
        return [*found.values()]

    def without_bar(self) -> "Results":
        """The same results, in which a run counts whatever its validation accuracy."""
        lenient = copy(self)
        lenient.all_runs = [run | {"counts": True} for run in self.all_runs]
        return lenient

    def runs(
        self, pretraining: str, examples: int = 0, base: int = 10, digit: int | None = 0
    ) -> list[Outcome]:
        """The runs with these settings, in order of seed."""
        wanted = {"pretraining": pretraining, "examples": examples, "base": base, "digit": digit}
        return [run for run in self.all_runs if wanted.items() <= run.items()]

    def english(self, pretraining: str) -> Outcome | None:
        """What was measured after this pretraining, before any arithmetic."""
        return self._first(f"*-english-{pretraining}*")

    def tuning(self, pretraining: str) -> Outcome | None:
        """The rates and lengths that were tried after this pretraining, and the chosen one."""
        return self._first(f"*-tuning-{pretraining}*")

    def _first(self, pattern: str) -> Outcome | None:
        return next(iter(Records(self.done).named(pattern).outcomes), None)

    def agents(self, picking: str, examples: int, failed: bool = False) -> list[Outcome]:
        """The outcomes of the DFST's runs; with `failed`, a None for each that failed too."""
        records = Records(self.records if failed else self.done)
        return [record["outcome"] for record in records.where(picking=picking, examples=examples)]

    def accuracy(self, pretraining: str, examples: int = 0) -> float:
        """The mean test score of the runs that count, with 0 held out of base 10."""
        return float(mean(scores(self.runs(pretraining, examples))))

    def _by_seed(self, columns: list[list[Outcome]], seeds: Iterable[int]) -> ndarray:
        rows = {seed: row for row, seed in enumerate(seeds)}
        found = np.full((len(rows), len(columns)), np.nan)
        for column, runs in enumerate(columns):
            runs = [run for run in runs if run["seed"] in rows]
            found[[rows[run["seed"]] for run in runs], column] = scores(runs)
        return found

    def few_shot(self, pretraining: str) -> ndarray:
        """Test accuracy as `[seed, number of examples]`, with 0 held out of base 10."""
        seeds = sorted({run["seed"] for run in self.all_runs if run["examples"]})
        return self._by_seed([self.runs(pretraining, count) for count in EXAMPLES], seeds)

    def savings(self, pretraining: str = "filtered") -> list[Saving]:
        return savings(EXAMPLES, self.few_shot("none"), self.few_shot(pretraining))

    def by_digit(self, pretraining: str, base: int) -> ndarray:
        """Test accuracy as `[seed, held-out digit]`, with no examples."""
        columns = [self.runs(pretraining, 0, base, digit) for digit in range(base)]
        return self._by_seed(columns, sorted({run["seed"] for runs in columns[1:] for run in runs}))

    def similarity(self, pretraining: str, base: int) -> ndarray:
        """`[seed, digit, digit]` cosines of the embeddings, from runs that held nothing out."""
        runs = self.runs(pretraining, 0, base, None)
        return np.reshape([run["similarity"] for run in runs if run["counts"]], (-1, base, base))

    def neighbours(self, pretraining: str, base: int, cutoff: float) -> ndarray:
        """For each digit, how many others are closer than `cutoff`: the mean over the seeds."""
        return mean((self.similarity(pretraining, base) > cutoff).sum(-1) - 1)

    def correlation(self, pretraining: str, base: int, cutoff: float) -> float:
        """The rank correlation of digits' neighbours and accuracy; NaN if too few digits ran."""
        counts = self.neighbours(pretraining, base, cutoff)
        accuracy = mean(self.by_digit(pretraining, base))
        known = np.isfinite(counts + accuracy)
        counts, accuracy = counts[known], accuracy[known]
        varied = len(counts) > base / 2 and np.ptp(counts) > 0 and np.ptp(accuracy) > 0
        return float(spearmanr(counts, accuracy).statistic) if varied else np.nan
