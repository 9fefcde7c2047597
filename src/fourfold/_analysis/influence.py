"""Intervals from how much each case moves a metric, for those that are means or nearly so."""

import math
from dataclasses import dataclass

import numpy as np

from fourfold._analysis import binomial
from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._analysis.resampling import student
from fourfold._columns.mass import Mass, effective_size
from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_numbers


@dataclass(frozen=True)
class Sample:
    """Rows with their mass, and their groups if they have any."""

    mass: Mass
    group: Array | None = None

    @property
    def size(self) -> float:
        """How many independent cases it is worth, at the most."""
        size = effective_size(self.mass)
        return size if self.group is None else min(size, len(encode_numbers(self.group)[1]))

    def mean(self, values: Array) -> float:
        """The mean of one value a row."""
        return float((self.mass.amounts * values).sum() / self.mass.total)

    def error(self, influence: Array) -> float:
        """The standard error of a metric that one case of a row moves by `influence / cases`."""
        if (size := self.size) < 2:
            return 0
        moves: Array
        if self.group is None:
            moves = influence * (self.mass.norms / self.mass.total)
        else:
            moves = np.bincount(self.group, influence * (self.mass.amounts / self.mass.total))
        return math.sqrt(np.square(moves).sum() * size / (size - 1))

    def estimate(
        self,
        value: float,
        influence: Array,
        high: float,
        settings: Settings,
        *,
        cases: float | None = None,
    ) -> Estimate:
        """A metric from 0 to `high`. Where no case moves it, it counts as a share of `cases`.

        The interval is symmetric on a log or logit scale, so it leans away from the range's ends.
        """
        method = "delta" if self.group is None else "group-delta"
        if not math.isfinite(value):
            return bounded(value, (0, high), (0, high), method)
        error = self.error(influence)
        if error <= 1e-12 * value or not 0 < value < high:
            if math.isinf(high):
                return bounded(value, (0, high), (0, high), "none")
            low, up = binomial.proportion(value / high, cases or self.size, settings)
            return bounded(value, (high * low, high * up), (0, high), binomial.name(settings))
        room = 1 - value / high
        z = settings.z if self.group is None else student(math.ceil(self.size) - 1, settings)
        factor = np.exp(np.array([-1, 1]) * min(z * error / (value * room), 300))
        return bounded(value, value * factor / (room + value * factor / high), (0, high), method)

    def mean_estimate(self, values: Array, high: float, settings: Settings) -> Estimate:
        """The mean of one value a row. A share of independent cases gets a binomial interval."""
        value = self.mean(values)
        if values.dtype == bool and self.group is None:
            ends = binomial.proportion(value, self.size, settings)
            return bounded(value, ends, (0, 1), binomial.name(settings))
        return self.estimate(
            value, values - value if math.isfinite(value) else values, high, settings
        )
