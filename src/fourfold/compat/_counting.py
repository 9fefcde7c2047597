"""Count the rows once. Whatever the options ask is then answered from the counts."""

from dataclasses import dataclass
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from fourfold._kernels import Array
from fourfold._kernels.pairs import sum_pairs
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.wording import listing
from fourfold.compat._alerts import warn
from fourfold.compat._inputs import (
    Target,
    check_length,
    positions_in,
    read_listed,
    read_target,
    read_weights,
)
from fourfold.compat._options import is_sparse
from fourfold.errors import InputError


@dataclass(frozen=True)
class Pairs:
    """One class a row, as the cells of a matrix. A cell whose rows weigh nothing is kept."""

    classes: list[Any]
    cells: SparseConfusion
    dtype: np.dtype[Any]
    """The type in which the classes are named."""
    weighted: bool

    @classmethod
    def of(cls, truth: Target, pred: Target, weights: Array | None) -> Self:
        """Count each pair of a true and a predicted class."""
        # Rows are counted even beside their weights, so that a cell that weighs nothing is kept.
        summands = [None] if weights is None else [None, weights]
        (rows, columns), totals = sum_pairs(truth.column.data, pred.column.data, summands)
        true, predicted = truth.column.decode(rows), pred.column.decode(columns)
        if isinstance(true[0], str) != isinstance(predicted[0], str):
            raise InputError(
                f"The labels mix numbers and text, such as {listing([true[0], predicted[0]])}. "
                "Convert them all to one type."
            )
        occurring = set(true)
        classes = sorted(occurring.union(predicted))
        cells = SparseConfusion(
            len(classes), positions_in(classes, true), positions_in(classes, predicted), totals[-1]
        )
        dtype = truth.dtype
        if len(classes) > len(occurring) and dtype != pred.dtype:
            is_text = isinstance(true[0], str)
            dtype = np.dtype(object) if is_text else np.result_type(dtype, pred.dtype)
        return cls(classes, cells, dtype, weights is not None)

    def names(self) -> list[str]:
        """What the classes are called."""
        if isinstance(self.classes[0], str):
            return self.classes
        return [str(label) for label in np.array(self.classes, self.dtype)]

    def right_and_total(self) -> tuple[float, float]:
        """The weight of the rows that are right, and of all."""
        amounts, is_right = self.cells.amounts, self.cells.true == self.cells.pred
        return float(amounts[is_right].sum()), float(amounts.sum())

    def by_label(self, labels: list[Any] | None) -> CountArrays:
        """One-against-rest counts of each label, which need not occur."""
        counts = self.cells.by_category  # its last entry is a class that occurs nowhere
        if labels is None:
            counts = counts[:-1]
        else:
            keys: list[Any] = self.classes
            if labels and isinstance(labels[0], str) != isinstance(keys[0], str):
                # scikit-learn matches numbers with text by how they are written.
                keys, labels = self.names(), list(map(str, labels))
            counts = counts[positions_in(keys, labels)]
        # With no row right, scikit-learn's counts are floats, and its report prints them so.
        if self.weighted or not (self.cells.true == self.cells.pred).any():
            return counts.map(lambda cell: cell.astype(np.float64))
        return counts

    def by_row(self, labels: list[Any] | None) -> NoReturn:
        """Refuse to count each row, which only multilabel input allows."""
        raise InputError(
            "Counts for each sample need multilabel input. For one class a row, use accuracy."
        )

    def among(self, labels: list[Any]) -> SparseConfusion:
        """The matrix of some labels in their order, without the rows that involve any other."""
        moved = positions_in(labels, self.classes)
        true, pred = moved[self.cells.true], moved[self.cells.pred]
        if true.max() < 0:
            raise InputError(
                f"labels= names no class of the truth. The classes are {listing(self.classes)}."
            )
        kept = (true >= 0) & (pred >= 0)
        return SparseConfusion(len(labels), true[kept], pred[kept], self.cells.amounts[kept])


