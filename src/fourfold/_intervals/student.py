"""Student's t. Every report needs it, and importing SciPy would take a fifth of a short run."""

import math
from statistics import NormalDist

import numpy as np

_SERIES_TERMS = np.arange(1200)


def critical_value(degrees_of_freedom: float, tail: float) -> float:
    """The value that Student's t exceeds with the probability `tail`."""
    is_series_accurate = tail >= 1e-3 and 4 <= degrees_of_freedom < math.inf
    if not is_series_accurate:
        from scipy.special import stdtrit

        return float(stdtrit(degrees_of_freedom, 1 - tail))
    t = NormalDist().inv_cdf(1 - tail)
    exponent = (degrees_of_freedom + 1) / 2
    term_ratios = (exponent + _SERIES_TERMS) / (1.5 + _SERIES_TERMS)
    log_peak = _log_density_at_zero(degrees_of_freedom)
    for _ in range(30):  # Newton's method, which rises steadily from the normal value
        density = math.exp(log_peak - exponent * math.log1p(t * t / degrees_of_freedom))
        # The chance between 0 and t is t times the density times a hypergeometric series.
        argument = t * t / (degrees_of_freedom + t * t)
        series = 1 + float(np.cumprod(term_ratios * argument).sum())
        step = (0.5 - tail) / density - t * series
        t += step
        if abs(step) <= 1e-8 * t:  # the error left is about the square of that
            break
    return t


def _log_density_at_zero(degrees_of_freedom: float) -> float:
    """The logarithm of the density of Student's t at 0."""
    if degrees_of_freedom > 300:  # a difference of two large log-gammas would lose its digits
        of_normal = -math.log(2 * math.pi) / 2
        return of_normal - 1 / (4 * degrees_of_freedom) + 1 / (24 * degrees_of_freedom**3)
    log_gammas = math.lgamma((degrees_of_freedom + 1) / 2) - math.lgamma(degrees_of_freedom / 2)
    return log_gammas - math.log(degrees_of_freedom * math.pi) / 2
