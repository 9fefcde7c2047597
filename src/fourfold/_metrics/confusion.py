"""Metrics of a whole confusion matrix, computed from its non-zero cells."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.sums import against_rest, running_sum
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.records import record


@record()
class SparseConfusion:
    """The non-zero cells of a confusion matrix: each one's row, column and total weight."""

    size: int
    """The number of classes, which is also the index of the column of invalid predictions."""
    true: Array
    pred: Array
    amounts: Array
    """The total weight of each cell's cases. A second axis holds resamples."""
    counts_every_label: ClassVar[bool] = False
    """Whether a micro average includes the classes that occur nowhere."""

    def with_amounts(self, amounts: Array) -> Self:
        """A matrix with the same non-zero cells and other weights, such as those of resamples."""
        return replace(self, amounts=amounts)

    @property
    def invalid(self) -> float:
        """The total weight of the cases whose prediction is not one of the classes."""
        amount: float = self.by_category.fp[-1].item()
        return amount

    @cached_property
    def by_category(self) -> CountArrays:
        """The one-against-rest counts of each class and, last, of the invalid predictions."""
        tp, fp, fn, tn = against_rest(self.true, self.pred, self.amounts, self.size + 1)
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)

    @cached_property
    def by_class(self) -> CountArrays:
        """The one-against-rest counts of each class."""
        counts = self.by_category
        return CountArrays(
            tp=counts.tp[:-1], fp=counts.fp[:-1], fn=counts.fn[:-1], tn=counts.tn[:-1]
        )

    @cached_property
    def overflow_safe_counts(self) -> CountArrays:
        """The counts of `by_category` in a form whose products cannot overflow.

        A single matrix of integers gives Python integers. Any other gives scaled floats.
        """
        if self.amounts.dtype.kind == "i" and self.amounts.ndim == 1:
            return self.by_category.map(lambda cell: cell.astype(object))
        return self.by_category.scaled()


def ratio(top: Any, bottom: Any) -> Array:
    """`top / bottom` for numbers or arrays, with NaN wherever `bottom` is zero."""
    if isinstance(top, int) and isinstance(bottom, int):
        return np.asarray(top / bottom if bottom else math.nan)
    is_array_over_scalar = np.ndim(bottom) == 0 and np.ndim(top) > 0
    if is_array_over_scalar and bottom != 0 and top.dtype != object:
        return np.asarray(np.divide(top, bottom), np.float64)
    quotient = np.full(np.broadcast(top, bottom).shape, np.nan)
    np.divide(top, bottom, out=quotient, where=np.not_equal(bottom, 0))
    return quotient


def accuracy(confusion: SparseConfusion) -> Array:
    """The proportion of cases on the diagonal of the matrix."""
    correct = confusion.by_class.tp.sum(0)
    wrong = confusion.by_class.fn.sum(0)
    return ratio(correct, correct + wrong)


def error_rate(confusion: SparseConfusion) -> Array:
    """The proportion of cases off the diagonal of the matrix."""
    correct = confusion.by_class.tp.sum(0)
    wrong = confusion.by_class.fn.sum(0)
    return ratio(wrong, correct + wrong)


def baseline_accuracy(confusion: SparseConfusion) -> Array:
    """The no-information rate: the proportion of cases in the commonest true class."""
    support = confusion.by_class.tp + confusion.by_class.fn
    return ratio(support.max(0), support.sum(0))


def balanced_accuracy(confusion: SparseConfusion) -> Array:
    """The mean recall of the classes that occur in the truth."""
    counts = confusion.by_class
    recall = ratio(counts.tp, counts.tp + counts.fn)
    return ratio(np.nansum(recall, axis=0), (~np.isnan(recall)).sum(0))


def mcc(confusion: SparseConfusion) -> Array:
    """The Matthews correlation coefficient for any number of classes.

    It is written as sums over the classes, which do not lose precision by cancellation. Gorodkin
    (2004), "Comparing two K-category assignments by a K-category correlation coefficient",
    Computational Biology and Chemistry.
    """
    counts = confusion.overflow_safe_counts
    covariance = (counts.tp * counts.tn - counts.fp * counts.fn).sum(0)
    predicted_variance = ((counts.tp + counts.fp) * (counts.tn + counts.fn)).sum(0)
    true_variance = ((counts.tp + counts.fn) * (counts.tn + counts.fp)).sum(0)
    squared = ratio(covariance * covariance, predicted_variance * true_variance)
    sign = np.where(covariance < 0, -1, 1)
    return np.asarray(sign * np.sqrt(np.minimum(squared, 1)))


def kappa(confusion: SparseConfusion) -> Array:
    """Cohen's kappa: the agreement beyond chance, over the most that there could be.

    Cohen (1960), "A coefficient of agreement for nominal scales", Educational and Psychological
    Measurement.
    """
    counts = confusion.overflow_safe_counts
    agreement_beyond_chance = (counts.tp * counts.tn - counts.fp * counts.fn).sum(0)
    disagreement_by_chance = ((counts.tp + counts.fn) * (counts.tn + counts.fn)).sum(0)
    return ratio(agreement_beyond_chance, disagreement_by_chance)


def ordinal_kappa(confusion: SparseConfusion, power: int) -> Array:
    """Weighted kappa, in which an error weighs its distance in classes to the `power` 1 or 2.

    It is NaN if a prediction is invalid, since that has no distance. Cohen (1968), "Weighted
    kappa", Psychological Bulletin.
    """
    counts = confusion.by_class
    total = confusion.amounts.sum(0)
    true = ratio(counts.tp + counts.fn, total)
    predicted = ratio(counts.tp + counts.fp, total)
    expected_below = (true * _distance_to_lower_classes(predicted, power)).sum(0)
    expected_above = (true * _distance_to_lower_classes(predicted[::-1], power)[::-1]).sum(0)
    distances = np.abs(confusion.true - confusion.pred).astype(np.float64) ** power
    observed = distances @ ratio(confusion.amounts, total)
    has_invalid = confusion.by_category.fp[-1] > 0
    return np.where(has_invalid, np.nan, 1 - ratio(observed, expected_below + expected_above))


def _distance_to_lower_classes(proportions: Array, power: int) -> Array:
    """For each class i, the sum over j < i of `proportions[j] * (i - j) ** power`.

    `power` is 1 or 2. Cumulative sums make the time linear in the number of classes.
    """
    proportion_below = running_sum(np.nan_to_num(proportions))[:-1]
    linear = np.cumsum(proportion_below, axis=0)
    if power == 1:
        return linear
    return np.cumsum(2 * linear - proportion_below, axis=0)
