"""A value with its interval, and the settings that intervals are made with."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from fourfold._analysis.prevalence import read_prevalence
from fourfold._columns.numbers import read_number
from fourfold._wording import option, quoted
from fourfold.errors import InputError


@dataclass(frozen=True)
class Estimate:
    """A metric with its confidence interval. All three are NaN if the metric is undefined.

    Attributes:
        value: The metric.
        low: The interval's lower end. It is never above the value or below the metric's range.
        high: Its upper end.
        method: How it was made, such as "wilson" or "bootstrap".
        undefined_resamples: In how many resamples the metric was undefined; those are left out.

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


def bounded(
    value: float, ends: Any, within: tuple[float, float], method: str, undefined: int = 0
) -> Estimate:
    """An estimate whose interval holds its value and keeps within a range."""
    low, high = map(float, ends)
    if math.isnan(value):
        return Estimate(value, value, value, method, undefined)
    if math.isnan(low) or math.isnan(high):
        low, high = within
    low, high = min(max(low, within[0]), value), max(min(high, within[1]), value)
    return Estimate(value, float(low), float(high), method, undefined)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How intervals are made."""

    method: str | None = None
    """None picks the usual one for each metric."""
    level: float = 0.95
    seed: int = 0
    resamples: int | None = None
    """None is 1,000, or fewer for a very large table."""
    prevalence: float | None = None

    @classmethod
    def read(
        cls,
        method: str | None,
        seed: Any,
        resamples: Any,
        prevalence: Any = None,
        level: Any = 0.95,
    ) -> Self:
        """Settings from users' options."""
        level = read_number(level, "level")
        if not 0 < level < 1 - 1e-12:
            raise InputError(f"level= is {level}. Give a share between 0 and 1, such as 0.95.")
        return cls(
            method=method,
            level=level,
            seed=_whole(seed, "seed", 0, 2**128),
            resamples=None if resamples is None else _whole(resamples, "resamples", 10, 10**7),
            prevalence=read_prevalence(prevalence),
        )

    @property
    def tail(self) -> float:
        """The chance left outside each end."""
        return (1 - self.level) / 2

    @property
    def z(self) -> float:
        """How many standard errors lie between the middle and an end."""
        return NormalDist().inv_cdf(1 - self.tail)


def _whole(value: Any, name: str, low: int, high: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | np.integer)
        or not low <= value <= high
    ):
        limit = f" to {high:,}" if high < 2**64 else " up"
        raise InputError(
            f"{option(name)} is {quoted(value)}. Give a whole number from {low}{limit}."
        )
    return int(value)
