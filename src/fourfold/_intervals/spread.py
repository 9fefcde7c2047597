"""The delta method's interval, from the variance that the sampling design gives a statistic."""

import math

from fourfold._data.variance import Variance
from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._intervals.proportions import as_proportion_of, ends_within
from fourfold._support.records import record

FEWEST_DEGREES_OF_FREEDOM = 4
_ROUNDING_ERROR = 1e-9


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
        """The variance's degrees of freedom, limited by the deciding cases.

        They are at least four, unless the whole sample has fewer.
        """
        limited = min(self.variance.degrees_of_freedom, self.deciding_cases - 1)
        of_whole_sample = max(math.ceil(self.variance.independent_size - _ROUNDING_ERROR) - 1, 1)
        return min(max(limited, FEWEST_DEGREES_OF_FREEDOM), of_whole_sample)

    def half_width(self, settings: Settings) -> float:
        """Half the width of the symmetric interval."""
        return self.variance.standard_error * settings.student(self.degrees_of_freedom)

    def estimate(self, value: float, within: tuple[float, float], settings: Settings) -> Estimate:
        """An interval that is symmetric on a log or logit scale, so stays inside the range.

        A value that has no variance, or lies at an end of its range `within`, gets the interval of
        a proportion of all the cases.
        """
        lowest, highest = within
        half_width = self.half_width(settings)
        if math.isinf(lowest):
            if not half_width:
                return bounded(value, within, within, self.method)
        elif half_width <= 1e-12 * (value - lowest) or not lowest < value < highest:
            return as_proportion_of(self.variance.independent_size, value, within, settings)
        return bounded(value, ends_within(value, half_width, within), within, self.method)
