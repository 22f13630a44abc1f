"""Our estimate of the share of examples that pretraining saves, and its interval."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float
from numpy import ndarray
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)  #: the accuracies at which the saving is measured
RESAMPLES, LEAST_SEEDS = 10_000, 3


def percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{share:z.0%}".replace("-", "−")


class Saving(NamedTuple):
    """A share of examples saved. It is NaN, or *censored*, if a curve misses the threshold."""

    value: float
    low: float  #: of a 95% percentile interval, from the resamples that are not censored
    high: float
    censored: float  #: the share of the resamples in which there is no value

    def __str__(self) -> str:
        return f"{percent(self.value)} ({percent(self.low)} to {percent(self.high)})"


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

    Seeds are resampled in pairs, as the two conditions share each seed's data and batches. There
    is no estimate unless both have the same seeds, and at least `LEAST_SEEDS`.
    """
    if (count := len(scratch)) != len(pretrained) or count < LEAST_SEEDS:
        return [Saving(np.nan, np.nan, np.nan, np.nan)] * (len(THRESHOLDS) + 1)

    def at_each(seeds: ndarray) -> ndarray:
        return 1 - needed(examples, pretrained[seeds]) / needed(examples, scratch[seeds])

    crossed = np.isfinite(at_each(np.arange(count)))

    def estimate(seeds: ndarray) -> ndarray:
        """The mean is always over the same thresholds, so it is censored if any of them is."""
        each = at_each(seeds)
        return np.append(each, each[crossed].mean() if crossed.any() else np.nan)

    draws = np.sort(np.random.default_rng(0).integers(count, size=(RESAMPLES, count)))
    distinct, which = np.unique(draws, axis=0, return_inverse=True)
    resampled = np.array([*map(estimate, distinct)])[which.ravel()]
    found = []
    for value, column in zip(estimate(np.arange(count)), resampled.T, strict=True):
        kept = column[np.isfinite(column)]
        low, high = np.percentile(kept, [2.5, 97.5]) if len(kept) else (np.nan, np.nan)
        found.append(Saving(float(value), float(low), float(high), 1 - len(kept) / RESAMPLES))
    return found
