"""The chance of a count as high as one that was seen, exactly."""

import math

import numpy as np

from fourfold._kernels import Array

_MOST_TOSSES = 60_000


def binomial_tail(hits: float, misses: float, share: float) -> float:
    """The chance of at least this many hits, if each case is one with the chance `share`."""
    from scipy.special import betainc

    return float(betainc(hits, misses + 1, share)) if hits > 0 else 1.0


def fisher_tail(hits: float, others_hits: float, size: float, others: float) -> float:
    """The chance that a part of this size holds at least this many of all the hits.

    It is given as 1 for a part that has no more than its share.
    """
    from scipy.special import gammaln

    def log_ways(n: float, k: Array | float) -> Array:
        return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

    total = hits + others_hits
    if hits * (size + others) <= total * size:
        return 1.0
    # Terms further out than this are too small to matter.
    last = min(size, total, hits + 12 * math.sqrt(min(size, total)) + 12, hits + 1e6)
    held = np.arange(hits, last + 1)
    logs = log_ways(size, held) + log_ways(others, total - held) - log_ways(size + others, total)
    return min(float(np.exp(logs).sum()), 1)


def tail_of_fair_coin(hits: int, misses: int) -> float:
    """The chance of at least this many hits at even odds, if they are no fewer than the misses."""
    if (tosses := hits + misses) > _MOST_TOSSES:
        return binomial_tail(hits, misses, 0.5)
    # Each further hit is less likely by a simple factor, which spares a short run SciPy's import.
    more = np.arange(misses)
    factors = np.cumprod((misses - more) / (hits + 1 + more))
    return float(math.comb(tosses, hits) / (1 << tosses) * (1 + factors.sum()))
