"""A threshold flatters the cases that it was chosen on. Intervals at it are widened by as much."""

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

_UNDERSTATED = 1.5
"""Resamples show only part of the optimism of a best threshold, as simulation shows."""


@dataclass(frozen=True)
class Optimism:
    """Each class's counts in each resample at its own choice, and those of all the cases there."""

    in_resample: CountArrays
    in_full_sample: CountArrays
    classes: Classes

    @classmethod
    def of_threshold(cls, found: Stability, classes: Classes) -> Self:
        """From the resamples of a binary problem's threshold."""
        order = 1 if classes.positive_row else -1
        sides = (found.in_resample, found.in_full_sample)
        in_resample, in_full_sample = (_stacked([c.of_negative(), c][::order]) for c in sides)
        return cls(in_resample, in_full_sample, classes)

    @classmethod
    def of_labels(cls, each: Sequence[Stability | CountArrays], classes: Classes) -> Self:
        """From the resamples of each label's threshold, or the counts of one that is not chosen."""
        in_resample = [c.in_resample if isinstance(c, Stability) else c for c in each]
        in_full_sample = [c.in_full_sample if isinstance(c, Stability) else c for c in each]
        return cls(_stacked(in_resample), _stacked(in_full_sample), classes)

    def allowed_for(self, statistic: Statistic, estimate: Estimate) -> Estimate:
        """An estimate whose interval reaches further on the side where the truth tends to lie."""
        metric = statistic.metric
        is_moved = isinstance(metric, CountMetric) and statistic.average != "samples"
        if not (is_moved and has_interval(estimate)) or metric.name in (
            "prevalence",
            "baseline_accuracy",
        ):
            return estimate
        ours, theirs = (self._values(statistic, c) for c in (self.in_resample, self.in_full_sample))
        is_factor = metric.is_ratio and math.isinf(metric.high)
        with np.errstate(all="ignore"):
            gaps = np.log(ours / theirs) if is_factor else ours - theirs
        gap = float(gaps[np.isfinite(gaps)].mean()) if np.isfinite(gaps).any() else 0
        return widened(estimate, gap, metric.range, is_factor=is_factor)

    def _values(self, statistic: Statistic, by_class: CountArrays) -> Array:
        metric = statistic.metric
        assert isinstance(metric, CountMetric)
        if statistic.average == "micro":
            return metric.values(micro_sum(by_class, np.ones_like(by_class.tp, bool)))
        if statistic.average:
            return averaged(metric, metric.values(by_class), by_class, statistic.average)
        row = statistic.row_in(self.classes)
        return metric.values(by_class[self.classes.positive_row if row is None else row])


def widened(
    estimate: Estimate, optimism: float, within: tuple[float, float], *, is_factor: bool = False
) -> Estimate:
    """An estimate with one end moved, given by how much resamples overstate it."""
    ends, shift = np.array([estimate.low, estimate.high]), _UNDERSTATED * optimism
    moved = (ends * math.exp(-shift) if is_factor else ends - shift).clip(*within)
    low, high = min(estimate.low, float(moved[0])), max(estimate.high, float(moved[1]))
    return replace(estimate, low=low, high=high, method=f"{estimate.method}-widened")


def _stacked(counts: Sequence[CountArrays]) -> CountArrays:
    cells = {
        cell: np.stack(np.broadcast_arrays(*(getattr(c, cell) for c in counts))) for cell in CELLS
    }
    return CountArrays(**{cell: values.astype(np.float64) for cell, values in cells.items()})
