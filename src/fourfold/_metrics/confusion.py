"""Metrics of a whole matrix, from its non-zero cells."""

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
    """The non-zero cells of a matrix. A second axis of `amounts` holds resamples."""

    size: int
    """The number of classes, which is also the column of invalid predictions."""
    true: Array
    pred: Array
    amounts: Array
    counts_every_label: ClassVar[bool] = False
    """Whether a micro average includes the classes that occur nowhere."""

    def with_amounts(self, amounts: Array) -> Self:
        """The same cells with other amounts in them."""
        return replace(self, amounts=amounts)

    @property
    def invalid(self) -> float:
        """The amount of predictions that are no class."""
        amount: float = self.by_category.fp[-1].item()
        return amount

    @cached_property
    def by_category(self) -> CountArrays:
        """One-against-rest counts of each class and, last, of the invalid column."""
        tp, fp, fn, tn = against_rest(self.true, self.pred, self.amounts, self.size + 1)
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)

    @cached_property
    def by_class(self) -> CountArrays:
        """One-against-rest counts of each class."""
        c = self.by_category
        return CountArrays(tp=c.tp[:-1], fp=c.fp[:-1], fn=c.fn[:-1], tn=c.tn[:-1])

    @cached_property
    def for_products(self) -> CountArrays:
        """`by_category` in numbers that multiply safely: Python integers, where that is cheap."""
        if self.amounts.dtype.kind == "i" and self.amounts.ndim == 1:
            return self.by_category.map(lambda cell: cell.astype(object))
        return self.by_category.scaled()


def ratio(top: Any, bottom: Any) -> Array:
    """`top / bottom`, or NaN where the bottom is zero."""
    if isinstance(top, int) and isinstance(bottom, int):
        return np.asarray(top / bottom if bottom else math.nan)
    if not np.ndim(bottom) and np.ndim(top) and bottom and top.dtype != object:
        return np.asarray(np.divide(top, bottom), np.float64)
    undefined = np.full(np.broadcast(top, bottom).shape, np.nan)
    return np.divide(top, bottom, out=undefined, where=np.not_equal(bottom, 0))  # type: ignore[no-any-return]


def accuracy(confusion: SparseConfusion) -> Array:
    """The share of cases on the diagonal."""
    c = confusion.by_class
    return ratio(c.tp.sum(0), c.tp.sum(0) + c.fn.sum(0))


def error_rate(confusion: SparseConfusion) -> Array:
    """The share of cases off the diagonal."""
    c = confusion.by_class
    return ratio(c.fn.sum(0), c.tp.sum(0) + c.fn.sum(0))


def baseline_accuracy(confusion: SparseConfusion) -> Array:
    """The share of the commonest true class."""
    support = confusion.by_class.tp + confusion.by_class.fn
    return ratio(support.max(0), support.sum(0))


def balanced_accuracy(confusion: SparseConfusion) -> Array:
    """The mean recall of the classes that occur in the truth."""
    c = confusion.by_class
    recall = ratio(c.tp, c.tp + c.fn)
    return ratio(np.nansum(recall, axis=0), (~np.isnan(recall)).sum(0))


def mcc(confusion: SparseConfusion) -> Array:
    """Gorodkin's correlation, written as sums that do not cancel."""
    c = confusion.for_products
    covariance = (c.tp * c.tn - c.fp * c.fn).sum(0)
    spread = ((c.tp + c.fp) * (c.tn + c.fn)).sum(0) * ((c.tp + c.fn) * (c.tn + c.fp)).sum(0)
    squared = ratio(covariance * covariance, spread)
    return np.asarray(np.where(covariance < 0, -1, 1) * np.sqrt(np.minimum(squared, 1)))


def kappa(confusion: SparseConfusion) -> Array:
    """Agreement beyond chance, over the most there could be."""
    c = confusion.for_products
    return ratio((c.tp * c.tn - c.fp * c.fn).sum(0), ((c.tp + c.fn) * (c.tn + c.fn)).sum(0))


def ordinal_kappa(confusion: SparseConfusion, power: int) -> Array:
    """Kappa with a disagreement counted as its distance in classes, to the power 1 or 2."""
    c = confusion.by_class
    total = confusion.amounts.sum(0)
    true, pred = ratio(c.tp + c.fn, total), ratio(c.tp + c.fp, total)
    chance = (true * _distance_to(pred, power)).sum(0) + (
        true * _distance_to(pred[::-1], power)[::-1]
    ).sum(0)
    distances = np.abs(confusion.true - confusion.pred).astype(np.float64) ** power
    observed = distances @ ratio(confusion.amounts, total)
    has_invalid = confusion.by_category.fp[-1] > 0
    return np.where(has_invalid, np.nan, 1 - ratio(observed, chance))


def _distance_to(shares: Array, power: int) -> Array:
    """For each class i, the sum over j < i of `shares[j] * (i - j) ** power`, in linear time."""
    shares = np.nan_to_num(shares)
    below = running_sum(shares)[:-1]
    linear = np.cumsum(below, axis=0)
    return linear if power == 1 else np.cumsum(2 * linear - below, axis=0)
