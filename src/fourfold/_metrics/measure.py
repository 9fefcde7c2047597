"""A metric as asked of a matrix: of the whole, of one class, or averaged over the classes."""

import math
from dataclasses import dataclass

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric, MatrixMetric, Metric
from fourfold._metrics.multiclass import Grid, ratio
from fourfold._metrics.outcomes import Outcomes
from fourfold._wording import quoted
from fourfold.errors import InputError


@dataclass(frozen=True)
class Measure:
    """One number that a matrix gives."""

    metric: CountMetric | MatrixMetric
    average: str | None = None
    row: int | None = None
    """The class, by its row."""

    @property
    def name(self) -> str:
        """Its key in a report."""
        return prefixed(self.metric, self.average)

    def of(self, grid: Grid) -> Array:
        """Its value, or one value for each resample."""
        metric = self.metric
        if isinstance(metric, MatrixMetric):
            return metric.compute(grid)
        if self.average is None and self.row is None:
            assert metric.of_matrix is not None
            return metric.of_matrix(grid)
        if self.average in ("macro", "weighted"):
            return averaged(metric, metric.values(grid.by_class), grid.by_class, self.average)
        outcomes = self.outcomes(grid)
        return (
            metric.values(outcomes) if grid.amounts.ndim > 1 else np.array(metric.value(outcomes))
        )

    def outcomes(self, grid: Grid) -> Outcomes:
        """The four counts of its class, or those of all classes pooled."""
        if self.row is not None:
            return grid.by_class[self.row]
        return pooled(grid.by_class, occurring(grid.by_class))

    def why_undefined(self, grid: Grid, *, binary: bool) -> str:
        """The reason for a value of NaN."""
        metric, c = self.metric, grid.by_category
        if not grid.amounts.sum():
            return "there are no cases"
        if isinstance(metric, MatrixMetric):
            return metric.undefined
        if self.row is not None or self.average:
            reason = metric.why_undefined(self.outcomes(grid), for_class=not binary)
            return reason or "no class has a value"
        if np.count_nonzero(c.tp + c.fn) == 1:
            return "the truth has only one class"
        return "every prediction is the same"


def prefixed(metric: Metric, average: str | None) -> str:
    """A name such as `macro_f1`."""
    return f"{average}_{metric.name}" if average else metric.name


def occurring(by_class: Outcomes) -> Array:
    """Which classes occur in the truth or the predictions."""
    occurs: Array = by_class.tp + by_class.fp + by_class.fn > 0
    return occurs


def pooled(by_class: Outcomes, included: Array) -> Outcomes:
    """The counts of some classes added up, for a micro average."""
    if by_class.tp.ndim == 1 and by_class.tp.dtype.kind == "i":
        return by_class.map(lambda cell: sum(cell[included].tolist()))  # tn can pass int64
    return by_class.map(lambda cell: (cell * included).sum(0, dtype=np.float64))


def averaged(metric: Metric, values: Array, by_class: Outcomes, average: str) -> Array:
    """The macro or weighted mean of per-class values, an undefined one counting as the worst."""
    is_plain = (
        average == "macro"
        and values.ndim == 1
        and np.count_nonzero(by_class.tp + by_class.fn) == len(values)
    )
    if is_plain and not math.isnan(total := values.sum()):  # all occur, and all are defined
        return np.asarray(total / len(values))
    if average == "macro":
        weights = occurring(by_class)
    else:
        c = by_class.scaled()  # or a count times its weight could overflow
        weights = c.tp + c.fn
    values = np.where(weights > 0, np.where(np.isnan(values), metric.worst, values), 0)
    weights = weights.astype(np.float64)
    return ratio((values * weights).sum(0), weights.sum(0))


def averaged_as_scikit_learn(
    metric: CountMetric, by_class: Outcomes, average: str, zero_division: float
) -> float:
    """An average over all the given classes, in which 0/0 is `zero_division` and NaN is skipped."""
    if average == "micro":
        everything = np.ones(len(by_class.tp), bool)
        return metric.value(pooled(by_class, everything), zero_division=zero_division)
    values = metric.values(by_class, zero_division=zero_division)
    defined = ~np.isnan(values)
    if not defined.any():
        return math.nan
    support = (by_class.tp + by_class.fn)[defined]
    weights = support if average == "weighted" and support.any() else None
    return float(np.average(values[defined], weights=weights))


def check_zero_division(value: object) -> None:
    """Refuse a `zero_division=` that scikit-learn would."""
    if value is not None and not (
        isinstance(value, int | float | np.number) and (value in (0, 1) or value != value)
    ):
        raise InputError(f"zero_division= must be 0, 1 or NaN, not {quoted(value)}.")
