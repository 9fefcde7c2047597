"""The storage of a confusion matrix: its non-zero cells, counted from rows or merged."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes, check_class_count, infer_classes
from fourfold._columns.padding import MARKS, check_not_padded
from fourfold._columns.rows import AllIgnoredError, MissingCounts, Rows
from fourfold._columns.weights import Weights, power_of_two_near
from fourfold._kernels import Array
from fourfold._kernels.pairs import sum_pairs
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.label_sets import Indicators, SetConfusion, has_class, has_label
from fourfold._support.records import record
from fourfold._tables.label_counts import LabelCounts

ZERO_AND_ONE = Classes((0, 1))
NONE_MISSING = MissingCounts()


@record()
class ConfusionTable:
    """The non-zero cells of a confusion matrix with their weights, sorted by row and then column.

    `true` and `pred` hold each cell's indexes among the classes. The column after the last class
    holds the invalid predictions.
    """

    classes: Classes
    true: Array
    pred: Array
    weights: Weights
    missing: MissingCounts = NONE_MISSING
    label_sets: "Indicators | None" = None
    """In a multilabel problem, the sets that `true` and `pred` are codes of."""

    @classmethod
    def aggregate(
        cls,
        classes: Classes,
        true: Array,
        pred: Array,
        weights: Weights,
        missing: MissingCounts = NONE_MISSING,
        label_sets: "Indicators | None" = None,
    ) -> Self:
        """A table from weighted pairs of class indexes, in any order. Repeats are summed."""
        cells, weights = weights.aggregate(partial(sum_pairs, true, pred))
        true, pred = (codes.astype(np.intp, copy=False) for codes in cells)
        return cls(classes, true, pred, weights, missing, label_sets)

    @classmethod
    def empty(cls, classes: Classes, missing: MissingCounts) -> Self:
        """A table that has these classes and no cases."""
        nothing = np.zeros(0, np.int64)
        return cls(classes, nothing, nothing, Weights(0, nothing), missing)

    @classmethod
    def from_rows(cls, rows: Rows, labels: object, pos_label: object) -> Self:
        """Count rows of true and predicted labels, then infer the classes from the cells."""
        truth = rows.truth
        pred = rows.preds[0]
        (true_codes, pred_codes), weights = rows.weights.aggregate(
            partial(sum_pairs, truth.data, pred.data)
        )
        if isinstance(rows.ignore, int) and truth.values is None:
            kept = true_codes != rows.ignore
            true_codes = true_codes[kept]
            pred_codes = pred_codes[kept]
            weights = weights.take(kept)
            if not weights.size:
                raise AllIgnoredError(rows.missing)
        distinct_true, true_of_cell = np.unique(true_codes, return_inverse=True)
        distinct_pred, pred_of_cell = np.unique(pred_codes, return_inverse=True)
        true_values = truth.decode(distinct_true)
        pred_values = pred.decode(distinct_pred)
        if labels is None:
            check_not_padded(truth.name, true_values, pred_values)
        classes = infer_classes(rows, true_values, pred_values, labels, pos_label)
        true_indexes = classes.indexes_of(true_values)[true_of_cell]
        pred_indexes = classes.indexes_of(pred_values)[pred_of_cell]
        return cls.aggregate(classes, true_indexes, pred_indexes, weights, rows.missing)

    @classmethod
    def from_integers(cls, y_true: object, y_pred: object) -> Self | None:
        """Count two NumPy integer arrays of one shape and dtype. None for any other input.

        Such arrays need no other checks, so this spares a training loop's small batches the cost
        of the general route.
        """
        if not (type(y_true) is np.ndarray and type(y_pred) is np.ndarray):
            return None
        dtype = y_true.dtype
        if dtype != y_pred.dtype or dtype.kind not in "iu" or not dtype.isnative:
            return None
        if y_true.shape != y_pred.shape or y_true.ndim == 0 or y_true.size == 0:
            return None
        (true, pred), (counts,) = sum_pairs(y_true.reshape(-1), y_pred.reshape(-1), [None])
        seen = {*true.tolist(), *pred.tolist()}
        check_class_count(len(seen))
        if not MARKS.isdisjoint(seen):
            check_not_padded("y_true", set(true.tolist()), set(pred.tolist()))
        classes = Classes(tuple(sorted(seen)))
        are_labels_indexes = (classes.known[0], classes.known[-1]) == (0, len(seen) - 1)
        if len(seen) == 1:  # a lone label may imply a second class that the dtype cannot hold
            true = pred = classes.indexes_of(seen)
        elif true.dtype != np.intp or not are_labels_indexes:
            labels = np.array(classes.known, dtype)
            true = labels.searchsorted(true)
            pred = labels.searchsorted(pred)
        return cls(classes, true, pred, Weights(len(counts), counts))

    @classmethod
    def merged(cls, tables: Sequence[Self], classes: Classes) -> Self:
        """The sum of several tables. `classes` must include every class that occurs in them."""
        if len(tables) == 1 and tables[0].classes.labels == classes.labels:
            return replace(tables[0], classes=classes)
        # For each table, the new index of each of its classes and then of its invalid column.
        reindexed = [(table, classes.indexes_of([*table.classes.labels, None])) for table in tables]
        return cls.aggregate(
            classes,
            np.concatenate([new_index[table.true] for table, new_index in reindexed]),
            np.concatenate([new_index[table.pred] for table, new_index in reindexed]),
            Weights.stacked([table.weights for table in tables]),
            sum((table.missing for table in tables), NONE_MISSING),
        )

    @property
    def size(self) -> int:
        """The number of non-zero cells."""
        return len(self.true)

    @property
    def total(self) -> float:
        """The total weight of all cases."""
        return self.weights.total

    @cached_property
    def counts(self) -> SparseConfusion:
        """The cells with only their total weights, in the form from which metrics are computed."""
        amounts = self.weights.amounts
        if self.label_sets is not None:
            return SetConfusion.from_codes(self.label_sets, self.true, self.pred, amounts)
        return SparseConfusion(len(self.classes.labels), self.true, self.pred, amounts)

    @cached_property
    def label_counts(self) -> LabelCounts:
        """Each class's or label's counts against the rest, with the sums of squared weights."""
        amounts = self.counts.by_class
        if not self.weights.weighted:
            return LabelCounts(amounts, amounts, amounts, unit=1, is_weighted=False)
        unit = power_of_two_near(self.weights.root_sum_squares.max(initial=0))
        squares = self.counts.with_amounts(np.square(self.weights.root_sum_squares / unit)).by_class
        cases = self.counts.with_amounts(self.weights.counts).by_class
        return LabelCounts(amounts, squares, cases, unit, is_weighted=True)

    @property
    def positive_counts(self) -> CountArrays | None:
        """The four counts of the positive class as Python numbers, or None without such a class."""
        class_index = self.classes.positive_index
        if class_index is None:
            return None
        return self.counts.by_class[class_index].map(lambda cell: cell.item())

    def has_class(self, codes: Array, class_index: int) -> Array:
        """A mask of the true or predicted `codes` that are or include the class at one index."""
        return has_class(codes, class_index, self.label_sets)

    def against_rest(self, class_index: int) -> Self:
        """The binary table of the class at one index (class 1) against all others (class 0).

        In a multilabel problem, the cases whose truth is unknown for that label are left out.
        """
        true = self.has_class(self.true, class_index).view(np.uint8)
        pred = self.has_class(self.pred, class_index).view(np.uint8)
        weights = self.weights
        if self.label_sets is not None:
            is_known = ~has_label(self.label_sets, class_index, mark=-1)[self.true]
            true = true[is_known]
            pred = pred[is_known]
            weights = weights.take(is_known)
        if not weights.size:
            return self.empty(ZERO_AND_ONE, NONE_MISSING)
        return self.aggregate(ZERO_AND_ONE, true, pred, weights)

    def cells_of(self, true: Array, pred: Array) -> Array:
        """The index of each counted row's stored cell, from the rows' true and predicted codes."""
        width = np.int64(self.pred.max() + 1)
        cell_keys = self.true * width + self.pred
        row_keys = true * width + pred
        if cell_keys[-1] < len(row_keys):  # a lookup table is no larger than the rows
            cell_of_key = cell_keys.searchsorted(np.arange(cell_keys[-1] + 1))
            return np.asarray(cell_of_key.take(row_keys))
        order = np.argsort(row_keys)  # searching is far faster in ascending order
        cells = np.empty(len(row_keys), np.intp)
        cells[order] = cell_keys.searchsorted(row_keys[order])
        return cells

    def equals(self, other: Self) -> bool:
        """Whether two tables have the same classes, cells and weights, and so the same results."""
        return (
            self.classes.labels == other.classes.labels
            and self.classes.positive == other.classes.positive
            and np.array_equal(self.true, other.true)
            and np.array_equal(self.pred, other.pred)
            and self.weights.is_equivalent_to(other.weights)
        )
