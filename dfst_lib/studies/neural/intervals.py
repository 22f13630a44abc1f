"""95% intervals."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import binomtest, bootstrap


def wilson(right: int, total: int) -> tuple[float, float]:
    """For a share of independent trials.

    >>> [round(end, 3) for end in wilson(200, 200)]
    [0.981, 1.0]
    """
    interval = binomtest(right, total).proportion_ci(method="wilson")
    return float(interval.low), float(interval.high)


def bootstrap_mean(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    """For a mean, by the percentiles of 2,000 seeded resamples."""
    if np.ptp(values) == 0:
        return float(values[0]), float(values[0])
    rng = np.random.default_rng(0)
    found = bootstrap((values,), np.mean, n_resamples=2000, method="percentile", rng=rng)
    return float(found.confidence_interval.low), float(found.confidence_interval.high)
