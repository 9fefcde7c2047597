"""Count true against predicted classes once, so that every option is answered from the counts."""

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
    ClassColumn,
    check_length,
    positions_in,
    read_labels_option,
    read_target,
    read_weights,
)
from fourfold.compat._options import is_sparse
from fourfold.errors import InputError


@dataclass(frozen=True)
class ClassPairCounts:
    """The count of each (true, predicted) pair of classes, for input with one class a row.

    A pair that occurs is kept even if its rows have a total weight of 0.
    """

    classes: list[Any]
    cells: SparseConfusion
    dtype: np.dtype[Any]
    """The type that decides whether a class is written as 1, 1.0 or True."""
    weighted: bool

    @classmethod
    def from_columns(cls, truth: ClassColumn, pred: ClassColumn, weights: Array | None) -> Self:
        """Count each pair of a true and a predicted class."""
        # Rows are counted even beside their weights, so that a cell that weighs nothing is kept.
        summands = [None] if weights is None else [None, weights]
        (rows, columns), totals = sum_pairs(truth.column.data, pred.column.data, summands)
        true = truth.column.decode(rows)
        predicted = pred.column.decode(columns)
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

    def class_names(self) -> list[str]:
        """Each class as text, written as scikit-learn's report writes it."""
        if isinstance(self.classes[0], str):
            return self.classes
        return [str(label) for label in np.array(self.classes, self.dtype)]

    def correct_and_total(self) -> tuple[float, float]:
        """The total weight of the correctly predicted rows, and that of all rows."""
        amounts = self.cells.amounts
        is_correct = self.cells.true == self.cells.pred
        return float(amounts[is_correct].sum()), float(amounts.sum())

    def by_label(self, labels: list[Any] | None) -> CountArrays:
        """The one-vs-rest counts of each of `labels`, which need not occur, or of each class."""
        counts = self.cells.by_category  # its last entry is a class that occurs nowhere
        if labels is None:
            counts = counts[:-1]
        else:
            keys: list[Any] = self.classes
            if labels and isinstance(labels[0], str) != isinstance(keys[0], str):
                # scikit-learn matches numbers with text by how they are written.
                keys = self.class_names()
                labels = list(map(str, labels))
            counts = counts[positions_in(keys, labels)]
        # With no row correct, scikit-learn's counts are floats, and its report prints them so.
        if self.weighted or not (self.cells.true == self.cells.pred).any():
            return counts.map(lambda cell: cell.astype(np.float64))
        return counts

    def by_row(self, labels: list[Any] | None) -> NoReturn:
        """Refuse to count each row, which only multilabel input allows."""
        raise InputError(
            "Counts for each sample need multilabel input. For one class a row, use accuracy."
        )

    def restricted_to(self, labels: list[Any]) -> SparseConfusion:
        """The confusion matrix of `labels` in their order, without rows that involve any other."""
        new_positions = positions_in(labels, self.classes)
        true = new_positions[self.cells.true]
        pred = new_positions[self.cells.pred]
        if true.max() < 0:
            raise InputError(
                f"labels= names no class of the truth. The classes are {listing(self.classes)}."
            )
        kept = (true >= 0) & (pred >= 0)
        return SparseConfusion(len(labels), true[kept], pred[kept], self.cells.amounts[kept])


