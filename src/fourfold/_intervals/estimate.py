"""A value with its interval, and the settings that intervals are made with."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Self, TypeAlias

import numpy as np

from fourfold._intervals.student import critical_value
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic
from fourfold._options import Options
from fourfold._support.json_values import JsonObject


@dataclass(frozen=True)
class Estimate:
    """A metric with its confidence interval.

    Attributes:
        value: The metric, or NaN if it is undefined.
        low: The interval's lower end. It is never above the value or below the metric's range.
            It is NaN if there is no interval.
        high: The interval's upper end.
        method: How the interval was made, such as "wilson" or "bootstrap".
        undefined_resamples: In how many resamples the metric was undefined; those are left out.
        undefined: Why the metric has no value, if it has none.

    Examples:
        >>> import fourfold as ff
        >>> estimate = ff.interval(ff.Counts(tp=8, fp=3, fn=2, tn=7), "recall")
        >>> estimate.value, round(estimate.low, 2), round(estimate.high, 2), estimate.method
        (0.8, 0.49, 0.94, 'wilson')
    """

    value: float
    low: float
    high: float
    method: str
    undefined_resamples: int = 0
    undefined: str | None = field(default=None, repr=False)


Values: TypeAlias = Mapping[Statistic, float]
Estimates: TypeAlias = dict[Statistic, Estimate]
Ends: TypeAlias = tuple[float | Array, float | Array] | Array
"""The lower end of an interval, and the upper."""


def bounded(
    value: float, ends: Ends, within: tuple[float, float], method: str, undefined: int = 0
) -> Estimate:
    """An estimate whose interval holds its value and keeps within a range."""
    low, high = map(float, ends)
    if math.isnan(value):
        return Estimate(value, value, value, method, undefined)
    if math.isnan(low) or math.isnan(high):
        low, high = within
    low, high = min(max(low, within[0]), value), max(min(high, within[1]), value)
    return Estimate(value, float(low), float(high), method, undefined)


def widest(first: Estimate, second: Estimate) -> Estimate:
    """The outer ends of two intervals, for where neither method can be trusted alone."""
    low, high = min(first.low, second.low), max(first.high, second.high)
    return replace(first, low=low, high=high, method=f"{first.method}-{second.method}")


def combined(
    value: float, shares: Array, own: Array, ends: tuple[Array, Array], worst: float
) -> Estimate:
    """The interval of a weighted mean of shares, from each one's own (Zou and Donner's MOVER)."""
    own = np.nan_to_num(own, nan=worst)
    gaps = own - np.nan_to_num(ends[0]), np.nan_to_num(ends[1], nan=1) - own
    below, above = (float(np.linalg.norm(shares / shares.sum() * gap)) for gap in gaps)
    return bounded(value, (value - below, value + above), (0, 1), "mover")


def without_interval(value: float) -> Estimate:
    """A value by itself."""
    return Estimate(value, math.nan, math.nan, "none")


def undefined_because(reason: str, method: str = "none") -> Estimate:
    """The estimate of a metric that has no value."""
    return Estimate(math.nan, math.nan, math.nan, method, undefined=reason)


def has_interval(estimate: Estimate) -> bool:
    """Whether an estimate has its two ends."""
    return not math.isnan(estimate.low)


def estimate_json(estimate: Estimate) -> JsonObject:
    """An estimate as the JSON report holds it."""
    if estimate.undefined is not None:
        return {"value": None, "undefined": estimate.undefined}
    found: JsonObject = {"value": estimate.value}
    if has_interval(estimate):
        found.update(low=estimate.low, high=estimate.high, method=estimate.method)
    if estimate.undefined_resamples:
        found["undefined_resamples"] = estimate.undefined_resamples
    return found


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How intervals are made."""

    method: str | None = None
    """None picks the usual one for each metric."""
    level: float = 0.95
    seed: int = 0
    resamples: int | None = None
    """None is 1,000, or fewer for a very large table."""

    @classmethod
    def of(cls, options: Options) -> Self:
        """The settings that some options ask for."""
        return cls(
            method=options.interval,
            level=options.level,
            seed=options.seed,
            resamples=options.resamples,
        )

    @property
    def tail(self) -> float:
        """The chance left outside each end."""
        return (1 - self.level) / 2

    @property
    def z(self) -> float:
        """How many standard errors lie between the middle and an end."""
        return NormalDist().inv_cdf(1 - self.tail)

    def student(self, degrees_of_freedom: float) -> float:
        """What takes the place of `z` when a spread is known from only a few values."""
        return critical_value(degrees_of_freedom, self.tail)

    def among(self, count: int) -> Self:
        """The settings at which so many intervals or tests all hold, by Bonferroni's correction."""
        return replace(self, level=1 - (1 - self.level) / max(count, 1))

    @property
    def binomial_method(self) -> str:
        """The name of the method that a proportion gets."""
        return "exact" if self.method == "exact" else "wilson"


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction of some p-values for their number. An unknown one stays unknown."""
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    raised = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(raised), 1)
    return list(map(float, adjusted))
