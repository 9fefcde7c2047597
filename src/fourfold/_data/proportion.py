"""A proportion among some rows, with the sums from which its sampling variance follows.

Weights enter as effective sample sizes. Groups divide those by a design effect: how many times
larger the variance is by group than it would be by case. Kish (1965), Survey Sampling.
"""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from fourfold._data.variance import corrected_for_leverage, effective_count
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.statistic import count_metric
from fourfold._support.records import record
from fourfold._tables.label_counts import LabelCounts

_ROUNDING_ERROR = 1e-9


@record()
class Proportion:
    """The hits among some cases. `SamplingDesign.proportion` makes one."""

    sums: Array
    """Three rows: the cases' weight, the hits' weight and the sum of the squared weights.

    There is a column for each group, or a single column if the cases are independent.
    """
    cells: Array | None
    """With weights, the 2 × 2 table that says what an unseen hit or miss may weigh.

    Its rows are the cases, their weight and their squared weight. Its columns are the misses and
    the hits among the cases that are no trials, and then among the trials.
    """
    is_grouped: bool

    def __add__(self, other: Self) -> Self:
        cells = None if self.cells is None else self.cells + other.cells
        return replace(self, sums=self.sums + other.sums, cells=cells)

    def without(self, part: Self) -> Self | None:
        """The proportion among the cases outside a part of these, by subtraction.

        It is None if the part holds so much of the weight that subtracting may lose digits.
        """
        remainder = self.sums - part.sums
        loses_weight, _, loses_squares = remainder.sum(1) < self.sums.sum(1) / 4
        if loses_weight or loses_squares:
            return None
        cells = None if self.cells is None else _less(self.cells, part.cells)
        return replace(self, sums=_less(self.sums, part.sums), cells=cells)

    @cached_property
    def amount(self) -> float:
        """The total weight of the cases."""
        return float(self.sums[0].sum())

    @cached_property
    def rate(self) -> float:
        """The hits' share of the weight, or NaN without cases."""
        return min(float(self.sums[1].sum()) / self.amount, 1) if self.amount else math.nan

    @cached_property
    def size(self) -> float:
        """The effective sample size, which allows for the weights but not for the groups."""
        if self.cells is None:
            return self.amount
        if not self.sums[2].any():  # there is no case, or their weights vanish beside the others'
            return 0
        cases, amounts, squares = (
            CountArrays(tn=row[0], fp=row[1], fn=row[2], tp=row[3]) for row in self.cells
        )
        counts = LabelCounts(amounts, squares, cases, unit=1, is_weighted=True)
        return float(np.nan_to_num(counts.effective_trials(count_metric("recall"))))

    @cached_property
    def group_count(self) -> int:
        """How many groups have a case in the proportion."""
        return int(np.count_nonzero(self.sums[0]))

    @property
    def group_shares(self) -> Array:
        """Each group's share of the weight."""
        return np.asarray(self.sums[0] / self.amount)

    @property
    def group_influence(self) -> Array:
        """Each group's influence on the proportion, for a cluster-robust variance.

        It is centred on these cases' own rate, so that a bad slice does not inflate its variance.
        """
        excess = (self.sums[1] - self.rate * self.sums[0]) / self.amount
        return corrected_for_leverage(excess, self.group_shares)

    @property
    def intracluster_correlation(self) -> float | None:
        """The correlation between two cases of one group, or None if these cases cannot tell it.

        It solves Kish's formula, design effect = 1 + (mean group size - 1) * correlation.
        """
        others_in_group = float(self.sums[0] @ self.sums[0] / self.sums[2].sum()) - 1
        has_both_outcomes = _ROUNDING_ERROR < self.rate < 1 - _ROUNDING_ERROR
        if self.group_count < 2 or others_in_group < _ROUNDING_ERROR or not has_both_outcomes:
            return None
        influence = self.group_influence
        design_effect = float(influence @ influence) * self.size / (self.rate * (1 - self.rate))
        return min(max((design_effect - 1) / others_in_group, 0), 1)


def _less(whole: Array, part: Array | None) -> Array:
    """Sums less those of a part of their cases, with 0 for what is only rounding error."""
    remainder = whole - part
    return np.where(remainder > _ROUNDING_ERROR * whole, remainder, 0)


