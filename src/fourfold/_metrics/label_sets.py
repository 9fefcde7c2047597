"""Multilabel counts. Each distinct set of labels has a code, and stands where a class would.

A multilabel problem is then counted, sliced and resampled as a confusion matrix, in which a cell
is a pair of a true set and a predicted set.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.encoding import encode_hashes, inverse_of
from fourfold._kernels.threads import parallel_map_in_batches, threads_for
from fourfold._metrics.confusion import SparseConfusion
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.records import record

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Indicators: TypeAlias = "csr_array[np.int8]"
"""An indicator matrix: a row for each case or set, with a 1 in the column of each of its labels.

Where a case's truth is not known for a label, its true and its predicted set both have -1.
"""
_PRESENT = 1
_UNKNOWN = -1


def indicators(rows: Array, labels: Array, shape: tuple[int, int]) -> Indicators:
    """An indicator matrix with a 1 at each pair `(rows[i], labels[i])`. A pair may repeat."""
    from scipy.sparse import csr_array

    matrix: Indicators = csr_array((np.ones(len(rows), bool), (rows, labels)), shape=shape)
    matrix.sum_duplicates()  # SciPy 1.13.0 does not do this on construction
    return matrix.astype(np.int8)


def indicators_by_label(rows: Sequence[Array], height: int) -> Indicators:
    """An indicator matrix of `height` rows, where `rows[j]` lists the rows that have label j."""
    from scipy.sparse import csc_array

    row_indexes = np.concatenate(rows)
    column_starts = np.cumsum([0, *map(len, rows)])
    ones = np.ones(len(row_indexes), np.int8)
    by_column = csc_array((ones, row_indexes, column_starts), shape=(height, len(rows)))
    matrix: Indicators = by_column.tocsr()
    return matrix


def entries_equal_to(sets: Indicators, mark: int) -> Indicators:
    """An indicator matrix with a 1 wherever `sets` has `mark`: 1 for present, or -1 for unknown."""
    matches = sets.copy()
    matches.data = (sets.data == mark).view(np.int8)
    matches.eliminate_zeros()
    return matches


def with_unknown(sets: Indicators, unknown: Indicators) -> Indicators:
    """The sets with -1, for unknown, in every entry where the matrix `unknown` has a 1."""
    if not unknown.nnz:
        return sets
    return (sets - sets.multiply(unknown) - unknown).tocsr()


def encode_sets(columns: Sequence[Indicators]) -> tuple[Indicators, list[Array]]:
    """The distinct label sets in several indicator matrices, and each matrix's rows as codes.

    A code is a row of the distinct sets. The order of the codes depends on the sets alone, so that
    a seed gives the same resamples whatever the order of the cases.
    """
    from scipy.sparse import csr_array, vstack

    sets: Indicators = vstack(columns, format="csr")
    as_uint64 = csr_array((sets.data.astype(np.uint64), sets.indices, sets.indptr), sets.shape)
    for seed in count():
        # A set has two hashes, each a sum of random 64-bit keys for its labels. The first gives its
        # code. The second detects a collision of the first, which calls for new keys.
        keys = np.random.default_rng(seed).integers(2**64, size=(2, sets.shape[1]), dtype=np.uint64)
        hashes = np.asarray(as_uint64 @ keys[0])
        check_hashes = np.asarray(as_uint64 @ keys[1])
        codes, first_rows = encode_hashes(hashes)
        if np.array_equal(check_hashes[first_rows][codes], check_hashes):
            break
    order = np.argsort(hashes[first_rows])
    boundaries = np.cumsum([column.shape[0] for column in columns])[:-1]
    return sets[first_rows[order]], np.split(inverse_of(order)[codes], boundaries)


def has_label(sets: Indicators, label: int, mark: int = _PRESENT) -> Array:
    """A mask of the sets that contain a label or, if `mark` is -1, in which it is unknown."""
    return np.asarray(sets[:, [label]].toarray()[:, 0] == mark)


def has_class(codes: Array, class_index: int, sets: "Indicators | None") -> Array:
    """A mask of the true or predicted `codes` that stand for the class at one index.

    In a multilabel problem they are codes of `sets`, and match when the set contains that label.
    """
    if sets is None:
        return np.asarray(codes == class_index)
    return np.asarray(has_label(sets, class_index)[codes])


@record()
class SetConfusion(SparseConfusion):
    """A multilabel confusion matrix, in which a cell is a pair of a true and a predicted set.

    Four indicator matrices, with a row for each cell, say what became of each label in that cell.
    A label that is in none of them is a true negative.
    """

    hits: Indicators
    false_alarms: Indicators
    misses: Indicators
    unknown: Indicators
    counts_every_label = True

    @classmethod
    def from_codes(cls, sets: Indicators, true: Array, pred: Array, amounts: Array) -> Self:
        """A matrix from each cell's weight, and its true and predicted code among `sets`."""
        present = entries_equal_to(sets, _PRESENT)
        unknown = entries_equal_to(sets, _UNKNOWN)[true]
        true_labels = present[true]
        predicted_labels = present[pred]
        hits = true_labels.multiply(predicted_labels).tocsr()
        return cls(
            size=sets.shape[1],
            true=true,
            pred=pred,
            amounts=amounts,
            hits=hits,
            false_alarms=predicted_labels - hits,
            misses=true_labels - hits,
            unknown=unknown,
        )

    @property
    def _outcomes(self) -> tuple[Indicators, Indicators, Indicators, Indicators]:
        """The indicator matrices of the hits, false alarms, misses and unknown labels."""
        return self.hits, self.false_alarms, self.misses, self.unknown

    @cached_property
    def by_class(self) -> CountArrays:
        """The four counts of each label."""
        tp, fp, fn, unknown = (outcome.T @ self.amounts for outcome in self._outcomes)
        # A difference of float sums may be only rounding error, so the cells are counted too. A
        # label has at least the lightest cell's weight in true negatives, or none at all.
        tn = np.maximum(self.amounts.sum(0) - tp - fp - fn - unknown, self.amounts.min(0))
        other_cells = sum(
            np.bincount(outcome.indices, minlength=self.size) for outcome in self._outcomes
        )
        tn[other_cells == len(self.true)] = 0
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)

    def summed_by(self, loadings: "Array | csr_array[np.float64]") -> "ResampledSets":
        """Each label's counts summed within resampling units, such as groups, for a bootstrap.

        `loadings[cell, unit]` is the weight that a unit has in a cell.
        """
        unit_tp, unit_fp, unit_fn, unit_unknown = parallel_map_in_batches(
            lambda outcome: (loadings.T @ outcome).T,
            iter(self._outcomes),
            threads_for(2 * len(self.true)),
        )
        unit_totals: Array = loadings.sum(0)
        has_true_negatives = self.by_class.tn[:, None] > 0

        def counts_in_resamples(times_drawn: Array) -> CountArrays:
            """Each label's counts, given how often each unit is drawn in each resample."""
            tp = unit_tp @ times_drawn
            fp = unit_fp @ times_drawn
            fn = unit_fn @ times_drawn
            tn = unit_totals @ times_drawn - (tp + fp + fn) - unit_unknown @ times_drawn
            tn = np.maximum(tn, 0) * has_true_negatives
            return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)

        drawn_once = np.ones((len(unit_totals), 1))
        return ResampledSets(self.size, self.true, self.pred, drawn_once, counts_in_resamples)

    @cached_property
    def by_cell(self) -> CountArrays:
        """For one case in each cell, how many of its labels are a tp, an fp, an fn and a tn."""
        tp, fp, fn, unknown = (
            np.diff(outcome.indptr).astype(np.int64) for outcome in self._outcomes
        )
        return CountArrays(tp=tp, fp=fp, fn=fn, tn=self.size - tp - fp - fn - unknown)

    @property
    def invalid(self) -> float:
        """The weight of the invalid predictions, which is 0: every set of labels is valid."""
        return 0


@record()
class ResampledSets(SparseConfusion):
    """Resamples of a multilabel matrix, whose `amounts` say how often each unit was drawn."""

    counts_in_resamples: Callable[[Array], CountArrays]
    counts_every_label = True

    @cached_property
    def by_class(self) -> CountArrays:
        """The four counts of each label in each resample."""
        return self.counts_in_resamples(self.amounts)
