"""How sure a count makes us of a share."""

from math import sqrt
from statistics import NormalDist


def wilson(right: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval, for a share of independent trials.

    >>> [round(end, 3) for end in wilson(200, 200)]
    [0.981, 1.0]
    """
    z = NormalDist().inv_cdf(0.975)
    middle, spread = right + z * z / 2, z * sqrt(right * (total - right) / total + z * z / 4)
    low, high = (middle - spread) / (total + z * z), (middle + spread) / (total + z * z)
    return (0.0 if right == 0 else low), (1.0 if right == total else high)
