"""A plain report's figures for very many unweighted scores, straight from the two sorted arrays.

The formulas in `_metrics` take any weights, and need several arrays as long as the data. These
need none, and the tests hold them to those formulas.
"""

from collections.abc import Callable, Iterator
from dataclasses import field
from functools import cached_property
from itertools import pairwise

import numpy as np

from fourfold._kernels import Array, backend
from fourfold._kernels.scores import can_merge
from fourfold._kernels.threads import side_by_side, threads_for
from fourfold._metrics.calibration import Reliability, bin_bounds
from fourfold._metrics.confusion import ratio
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.entry import ProbabilityMetric, ScoreMetric
from fourfold._support.records import record

FEWEST = 1 << 15
"""With fewer scores, the general formulas are quick enough."""
WITH_INFLUENCE = ("roc_auc", "average_precision")
_BLOCK = 1 << 15


def can_take(*parts: Array, is_weighted: bool, lower_is_positive: bool) -> bool:
    """Whether some scores are many, and of the plain kind that the compiled loops work on."""
    is_plain = not (is_weighted or lower_is_positive) and can_merge(parts[0], parts[-1])
    return is_plain and sum(map(len, parts)) >= FEWEST


@record()
class ManyScores:
    """The positives' and the negatives' scores, ascending. A higher score means positive."""

    positives: Array
    negatives: Array
    roc_auc: float
    _gaps: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    @property
    def size(self) -> int:
        """The number of cases."""
        return len(self.positives) + len(self.negatives)

    def value(self, metric: ScoreMetric) -> float | None:
        """A metric, if it is one of a plain report's."""
        if metric.name == "average_precision":
            return self._average_precision
        if not isinstance(metric, ProbabilityMetric):
            return None
        if loss := metric.loss:
            return float(self.total(lambda block, side: loss(block, side).sum())) / self.size
        if metric.bins:
            return float(np.abs(self.gaps(metric.bins)[0]).sum()) / self.size
        return None

    def moments(self, metric: ScoreMetric, value: float) -> tuple[float, float] | None:
        """The sums of the second and fourth powers of the cases' influence on a metric."""
        if metric.name == "average_precision":
            return self._area_moments[2:]
        if not (isinstance(metric, ProbabilityMetric) and (loss := metric.loss)):
            return None

        def powers(block: Array, is_positive: bool) -> Array:
            squares = np.square(loss(block, is_positive) - value)
            return np.array([squares.sum(), np.square(squares, out=squares).sum()])

        second, fourth = self.total(powers)
        return float(second), float(fourth)

    def influences(self) -> dict[str, Array]:
        """For either area, how far each case moves it, the positives first."""
        each, areas = np.empty((2, self.size)), (self.roc_auc, self._average_precision)
        backend.loops.area_moments(self.positives, self.negatives, *areas, each)
        return dict(zip(WITH_INFLUENCE, each, strict=True))

    @property
    def roc_auc_variances(self) -> list[float]:
        """What the positives, and the negatives, add to DeLong's variance."""
        sizes = len(self.positives), len(self.negatives)
        return [total / n / (n - 1) for total, n in zip(self._area_moments, sizes, strict=False)]

    def gaps(self, bins: int) -> Array:
        """In each bin, the sum of the probabilities less the outcomes, and of those squared."""

        def powers(block: Array, is_positive: bool) -> Array:
            gaps = np.subtract(block, is_positive, dtype=np.float64)
            return np.array([gaps.sum(), np.square(gaps, out=gaps).sum()])

        if bins not in self._gaps:
            sums = [part.total(powers) + np.zeros(2) for part in self._binned(bins)]
            self._gaps[bins] = np.stack(sums, axis=1)
        return self._gaps[bins]

    def reliability(self, bins: int) -> Reliability:
        """What each bin promised, and what came true."""
        parts = list(self._binned(bins))
        cases, positives = np.array([(part.size, len(part.positives)) for part in parts]).T
        promised = [part.total(lambda block, _: block.sum(dtype=np.float64)) for part in parts]
        return Reliability(cases, ratio(np.array(promised), cases), ratio(positives, cases))

    def counts_at(self, thresholds: Array) -> CountArrays:
        """The four counts at each of some thresholds, which are compared in the scores' type."""
        if self.positives.dtype.kind == "f":
            thresholds = thresholds.astype(self.positives.dtype)
        fn, tn = self.positives.searchsorted(thresholds), self.negatives.searchsorted(thresholds)
        return CountArrays(tp=len(self.positives) - fn, fp=len(self.negatives) - tn, fn=fn, tn=tn)

    @cached_property
    def _average_precision(self) -> float:
        total: float = backend.loops.sum_precisions(self.positives, self.negatives)
        return total / len(self.positives)

    @cached_property
    def _area_moments(self) -> tuple[float, float, float, float]:
        areas = self.roc_auc, self._average_precision
        return tuple(backend.loops.area_moments(self.positives, self.negatives, *areas))

    def _binned(self, bins: int) -> Iterator["ManyScores"]:
        def cut(scores: Array) -> list[Array]:
            return [scores[start:end] for start, end in pairwise(bin_bounds(scores, bins))]

        for halves in zip(cut(self.positives), cut(self.negatives), strict=True):
            yield ManyScores(*halves, np.nan)

    def total(self, of_block: Callable[[Array, bool], Array]) -> Array:
        """A sum over blocks that fit the processor's cache."""

        def of_class(is_positive: bool) -> Array:
            scores = self.positives if is_positive else self.negatives
            blocks = (scores[start : start + _BLOCK] for start in range(0, len(scores), _BLOCK))
            return np.asarray(sum(of_block(block, is_positive) for block in blocks))

        return np.asarray(sum(side_by_side(of_class, (True, False), threads_for(self.size))))
