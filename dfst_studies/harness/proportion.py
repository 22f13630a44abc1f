"""A measured share, with its 95% interval."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import bootstrap

from dfst_lib.learn.interval import wilson


class Proportion(NamedTuple):
    """A share from 0 to 1. It prints in percent, on one line, with the interval rounded outwards.

    >>> str(Proportion.of(1997, 2000)).replace("\u00a0", " ").replace("\u2060", "")
    '99.9 (99.5–100)'
    """

    value: float
    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, right: int, total: int) -> "Proportion":
        """`right` out of `total` independent trials, with Wilson's interval."""
        return cls(right / total, wilson(right, total))

    def __str__(self) -> str:
        value = f"{round(100 * self.value, 1):g}"
        if not self.interval:
            return value
        low, high = (round(1000 * end, 6) for end in self.interval)
        # A no-break space and word joiners keep a browser from breaking the line.
        return f"{value}\u00a0({math.floor(low) / 10:g}\u2060–\u2060{math.ceil(high) / 10:g})"


def bootstrap_mean(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    """A 95% interval for a mean, by the percentiles of 2,000 seeded resamples."""
    if np.ptp(values) == 0:
        return float(values[0]), float(values[0])
    rng = np.random.default_rng(0)
    found = bootstrap((values,), np.mean, n_resamples=2000, method="percentile", rng=rng)
    return float(found.confidence_interval.low), float(found.confidence_interval.high)
