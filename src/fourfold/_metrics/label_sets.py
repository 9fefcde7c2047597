"""Multilabel counts. Each distinct set of labels has a code, and stands where a class would.

A multilabel problem is then counted, sliced and resampled as cells of a true and a predicted set.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_hashes, inverse_of
from fourfold._kernels.threads import in_turns, threads_for
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.records import record

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Indicators: TypeAlias = "csr_array[np.int8]"
"""A row for each case or set, with a 1 in the column of each label that it has.

Where a case's truth is not known for a label, its true and its predicted set both have -1.
"""


def indicators(rows: Array, labels: Array, shape: tuple[int, int]) -> Indicators:
    """The matrix in which these rows have these labels. A pair may be given twice."""
    from scipy.sparse import csr_array

    found: Indicators = csr_array((np.ones(len(rows), bool), (rows, labels)), shape=shape)
    found.sum_duplicates()  # which SciPy 1.13.0 leaves undone
    return found.astype(np.int8)


def indicators_by_label(rows: Sequence[Array], height: int) -> Indicators:
    """The matrix in which each label has these rows."""
    from scipy.sparse import csc_array

    every, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows)])
    cells = np.ones(len(every), np.int8), every, starts
    found: Indicators = csc_array(cells, shape=(height, len(rows))).tocsr()
    return found


def marked(sets: Indicators, mark: int) -> Indicators:
    """Only the cells of one kind, each as 1: those that are there (1), or unknown (-1)."""
    found = sets.copy()
    found.data = (sets.data == mark).view(np.int8)
    found.eliminate_zeros()
    return found


def with_unknown(sets: Indicators, unknown: Indicators) -> Indicators:
    """The sets with some cells marked as unknown, whatever they held."""
    return (sets - sets.multiply(unknown) - unknown).tocsr() if unknown.nnz else sets


def encode_sets(columns: Sequence[Indicators]) -> tuple[Indicators, list[Array]]:
    """The distinct sets among some columns of them, and each column as codes.

    The codes' order depends on the sets alone, so that a seed gives the same resamples whatever
    the order of the rows.
    """
    from scipy.sparse import csr_array, vstack

    sets: Indicators = vstack(columns, format="csr")
    wide = csr_array((sets.data.astype(np.uint64), sets.indices, sets.indptr), sets.shape)
    for seed in count():
        # A set is known by two sums of random 64-bit keys. One codes it, and the other tells if
        # two sets share a code, which calls for new keys.
        keys = np.random.default_rng(seed).integers(2**64, size=(2, sets.shape[1]), dtype=np.uint64)
        sums, checks = (np.asarray(wide @ each) for each in keys)
        codes, first = encode_hashes(sums)
        if np.array_equal(checks[first][codes], checks):
            break
    order = np.argsort(sums[first])
    starts = np.cumsum([column.shape[0] for column in columns])[:-1]
    return sets[first[order]], np.split(inverse_of(order)[codes], starts)


def has_label(sets: Indicators, label: int, mark: int = 1) -> Array:
    """Which sets hold a label or, with the mark -1, do not know of it."""
    return np.asarray(sets[:, [label]].toarray()[:, 0] == mark)


def has_class(codes: Array, row: int, sets: "Indicators | None") -> Array:
    """Which true or predicted values are, or as codes of sets include, the class in a row."""
    return np.asarray(codes == row if sets is None else has_label(sets, row)[codes])


@record()
class SetConfusion(SparseConfusion):
    """Cells of a true and a predicted set, with the labels that are hit, added or missed."""

    hits: Indicators
    false_alarms: Indicators
    misses: Indicators
    unknown: Indicators
    counts_every_label = True

    @classmethod
    def of(cls, sets: Indicators, true: Array, pred: Array, amounts: Array) -> Self:
        """The confusion of cells whose sets are given by their codes."""
        known, unknown = marked(sets, 1), marked(sets, -1)[true]
        there, said = known[true], known[pred]
        hits = there.multiply(said).tocsr()
        return cls(sets.shape[1], true, pred, amounts, hits, said - hits, there - hits, unknown)

    @cached_property
    def by_class(self) -> CountArrays:
        """Each label's counts."""
        kinds = (self.hits, self.false_alarms, self.misses, self.unknown)
        tp, fp, fn, unknown = (cells.T @ self.amounts for cells in kinds)
        tn = np.maximum(self.amounts.sum(0) - tp - fp - fn - unknown, self.amounts.min(0))
        # What is left of a sum of fractions may be only rounding, so the cells are counted too.
        tn[sum(np.bincount(m.indices, minlength=self.size) for m in kinds) == len(self.true)] = 0
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)

    def summed_by(self, loadings: "Array | csr_array[np.float64]") -> "SummedSets":
        """Its labels' counts in each of some units, given how much of each cell a unit has."""
        kinds = (self.hits, self.false_alarms, self.misses, self.unknown)
        threads = threads_for(2 * len(self.true))
        tp, fp, fn, unknown = in_turns(lambda cells: (loadings.T @ cells).T, iter(kinds), threads)
        totals: Array = loadings.sum(0)
        has_tn = self.by_class.tn[:, None] > 0

        def by_class(times: Array) -> CountArrays:
            found = [cells @ times for cells in (tp, fp, fn)]
            tn = np.maximum(totals @ times - sum(found) - unknown @ times, 0) * has_tn
            return CountArrays(tp=found[0], fp=found[1], fn=found[2], tn=tn)

        return SummedSets(self.size, self.true, self.pred, np.ones((len(totals), 1)), by_class)

    @cached_property
    def by_cell(self) -> CountArrays:
        """For a case in each cell, its counts over its own labels."""
        kinds = (self.hits, self.false_alarms, self.misses, self.unknown)
        tp, fp, fn, unknown = (np.diff(cells.indptr).astype(np.int64) for cells in kinds)
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=self.size - tp - fp - fn - unknown)

    @property
    def invalid(self) -> float:
        """No set of labels is an invalid prediction."""
        return 0


@record()
class SummedSets(SparseConfusion):
    """Resamples of a multilabel table. Its amounts say how often each unit was drawn."""

    of_draws: Callable[[Array], CountArrays]
    counts_every_label = True

    @cached_property
    def by_class(self) -> CountArrays:
        """Each label's counts."""
        return self.of_draws(self.amounts)
