"""Optimism: a threshold does better on the cases that it was chosen on than on new cases.

It is estimated by the bootstrap, as in Efron (1983), "Estimating the error rate of a prediction
rule: improvement on cross-validation", JASA. Intervals at a chosen threshold are widened by it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._decisions.stability import Stability
from fourfold._intervals.estimate import Estimate, has_interval
from fourfold._kernels import Array
from fourfold._metrics.averages import averaged, micro_sum
from fourfold._metrics.count_arrays import CELLS, CountArrays
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.statistic import Statistic

_INFLATION_FACTOR = 1.5
"""The bootstrap shows only part of the optimism of a best threshold, as simulation shows."""
_INDEPENDENT_OF_THRESHOLD = ("prevalence", "baseline_accuracy")


@dataclass(frozen=True)
class Optimism:
    """The counts, by class and by resample, that the optimism of any metric is estimated from."""

    in_resample: CountArrays
    """Each resample's counts at the threshold that was chosen on that resample."""
    in_full_sample: CountArrays
    """The counts of all the cases at the same thresholds."""
    classes: Classes

    @classmethod
    def for_threshold(cls, stability: Stability, classes: Classes) -> Self:
        """The optimism of a binary problem's threshold, from the bootstrap of its choice."""

        def for_both_classes(counts: CountArrays) -> CountArrays:
            """The positive class's counts and the negative class's, stacked in matrix order."""
            if classes.positive_index:
                return _stack_classes([counts.with_classes_swapped(), counts])
            return _stack_classes([counts, counts.with_classes_swapped()])

        in_resample = for_both_classes(stability.in_resample)
        in_full_sample = for_both_classes(stability.in_full_sample)
        return cls(in_resample, in_full_sample, classes)

    def widen_interval(self, statistic: Statistic, estimate: Estimate) -> Estimate:
        """A statistic's estimate, with its interval widened to allow for the optimism."""
        metric = statistic.metric
        if not isinstance(metric, CountMetric):
            return estimate
        if metric.name in _INDEPENDENT_OF_THRESHOLD or not has_interval(estimate):
            return estimate
        apparent = self._values_by_resample(statistic, metric, self.in_resample)
        actual = self._values_by_resample(statistic, metric, self.in_full_sample)
        on_log_scale = metric.is_ratio and math.isinf(metric.high)
        with np.errstate(all="ignore"):
            differences = np.log(apparent / actual) if on_log_scale else apparent - actual
        finite = differences[np.isfinite(differences)]
        optimism = float(finite.mean()) if len(finite) else 0
        return widened(estimate, optimism, metric.range, on_log_scale=on_log_scale)

    def _values_by_resample(
        self, statistic: Statistic, metric: CountMetric, by_class: CountArrays
    ) -> Array:
        """A statistic's value in each resample, from counts by class. `metric` is its metric."""
        if statistic.average == "micro":
            return metric.values(micro_sum(by_class, np.ones_like(by_class.tp, bool)))
        if statistic.average:
            return averaged(metric, metric.values(by_class), by_class, statistic.average)
        class_index = statistic.class_index_in(self.classes)
        if class_index is None:
            class_index = self.classes.positive_index
        return metric.values(by_class[class_index])


def widened(
    estimate: Estimate, optimism: float, within: tuple[float, float], *, on_log_scale: bool = False
) -> Estimate:
    """An estimate whose interval is extended on the side where the truth tends to lie.

    `optimism` is how much the resamples overstate the value, and `within` its possible range.
    """
    ends = np.array([estimate.low, estimate.high])
    shift = _INFLATION_FACTOR * optimism
    shifted = ends * math.exp(-shift) if on_log_scale else ends - shift
    shifted_low, shifted_high = shifted.clip(*within).tolist()
    return replace(
        estimate,
        low=min(estimate.low, shifted_low),
        high=max(estimate.high, shifted_high),
        method=f"{estimate.method}-widened",
    )


def _stack_classes(counts_of_classes: Sequence[CountArrays]) -> CountArrays:
    """Each class's counts as one row of float arrays."""
    stacked = {}
    for cell in CELLS:
        rows = [getattr(counts, cell) for counts in counts_of_classes]
        stacked[cell] = np.stack(rows).astype(np.float64)
    return CountArrays(**stacked)
