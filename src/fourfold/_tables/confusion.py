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
from fourfold._metrics.confusion import SparseConfusion, ratio
from fourfold._metrics.count_arrays import CountArrays, in_floats
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.label_sets import Indicators, SetConfusion, has_class, has_label
from fourfold._support.records import record

ZERO_AND_ONE = Classes((0, 1))
NONE_MISSING = MissingCounts()


@record()
class LabelCounts:
    """Four counts a class or label, with the sums of squared weights that intervals need."""

    amounts: CountArrays
    squares: CountArrays
    unit: float
    """The squares are in this unit, squared, so that none overflows."""
    is_weighted: bool

    def effective_trials(self, share: CountMetric) -> Array:
        """For each class, how many equal cases a proportion is a share of."""
        assert share.trials is not None
        trials, squares = (in_floats(share.trials, c) for c in (self.amounts, self.squares))
        hits = share.formula.partition(" / ")[0]
        if not (self.is_weighted and hits in ("tp", "fp", "fn", "tn")):
            return ratio(np.square(trials / self.unit), squares)
        # Weights often differ by true class, and then a hit and a miss may not weigh the same.
        c, s = self.amounts.map(lambda cell: cell / self.unit), self.squares
        up, down = ratio(s.tp + s.fn, c.tp + c.fn), ratio(s.fp + s.tn, c.fp + c.tn)
        usual = {
            "tp": np.fmax(up, 0),
            "fn": np.fmax(up, 0),
            "fp": np.fmax(down, 0),
            "tn": np.fmax(down, 0),
        }
        others = [cell for cell in share.trials.split(" + ") if cell != hits]
        missed = sum(getattr(c, cell) for cell in others)
        of_miss = ratio(sum(getattr(c, cell) * usual[cell] for cell in others), missed)
        of_miss = np.where(missed > 0, of_miss, np.max([usual[cell] for cell in others], axis=0))
        value = ratio(getattr(c, hits), trials / self.unit)
        weight = (1 - value) * usual[hits] + value * of_miss
        return ratio(trials / self.unit, np.where(weight > 0, weight, np.fmax(up, down)))

    def effective_counts(self, row: int) -> CountArrays:
        """One class's counts, with each side of the truth scaled to its effective size."""
        c, squares = self.amounts[row].map(lambda cell: cell / self.unit), self.squares[row]
        sides = (c.tp + c.fn, squares.tp + squares.fn), (c.fp + c.tn, squares.fp + squares.tn)
        up, down = (total / square if square else 0 for total, square in sides)
        return c.by_class_times(up, down)


