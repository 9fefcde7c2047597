"""Student's t. Every report needs it, and importing SciPy would take a fifth of a short run."""

import math
from statistics import NormalDist

import numpy as np

_STEPS = np.arange(1200)


def critical_value(freedom: float, tail: float) -> float:
    """The value that t exceeds with the chance `tail`."""
    if not (tail >= 1e-3 and 4 <= freedom < math.inf):  # where the series is too slow or inexact
        from scipy.special import stdtrit

        return float(stdtrit(freedom, 1 - tail))
    t, half = NormalDist().inv_cdf(1 - tail), (freedom + 1) / 2
    growth = (half + _STEPS) / (1.5 + _STEPS)
    for _ in range(30):  # Newton's method, which rises steadily from the normal value
        density = math.exp(_log_peak(freedom) - half * math.log1p(t * t / freedom))
        # The chance between 0 and t is t times the density times a hypergeometric series.
        series = 1 + float(np.cumprod(growth * (t * t / (freedom + t * t))).sum())
        step = (0.5 - tail) / density - t * series
        t += step
        if abs(step) <= 1e-8 * t:  # the error left is about the square of that
            break
    return t


def _log_peak(freedom: float) -> float:
    """The log of the density at 0."""
    if freedom > 300:  # a difference of two large log-gammas would lose its digits
        return -math.log(2 * math.pi) / 2 - 1 / (4 * freedom) + 1 / (24 * freedom**3)
    gammas = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    return gammas - math.log(freedom * math.pi) / 2
