"""What the errors of an evaluation cost, on its cases and on resamples of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np

from fourfold._columns.weights import Weights
from fourfold._data.cases import Cases
from fourfold._data.evaluation import Evaluation
from fourfold._decisions.quantities import Cost, OperatingPoints
from fourfold._intervals.bootstrap import Units
from fourfold._intervals.estimate import Estimate, Settings, bounded, without_interval
from fourfold._intervals.model import Model
from fourfold._intervals.paired_bootstrap import resample_costs
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._metrics.statistic import COST
from fourfold._support.records import record


@record()
class Pricing:
    """Some prices, and the predictions that they are paid for."""

    cost: Cost
    evaluation: Evaluation

    @property
    def value(self) -> float:
        """The total."""
        return self.cost.value(operating_point(self.evaluation))

    @property
    def keys(self) -> list[Array]:
        """Rows that agree in these can be drawn together."""
        return [self.evaluation.answers.binary_cells, *cost_scales(self.evaluation.cases)]

    @property
    def paid(self) -> Array:
        """What each row's cases cost, at the data's own prevalence."""
        cases, is_wrong = self.evaluation.cases, ~self.evaluation.answers.is_right
        amounts = (
            cases.design.weights.amounts if cases.cost_if_wrong is None else cases.cost_if_wrong
        )
        prices = np.where(cases.is_positive, self.cost.fn, self.cost.fp) * is_wrong
        return np.asarray(prices * amounts)

    @property
    def deciding_cases(self) -> float:
        """How many errors make up most of the total's spread."""
        return deciding_cases(self.paid, self.evaluation.design.weights)

    def of_part(self, part: Evaluation) -> Self:
        """The same prices on some of the cases."""
        return replace(self, evaluation=part)

    def of_counts(self, counts: CountArrays) -> Array:
        """The total for each of some counts, where rows have no costs of their own."""
        return self.cost.values(OperatingPoints(counts, None, self.evaluation.design.prevalence))

    def resampled(self, units: Units) -> Callable[[Array], Array]:
        """A function from how often the units are drawn to the total."""
        cases, prevalence = self.evaluation.cases, self.evaluation.design.prevalence
        held = [
            each for each in (cases.design.weights.amounts, cases.cost_if_wrong) if each is not None
        ]
        tables = [units.table(self.evaluation.answers.binary_cells, each, 4) for each in held]

        def total(times: Array) -> Array:
            drawn = (table(times) for table in tables)
            raw, *costs = (CountArrays(tp=tp, fp=fp, fn=fn, tn=tn) for tn, fp, fn, tp in drawn)
            return self.cost.values(OperatingPoints(raw, next(iter(costs), None), prevalence))

        return total

    def estimate(self, settings: Settings) -> Estimate:
        """The total, with the interval of its resamples at the same threshold."""
        if settings.method == "none":
            return without_interval(self.value)
        bootstrap, (draws,) = resample_costs([Model(self.evaluation, None, self)], settings)
        within = COST.metric.range
        return bootstrap.estimate(self.value, draws, within) or bounded(
            self.value, within, within, "none"
        )


def deciding_cases(paid: Array, weights: Weights) -> float:
    """How many cases make up most of the spread of a total, given what each row adds to it."""
    each, cases = paid / weights.counts, weights.counts
    squares = np.square(each / (each.max() or 1))
    return float((cases @ squares) ** 2 / (cases @ np.square(squares))) if each.any() else 0


def cost_scales(cases: Cases) -> list[Array]:
    """The size of each row's own cost, if it has one, so that a few costly ones still vary."""
    costs = cases.cost_if_wrong
    return [] if costs is None else [np.frexp(costs / cases.design.weights.amounts)[1]]


def operating_point(evaluation: Evaluation) -> OperatingPoints:
    """The four counts of a binary evaluation, ready to be priced."""
    counts = evaluation.confusion.positive_counts
    assert counts is not None
    has_row_costs = evaluation.cases.cost_if_wrong is not None
    row_costs = evaluation.answers.row_costs_by_cell() if has_row_costs else None
    return OperatingPoints(counts, row_costs, evaluation.design.prevalence)
