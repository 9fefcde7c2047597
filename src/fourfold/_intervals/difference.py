"""The difference between two models in a statistic, with its interval and its p-value."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.estimate import Estimate, Settings, bounded, widened_to_cover
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic


@dataclass(frozen=True)
class Difference:
    """A statistic of models a and b, and b - a with its interval and two-sided p-value."""

    a: float
    b: float
    change: Estimate
    p_value: float
    is_p_bound: bool = False
    """Whether no resample fell on the other side, so that the true p-value may be far lower."""

    def is_clear(self, settings: Settings) -> bool:
        """Whether the difference is significant by both its interval and its p-value."""
        excludes_zero = self.change.low > 0 or self.change.high < 0
        return excludes_zero and self.p_value < 1 - settings.level

    def mirrored(self) -> "Difference":
        """The difference with the models swapped."""
        change = self.change
        # Subtracting from 0, unlike negating, never gives -0.0.
        negated = replace(change, value=0 - change.value, low=0 - change.high, high=0 - change.low)
        return replace(self, a=self.b, b=self.a, change=negated)


Differences: TypeAlias = dict[Statistic, Difference]
ValuePairs: TypeAlias = Mapping[Statistic, tuple[float, float]]
"""Each statistic's value for model a, and for model b."""


def less_clear(first: Difference, second: Difference) -> Difference:
    """The outer ends and the larger p-value of two tests, under the name of the first."""
    change = widened_to_cover(first.change, second.change)
    return replace(max(first, second, key=lambda difference: difference.p_value), change=change)


def widened_to(difference: Difference, change: Estimate, settings: Settings) -> Difference:
    """A difference with a wider interval, and a p-value no smaller than that interval implies."""
    towards_zero = change.value - change.low if change.value > 0 else change.high - change.value
    p_value = _normal_p(change.value, towards_zero / settings.z)
    if p_value > difference.p_value:
        return replace(difference, change=change, p_value=p_value, is_p_bound=False)
    return replace(difference, change=change)


def range_of_change(statistic: Statistic) -> tuple[float, float]:
    """The lowest and the highest that a difference in a statistic can be."""
    span = statistic.metric.high - statistic.metric.low
    return -span, span


def untested(statistic: Statistic, pair: tuple[float, float]) -> Difference:
    """The difference between a pair of values, with no p-value and the whole range as interval."""
    within = range_of_change(statistic)
    return Difference(*pair, bounded(pair[1] - pair[0], within, within, "none"), math.nan)


def symmetric(
    statistic: Statistic,
    pair: tuple[float, float],
    half_width: float,
    method: str,
    settings: Settings,
    degrees_of_freedom: float = math.inf,
) -> Difference:
    """The difference between a pair of values, with a symmetric interval and its t-test."""
    change = pair[1] - pair[0]
    ends = change - half_width, change + half_width
    estimate = bounded(change, ends, range_of_change(statistic), method)
    return Difference(*pair, estimate, p_from_ends(*ends, settings, degrees_of_freedom))


def from_draws(
    statistic: Statistic,
    pair: tuple[float, float],
    bootstrap: Bootstrap,
    draws: Array,
    *,
    is_biased: bool = False,
) -> Difference:
    """The difference between a pair of values, with the interval and p-value of its resamples.

    With plain percentiles, p counts the resamples on the other side of 0, and one more: Davison and
    Hinkley (1997), Bootstrap Methods and their Application. Otherwise p follows from the ends.
    """
    change = pair[1] - pair[0]
    if statistic.metric.is_ratio:  # equal ratios may differ by their rounding
        draws = np.where(np.abs(draws) < 1e-15, 0, draws)
    estimate = bootstrap.estimate(change, draws, range_of_change(statistic), is_biased=is_biased)
    if estimate is None:
        return untested(statistic, pair)
    estimate = replace(estimate, method=f"paired-{estimate.method}")
    if bootstrap.is_normal or bootstrap.units.group_count or is_biased:
        low, high = bootstrap.ends(change, draws, is_biased=is_biased)
        # Student's p-value is the larger one in the tail. Near 1 the normal one is, which suits the
        # few values that a difference in a few groups can take.
        by_student = p_from_ends(low, high, bootstrap.settings, bootstrap.degrees_of_freedom)
        by_normal = p_from_ends(low, high, bootstrap.settings)
        return Difference(*pair, estimate, max(by_student, by_normal))
    defined = draws[np.isfinite(draws)]
    at_most_zero = int(np.count_nonzero(defined <= 1e-12))
    at_least_zero = int(np.count_nonzero(defined >= -1e-12))
    on_other_side = min(at_most_zero, at_least_zero)
    p_value = min(2 * (on_other_side + 1) / (len(defined) + 1), 1)
    return Difference(*pair, estimate, p_value, is_p_bound=on_other_side == 0)


def without_variance(
    pair: tuple[float, float], cases: float, settings: Settings, largest: float = 1
) -> Difference:
    """The difference between a pair of values that shows no variance among so many cases.

    Wilson's (1927) upper end for a proportion of 0 says what share of new cases may yet differ.
    Each of those may go either way, by as much as `largest`.
    """
    change = pair[1] - pair[0]
    unseen_share = settings.z**2 / (cases + settings.z**2)
    low = (1 - unseen_share) * change - unseen_share * largest
    high = (1 - unseen_share) * change + unseen_share * largest
    width_towards_zero = change - low if change > 0 else high - change
    estimate = bounded(change, (low, high), (-math.inf, math.inf), "wilson-bound")
    return Difference(*pair, estimate, _normal_p(change, width_towards_zero / settings.z))


def p_from_ends(
    low: float, high: float, settings: Settings, degrees_of_freedom: float = math.inf
) -> float:
    """The two-sided p-value of an estimate that has this Student's t interval, or normal one."""
    centre = (low + high) / 2
    half_width = (high - low) / 2
    if math.isinf(degrees_of_freedom) or not half_width:
        return _normal_p(centre, half_width / settings.z)
    from scipy.special import stdtr

    t = centre / half_width * settings.student(degrees_of_freedom)
    return 2 * float(stdtr(degrees_of_freedom, -abs(t)))


def _normal_p(change: float, standard_error: float) -> float:
    """The two-sided p-value of a z-test that a change is 0."""
    if not standard_error:
        return float(change == 0)
    return math.erfc(abs(change) / standard_error / math.sqrt(2))
