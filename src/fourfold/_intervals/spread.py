"""From how far the cases move a statistic to its standard error and its interval."""

import math
from abc import ABC, abstractmethod

import numpy as np

from fourfold._intervals.estimate import Estimate, Settings, bounded
from fourfold._intervals.proportions import as_share_of
from fourfold._support.records import record

_LEAST_FREEDOM = 4


class Spread(ABC):
    """What the delta method needs to know of the cases' moves."""

    size: float
    """How many independent cases the rows are worth, at the most."""
    deciding: float
    """How many of them the statistic hangs on, if those are fewer."""

    @property
    def method(self) -> str:
        """Its name in a report."""
        return "delta"

    @property
    @abstractmethod
    def sum_of_squares(self) -> float:
        """That of the moves."""

    @property
    @abstractmethod
    def effective_cases(self) -> float:
        """How many equal moves would make up that sum as steadily."""

    @property
    def error(self) -> float:
        """The statistic's standard error."""
        return math.sqrt(self.sum_of_squares * self.size / (self.size - 1)) if self.size >= 2 else 0

    @property
    def freedom(self) -> float:
        """The degrees of freedom of that error. They are few if a few cases make up most of it."""
        return max(min(self.effective_cases, self.deciding - 1, self.size - 1), _LEAST_FREEDOM)

    def half_width(self, settings: Settings) -> float:
        """Half the width of a symmetric interval."""
        return self.error * settings.student(min(self.freedom, max(math.ceil(self.size) - 1, 1)))

    def estimate(self, value: float, within: tuple[float, float], settings: Settings) -> Estimate:
        """An interval that is symmetric on a log or logit scale, so leans away from the ends.

        Where no case moves the value, it counts as a share of all the cases.
        """
        low, high = within
        above, span, reach = value - low, high - low, self.half_width(settings)
        if math.isinf(low):
            return bounded(
                value, (value - reach, value + reach) if reach else within, within, self.method
            )
        if reach <= 1e-12 * above or not 0 < above < span:
            return as_share_of(self.size, value, within, settings)
        room = 1 - above / span
        factor = np.exp(np.array([-1, 1]) * min(reach / (above * room), 300))
        ends = low + above * factor / (room + above * factor / span)
        return bounded(value, ends, within, self.method)


@record()
class Moments(Spread):
    """The sums of the second and fourth powers of unweighted cases' influence."""

    second: float
    fourth: float
    size: float
    deciding: float = math.inf

    @property
    def sum_of_squares(self) -> float:
        """That of the moves."""
        return self.second / self.size**2

    @property
    def effective_cases(self) -> float:
        """How many equal moves would make up that sum as steadily."""
        return self.second**2 / self.fourth if self.fourth else 1