@record()
class DesignEffect:
    """How many times larger a proportion's variance is than if its cases were independent."""

    observed: float
    """The cluster-robust variance of the log odds, over their variance for independent cases."""
    if_alike: float
    """The design effect if all the cases of a group were alike, which needs no estimating."""
    group_count: int
    """How many groups have a case in the proportion."""
    information: float
    """n p (1 - p), which says how well `observed` is estimated. It is 0 with only one outcome."""

    @classmethod
    def from_group_shares(cls, hits: Array, misses: Array, sizes: tuple[float, float]) -> Self:
        """The design effect from each group's share of the hits' weight, and of the misses'.

        `sizes` are the effective numbers of hits and of misses. If either is 0, nothing shows how
        alike the cases of a group are, and the observed effect comes out as `if_alike`.
        """
        influence = hits - misses
        independent_variance = sum(1 / size for size in sizes if size)
        group_sizes = sizes[0] * hits + sizes[1] * misses
        return cls(
            observed=float(np.square(influence).sum()) / independent_variance,
            if_alike=float(np.square(group_sizes).sum()) / sum(sizes),
            group_count=int(np.count_nonzero(group_sizes)),
            information=sizes[0] * sizes[1] / sum(sizes),
        )

    def at_correlation(self, correlation: float) -> float:
        """The design effect at some intraclass correlation. Kish (1965), Survey Sampling."""
        return 1 + correlation * (self.if_alike - 1)


def pooled_correlation(effects: Collection[DesignEffect]) -> float:
    """The intraclass correlation that several proportions share, from 0 to 1.

    Each proportion counts by its information.
    """
    excess = sum(effect.information * (effect.observed - 1) for effect in effects)
    excess_if_alike = sum(effect.information * (effect.if_alike - 1) for effect in effects)
    if excess_if_alike < _ROUNDING_ERROR:
        return 0
    return min(max(excess / excess_if_alike, 0), 1)


@record()
class ProportionDifference:
    """The variance of the difference between proportions of disjoint cases. A group may span both.

    `first` is the one in question, such as a slice, and `second` what it is held against.
    """

    first: Proportion
    second: Proportion

    @property
    def degrees_of_freedom(self) -> float | None:
        """One less than the smaller effective number of groups. None for independent cases."""
        if not self.first.is_grouped:
            return None
        return min(effective_count(part.group_shares) for part in (self.first, self.second)) - 1

    @cached_property
    def cluster_robust_variance(self) -> float:
        """The variance of the difference, from each group's influence on it."""
        influence = self.first.group_influence - self.second.group_influence
        return float(influence @ influence)

    @cached_property
    def effective_sizes(self) -> Array:
        """How many independent, equal cases each of the two proportions is worth.

        The design effect is the larger of the one observed and the one that the intracluster
        correlation implies. Rao and Scott (1992), "A simple method for the analysis of clustered
        binary data", Biometrics.
        """
        sizes = np.array([self.first.size, self.second.size])
        if not self.first.is_grouped:
            return sizes
        design_effect = max(self._observed_effect(sizes), self._implied_effect(sizes), 1)
        return np.asarray(sizes / design_effect)

    def _observed_effect(self, sizes: Array) -> float:
        """The design effect as the cluster-robust variance over the binomial one at these sizes."""
        rates = np.array([self.first.rate, self.second.rate])
        binomial_variance = float((rates * (1 - rates) / sizes).sum())
        if binomial_variance > _ROUNDING_ERROR / sizes.sum():
            return self.cluster_robust_variance / binomial_variance
        return 1

    def _implied_effect(self, sizes: Array) -> float:
        """The design effect that follows from the intracluster correlation and the group sizes."""
        correlation = self.first.intracluster_correlation
        if correlation is None:
            # A part that is always right or always wrong hides how alike its cases are.
            correlation = 1
        else:
            correlation = max(correlation, self.second.intracluster_correlation or 0)
        contrast = self.first.group_shares - self.second.group_shares
        return 1 - correlation + correlation * float(contrast @ contrast / (1 / sizes).sum())
