"""The difference between two models in a statistic, with its interval and its p-value."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fourfold._intervals.bootstrap import Bootstrap
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic


@dataclass(frozen=True)
class Difference:
    """A statistic of both models, and b - a with its interval."""

    a: float
    b: float
    change: Estimate
    p_value: float
    is_p_bound: bool = False
    """Whether no resample fell on the other side, so that the true p-value may be far lower."""

    def is_clear(self, settings: Settings, tests: int = 1) -> bool:
        """Whether it is beyond noise, allowing for a number of tests."""
        has_one_sign = self.change.low > 0 or self.change.high < 0
        return has_one_sign and self.p_value * tests < 1 - settings.level

    def mirrored(self) -> "Difference":
        """The difference with the models swapped."""
        c = self.change
        change = replace(c, value=0 - c.value, low=0 - c.high, high=0 - c.low)
        return replace(self, a=self.b, b=self.a, change=change)


def range_of_change(statistic: Statistic) -> tuple[float, float]:
    """How far a statistic can fall and rise."""
    reach = statistic.metric.high - statistic.metric.low
    return -reach, reach


def unknown(statistic: Statistic, pair: tuple[float, float]) -> Difference:
    """A difference of which nothing is known but its value."""
    within = range_of_change(statistic)
    return Difference(*pair, bounded(pair[1] - pair[0], within, within, "none"), math.nan)


def symmetric(
    statistic: Statistic, pair: tuple[float, float], reach: float, method: str, settings: Settings
) -> Difference:
    """A difference with an interval that reaches as far either way."""
    change = pair[1] - pair[0]
    estimate = bounded(change, (change - reach, change + reach), range_of_change(statistic), method)
    return Difference(*pair, estimate, _normal_p(change, reach / settings.z))


def from_draws(
    statistic: Statistic,
    pair: tuple[float, float],
    bootstrap: Bootstrap,
    draws: Array,
    biased: bool,
) -> Difference:
    """A difference with the interval and the p-value of its resamples."""
    change = pair[1] - pair[0]
    estimate = bootstrap.estimate(change, draws, range_of_change(statistic), is_biased=biased)
    if estimate is None:
        return unknown(statistic, pair)
    rarer = None
    if bootstrap.is_normal or bootstrap.units.group_count or biased:
        p_value = p_from_ends(*bootstrap.ends(change, draws, is_biased=biased), bootstrap.settings)
    else:
        defined = draws[np.isfinite(draws)]
        rarer = min(np.count_nonzero(defined <= 1e-12), np.count_nonzero(defined >= -1e-12))
        p_value = min(2 * (int(rarer) + 1) / (len(defined) + 1), 1)
    return Difference(
        *pair, replace(estimate, method=f"paired-{estimate.method}"), p_value, bool(rarer == 0)
    )


def without_spread(
    pair: tuple[float, float], cases: float, settings: Settings, largest: float = 1
) -> Difference:
    """For a difference that never varies: a share of unseen cases may differ by the largest."""
    change, unseen = pair[1] - pair[0], settings.z**2 / (cases + settings.z**2)
    low, high = ((1 - unseen) * change + side * unseen * largest for side in (-1, 1))
    p_value = _normal_p(change, (change - low if change > 0 else high - change) / settings.z)
    return Difference(
        *pair, bounded(change, (low, high), (-math.inf, math.inf), "wilson-bound"), p_value
    )


def p_from_ends(low: float, high: float, settings: Settings) -> float:
    """The p-value of a normal estimate with this interval."""
    return _normal_p((low + high) / 2, (high - low) / 2 / settings.z)


def _normal_p(change: float, error: float) -> float:
    return math.erfc(abs(change) / error / math.sqrt(2)) if error else float(change == 0)
