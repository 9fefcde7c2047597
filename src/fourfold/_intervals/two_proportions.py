"""Tests and intervals for a proportion among some cases against the same among other cases."""

import math
from functools import cached_property

import numpy as np

from fourfold._data.design import SamplingDesign
from fourfold._data.proportion import Proportion, ProportionDifference
from fourfold._intervals.estimate import Estimate, Settings, bounded, without_interval
from fourfold._intervals.proportions import binomial_ends, ratio_of_proportions_ends
from fourfold._intervals.tails import fisher_tail
from fourfold._kernels import Array
from fourfold._support.records import record

_NEXT_TO_NO_CASES = 1e-9


@record()
class Trials:
    """The definition of a proportion: which rows are in its denominator, and which are hits."""

    design: SamplingDesign
    is_trial: Array
    is_hit: Array

    def among(self, rows: Array) -> Proportion:
        """The proportion in the rows at some positions."""
        return self.design.proportion(rows, self.is_trial, self.is_hit)

    def against_rest(self, rows: Array) -> "TwoProportions":
        """The proportion in the rows at some positions, beside that in all the other rows."""
        inside = self.among(rows)
        outside = self.overall.without(inside)
        if outside is None:
            outside = self.among(np.delete(np.arange(len(self.is_hit)), rows))
        return TwoProportions(inside, outside)

    @cached_property
    def overall(self) -> Proportion:
        """The proportion in all the rows."""
        return self.among(np.arange(len(self.is_hit)))


@record()
class TwoProportions:
    """One proportion in two sets of cases. They have no case in common, but may share groups."""

    first: Proportion
    second: Proportion

    @property
    def are_defined(self) -> bool:
        """Whether both proportions have cases."""
        return bool(self.first.size and self.second.size)

    @property
    def p_of_lower(self) -> float:
        """The one-sided p-value for the first proportion being lower, by Fisher's exact test.

        The test is at the effective sample sizes. With groups, a cluster-robust t-test must agree,
        since few groups say little of how groups vary.
        """
        if not (self.are_defined and self.first.rate < self.second.rate):
            return 1
        sizes = self._sampling.effective_sizes
        misses = np.rint((1 - self._rates) * sizes)
        fisher_p = fisher_tail(*misses.tolist(), *np.rint(sizes).tolist())
        degrees_of_freedom = self._sampling.degrees_of_freedom
        if degrees_of_freedom is None:
            return fisher_p
        if degrees_of_freedom < 1:
            return 1
        standard_error = math.sqrt(self._sampling.cluster_robust_variance)
        if not standard_error:
            return fisher_p
        from scipy.special import stdtr

        t = (self.first.rate - self.second.rate) / standard_error
        return max(fisher_p, float(stdtr(degrees_of_freedom, t)))

    @property
    def p_value(self) -> float:
        """The two-sided p-value for the proportions being different."""
        p_of_higher = TwoProportions(self.second, self.first).p_of_lower
        return min(2 * min(self.p_of_lower, p_of_higher), 1)

    def difference(self, settings: Settings) -> Estimate:
        """The first proportion less the second, with Newcombe's hybrid score interval.

        Newcombe (1998), "Interval estimation for the difference between independent proportions:
        comparison of eleven methods", Statistics in Medicine.
        """
        value = self.first.rate - self.second.rate
        if settings.method == "none" or not self.are_defined:
            return without_interval(value)
        low, high = binomial_ends(self._rates, self._t_adjusted_sizes(settings), settings)
        below = self._rates - low
        above = high - self._rates
        ends = value - math.hypot(below[0], above[1]), value + math.hypot(above[0], below[1])
        return bounded(value, ends, (-1, 1), "newcombe")

    def ratio(self, settings: Settings) -> Estimate:
        """The first proportion over the second, with the log interval of Katz et al. (1978)."""
        value = self.first.rate / self.second.rate if self.second.rate else math.nan
        if settings.method == "none" or math.isnan(value):
            return without_interval(value)
        sizes = self._t_adjusted_sizes(settings)
        hits = self._rates * sizes
        ends = ratio_of_proportions_ends(hits, sizes - hits, settings)
        return bounded(value, ends, (0, math.inf), "log")

    @property
    def _rates(self) -> Array:
        """The values of the two proportions."""
        return np.array([self.first.rate, self.second.rate])

    @cached_property
    def _sampling(self) -> ProportionDifference:
        """How the difference between the proportions varies under the sampling design."""
        return ProportionDifference(self.first, self.second)

    def _t_adjusted_sizes(self, settings: Settings) -> Array:
        """Effective sizes at which a normal interval is as wide as Student's t for the groups.

        Korn and Graubard (1998), Survey Methodology.
        """
        degrees_of_freedom = self._sampling.degrees_of_freedom
        if degrees_of_freedom is None:
            return self._sampling.effective_sizes
        if degrees_of_freedom < 1:
            return np.full(2, _NEXT_TO_NO_CASES)
        t_over_z = settings.student(degrees_of_freedom) / settings.z
        return np.asarray(self._sampling.effective_sizes / t_over_z**2)
