"""The delta method's interval, from the variance that the sampling design gives a statistic."""

import math

import numpy as np

from fourfold._data.variance import Variance
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._intervals.proportions import as_proportion_of
from fourfold._support.records import record

_FEWEST_DEGREES_OF_FREEDOM = 4
_LARGEST_EXPONENT = 300


@record()
class Spread:
    """How a statistic varies from sample to sample, and the Student's t interval that follows."""

    variance: Variance
    deciding_cases: float = math.inf
    """How many cases the statistic depends on, if those are fewer than all: a rare class, say."""

    @property
    def method(self) -> str:
        """The name of the method in a report."""
        return "group-delta" if self.variance.is_cluster_robust else "delta"

    @property
    def degrees_of_freedom(self) -> float:
        """The variance's degrees of freedom, limited by the deciding cases, but at least four."""
        limited = min(self.variance.degrees_of_freedom, self.deciding_cases - 1)
        return max(limited, _FEWEST_DEGREES_OF_FREEDOM)

    def half_width(self, settings: Settings) -> float:
        """Half the width of the symmetric interval."""
        of_whole_sample = max(math.ceil(self.variance.independent_size) - 1, 1)
        critical_value = settings.student(min(self.degrees_of_freedom, of_whole_sample))
        return self.variance.standard_error * critical_value

    def estimate(self, value: float, within: tuple[float, float], settings: Settings) -> Estimate:
        """An interval that is symmetric on a log or logit scale, so stays inside the range.

        A value that has no variance, or lies at an end of its range `within`, gets the interval of
        a proportion of all the cases.
        """
        lowest, highest = within
        half_width = self.half_width(settings)
        if math.isinf(lowest):
            ends = (value - half_width, value + half_width) if half_width else within
            return bounded(value, ends, within, self.method)
        height = value - lowest
        span = highest - lowest
        if half_width <= 1e-12 * height or not 0 < height < span:
            return as_proportion_of(self.variance.independent_size, value, within, settings)
        share_above = 1 - height / span  # which is 1 without an upper limit, giving the log scale
        logit_half_width = min(half_width / (height * share_above), _LARGEST_EXPONENT)
        odds_ratios = np.exp(np.array([-1, 1]) * logit_half_width)
        heights = height * odds_ratios / (share_above + height * odds_ratios / span)
        return bounded(value, lowest + heights, within, self.method)
