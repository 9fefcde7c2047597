"""Exact upper tail probabilities of the binomial and the hypergeometric distributions."""

import math

import numpy as np

from fourfold._kernels import Array

_MOST_TOSSES_WITHOUT_SCIPY = 60_000


def binomial_tail(hits: float, misses: float, share: float) -> float:
    """The chance of at least `hits` hits in `hits + misses` trials, each of chance `share`."""
    from scipy.special import betainc

    return float(betainc(hits, misses + 1, share)) if hits > 0 else 1.0


def fisher_tail(hits: float, others_hits: float, size: float, others: float) -> float:
    """The one-sided p-value of Fisher's (1935) exact test that a part has too many of the hits.

    The part has `hits` among `size` cases, and the remainder `others_hits` among `others`. The
    p-value is given as 1 for a part that has no more than its share.
    """
    from scipy.special import gammaln

    def log_choose(n: float, k: Array | float) -> Array:
        """The logarithm of the binomial coefficient."""
        return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))

    all_hits = hits + others_hits
    if hits * (size + others) <= all_hits * size:
        return 1.0
    # Terms further out than this are too small to matter.
    last = min(size, all_hits, hits + 12 * math.sqrt(min(size, all_hits)) + 12, hits + 1e6)
    hits_in_part = np.arange(hits, last + 1)
    log_ways = log_choose(size, hits_in_part) + log_choose(others, all_hits - hits_in_part)
    return min(float(np.exp(log_ways - log_choose(size + others, all_hits)).sum()), 1)


def tail_of_fair_coin(hits: int, misses: int) -> float:
    """The chance of at least `hits` heads in `hits + misses` fair tosses, for hits >= misses."""
    tosses = hits + misses
    if tosses > _MOST_TOSSES_WITHOUT_SCIPY:
        return binomial_tail(hits, misses, 0.5)
    # Each further hit is less likely by a simple factor, which spares a short run SciPy's import.
    further_hits = np.arange(misses)
    relative_chances = np.cumprod((misses - further_hits) / (hits + 1 + further_hits))
    return float(math.comb(tosses, hits) / (1 << tosses) * (1 + relative_chances.sum()))