@record()
class ConfusionTable:
    """Cells in row order. The column after the last class holds invalid predictions."""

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
        """A table from rows of class positions, in any order and with repeats."""
        cells, weights = weights.aggregate(partial(sum_pairs, true, pred))
        true, pred = (codes.astype(np.intp, copy=False) for codes in cells)
        return cls(classes, true, pred, weights, missing, label_sets)

    @classmethod
    def empty(cls, classes: Classes, missing: MissingCounts) -> Self:
        """A table of no cases."""
        nothing = np.zeros(0, np.int64)
        return cls(classes, nothing, nothing, Weights(0, nothing), missing)

    @classmethod
    def from_rows(cls, rows: Rows, labels: object, pos_label: object) -> Self:
        """Count the rows once, then infer the classes from the few cells that result."""
        truth, pred = rows.truth, rows.preds[0]
        (true_codes, pred_codes), weights = rows.weights.aggregate(
            partial(sum_pairs, truth.data, pred.data)
        )
        if isinstance(rows.ignore, int) and truth.values is None:
            kept = true_codes != rows.ignore
            true_codes, pred_codes, weights = true_codes[kept], pred_codes[kept], weights.take(kept)
            if not weights.size:
                raise AllIgnoredError(rows.missing)
        true_codes, true = np.unique(true_codes, return_inverse=True)
        pred_codes, said = np.unique(pred_codes, return_inverse=True)
        true_values, pred_values = truth.decode(true_codes), pred.decode(pred_codes)
        if labels is None:
            check_not_padded(truth.name, true_values, pred_values)
        classes = infer_classes(rows, true_values, pred_values, labels, pos_label)
        true, said = classes.rows_of(true_values)[true], classes.rows_of(pred_values)[said]
        return cls.aggregate(classes, true, said, weights, rows.missing)

    @classmethod
    def from_integers(cls, y_true: object, y_pred: object) -> Self | None:
        """The table of two integer arrays of one shape, in which there is nothing else to check.

        It spares a training loop's small batches the cost of the general route.
        """
        if not (type(y_true) is np.ndarray and type(y_pred) is np.ndarray):
            return None
        dtype = y_true.dtype
        is_integers = dtype == y_pred.dtype and dtype.kind in "iu" and dtype.isnative
        if not (is_integers and y_true.shape == y_pred.shape and y_true.ndim and y_true.size):
            return None
        (true, pred), (counts,) = sum_pairs(y_true.reshape(-1), y_pred.reshape(-1), [None])
        seen = {*true.tolist(), *pred.tolist()}
        check_class_count(len(seen))
        if not MARKS.isdisjoint(seen):
            check_not_padded("y_true", set(true.tolist()), set(pred.tolist()))
        classes = Classes(tuple(sorted(seen)))
        if len(seen) == 1:  # it may imply a class that the arrays' type cannot hold
            true = pred = classes.rows_of(seen)
        elif true.dtype != np.intp or (classes.known[0], classes.known[-1]) != (0, len(seen) - 1):
            labels = np.array(classes.known, dtype)
            true, pred = labels.searchsorted(true), labels.searchsorted(pred)
        return cls(classes, true, pred, Weights(len(counts), counts))

    @classmethod
    def merged(cls, tables: Sequence[Self], classes: Classes) -> Self:
        """Several tables as one, under classes that include every one which occurs in them."""
        if len(tables) == 1 and tables[0].classes.labels == classes.labels:
            return replace(tables[0], classes=classes)
        moved = [classes.rows_of([*table.classes.labels, None]) for table in tables]
        return cls.aggregate(
            classes,
            np.concatenate([rows[table.true] for rows, table in zip(moved, tables, strict=True)]),
            np.concatenate([rows[table.pred] for rows, table in zip(moved, tables, strict=True)]),
            Weights.stacked([table.weights for table in tables]),
            sum((table.missing for table in tables), NONE_MISSING),
        )

    @property
    def size(self) -> int:
        """How many cells are stored."""
        return len(self.true)

    @property
    def total(self) -> float:
        """The sum of all cells."""
        return self.weights.total

    @cached_property
    def counts(self) -> SparseConfusion:
        """The cells' amounts, from which metrics are worked out."""
        amounts = self.weights.amounts
        if self.label_sets is not None:
            return SetConfusion.of(self.label_sets, self.true, self.pred, amounts)
        return SparseConfusion(len(self.classes.labels), self.true, self.pred, amounts)

    @cached_property
    def label_counts(self) -> LabelCounts:
        """Each class or label against the rest."""
        weights, unit = self.weights, power_of_two_near(self.weights.norms.max(initial=0))
        squares = np.square(weights.norms / unit) if weights.weighted else weights.counts / unit**2
        of_squares = self.counts.with_amounts(squares).by_class
        return LabelCounts(self.counts.by_class, of_squares, unit, weights.weighted)

    @property
    def positive_counts(self) -> CountArrays | None:
        """The four counts of the positive class, if there is one."""
        if (row := self.classes.positive_row) is None:
            return None
        return self.counts.by_class[row].map(lambda cell: cell.item())

    def has_class(self, codes: Array, row: int) -> Array:
        """Which true or predicted values are, or include, the class in a row."""
        return has_class(codes, row, self.label_sets)

    def against_rest(self, row: int) -> Self:
        """The four cells of one class, as a matrix of the classes 0 and 1."""
        true, pred = (self.has_class(codes, row).view(np.uint8) for codes in (self.true, self.pred))
        weights = self.weights
        if self.label_sets is not None:
            known = ~has_label(self.label_sets, row, -1)[self.true]
            true, pred, weights = true[known], pred[known], weights.take(known)
        if not weights.size:
            return self.empty(ZERO_AND_ONE, NONE_MISSING)
        return self.aggregate(ZERO_AND_ONE, true, pred, weights)

    def cells_of(self, true: Array, pred: Array) -> Array:
        """The place among the stored cells of each of the rows that were counted."""
        width = np.int64(self.pred.max() + 1)
        own, given = self.true * width + self.pred, true * width + pred
        if own[-1] >= len(given):
            order, places = np.argsort(given), np.empty(len(given), np.intp)
            places[order] = own.searchsorted(given[order])  # which is far quicker in order
            return places
        return np.asarray(own.searchsorted(np.arange(own[-1] + 1)).take(given))

    def equals(self, other: Self) -> bool:
        """Whether every metric and interval of the two is the same."""
        return (
            self.classes.labels == other.classes.labels
            and self.classes.positive == other.classes.positive
            and np.array_equal(self.true, other.true)
            and np.array_equal(self.pred, other.pred)
            and self.weights.tell_as_much_as(other.weights)
        )
