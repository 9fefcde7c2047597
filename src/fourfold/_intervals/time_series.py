"""Tests along time, which hold a difference against how much the days differ anyway.

Each follows a test among the cases, which knows the sampling design, and raises its p-value by as
much as the statistic is seen to wander. A set of days is a mask along the timeline.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import field
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.proportion import Proportion
from fourfold._data.timeline import Timeline
from fourfold._intervals.two_proportions import Trials
from fourfold._intervals.wandering import Stretches, Wandering
from fourfold._kernels import Array
from fourfold._support.records import record

_FEWEST_STRETCHES = 3
_STRETCHES_OF_FEW_CASES = 10
_STRETCHES_OF_MANY_CASES = 100
_OUTCOMES_FOR_A_RATE = 2
"""How many of the rarer outcome a stretch should have, on average, to give a proportion."""
_CASES_FOR_A_METRIC = 5
"""How many cases of a class a stretch should have, on average, to give any other statistic."""
_DISTINCT_CHANGES = 5
"""Steps on nearby days are so alike that trying all is like about so many separate tests."""
_CLEAR_CHANGE = 0.001
"""The p-value at which a step or a trend is no part of the wandering that periods are judged by."""
_OUTLYING = 0.002
"""The one-sided p-value at which a period is no part of that wandering either."""
_FAR_OUTLYING = 1e-6
_MOST_PERIODS_REFITTED = 30
"""Among more periods, leaving out one that does not stand out hardly changes the wandering."""


@record()
class TimeSeries:
    """A statistic of some cases, which can be measured on any set of their days."""

    amounts: Array
    squares: Array
    """Each day's sum of the weights of the cases, and of their squares."""
    measure: Callable[[Array], float]
    """The statistic on a set of days."""
    to_scale: Callable[[float], float]
    """Puts a value of the statistic on the scale on which the days' effects add."""
    variance_of_one_case: float
    """On that scale, the sampling variance of a value times its effective number of cases."""
    most_stretches: float
    """How many stretches of days the cases are enough for."""

    @classmethod
    def of_proportion(cls, trials: Trials, timeline: Timeline, rows: Array) -> Self:
        """A proportion among the rows at some positions, on the scale of log odds.

        A few hits and misses are added to each stretch, so that its log odds are nearly normal.
        """
        rows = rows[trials.is_trial[rows]]
        amounts, squares = timeline.daily_weights(rows, trials.design.weights)
        hits, _ = timeline.daily_weights(rows[trials.is_hit[rows]], trials.design.weights)

        def rate_on(days: Array) -> float:
            """The proportion on a set of days, or NaN if they have no case."""
            total = float(amounts[days].sum())
            return min(float(hits[days].sum()) / total, 1) if total else math.nan

        size = max(_effective_size(amounts, squares), 1)
        rate = (float(np.nan_to_num(rate_on(amounts > 0))) * size + 0.5) / (size + 1)
        filled = size * min(rate, 1 - rate) / _OUTCOMES_FOR_A_RATE
        added = _OUTCOMES_FOR_A_RATE * min(_stretch_count(filled), timeline.day_count) / size

        def log_odds(share: float) -> float:
            """The log odds of a proportion, with the added hits and misses."""
            return math.log((share + added) / (1 - share + added))

        slope = 1 / (rate + added) + 1 / (1 - rate + added)
        return cls(amounts, squares, rate_on, log_odds, rate * (1 - rate) * slope**2, filled)

    @classmethod
    def of_statistic(
        cls,
        value_in: Callable[[Array], float],
        standard_error: float,
        cases: Cases,
        timeline: Timeline,
        rows: Array,
    ) -> Self:
        """Any statistic of the rows at some positions, which has this standard error in them all.

        `value_in` gives the statistic in any rows.
        """
        weights = cases.design.weights
        amounts, squares = timeline.daily_weights(rows, weights)
        size = _effective_size(amounts, squares)
        if cases.classes.positive is None:
            share_of_class = 1 / len(cases.classes.labels)
        else:
            prevalence = np.average(cases.is_positive[rows], weights=weights.amounts[rows])
            share_of_class = min(prevalence, 1 - prevalence)

        def value_on(days: Array) -> float:
            """The statistic on a set of days."""
            return value_in(timeline.rows_on(days, rows))

        filled = size * share_of_class / _CASES_FOR_A_METRIC
        return cls(amounts, squares, value_on, float, standard_error**2 * size, filled)

    def p_of_change(self, later: Array, p_ignoring_days: float, splits: int = 1) -> float:
        """The two-sided p-value of a lasting change, from the other days to the `later` ones.

        The wandering is measured about the step or the trend that fits best, wherever that is.
        The p-value is corrected for that search, or for the `splits` that were tried if more.
        """
        stretches = self._stretches(np.ones_like(later))
        if stretches is None:
            return 1
        wandering = Wandering.fit(stretches, stretches.likeliest_change())
        tail = self.tail_against_other_days(wandering, later, p_ignoring_days / 2)
        return min(2 * tail * max(splits, _DISTINCT_CHANGES), 1)

    def tail_against_other_days(
        self,
        wandering: Wandering,
        days: Array,
        tail_ignoring_days: float = 0,
        rest: Proportion | None = None,
    ) -> float:
        """The one-sided p-value of the difference between some days and the others.

        `rest` takes the place of the other days' cases, if the days are held against more cases.
        """
        if rest is None:
            other_value = self.measure(~days)
            other_size = self._size(~days)
        else:
            other_value = rest.rate
            other_size = rest.size
        if not (self._size(days) and other_size):
            return 1
        difference = self.to_scale(self.measure(days)) - self.to_scale(other_value)
        variance = self.variance_of_one_case * (1 / self._size(days) + 1 / other_size)
        day_weights = self._day_shares(days) - self._day_shares(~days)
        return wandering.tail(difference, variance, day_weights, tail_ignoring_days)

    def tail_against_zero(self, wandering: Wandering, days: Array) -> float:
        """The one-sided p-value of the statistic on some days, for a difference between models."""
        variance = self.variance_of_one_case / self._size(days)
        value = self.to_scale(self.measure(days))
        return wandering.tail(value, variance, self._day_shares(days))

    def usual_wandering(self, days: Array) -> Wandering | None:
        """The wandering on some days, apart from any clear step or trend. None for too few days."""
        stretches = self._stretches(days)
        if stretches is None:
            return None
        change = stretches.likeliest_change()
        about_change = Wandering.fit(stretches, change)
        contrast = change / stretches.variances
        tail = about_change.tail(
            difference=float(contrast @ stretches.values),
            variance=float(contrast**2 @ stretches.variances),
            day_weights=contrast @ stretches.day_shares,
        )
        return about_change if 2 * tail <= _CLEAR_CHANGE else Wandering.fit(stretches)

    def distances_from_median(self, periods: Sequence[Array]) -> Array:
        """How many sampling standard errors each period lies from the median one, or 0 if none."""
        sizes = np.array([self._size(days) for days in periods])
        values = np.full(len(periods), math.nan)
        for place in np.flatnonzero(sizes).tolist():
            values[place] = self.to_scale(self.measure(periods[place]))
        is_defined = np.isfinite(values)
        if not (is_defined.any() and self.variance_of_one_case > 0):
            return np.zeros(len(periods))
        distances = np.abs(values - np.median(values[is_defined]))
        precisions = sizes / self.variance_of_one_case
        return np.asarray(np.where(is_defined, distances, 0) * np.sqrt(precisions))

    def _stretches(self, days: Array) -> Stretches | None:
        """The statistic in stretches of some days, or None if too few of those have a value."""
        places = np.flatnonzero(days & (self.amounts > 0))
        length = max(math.ceil(len(places) / _stretch_count(self.most_stretches)), 1)
        stretches = np.zeros((math.ceil(len(places) / length), len(days)), bool)
        stretches[np.arange(len(places)) // length, places] = True
        values = np.array([self.to_scale(self.measure(stretch)) for stretch in stretches])
        sizes = np.array([self._size(stretch) for stretch in stretches])
        is_usable = np.isfinite(values) & (sizes > 0)
        if is_usable.sum() < _FEWEST_STRETCHES or not 0 < self.variance_of_one_case < math.inf:
            return None
        return Stretches(
            values=values[is_usable],
            variances=self.variance_of_one_case / sizes[is_usable],
            day_shares=np.array([self._day_shares(stretch) for stretch in stretches[is_usable]]),
        )

    def _size(self, days: Array) -> float:
        """The effective number of cases on some days."""
        return _effective_size(self.amounts[days], self.squares[days])

    def _day_shares(self, days: Array) -> Array:
        """Each day's share of the cases on some days. All are 0 if those have no case."""
        amounts = self.amounts * days
        return np.asarray(amounts / (amounts.sum() or 1))


@record()
class Periods:
    """A time series cut into periods, each of which is judged by how the other days wander."""

    series: TimeSeries
    periods: Sequence[Array]
    """The days of each period."""
    _fits: dict[bytes, Wandering | None] = field(default_factory=dict, init=False)

    def tail_against_rest(
        self, days: Array, rest: Proportion | None, tail_ignoring_days: float
    ) -> float:
        """The one-sided p-value of one period against the `rest`, or else the other days."""
        wandering = self._wandering_beside(days)
        if wandering is None:
            return 1
        return self.series.tail_against_other_days(wandering, days, tail_ignoring_days, rest)

    def tail_against_zero(self, days: Array) -> float:
        """The one-sided p-value of a difference between two models in one period."""
        wandering = self._wandering_beside(days)
        if wandering is None:
            return 1
        return self.series.tail_against_zero(wandering, days)

    def _wandering_beside(self, days: Array) -> Wandering | None:
        """The wandering that a period is judged by: that of the other days, without outliers.

        A period that has most of the days is judged by its own.
        """
        has_cases = self.series.amounts > 0
        if 2 * np.count_nonzero(days & has_cases) > np.count_nonzero(has_cases):
            return self._wandering_without(~days)
        if len(self.periods) > _MOST_PERIODS_REFITTED:
            return self._wandering_without(self._outlying_days)
        return self._wandering_without(self._outlying_days | days)

    @cached_property
    def _outlying_days(self) -> Array:
        """The days of the periods that stand out together, and so would hide each other.

        A quarter of the periods may do so, or just under half if they stand out very far.
        """
        nearly_half = self._standing_out((len(self.periods) - 1) // 2, _FAR_OUTLYING)
        return np.asarray(nearly_half | self._standing_out(len(self.periods) // 4, _OUTLYING))

    def _standing_out(self, most: int, alpha: float) -> Array:
        """The days of at most so many periods, each of which stands out at a one-sided `alpha`.

        The most extreme are set aside, and those that do not then stand out are put back, until
        all that remain do. Compare Rosner (1983), "Percentage points for a generalized ESD
        many-outlier procedure", Technometrics.
        """
        from scipy.special import ndtri

        distances = self.series.distances_from_median(self.periods)
        most_extreme = np.argsort(-distances, kind="stable")[:most]
        outliers = [self.periods[i] for i in most_extreme if distances[i] > -ndtri(alpha)]
        while outliers:
            outlying_days: Array = np.logical_or.reduce(outliers)
            wandering = self._wandering_without(outlying_days)
            if wandering is None:
                break
            tails = [self.series.tail_against_other_days(wandering, days) for days in outliers]
            if max(tails) <= alpha:
                return outlying_days
            outliers = [days for days, tail in zip(outliers, tails, strict=True) if tail <= alpha]
        return np.zeros(len(self.series.amounts), bool)

    def _wandering_without(self, days: Array) -> Wandering | None:
        """The usual wandering on all but some days. Each is fitted only once."""
        key = days.tobytes()
        if key not in self._fits:
            self._fits[key] = self.series.usual_wandering(~days)
        return self._fits[key]


def _stretch_count(filled: float) -> int:
    """At most how many stretches the days are pooled into, if the cases fill so many."""
    return int(min(max(filled, _STRETCHES_OF_FEW_CASES), _STRETCHES_OF_MANY_CASES))


def _effective_size(amounts: Array, squares: Array) -> float:
    """Kish's effective sample size, from sums of weights and of their squares."""
    sum_of_squares = float(squares.sum())
    return float(amounts.sum()) ** 2 / sum_of_squares if sum_of_squares else 0
