"""A score for every class or label: the highest, the true one's rank and loss, and the areas."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.scores import sort_scores, sorting_order
from fourfold._kernels.sums import run_starts, sum_by
from fourfold._metrics.scores import OUT_OF_RANGE, ScoreCounts, are_probabilities
from fourfold._support.records import record

if TYPE_CHECKING:
    from scipy.sparse import csc_array

_VALUES_AT_ONCE, _COLUMNS_AT_ONCE = 1 << 20, 16
_MARKS_IN_CACHE = _ROWS_IN_CACHE = 4096
_FEWEST_LOGITS = 5


def of_logits(logits: Array) -> Array:
    """Probabilities: by the softmax of rows with a logit for each class, else by the sigmoid."""
    from scipy.special import expit, softmax

    logits = logits.astype(np.float64, copy=False)
    if logits.ndim == 2:  # the largest finite number stands in for an infinite logit
        return np.asarray(softmax(logits.clip(-1e300, 1e300), axis=1))
    return np.asarray(expit(logits))


def look_like_probabilities(logits: Array) -> bool:
    """Whether supposed logits all lie between 0 and 1, and are too many to do so by chance."""
    if not logits.size or not are_probabilities(
        np.fmin.reduce(logits, None), np.fmax.reduce(logits, None)
    ):
        return False
    if logits.ndim == 2 and logits.shape[1] > 1 and np.allclose(logits.sum(1), 1, atol=0.02):
        return True
    distinct = np.unique(logits)
    are_votes = len(distinct) > 2 and (distinct[0], distinct[-1]) == (0, 1)
    return are_votes or len(distinct) >= _FEWEST_LOGITS


@record()
class ScoreMatrix:
    """Rows of scores, whose columns are the classes in some order."""

    table: "Array | csc_array[np.float64]"
    """It is sparse only for multilabel input, where an absent score is 0."""
    column_of_class: Array
    """The columns of what is no class, such as an ignored label, come after the classes."""

    def take(self, rows: Array) -> Self:
        """The given rows only."""
        return replace(self, table=self.table[rows])

    def column(self, row: int) -> Array:
        """The scores of the class in a row of the matrix."""
        return next(self._columns(self.column_of_class[row : row + 1]))

    def columns(self, classes: int) -> Iterator[Array]:
        """The scores of each class in turn."""
        return self._columns(self.column_of_class[:classes])

    def of_classes(self, classes: Array) -> Array:
        """Each row's score for the class given for it."""
        return np.asarray(self.dense[np.arange(len(classes)), self.column_of_class[classes]])

    def highest(self) -> Array:
        """Each row's highest-scored class. A tie goes to the first in the order of the labels."""
        return np.concatenate([block.argmax(1) for _, block in self._blocks()])

    def ranks(self, true: Array) -> Array:
        """How many classes come before the true one, with ties in the order of the labels."""
        ranks, order, of_true = [], np.arange(self.table.shape[1]), self.of_classes(true)
        for rows, block in self._blocks():
            own = of_true[rows, None]
            is_before = (block > own) | ((block == own) & (order < true[rows, None]))
            ranks.append(np.count_nonzero(is_before, axis=1))
        return np.concatenate(ranks)

    def squared_errors(self, true: Array) -> Array:
        """Each row's part in the Brier score. For two classes it is halved, as is usual."""
        losses = []
        for rows, block in self._blocks():
            errors = block.astype(np.float64)
            errors[np.arange(len(block)), true[rows]] -= 1
            losses.append(np.einsum("ij,ij->i", errors, errors))
        return np.asarray(np.concatenate(losses) / (2 if self.table.shape[1] == 2 else 1))

    @cached_property
    def row_sums(self) -> Array:
        """The sum of each row's scores."""
        with np.errstate(invalid="ignore", over="ignore"):  # infinite or vast scores have no sum
            return np.asarray(self.dense.sum(1, dtype=np.float64))

    @cached_property
    def are_shares(self) -> bool:
        """Whether every score lies between 0 and 1, give or take rounding."""
        return are_probabilities(self.table.min(), self.table.max())

    @property
    def why_not_probabilities(self) -> str | None:
        """What keeps the scores from being probabilities, if anything does."""
        if not self.are_shares:
            return OUT_OF_RANGE
        # Saved probabilities are rounded, each by up to about this much.
        if np.abs(self.row_sums - 1).max() > 0.015 + 5e-5 * self.table.shape[1]:
            return "a row's scores do not add up to 1, so they are not probabilities"
        return None

    @property
    def dense(self) -> Array:
        """The table, which is an array whenever each case has one class."""
        assert isinstance(self.table, np.ndarray)
        return self.table

    def _columns(self, places: Array) -> Iterator[Array]:
        """Columns as contiguous arrays. Turning a few at a time keeps it quick and small."""
        for start in range(0, len(places), _COLUMNS_AT_ONCE):
            some = places[start : start + _COLUMNS_AT_ONCE]
            if not isinstance(self.table, np.ndarray):
                yield from np.ascontiguousarray(self.table[:, some].toarray().T)
                continue
            turned = np.empty((len(some), len(self.table)), self.table.dtype)
            for row in range(0, len(self.table), _ROWS_IN_CACHE):
                rows = slice(row, row + _ROWS_IN_CACHE)
                turned[:, rows] = self.table[rows, some].T
            yield from turned

    def _blocks(self) -> Iterator[tuple[slice, Array]]:
        """Some rows at a time, with their columns in the order of the labels."""
        step = max(_VALUES_AT_ONCE // self.table.shape[1], 1)
        is_in_order = (np.diff(self.column_of_class) == 1).all()
        for start in range(0, self.table.shape[0], step):
            rows = slice(start, start + step)
            block = self.dense[rows]
            yield rows, block if is_in_order else block[:, self.column_of_class]


@record()
class Ranking:
    """One column of scores, with all negatives between two positives tied. No area changes."""

    cells: Array
    """Each row's rank from 0, the first to be flagged. The negatives' are numbered after all the
    positives', and a row whose truth is unknown has the last cell, which counts for nothing."""
    size: int
    """How many ranks there are."""

    @classmethod
    def of(
        cls, scores: Array, positives: Array, unknown: Array | None, *, lower_is_positive: bool
    ) -> Self:
        """Place every row among the positives' distinct scores, so that nothing else is sorted."""
        marks = sort_scores(scores[positives], in_place=True)
        marks = marks[run_starts(marks)]
        # Among more marks than the cache holds, searching is far quicker in ascending order.
        order = sorting_order(scores) if len(marks) > _MARKS_IN_CACHE else slice(None)
        given, rank = scores[order], np.empty(len(scores), np.intp)
        below = marks.searchsorted(given)
        rank[order] = 2 * below + (marks.take(below, mode="clip") == given)
        size = 2 * len(marks) + 1
        cells = size + rank if lower_is_positive else 2 * size - 1 - rank
        cells[positives] -= size
        if unknown is not None:
            cells[unknown] = 2 * size
        return cls(cells, size)

    def counts(self, amounts: Array) -> ScoreCounts:
        """The counts at each rank, from each row's amount or from a column for each resample."""
        sums = sum_by(self.cells, amounts, 2 * self.size + 1)
        return ScoreCounts(np.zeros(0), sums[: self.size], sums[self.size : -1])
