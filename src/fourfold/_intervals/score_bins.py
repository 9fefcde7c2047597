"""Bins of neighbouring scores, so that resampling them costs the same for any number of rows."""

from collections.abc import Callable
from typing import Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.predictions import BinaryScore
from fourfold._data.resampling import ResamplingUnits
from fourfold._kernels import Array
from fourfold._metrics.entry import AreaMetric
from fourfold._metrics.scores import ScoreCounts
from fourfold._support.records import record
from fourfold._tables.scores import ScoreTable

_MOST_UNBINNED_SCORES = 1000


@record()
class ScoreBins:
    """The distinct scores of a table, pooled into bins for the bootstrap.

    Bin i holds the scores that are flagged between the i-th threshold index and the next. A cell is
    the positives, or the negatives, of one bin.
    """

    table: ScoreTable
    indexes: Array
    """The threshold indexes that bound the bins, ascending."""

    @classmethod
    def from_table(cls, table: ScoreTable, *, around: int = 0, detail: int = 128) -> Self:
        """Bin a table's scores. If they are few, each has its own bin.

        Otherwise the edges are `detail` quantiles of each class, and as many more on each side of
        the threshold index `around`, closest together near it.
        """
        cumulative = table.counts.cumulative
        last = len(cumulative.tp) - 1
        if last <= _MOST_UNBINNED_SCORES:
            return cls(table, np.arange(last + 1))
        levels = np.linspace(0, 1, detail + 1)
        positive_quantiles = cumulative.tp.searchsorted(levels * cumulative.tp[-1])
        negative_quantiles = cumulative.fp.searchsorted(levels * cumulative.fp[-1])
        offsets = np.geomspace(1, last, detail).astype(np.intp)
        edges = [
            # Both sides of a positive are kept, so that few positives lose nothing by the binning.
            positive_quantiles,
            positive_quantiles - 1,
            negative_quantiles,
            around - offsets,
            around + offsets,
            np.array([0, around, last]),
        ]
        return cls(table, np.unique(np.concatenate(edges).clip(0, last)))

    @classmethod
    def for_metric(cls, table: ScoreTable, metric: AreaMetric, detail: int = 128) -> Self:
        """Bins that are finest near the highest false positive rate that a metric looks at."""
        if metric.fpr >= 1:
            return cls.from_table(table, detail=detail)
        false_positives = table.counts.cumulative.fp
        cut = int(false_positives.searchsorted(metric.fpr * false_positives[-1], "right")) - 1
        return cls.from_table(table, around=cut, detail=detail)

    @property
    def size(self) -> int:
        """How many bins there are."""
        return len(self.indexes) - 1

    def cells_of(self, score: BinaryScore) -> Array:
        """The cell of each row. The positives' cells come first, then the negatives'."""
        return self._cells(score.score_ranks, score.cases.is_positive)

    def counts(self, amounts: Array) -> ScoreCounts:
        """The cells' amounts as counts by score. A bin stands at its most lenient score."""
        scores = self.table.counts.scores[self.indexes[1:] - 1]
        return ScoreCounts(scores, amounts[: self.size], amounts[self.size :])

    def resampler(
        self, score: BinaryScore, seed: int
    ) -> tuple[ResamplingUnits, Callable[[Array], Array]]:
        """The units to resample, and a function from their resamples to the cells' amounts."""
        design = score.cases.design
        cell_count = 2 * self.size
        if design.needs_rows:
            units = design.resampling_units(seed)
            return units, units.table(self.cells_of(score), design.weights.amounts, cell_count)
        positive_places, negative_places = self.table.distinct_score_indexes
        cells = np.concatenate(
            [
                self._cells(positive_places, is_positive=True),
                self._cells(negative_places, is_positive=False),
            ]
        )
        stored_weights = Weights.stacked([half.weights for half in self.table.sorted_by_class])
        filled_cells, cell_weights = stored_weights.by_code(cells)

        def amounts(times: Array) -> Array:
            """The amount in every cell, for resamples of the cells that have cases."""
            resampled = np.zeros((cell_count, times.shape[1]))
            resampled[filled_cells] = cell_weights.amounts[:, None] * times
            return resampled

        return ResamplingUnits.from_cells(cell_weights), amounts

    def _cells(self, score_places: Array, is_positive: Array | bool) -> Array:
        """The cells of cases, from their places among the distinct scores and their class."""
        bin_of_place = np.repeat(np.arange(self.size), np.diff(self.indexes))
        return np.asarray(bin_of_place[score_places] + self.size * np.logical_not(is_positive))