@dataclass(frozen=True)
class IndicatorMatrices:
    """Multilabel truth and predictions, with a column a label. Both are dense, or both sparse."""

    truth: Any
    pred: Any
    weights: Array | None

    def class_names(self) -> list[str]:
        """Each label as text, which is the number of its column."""
        return [str(column) for column in range(self.truth.shape[1])]

    def correct_and_total(self) -> tuple[float, float]:
        """The total weight of the rows that have every label correct, and that of all rows."""
        is_correct = self.errors_per_row() == 0
        if self.weights is None:
            return float(is_correct.sum()), float(len(is_correct))
        return float(self.weights[is_correct].sum()), float(self.weights.sum())

    def errors_per_row(self) -> Array:
        """How many labels are wrong in each row."""
        return np.asarray((self.truth != self.pred).sum(axis=1))

    def by_label(self, labels: list[Any] | None) -> CountArrays:
        """The four counts of each column that `labels` names, or of every column."""
        masks = self._outcome_masks(labels)
        if self.weights is None:
            return _four_counts([mask.sum(axis=0) for mask in masks], self.truth.shape[0])
        # scikit-learn's weighted counts are floats unless no label is ever true or predicted.
        has_any_label = any(mask.sum() for mask in masks)
        weights = self.weights.astype(np.float64) if has_any_label else self.weights
        return _four_counts([weights @ mask for mask in masks], weights.sum())

    def by_row(self, labels: list[Any] | None) -> CountArrays:
        """The four counts of each row over the columns in `labels`, times the row's weight."""
        masks = self._outcome_masks(labels)
        counts = _four_counts([mask.sum(axis=1) for mask in masks], masks[0].shape[1])
        return counts if self.weights is None else counts.map(lambda cell: cell * self.weights)

    def _outcome_masks(self, labels: list[Any] | None) -> list[Any]:
        """Boolean matrices of the true positives, false positives and false negatives.

        They have only the columns that `labels` names, unless that is None.
        """
        truth = self.truth != 0
        pred = self.pred != 0
        if labels is not None:
            n_columns = truth.shape[1]
            unknown = [label for label in labels if label not in range(n_columns)]
            if unknown:
                raise InputError(
                    f"labels= has {listing(unknown)}, but multilabel input has columns 0 to "
                    f"{n_columns - 1}. Name labels by their column."
                )
            columns = np.array(labels, np.intp)
            truth = truth[:, columns]
            pred = pred[:, columns]
        return [truth * pred, pred > truth, truth > pred]


def count_predictions(
    y_true: Any,
    y_pred: Any,
    sample_weight: Any,
    names: tuple[str, str] = ("y_true", "y_pred"),
    *,
    may_overflow: bool = False,
) -> ClassPairCounts | IndicatorMatrices:
    """Read and check the truth and the predictions, as pair counts or as indicator matrices.

    `names` are the two arguments' names, for messages. `may_overflow` goes to `read_weights`.
    """
    truth_name, pred_name = names
    truth = read_target(y_true, truth_name)
    pred = read_target(y_pred, pred_name)
    check_length(pred.shape[0], pred_name, truth.shape[0])
    weights = read_weights(sample_weight, truth.shape[0], may_overflow=may_overflow)
    if truth.shape != pred.shape:
        raise InputError(
            f"{truth_name} has shape {truth.shape} but {pred_name} has {pred.shape}. "
            "Give one class a row in both, or the same indicator columns in both."
        )
    if isinstance(truth, ClassColumn):
        return ClassPairCounts.from_columns(truth, pred, weights)
    if is_sparse(truth) != is_sparse(pred):
        from scipy.sparse import csr_array

        truth = csr_array(truth)
        pred = csr_array(pred)
    return IndicatorMatrices(truth, pred, weights)


def count_confusion(
    y_true: Any,
    y_pred: Any,
    sample_weight: Any,
    labels: ArrayLike | None = None,
    names: tuple[str, str] = ("y_true", "y_pred"),
    *,
    may_overflow: bool = False,
) -> SparseConfusion:
    """The confusion matrix of `labels`, or of all classes, with a warning if it is one cell."""
    counted = count_predictions(y_true, y_pred, sample_weight, names, may_overflow=may_overflow)
    if isinstance(counted, IndicatorMatrices):
        raise InputError("This metric has no multilabel form. Give one class a row.")
    cells = counted.cells if labels is None else counted.restricted_to(read_labels_option(labels))
    if cells.size == 1:
        warn("There is only one class, so the confusion matrix is a single cell.")
    return cells


def _four_counts(sums: list[Any], total: Any) -> CountArrays:
    """The four counts, from `sums`, which holds tp, fp and fn, and the `total` of all four."""
    tp, fp, fn = map(np.asarray, sums)
    return CountArrays(tp=tp, fp=fp, fn=fn, tn=total - tp - fp - fn)
