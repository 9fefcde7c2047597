"""A matrix with a score for every case and class, and the conversion of logits to probabilities."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.scores import OUT_OF_RANGE, are_probabilities
from fourfold._support.records import record

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_VALUES_AT_ONCE = 1 << 20
_COLUMNS_AT_ONCE = 16
_ROWS_IN_CACHE = 4096
_FEWEST_LOGITS = 5
"""Fewer distinct logits than this may all lie between 0 and 1 by chance."""


def probabilities_from_logits(logits: Array) -> Array:
    """Probabilities from logits: the softmax of each row of a matrix, or a vector's sigmoid."""
    from scipy.special import expit, softmax

    logits = logits.astype(np.float64, copy=False)
    if logits.ndim == 2:
        # A huge finite number stands in for an infinite logit, whose softmax would be NaN.
        return np.asarray(softmax(logits.clip(-1e300, 1e300), axis=1))
    return np.asarray(expit(logits))


def look_like_probabilities(logits: Array) -> bool:
    """Whether supposed logits all lie between 0 and 1, and are unlikely to do so by chance."""
    if not logits.size:
        return False
    lowest, highest = np.fmin.reduce(logits, None), np.fmax.reduce(logits, None)
    if not are_probabilities(lowest, highest):
        return False
    has_several_columns = logits.ndim == 2 and logits.shape[1] > 1
    if has_several_columns and np.allclose(logits.sum(1), 1, atol=0.02):
        return True
    distinct = np.unique(logits)
    are_vote_proportions = len(distinct) > 2 and (distinct[0], distinct[-1]) == (0, 1)
    return are_vote_proportions or len(distinct) >= _FEWEST_LOGITS


@record()
class ScoreMatrix:
    """Scores with a row for each case and a column for each class or label, in any column order.

    A class is identified by its position in the order of the labels.
    """

    table: "Array | csc_array[np.float64]"
    """The scores. They are sparse only for multilabel input, where an absent score is 0."""
    column_of_class: Array
    """Each class's column. Columns that are not a class, such as an ignored label, come last."""

    def take(self, rows: Array) -> Self:
        """The scores of the given cases only."""
        return replace(self, table=self.table[rows])

    def column(self, class_index: int) -> Array:
        """Every case's score for one class."""
        return next(self._contiguous_columns(self.column_of_class[class_index : class_index + 1]))

    def columns(self, classes: int) -> Iterator[Array]:
        """Every case's score for each class in turn. `classes` is the number of classes."""
        return self._contiguous_columns(self.column_of_class[:classes])

    def scores_for(self, classes: Array) -> Array:
        """Each case's score for one class, where `classes` names a class for each case."""
        return np.asarray(self.dense[np.arange(len(classes)), self.column_of_class[classes]])

    def top_classes(self) -> Array:
        """Each case's highest-scored class. A tie goes to the first in the order of the labels."""
        return np.concatenate([block.argmax(1) for _, block in self._row_blocks()])

    def ranks(self, true: Array) -> Array:
        """For each case, how many classes outrank its true class. A tie goes to the earlier one."""
        class_indexes = np.arange(self.table.shape[1])
        true_class_scores = self.scores_for(true)
        ranks = []
        for rows, block in self._row_blocks():
            true_score = true_class_scores[rows, None]
            wins_tie = (block == true_score) & (class_indexes < true[rows, None])
            ranks.append(np.count_nonzero((block > true_score) | wins_tie, axis=1))
        return np.concatenate(ranks)

    def squared_errors(self, true: Array) -> Array:
        """Each case's squared error summed over the classes, whose mean is the Brier score.

        For two classes it is halved, as is usual. Brier (1950), Monthly Weather Review.
        """
        losses = []
        for rows, block in self._row_blocks():
            errors = block.astype(np.float64)
            errors[np.arange(len(block)), true[rows]] -= 1
            losses.append(np.einsum("ij,ij->i", errors, errors))
        divisor = 2 if self.table.shape[1] == 2 else 1
        return np.asarray(np.concatenate(losses) / divisor)

    @cached_property
    def row_sums(self) -> Array:
        """The sum of each case's scores."""
        with np.errstate(invalid="ignore", over="ignore"):  # infinite or huge scores have no sum
            return np.asarray(self.dense.sum(1, dtype=np.float64))

    @cached_property
    def are_between_0_and_1(self) -> bool:
        """Whether every score lies between 0 and 1, allowing for rounding."""
        return not self.table.shape[0] or are_probabilities(self.table.min(), self.table.max())

    @property
    def why_not_probabilities(self) -> str | None:
        """The reason that the rows are not probability distributions, or None if they are."""
        if not self.are_between_0_and_1:
            return OUT_OF_RANGE
        # Probabilities in a file are rounded, and the errors add up over the columns.
        tolerance = 0.015 + 5e-5 * self.table.shape[1]
        if np.abs(self.row_sums - 1).max(initial=0) > tolerance:
            return "a row's scores do not add up to 1, so they are not probabilities"
        return None

    @property
    def dense(self) -> Array:
        """The scores as a NumPy array, which they always are unless the problem is multilabel."""
        if not isinstance(self.table, np.ndarray):
            raise TypeError("sparse scores are multilabel, and have no single class for a case")
        return self.table

    def _contiguous_columns(self, columns: Array) -> Iterator[Array]:
        """The given columns of the table, each as a contiguous array.

        They are transposed a few at a time, which is fast and needs little memory.
        """
        for first_column in range(0, len(columns), _COLUMNS_AT_ONCE):
            batch = columns[first_column : first_column + _COLUMNS_AT_ONCE]
            if not isinstance(self.table, np.ndarray):
                yield from np.ascontiguousarray(self.table[:, batch].toarray().T)
                continue
            transposed = np.empty((len(batch), len(self.table)), self.table.dtype)
            for first_row in range(0, len(self.table), _ROWS_IN_CACHE):
                rows = slice(first_row, first_row + _ROWS_IN_CACHE)
                transposed[:, rows] = self.table[rows, batch].T
            yield from transposed

    def _row_blocks(self) -> Iterator[tuple[slice, Array]]:
        """Blocks of cases: each block's rows, and its scores with the columns in label order."""
        block_size = max(_VALUES_AT_ONCE // self.table.shape[1], 1)
        is_in_order = (np.diff(self.column_of_class) == 1).all()
        for start in range(0, self.table.shape[0], block_size):
            rows = slice(start, start + block_size)
            if is_in_order:
                yield rows, self.dense[rows]
            else:
                yield rows, self.dense[rows][:, self.column_of_class]
