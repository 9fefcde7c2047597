"""The sampling variance of a statistic, by linearisation, and its degrees of freedom."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fourfold._columns.weights import Weights
from fourfold._kernels import Array
from fourfold._support.records import record

_NORMAL_KURTOSIS = 3


@record()
class Variance:
    """A variance that is a sum of squares, with a term for each independent case or group."""

    sum_of_squares: float
    """The sum of the squared contributions of the cases, or of the groups, to the statistic."""
    independent_size: float
    """At most how many independent, equal cases the sample is worth."""
    count_effective_terms: Callable[[], float]
    """Works out `effective_terms`, which takes more passes over the rows and is not always used."""
    is_cluster_robust: bool = False
    """Whether the terms are those of groups, which `corrected_for_leverage` has corrected."""

    @classmethod
    def from_moments(cls, second: float, fourth: float, size: float) -> Self:
        """The variance for a simple random sample of `size` cases.

        `second` and `fourth` are the sums of those powers of the cases' influence.
        """
        return cls(second / size**2, size, lambda: second**2 / fourth if fourth else 1)

    @classmethod
    def from_groups(cls, contributions: Array) -> Self:
        """The variance from what each of some equal groups adds to the error, by the jackknife."""
        count = len(contributions)
        count_terms = partial(effective_terms, contributions, Weights(count))
        return cls(
            float(np.square(contributions).sum()), count, count_terms, is_cluster_robust=True
        )

    def with_normal_degrees_of_freedom(self) -> Self:
        """The variance with Satterthwaite's degrees of freedom for normal terms, 3 (Σc²)² / Σc⁴.

        `effective_terms` is cautious: for n normal contributions it is about n / 3, and not n.
        That caution is not needed where the jackknife itself overstates a variance.
        """
        return replace(self, count_effective_terms=lambda: _NORMAL_KURTOSIS * self.effective_terms)

    @property
    def standard_error(self) -> float:
        """The root of the variance. It is 0, for unknown, if `independent_size` is under 2."""
        if self.independent_size < 2:
            return 0
        if self.is_cluster_robust:
            return math.sqrt(self.sum_of_squares)
        bessel_correction = self.independent_size / (self.independent_size - 1)
        return math.sqrt(self.sum_of_squares * bessel_correction)

    @cached_property
    def effective_terms(self) -> float:
        """How many equal terms would make the sum of squares as stable: (Σc²)² / Σc⁴."""
        return self.count_effective_terms() if self.sum_of_squares else 1

    @property
    def degrees_of_freedom(self) -> float:
        """The degrees of freedom of the variance. They are few if a few terms make up most of it.

        Satterthwaite (1946), "An approximate distribution of estimates of variance components".
        """
        return min(self.effective_terms, self.independent_size - 1)


def effective_count(amounts: Array) -> float:
    """How many equal units some of unequal weight are worth: (Σw)² / Σw², and 1 if there are none.

    Kish (1965), Survey Sampling.
    """
    largest = amounts.max(initial=0)
    if not largest:
        return 1
    relative = amounts / largest
    return float(relative.sum() ** 2 / np.square(relative).sum())


def corrected_for_leverage(contributions: Array, group_shares: Array) -> Array:
    """The groups' contributions to a sampling error, as the delete-a-group jackknife finds them.

    A large group pulls the estimate towards itself, which hides its own deviation. Dividing by one
    less its share of the weight undoes that. For equal groups, this is Bessel's correction.
    MacKinnon, Nielsen and Webb (2023), "Fast and reliable jackknife and bootstrap methods for
    cluster-robust inference", Journal of Applied Econometrics.
    """
    groups = np.count_nonzero(group_shares)
    of_others = np.where(group_shares < 1, 1 - group_shares, 1)
    return np.asarray(contributions / of_others * math.sqrt((groups - 1) / groups))


def cautious_design_effect(observed: ArrayLike, if_alike: ArrayLike, terms: ArrayLike) -> Array:
    """An observed design effect, clipped to between 1 and `if_alike`, and shrunk towards that.

    `if_alike` is the effect at an intraclass correlation of 1. It gets the weight 1 / (terms + 1)
    on a log scale, since a variance of few effective `terms` shows little of the effect.
    """
    within_limits = np.minimum(np.maximum(observed, 1), if_alike)
    return np.asarray(within_limits * (if_alike / within_limits) ** (1 / np.add(terms, 1)))


def effective_terms(influence: Array, weights: Weights) -> float:
    """(Σc²)² / Σc⁴, where c is an independent case's influence times its weight.

    Merged rows keep only the number, sum and sum of squares of their weights. So that every route
    agrees, the weights' fourth powers are always those of a gamma distribution with these three.
    """
    squares = np.square(influence / np.abs(influence).max())
    if weights.are_all_ones:
        return float(squares.sum() ** 2 / np.square(squares).sum())
    fourth_powers = np.square(squares)
    squared_shares = np.square(weights.root_sum_squares / weights.total)
    # These are moments of the weights, with each case counted by the fourth power of its influence.
    zeroth = float((fourth_powers * weights.counts).sum())
    first = float((fourth_powers * (weights.amounts / weights.total)).sum())
    second = float((fourth_powers * squared_shares).sum())
    if not second:
        return 1
    # In a gamma distribution, the ratio of each moment to the one before grows by equal steps.
    ratio = second / first
    step = max(ratio - first / zeroth, 0)
    sum_of_squares = float((squares * squared_shares).sum())
    return sum_of_squares / second * (sum_of_squares / (ratio + step)) / (ratio + 2 * step)
