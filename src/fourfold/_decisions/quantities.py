"""What can be asked of each threshold: its cost, or a statistic of its four counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from fourfold._kernels import Array
from fourfold._metrics.averages import averaged, micro_sum, occurring
from fourfold._metrics.count_arrays import CountArrays, exactly
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.exact import NOISE, Exact, as_typed
from fourfold._metrics.prevalence import counts_at_prevalence
from fourfold._metrics.statistic import Statistic
from fourfold._support.number_format import amount
from fourfold._support.records import record


@record()
class OperatingPoints:
    """The counts at one threshold or at many, and what else their price depends on."""

    raw: CountArrays
    row_costs: CountArrays | None = None
    """Each cell's sum of what its cases cost if they are wrong, where rows have their own costs."""
    prevalence: float | None = None

    def __getitem__(self, indexes: int | slice | Array | tuple[Array, Array]) -> Self:
        row_costs = self.row_costs and self.row_costs[indexes]
        return type(self)(self.raw[indexes], row_costs, self.prevalence)

    @cached_property
    def counts(self) -> CountArrays:
        """The counts at the prevalence."""
        return self.restate(self.raw)

    @property
    def is_whole(self) -> bool:
        """Whether it holds integers. Sums of fractions are rounded, so are never exact."""
        cells = self.raw, self.row_costs or self.raw
        return all(np.asarray(each.tp).dtype.kind == "i" for each in cells)

    def restate(self, values: CountArrays) -> CountArrays:
        """Its counts or its row costs at the prevalence."""
        return counts_at_prevalence(values, self.raw, self.prevalence)

    def restate_exactly(self, values: CountArrays) -> CountArrays:
        """Its counts or its row costs at the prevalence, without rounding."""
        return counts_at_prevalence(values.map(Exact.of), self.raw.map(Exact.of), self.prevalence)


@dataclass(frozen=True)
class Cost:
    """The total price of the errors."""

    fp: float
    fn: float
    by_row: tuple[str, ...] = ()
    """The errors, "fp" or "fn", whose cost differs from row to row. Their price here is 1."""
    is_given: bool = True
    """Whether a user spoke of costs. If not, this only counts the errors."""
    name = "cost"

    @property
    def title(self) -> str:
        """What a reader sees."""
        return "Cost" if self.is_given else "Number of errors"

    def formatted(self, value: float) -> str:
        """A cost, as people read it."""
        return amount(value)

    def cells(self, points: OperatingPoints) -> CountArrays:
        """What each cell's cases cost if they are wrong: so `tp` is what catching them saved."""
        counts = points.restate(points.row_costs or points.raw)
        return counts.by_class_times(float(self.fn), float(self.fp))

    def values(self, points: OperatingPoints) -> Array:
        """The cost at each threshold."""
        cells = self.cells(points)
        return np.asarray(cells.fp + cells.fn)

    def exact(self, points: OperatingPoints) -> Exact:
        """The cost at each threshold, without rounding."""
        c = points.restate_exactly(points.row_costs or points.raw)
        total: Exact = c.fp * as_typed(self.fp) + c.fn * as_typed(self.fn)
        return total

    def value(self, points: OperatingPoints) -> float:
        """The cost at a single threshold."""
        return float(self.exact(points))


@dataclass(frozen=True)
class MetricQuantity:
    """A metric of either class, or its average over both."""

    statistic: Statistic
    metric: CountMetric
    is_of_negative: bool = False

    @property
    def name(self) -> str:
        """Its key in a report."""
        return self.statistic.name

    @property
    def title(self) -> str:
        """What a reader sees."""
        return self.statistic.title

    def formatted(self, value: float) -> str:
        """One of its values, as people read it."""
        return self.statistic.formatted(value)

    def values(self, points: OperatingPoints) -> Array:
        """Its value at each threshold, NaN where undefined."""
        counts, average = self._of_its_class(points.counts), self.statistic.average
        if average is None:
            return self.metric.values(counts)
        pairs = zip(vars(counts).items(), vars(counts.of_negative()).values(), strict=True)
        both = CountArrays(**{cell: np.stack([own, other]) for (cell, own), other in pairs})
        if average == "micro":
            return self.metric.values(micro_sum(both, occurring(both)))
        return averaged(self.metric, self.metric.values(both), both, average)

    def exact(self, points: OperatingPoints) -> Exact | None:
        """Its value at each threshold without rounding, unless it is an average."""
        if self.statistic.average:
            return None
        return exactly(self.metric.formula, self._of_its_class(points.restate_exactly(points.raw)))

    def value(self, points: OperatingPoints) -> float:
        """Its value at a single threshold."""
        exact = None if self.why_undefined(points) else self.exact(points)
        return float(self.values(points) if exact is None else exact)

    def why_undefined(self, points: OperatingPoints) -> str | None:
        """The reason that the counts at a single threshold leave the metric undefined."""
        return self.metric.why_undefined(self._of_its_class(points.raw))

    def _of_its_class(self, counts: CountArrays) -> CountArrays:
        return counts.of_negative() if self.is_of_negative else counts


Quantity: TypeAlias = Cost | MetricQuantity


def noise_near(quantity: Quantity, value: float) -> float:
    """How far rounding can move a value. A difference such as MCC keeps its noise near zero."""
    is_difference = isinstance(quantity, MetricQuantity) and quantity.metric.low < 0
    return NOISE * (1 if is_difference else abs(value)) if np.isfinite(value) else 0
