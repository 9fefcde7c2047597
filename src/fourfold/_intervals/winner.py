"""The interval of the model that did best, which luck flatters: the winner's curse.

Only the end on the bad side moves. It is that of an interval at a stricter level, at which the
best of so many equal models lies beyond it as seldom as one model lies beyond its own.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from fourfold._intervals.estimate import Estimate, Settings, has_interval, implied_standard_error
from fourfold._intervals.many_models import Pair
from fourfold._intervals.proportions import ends_within
from fourfold._kernels import Array
from fourfold._metrics.entry import Metric

_DRAWS = 50_000


def level_for_best(
    estimates: Sequence[Estimate], pairs: Mapping[tuple[int, int], Pair], settings: Settings
) -> float:
    """The level for the bad end of the best model's interval, given the models that could be best.

    `pairs` has their differences, by their places in `estimates`. The worst case is that they are
    all equal. The winner's error is then the largest of their correlated errors, and the bad end
    lies at that one's quantile. The better of two models needs no allowance: its plain interval
    misses more often on one side, and as much less often on the other.
    """
    if len(estimates) <= 2:
        return settings.level
    eigenvalues, eigenvectors = np.linalg.eigh(_correlations(estimates, pairs, settings))
    root = eigenvectors * np.sqrt(eigenvalues.clip(0)) @ eigenvectors.T
    root /= np.linalg.norm(root, axis=1, keepdims=True)
    errors = root @ np.random.default_rng(settings.seed).standard_normal((len(root), _DRAWS))
    critical_value = float(np.quantile(errors.max(axis=0), 1 - settings.tail))
    return max(2 * NormalDist().cdf(critical_value) - 1, settings.level)


def _correlations(
    estimates: Sequence[Estimate], pairs: Mapping[tuple[int, int], Pair], settings: Settings
) -> Array:
    """The correlations of the models' errors, from the widths of their own and paired intervals.

    Those intervals already allow for how the cases were drawn. A correlation that they do not
    tell, or that is negative, counts as 0.
    """
    correlations = np.eye(len(estimates))
    for (a, b), pair in pairs.items():
        of_a = implied_standard_error(estimates[a], settings)
        of_b = implied_standard_error(estimates[b], settings)
        of_difference = implied_standard_error(
            pair.difference.change, replace(settings, level=pair.level)
        )
        covariance = (of_a**2 + of_b**2 - of_difference**2) / 2
        if 0 < covariance < math.inf and of_a and of_b:
            correlations[a, b] = correlations[b, a] = min(covariance / (of_a * of_b), 1)
    return correlations


def with_bad_end_of(
    stricter: Estimate, plain: Estimate, metric: Metric, ratio_of_z: float
) -> Estimate:
    """A plain estimate, with the end on its bad side taken from one at a stricter level.

    `ratio_of_z` is the stricter level's normal critical value over the plain one's. If the metric
    has no good direction, both ends are taken.
    """
    if not (has_interval(plain) and has_interval(stricter)):
        return plain
    skewed_low, skewed_high = _ends_in_log_odds(plain, ratio_of_z, metric.range)
    low = plain.low if metric.better == "lower" else min(plain.low, stricter.low, skewed_low)
    high = plain.high if metric.better == "higher" else max(plain.high, stricter.high, skewed_high)
    return replace(plain, low=low, high=high, method=f"{plain.method}-selected")


def _ends_in_log_odds(
    estimate: Estimate, factor: float, within: tuple[float, float]
) -> tuple[float, float]:
    """The ends at `factor` times an interval's shorter half-width, in log odds if it has bounds.

    Luck that lifts a value towards its bound also shrinks its standard error, so a symmetric
    interval such as DeLong's falls short far out in its tail. One that is skewed already does not.
    """
    lowest, highest = within
    if math.isinf(highest - lowest) or not lowest < estimate.value < highest:
        return estimate.low, estimate.high
    half_width = factor * min(estimate.value - estimate.low, estimate.high - estimate.value)
    low, high = ends_within(estimate.value, half_width, within)
    return float(low), float(high)