@dataclass(frozen=True)
class Indicators:
    """Any number of labels a row, as two matrices that are both dense or both sparse."""

    truth: Any
    pred: Any
    weights: Array | None

    def names(self) -> list[str]:
        """What the labels are called."""
        return [str(column) for column in range(self.truth.shape[1])]

    def right_and_total(self) -> tuple[float, float]:
        """The weight of the rows that have every label right, and of all."""
        right = self.mistakes() == 0
        if self.weights is None:
            return float(right.sum()), float(len(right))
        return float(self.weights[right].sum()), float(self.weights.sum())

    def mistakes(self) -> Array:
        """How many labels are wrong in each row."""
        return np.asarray((self.truth != self.pred).sum(axis=1))

    def by_label(self, labels: list[Any] | None) -> CountArrays:
        """The counts of each column."""
        marks = self._marks(labels)
        if self.weights is None:
            return _four_counts([mark.sum(axis=0) for mark in marks], self.truth.shape[0])
        # scikit-learn's weighted counts are floats unless nothing at all is marked.
        is_marked = any(mark.sum() for mark in marks)
        weights = self.weights.astype(np.float64) if is_marked else self.weights
        return _four_counts([weights @ mark for mark in marks], weights.sum())

    def by_row(self, labels: list[Any] | None) -> CountArrays:
        """The counts of each row, times its weight."""
        marks = self._marks(labels)
        counts = _four_counts([mark.sum(axis=1) for mark in marks], marks[0].shape[1])
        return counts if self.weights is None else counts.map(lambda cell: cell * self.weights)

    def _marks(self, labels: list[Any] | None) -> list[Any]:
        """Where the hits, the false alarms and the misses are, in the chosen columns."""
        truth, pred = self.truth != 0, self.pred != 0
        if labels is not None:
            width = truth.shape[1]
            if unknown := [label for label in labels if label not in range(width)]:
                raise InputError(
                    f"labels= has {listing(unknown)}, but multilabel input has columns 0 to "
                    f"{width - 1}. Name labels by their column."
                )
            columns = np.array(labels, np.intp)
            truth, pred = truth[:, columns], pred[:, columns]
        return [truth * pred, pred > truth, truth > pred]


def count(
    y_true: Any,
    y_pred: Any,
    sample_weight: Any,
    names: tuple[str, str] = ("y_true", "y_pred"),
    *,
    may_overflow: bool = False,
) -> Pairs | Indicators:
    """Count predictions of one class a row, or of indicator columns."""
    truth, pred = read_target(y_true, names[0]), read_target(y_pred, names[1])
    check_length(pred.shape[0], names[1], truth.shape[0])
    weights = read_weights(sample_weight, truth.shape[0], may_overflow=may_overflow)
    if truth.shape != pred.shape:
        raise InputError(
            f"{names[0]} has shape {truth.shape} but {names[1]} has {pred.shape}. "
            "Give one class a row in both, or the same indicator columns in both."
        )
    if isinstance(truth, Target):
        return Pairs.of(truth, pred, weights)
    if is_sparse(truth) != is_sparse(pred):
        from scipy.sparse import csr_array

        truth, pred = csr_array(truth), csr_array(pred)
    return Indicators(truth, pred, weights)


def count_confusion(
    y_true: Any,
    y_pred: Any,
    sample_weight: Any,
    labels: ArrayLike | None = None,
    names: tuple[str, str] = ("y_true", "y_pred"),
    *,
    may_overflow: bool = False,
) -> SparseConfusion:
    """The confusion matrix of some labels or of all, with a warning if it is a single cell."""
    counted = count(y_true, y_pred, sample_weight, names, may_overflow=may_overflow)
    if isinstance(counted, Indicators):
        raise InputError("This metric has no multilabel form. Give one class a row.")
    cells = counted.cells if labels is None else counted.among(read_listed(labels))
    if cells.size == 1:
        warn("There is only one class, so the confusion matrix is a single cell.")
    return cells


def _four_counts(sums: list[Any], total: Any) -> CountArrays:
    """The four counts, from tp, fp and fn and the total of all four."""
    tp, fp, fn = map(np.asarray, sums)
    return CountArrays(tp=tp, fp=fp, fn=fn, tn=total - tp - fp - fn)
