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
"""The value of each statistic that is to get an interval."""
Estimates: TypeAlias = dict[Statistic, Estimate]
Ends: TypeAlias = tuple[float | Array, float | Array] | Array
"""The lower end of an interval, and the upper."""


def bounded(
    value: float,
    ends: Ends,
    within: tuple[float, float],
    method: str,
    undefined_resamples: int = 0,
) -> Estimate:
    """An estimate whose ends are moved to hold its value and to keep within the metric's range.

    If an end is NaN, the interval is the whole range.
    """
    low, high = map(float, ends)
    if math.isnan(value):
        return Estimate(value, value, value, method, undefined_resamples)
    if math.isnan(low) or math.isnan(high):
        low, high = within
    low = min(max(low, within[0]), value)
    high = max(min(high, within[1]), value)
    return Estimate(value, float(low), float(high), method, undefined_resamples)


def widened_to_cover(estimate: Estimate, other: Estimate) -> Estimate:
    """An estimate with the outer ends of its own interval and another's, under its own name."""
    return replace(widest(estimate, other), method=estimate.method)


def widest(first: Estimate, second: Estimate) -> Estimate:
    """The outer ends of two intervals, for where neither method can be trusted alone."""
    low = min(first.low, second.low)
    high = max(first.high, second.high)
    return replace(first, low=low, high=high, method=f"{first.method}-{second.method}")


def mover_interval(
    value: float, weights: Array, parts: Array, ends: tuple[Array, Array], worst: float
) -> Estimate:
    """The interval of a weighted mean of independent `parts` between 0 and 1, from their `ends`.

    An undefined part counts as `worst`, and may be anything. This is the method of variance
    estimates recovery (MOVER): Zou and Donner (2008), "Construction of confidence limits about
    effect measures: a general approach", Statistics in Medicine.
    """
    parts = np.nan_to_num(parts, nan=worst)
    lows = np.nan_to_num(ends[0])
    highs = np.nan_to_num(ends[1], nan=1)
    shares = weights / weights.sum()
    below = float(np.linalg.norm(shares * (parts - lows)))
    above = float(np.linalg.norm(shares * (highs - parts)))
    return bounded(value, (value - below, value + above), (0, 1), "mover")


def without_interval(value: float) -> Estimate:
    """The estimate of a metric that has a value but no interval."""
    return Estimate(value, math.nan, math.nan, "none")


def undefined_because(reason: str) -> Estimate:
    """The estimate of a metric that has no value."""
    return Estimate(math.nan, math.nan, math.nan, "none", undefined=reason)


def has_interval(estimate: Estimate) -> bool:
    """Whether an estimate has its two ends."""
    return not math.isnan(estimate.low)


def estimate_json(estimate: Estimate) -> JsonObject:
    """An estimate as the JSON report holds it."""
    if estimate.undefined is not None:
        return {"value": None, "undefined": estimate.undefined}
    fields: JsonObject = {"value": estimate.value}
    if has_interval(estimate):
        fields.update(low=estimate.low, high=estimate.high, method=estimate.method)
    if estimate.undefined_resamples:
        fields["undefined_resamples"] = estimate.undefined_resamples
    return fields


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
    def from_options(cls, options: Options) -> Self:
        """The settings that the user's options ask for."""
        return cls(
            method=options.interval,
            level=options.level,
            seed=options.seed,
            resamples=options.resamples,
        )

    @property
    def tail(self) -> float:
        """The probability left outside each end of an interval: half of alpha."""
        return (1 - self.level) / 2

    @property
    def z(self) -> float:
        """The normal critical value: the standard errors from an interval's middle to an end."""
        return NormalDist().inv_cdf(1 - self.tail)

    def student(self, degrees_of_freedom: float) -> float:
        """The critical value of Student's t, which replaces `z` for an estimated variance."""
        return critical_value(degrees_of_freedom, self.tail)

    def among(self, count: int) -> Self:
        """The settings at which so many intervals or tests all hold, by Bonferroni's correction."""
        return replace(self, level=1 - (1 - self.level) / max(count, 1))

    @property
    def binomial_method(self) -> str:
        """The name of the method that a proportion gets."""
        return "exact" if self.method == "exact" else "wilson"


def implied_standard_error(estimate: Estimate, settings: Settings) -> float:
    """The standard error of a normal estimate that has an interval of this width."""
    return (estimate.high - estimate.low) / (2 * settings.z)


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted for their number by Holm's step-down method. A NaN stays NaN.

    Holm (1979), "A simple sequentially rejective multiple test procedure", Scandinavian Journal of
    Statistics.
    """
    order = np.argsort(p_values)
    multiplied = np.take(p_values, order) * np.arange(len(order), 0, -1)
    adjusted = np.empty(len(p_values))
    adjusted[order] = np.minimum(np.maximum.accumulate(multiplied), 1)
    return list(map(float, adjusted))
