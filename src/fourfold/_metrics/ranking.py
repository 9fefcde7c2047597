"""Coarse ranks of one class's scores, which give its areas without sorting the negatives."""

from typing import Self

import numpy as np

from fourfold._kernels import Array
from fourfold._kernels.scores import sort_scores, sorting_order
from fourfold._kernels.sums import run_starts, sum_by
from fourfold._metrics.scores import ScoreCounts
from fourfold._support.records import record

_SCORES_IN_CACHE = 4096


@record()
class Ranking:
    """Cases ranked by one score, with all negatives that lie between two positives tied.

    Those ties change neither ROC AUC nor average precision. Rank 0 is the first to be flagged.
    """

    cells: Array
    """For each case: its rank if it is positive, `size` plus its rank if it is negative, and
    `2 * size` if its truth is unknown. That last cell is never counted."""
    size: int
    """The number of ranks."""

    @classmethod
    def from_scores(
        cls, scores: Array, positives: Array, unknown: Array | None, *, lower_is_positive: bool
    ) -> Self:
        """Rank every case among the positives' distinct scores, so that only those are sorted.

        Args:
            scores: Each case's score.
            positives: The indexes of the positive cases.
            unknown: The indexes of the cases whose truth is unknown, if there are any.
            lower_is_positive: Whether the lowest scores are flagged first.
        """
        positive_scores = sort_scores(scores[positives], in_place=True)
        positive_scores = positive_scores[run_starts(positive_scores)]
        order: Array | slice = slice(None)
        if len(positive_scores) > _SCORES_IN_CACHE:
            # In an array too large for the cache, it is far faster to search in ascending order.
            order = sorting_order(scores)
        searched = scores[order]
        positives_below = positive_scores.searchsorted(searched)
        ties_positive = positive_scores.take(positives_below, mode="clip") == searched
        # Odd ranks are the positives' scores, and even ranks are the gaps around them.
        ascending_rank = np.empty(len(scores), np.intp)
        ascending_rank[order] = 2 * positives_below + ties_positive
        size = 2 * len(positive_scores) + 1
        cells = size + ascending_rank if lower_is_positive else 2 * size - 1 - ascending_rank
        cells[positives] -= size
        if unknown is not None:
            cells[unknown] = 2 * size
        return cls(cells, size)

    def counts(self, amounts: Array) -> ScoreCounts:
        """The weight of the positives and of the negatives at each rank.

        `amounts` has each case's weight. A second axis holds resamples.
        """
        sums = sum_by(self.cells, amounts, 2 * self.size + 1)
        return ScoreCounts(np.zeros(0), positives=sums[: self.size], negatives=sums[self.size : -1])
