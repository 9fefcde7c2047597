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
from fourfold._metrics.count_arrays import CELLS, CountArrays, evaluate_in_floats
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.label_sets import Indicators, SetConfusion, has_class, has_label
from fourfold._support.records import record

ZERO_AND_ONE = Classes((0, 1))
NONE_MISSING = MissingCounts()


@record()
class LabelCounts:
    """Each class's or label's four counts, with the sums of squared weights that intervals need."""

    amounts: CountArrays
    """The sums of the weights."""
    squares: CountArrays
    """The sums of the squares of `weight / unit`."""
    unit: float
    """A power of two near the largest weight, which keeps the squares from overflowing."""
    is_weighted: bool

    def effective_trials(self, proportion: CountMetric) -> Array:
        """For each class, the effective sample size of a metric that is a binomial proportion.

        That is the number of equally weighted trials that would give the same variance. Kish
        (1965), Survey Sampling.
        """
        if proportion.trials is None:
            raise TypeError(f"{proportion.name} is not a binomial proportion")
        trials = evaluate_in_floats(proportion.trials, self.amounts) / self.unit
        success_cell, _, _ = proportion.formula.partition(" / ")
        if not (self.is_weighted and success_cell in CELLS):
            return ratio(np.square(trials), evaluate_in_floats(proportion.trials, self.squares))
        failure_cells = [cell for cell in proportion.trials.split(" + ") if cell != success_cell]
        return ratio(trials, self._weight_of_trial(trials, success_cell, failure_cells))

    def _weight_of_trial(self, trials: Array, success_cell: str, failure_cells: list[str]) -> Array:
        """For each class, the weight that one effective trial of a proportion stands for.

        Weights often differ by true class, and then successes and failures weigh differently. A
        proportion p of `trials` has the variance p * (1 - p) * w / trials, where w is (1 - p) times
        the typical weight of a success plus p times that of a failure. This returns w. A typical
        weight is the sum of squared weights over the sum of weights, within a true class.

        Args:
            trials: The proportion's denominator, in units of `unit`.
            success_cell: The cell in the numerator, such as "tp".
            failure_cells: The other cells in the denominator.
        """
        amounts = self.amounts.map(lambda cell: cell / self.unit)
        squares = self.squares
        positive_weight = ratio(squares.tp + squares.fn, amounts.tp + amounts.fn)
        negative_weight = ratio(squares.fp + squares.tn, amounts.fp + amounts.tn)
        typical_weight = {  # fmax turns the NaN of an absent class into 0
            "tp": np.fmax(positive_weight, 0),
            "fn": np.fmax(positive_weight, 0),
            "fp": np.fmax(negative_weight, 0),
            "tn": np.fmax(negative_weight, 0),
        }
        amount = vars(amounts)
        failures = sum(amount[cell] for cell in failure_cells)
        failure_squares = sum(amount[cell] * typical_weight[cell] for cell in failure_cells)
        heaviest_failure = np.max([typical_weight[cell] for cell in failure_cells], axis=0)
        failure_weight = np.where(failures > 0, ratio(failure_squares, failures), heaviest_failure)
        p = ratio(amount[success_cell], trials)
        weight = (1 - p) * typical_weight[success_cell] + p * failure_weight
        return np.where(weight > 0, weight, np.fmax(positive_weight, negative_weight))

    def effective_counts(self, class_index: int) -> CountArrays:
        """One class's four counts, rescaled to the effective numbers of positives and negatives.

        `class_index` is the index of the class. Kish (1965), Survey Sampling.
        """
        amounts = self.amounts[class_index].map(lambda cell: cell / self.unit)
        positive_squares = self.squares.tp[class_index] + self.squares.fn[class_index]
        negative_squares = self.squares.fp[class_index] + self.squares.tn[class_index]
        positive_factor = (amounts.tp + amounts.fn) / positive_squares if positive_squares else 0
        negative_factor = (amounts.fp + amounts.tn) / negative_squares if negative_squares else 0
        return amounts.reweighted_by_class(positive_factor, negative_factor)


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
        weights = self.weights
        unit = power_of_two_near(weights.root_sum_squares.max(initial=0))
        squares = (
            np.square(weights.root_sum_squares / unit)
            if weights.weighted
            else weights.counts / unit**2
        )
        squares_by_class = self.counts.with_amounts(squares).by_class
        return LabelCounts(self.counts.by_class, squares_by_class, unit, weights.weighted)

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
