"""The quantities that a threshold can be chosen by: its cost, or a metric of its four counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from fourfold._data.predictions import BinaryScore
from fourfold._kernels import Array
from fourfold._metrics.averages import averaged, micro_sum, occurring_classes
from fourfold._metrics.count_arrays import CELLS, CountArrays, evaluate_exactly
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.exact import NOISE, Exact, as_typed_decimal
from fourfold._metrics.prevalence import counts_at_prevalence
from fourfold._metrics.statistic import Statistic
from fourfold._support.number_format import amount
from fourfold._support.records import record


@record()
class OperatingPoints:
    """The four counts at one threshold or at many, with any costs by row and target prevalence."""

    raw: CountArrays
    """The counts at the data's own prevalence."""
    row_costs: CountArrays | None = None
    """Each cell's sum of what its cases cost if they are wrong, where rows have their own costs."""
    prevalence: float | None = None
    flag_bounds: "tuple[OperatingPoints, OperatingPoints] | None" = None
    """In a labelled sample, the fewest and the most of all the rows that each point may flag.

    A point is all the thresholds between two labelled scores, and unlabelled ones lie there too.
    """
    labelled_sample: BinaryScore | None = None
    """The score of a labelled sample, if these are all its points. A guarantee needs its strata."""

    def __getitem__(self, indexes: int | slice | Array | tuple[Array, Array]) -> Self:
        row_costs = None if self.row_costs is None else self.row_costs[indexes]
        flag_bounds = None
        if self.flag_bounds is not None:
            fewest, most = self.flag_bounds
            flag_bounds = fewest[indexes], most[indexes]
        return type(self)(self.raw[indexes], row_costs, self.prevalence, flag_bounds)

    @cached_property
    def counts(self) -> CountArrays:
        """The counts, adjusted to the target prevalence if there is one."""
        return self.adjust_to_prevalence(self.raw)

    @property
    def amounts_to_price(self) -> CountArrays:
        """What the two prices multiply: the sums of the costs by row, or else the raw counts."""
        return self.raw if self.row_costs is None else self.row_costs

    @property
    def is_whole(self) -> bool:
        """Whether the counts and costs are integers. Sums of fractions are rounded, not exact."""
        tables = (self.raw, self.amounts_to_price)
        return all(np.asarray(table.tp).dtype.kind == "i" for table in tables)

    def adjust_to_prevalence(self, cells: CountArrays) -> CountArrays:
        """The raw counts or the costs by row of these points, adjusted to the target prevalence."""
        return counts_at_prevalence(cells, self.raw, self.prevalence)

    def adjust_to_prevalence_exactly(self, cells: CountArrays) -> CountArrays:
        """The raw counts or the costs by row, adjusted to the prevalence as exact fractions."""
        return counts_at_prevalence(
            cells.map(Exact.from_number), self.raw.map(Exact.from_number), self.prevalence
        )


@dataclass(frozen=True)
class Cost:
    """The total cost of the errors, at a price `fp` for a false alarm and `fn` for a miss."""

    fp: float
    fn: float
    by_row: tuple[str, ...] = ()
    """The errors, "fp" or "fn", whose cost differs from row to row. Their price here is 1."""
    is_given: bool = True
    """Whether the user gave or named costs. If not, the total is just the number of errors."""
    name = "cost"

    @property
    def title(self) -> str:
        """What a report calls the total."""
        return "Cost" if self.is_given else "Number of errors"

    def formatted(self, value: float) -> str:
        """A total cost as text for a report."""
        return amount(value)

    def cells(self, points: OperatingPoints) -> CountArrays:
        """What each cell's cases cost if they are wrong: so `tp` is what catching them saved."""
        amounts = points.adjust_to_prevalence(points.amounts_to_price)
        return amounts.reweighted_by_class(float(self.fn), float(self.fp))

    def values(self, points: OperatingPoints) -> Array:
        """The total cost at each threshold."""
        cells = self.cells(points)
        return np.asarray(cells.fp + cells.fn)

    def exact(self, points: OperatingPoints) -> Exact:
        """The total cost at each threshold, without rounding."""
        amounts = points.adjust_to_prevalence_exactly(points.amounts_to_price)
        total: Exact = amounts.fp * as_typed_decimal(self.fp) + amounts.fn * as_typed_decimal(
            self.fn
        )
        return total

    def value(self, points: OperatingPoints) -> float:
        """The total cost at a single threshold."""
        return float(self.exact(points))


@dataclass(frozen=True)
class MetricQuantity:
    """A metric of the four counts at each threshold: of either class, or averaged over both."""

    statistic: Statistic
    metric: CountMetric
    is_of_negative: bool = False
    """Whether the metric takes the negative class as its positive one."""

    @property
    def name(self) -> str:
        """The metric's key in a JSON report."""
        return self.statistic.name

    @property
    def title(self) -> str:
        """What the text of a report calls the metric."""
        return self.statistic.title

    def formatted(self, value: float) -> str:
        """A value of the metric as text for a report."""
        return self.statistic.formatted(value)

    def values(self, points: OperatingPoints) -> Array:
        """The metric's value at each threshold, with NaN where it is undefined."""
        counts = self._with_own_class_positive(points.counts)
        average = self.statistic.average
        if average is None:
            return self.metric.values(counts)
        swapped = counts.with_classes_swapped()
        by_class = CountArrays(
            **{cell: np.stack([getattr(counts, cell), getattr(swapped, cell)]) for cell in CELLS}
        )
        if average == "micro":
            return self.metric.values(micro_sum(by_class, occurring_classes(by_class)))
        return averaged(self.metric, self.metric.values(by_class), by_class, average)

    def exact(self, points: OperatingPoints) -> Exact | None:
        """The metric's value at each threshold without rounding, or None for an average."""
        if self.statistic.average:
            return None
        counts = points.adjust_to_prevalence_exactly(points.raw)
        return evaluate_exactly(self.metric.formula, self._with_own_class_positive(counts))

    def value(self, points: OperatingPoints) -> float:
        """The metric's value at a single threshold, by exact arithmetic where that is possible."""
        exact = None if self.why_undefined(points) else self.exact(points)
        return float(self.values(points) if exact is None else exact)

    def why_undefined(self, points: OperatingPoints) -> str | None:
        """The reason that the counts at a single threshold leave the metric undefined, if any."""
        return self.metric.why_undefined(self._with_own_class_positive(points.raw))

    def _with_own_class_positive(self, counts: CountArrays) -> CountArrays:
        """The counts, with the classes swapped if the metric is that of the negative class."""
        return counts.with_classes_swapped() if self.is_of_negative else counts


Quantity: TypeAlias = Cost | MetricQuantity


def bounds_for(quantity: Quantity, points: OperatingPoints) -> Sequence[OperatingPoints]:
    """The points that bound a quantity: the `flag_bounds` if it needs no truth, else the points.

    At a threshold that is in use the two bounds are equal, so the first gives the value.
    """
    needs_truth = isinstance(quantity, Cost) or quantity.statistic.needs_truth
    return (points,) if needs_truth or points.flag_bounds is None else points.flag_bounds


def rounding_tolerance(quantity: Quantity, value: float) -> float:
    """The most that floating-point error can move a quantity whose value is near `value`.

    It is relative, except for a difference such as MCC, whose error does not shrink near zero.
    """
    if not np.isfinite(value):
        return 0
    is_difference = isinstance(quantity, MetricQuantity) and quantity.metric.low < 0
    return NOISE if is_difference else NOISE * abs(value)
