"""A fast path to the default report's metrics for many unweighted scores, from two sorted arrays.

The formulas in `_metrics` take any weights, and need several temporary arrays as long as the data.
These need none, and the tests check them against those formulas.
"""

from collections.abc import Callable, Iterator
from dataclasses import field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.scores import can_merge
from fourfold._kernels.threads import parallel_map, threads_for
from fourfold._metrics.calibration import Reliability, bin_bounds
from fourfold._metrics.confusion import ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._support.records import record

FEWEST = 1 << 15
"""With fewer scores than this, the general formulas are fast enough."""
WITH_INFLUENCE = ("roc_auc", "average_precision")
"""The metrics on which `ManyScores.influences` gives each case's influence."""
_BLOCK = 1 << 15


def is_applicable(*parts: Array, is_weighted: bool, lower_is_positive: bool) -> bool:
    """Whether the fast path applies to the scores in one or two arrays.

    They must be many, unweighted, higher for positives, and of a type that the compiled loops take.
    """
    if is_weighted or lower_is_positive:
        return False
    return can_merge(parts[0], parts[-1]) and sum(map(len, parts)) >= FEWEST


class _AreaMoments(NamedTuple):
    """The sums over cases from which the variances of ROC AUC and average precision follow."""

    positive_placement_squares: float
    """The sum of squared deviations of the positives' placement values from ROC AUC."""
    negative_placement_squares: float
    precision_influence_squares: float
    """The sum of the squares of the cases' influence on average precision."""
    precision_influence_fourth_powers: float


@record()
class ManyScores:
    """The positives' and the negatives' unweighted scores, ascending. Higher means positive."""

    positives: Array
    negatives: Array
    roc_auc: float
    _gaps_by_bin_count: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    @property
    def size(self) -> int:
        """The number of cases."""
        return len(self.positives) + len(self.negatives)

    def value(self, metric: ScoreMetric) -> float | None:
        """Average precision, a mean loss or a calibration error. None for any other metric."""
        if metric.name == "average_precision":
            return self._average_precision
        if not isinstance(metric, ProbabilityMetric):
            return None
        loss = metric.loss
        if loss is not None:
            total_loss = self.total(lambda block, is_positive: loss(block, is_positive).sum())
            return float(total_loss) / self.size
        if metric.bins:
            gap_by_bin = self.calibration_gaps(metric.bins)[0]
            return float(np.abs(gap_by_bin).sum()) / self.size
        return None

    def influence_moments(self, metric: ScoreMetric, value: float) -> tuple[float, float] | None:
        """The sums of the second and of the fourth powers of the cases' influence on a metric.

        `value` is the metric's value. The result is None unless the metric is average precision
        or a mean loss.
        """
        if metric.name == "average_precision":
            sums = self._area_moments
            return sums.precision_influence_squares, sums.precision_influence_fourth_powers
        if not isinstance(metric, ProbabilityMetric) or metric.loss is None:
            return None
        loss = metric.loss

        def sum_powers(block: Array, is_positive: bool) -> Array:
            """The sums of the second and fourth powers of one block's centred losses."""
            squares = np.square(loss(block, is_positive) - value)
            sum_of_squares = squares.sum()
            return np.array([sum_of_squares, np.square(squares, out=squares).sum()])

        second, fourth = self.total(sum_powers)
        return float(second), float(fourth)

    def influences(self) -> dict[str, Array]:
        """Each case's influence on ROC AUC and on average precision, with the positives first."""
        influences = np.empty((2, self.size))
        backend.loops.area_moments(
            self.positives, self.negatives, self.roc_auc, self._average_precision, influences
        )
        return dict(zip(WITH_INFLUENCE, influences, strict=True))

    @property
    def roc_auc_variances(self) -> list[float]:
        """The positives' term and the negatives' term in DeLong's variance of ROC AUC.

        DeLong, DeLong and Clarke-Pearson (1988), Biometrics.
        """
        sums = self._area_moments
        positives = len(self.positives)
        negatives = len(self.negatives)
        return [
            sums.positive_placement_squares / positives / (positives - 1),
            sums.negative_placement_squares / negatives / (negatives - 1),
        ]

    def calibration_gaps(self, bins: int) -> Array:
        """Each calibration bin's sum of probability - outcome (row 0), and of its square (1)."""

        def sum_gaps(block: Array, is_positive: bool) -> Array:
            """The sum of one block's probabilities less their outcome, and of those squared."""
            gaps = np.subtract(block, is_positive, dtype=np.float64)
            sum_of_gaps = gaps.sum()
            return np.array([sum_of_gaps, np.square(gaps, out=gaps).sum()])

        if bins not in self._gaps_by_bin_count:
            # An empty bin's total is a single 0, which the zeros broadcast to a pair.
            sums = [part.total(sum_gaps) + np.zeros(2) for part in self._split_into_bins(bins)]
            self._gaps_by_bin_count[bins] = np.stack(sums, axis=1)
        return self._gaps_by_bin_count[bins]

    def reliability(self, bins: int) -> Reliability:
        """The reliability diagram: each bin's size, mean probability and observed proportion."""
        parts = list(self._split_into_bins(bins))
        cases = np.array([part.size for part in parts])
        observed = np.array([len(part.positives) for part in parts])
        expected = [part.total(lambda block, _: block.sum(dtype=np.float64)) for part in parts]
        return Reliability(cases, ratio(np.array(expected), cases), ratio(observed, cases))

    def counts_at(self, thresholds: Array) -> CountArrays:
        """The four counts at each threshold, which is first rounded to the scores' precision."""
        if self.positives.dtype.kind == "f":
            thresholds = thresholds.astype(self.positives.dtype)
        fn = self.positives.searchsorted(thresholds)
        tn = self.negatives.searchsorted(thresholds)
        return CountArrays(tp=len(self.positives) - fn, fp=len(self.negatives) - tn, fn=fn, tn=tn)

    def total(self, of_block: Callable[[Array, bool], Array]) -> Array:
        """The sum of `of_block(scores, is_positive)` over cache-sized blocks of both classes."""

        def sum_over_class(is_positive: bool) -> Array:
            """The sum over the blocks of the positives, or of the negatives."""
            scores = self.positives if is_positive else self.negatives
            blocks = (scores[start : start + _BLOCK] for start in range(0, len(scores), _BLOCK))
            return np.asarray(sum(of_block(block, is_positive) for block in blocks))

        return np.asarray(sum(parallel_map(sum_over_class, (True, False), threads_for(self.size))))

    @cached_property
    def _average_precision(self) -> float:
        """The mean, over the positives, of the precision at the threshold that first flags each."""
        total: float = backend.loops.sum_precisions(self.positives, self.negatives)
        return total / len(self.positives)

    @cached_property
    def _area_moments(self) -> _AreaMoments:
        """The sums behind the variances of ROC AUC and average precision, from one pass."""
        sums = backend.loops.area_moments(
            self.positives, self.negatives, self.roc_auc, self._average_precision
        )
        return _AreaMoments(*sums)

    def _split_into_bins(self, bins: int) -> Iterator["ManyScores"]:
        """The scores in each equal-width calibration bin, as views that have no ROC AUC."""

        def split(scores: Array) -> list[Array]:
            """One class's sorted scores, cut at the edges of the bins."""
            return [scores[start:end] for start, end in pairwise(bin_bounds(scores, bins))]

        for positives, negatives in zip(split(self.positives), split(self.negatives), strict=True):
            yield ManyScores(positives, negatives, roc_auc=np.nan)
