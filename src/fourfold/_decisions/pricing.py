"""The total cost of a binary evaluation's errors, on its cases and on resamples of them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Self

import numpy as np

from fourfold._data.cases import Cases
from fourfold._data.evaluation import Evaluation
from fourfold._data.resampling import ResamplingUnits
from fourfold._decisions.quantities import Cost, OperatingPoints
from fourfold._intervals.estimate import Estimate, Settings, undefined_because, without_interval
from fourfold._intervals.model import Model
from fourfold._intervals.model import Pricing as AnyPricing
from fourfold._intervals.paired_bootstrap import resample_costs
from fourfold._intervals.totals import PricedCases, estimate_total
from fourfold._kernels import Array
from fourfold._metrics.count_arrays import CountArrays
from fourfold._support.records import record


@record()
class Pricing:
    """The prices of a false alarm and of a miss, with the evaluation whose errors they price."""

    cost: Cost
    evaluation: Evaluation

    @property
    def value(self) -> float:
        """The total cost of the errors, adjusted to the target prevalence if there is one."""
        if self.evaluation.why_incomplete:
            return math.nan
        return self.cost.value(operating_point(self.evaluation))

    @property
    def pooling_keys(self) -> list[Array]:
        """Codes for each row. The bootstrap may pool the rows that agree in all of them."""
        return [self.evaluation.answers.binary_cells, *cost_scales(self.evaluation.cases)]

    @property
    def paid(self) -> Array:
        """What each row's cases cost, at the data's own prevalence."""
        cases = self.evaluation.cases
        is_wrong = ~self.evaluation.answers.is_right
        amounts = cases.weighted_cost_if_wrong
        if amounts is None:
            amounts = cases.design.weights.amounts
        prices = np.where(cases.is_positive, self.cost.fn, self.cost.fp) * is_wrong
        return np.asarray(prices * amounts)

    @property
    def priced_cases(self) -> PricedCases:
        """The cases with their answers, and the two prices as a cost matrix."""
        answers = self.evaluation.answers
        cases = self.evaluation.cases
        row_costs = [cases.costs.false_alarm, cases.costs.miss]
        if cases.costs.are_summed:
            amounts = cases.design.weights.amounts
            row_costs = [None if costs is None else costs / amounts for costs in row_costs]
        return PricedCases(
            cases,
            classes=(False, True),
            true=cases.is_positive.view(np.uint8),
            actions=answers.is_flagged.view(np.uint8),
            prices=np.array([[0, self.cost.fp], [self.cost.fn, 0]], np.float64),
            row_costs=tuple(row_costs),
        )

    def for_subset(self, part: Evaluation) -> Self:
        """The same prices, applied to the evaluation of a slice or a fold."""
        return replace(self, evaluation=part)

    def total_for_counts(self, counts: CountArrays) -> Array:
        """The total cost of each set of four counts, where rows have no costs of their own."""
        return self.cost.values(OperatingPoints(counts, None, self.evaluation.design.prevalence))

    def resampled(self, units: ResamplingUnits) -> Callable[[Array], Array]:
        """A function that gives each resample's total cost, from how often each unit is drawn."""
        cases = self.evaluation.cases
        cell_of_row = self.evaluation.answers.binary_cells
        sum_weights = units.table(cell_of_row, cases.design.weights.amounts, 4)
        sum_costs = None
        if cases.weighted_cost_if_wrong is not None:
            sum_costs = units.table(cell_of_row, cases.weighted_cost_if_wrong, 4)

        def total_cost(draw_counts: Array) -> Array:
            """The total cost of each resample, given a column of draw counts for each."""
            counts = _named_cells(sum_weights(draw_counts))
            row_costs = None if sum_costs is None else _named_cells(sum_costs(draw_counts))
            return self.cost.values(OperatingPoints(counts, row_costs, cases.design.prevalence))

        return total_cost

    def estimate(self, settings: Settings) -> Estimate:
        """The total cost with its confidence interval, with the threshold held fixed."""
        return estimate_cost(self, self.evaluation, settings)


def estimate_cost(pricing: AnyPricing, evaluation: Evaluation, settings: Settings) -> Estimate:
    """The total cost of an evaluation with its interval, which is the bootstrap's on request."""
    if reason := evaluation.why_incomplete:
        return undefined_because(reason)
    if settings.method == "none":
        return without_interval(pricing.value)
    if settings.method == "bootstrap":
        bootstrap, (draws,) = resample_costs([Model(evaluation, None, pricing)], settings)
        lowest = min(pricing.priced_cases.prices.min(), 0) * evaluation.design.weights.total
        estimate = bootstrap.estimate(pricing.value, draws, (lowest, math.inf))
        if estimate is not None:
            return estimate
    return estimate_total(pricing.value, pricing.priced_cases, settings)


def _named_cells(sums: Array) -> CountArrays:
    """Four rows of sums, in the order of the codes of `binary_cells`, as named counts."""
    tn, fp, fn, tp = sums
    return CountArrays(tp=tp, fp=fp, fn=fn, tn=tn)


def cost_scales(cases: Cases) -> list[Array]:
    """The binary exponent of each row's own cost, as a list of one array; or an empty list.

    The bootstrap pools only rows of like cost, so that a few costly cases still vary.
    """
    if cases.weighted_cost_if_wrong is None:
        return []
    _, exponents = np.frexp(cases.weighted_cost_if_wrong / cases.design.weights.amounts)
    return [exponents]


def operating_point(evaluation: Evaluation) -> OperatingPoints:
    """The four counts of a binary evaluation, ready to be priced."""
    counts = evaluation.confusion.positive_counts
    if counts is None:
        raise TypeError("This needs a positive class.")
    has_row_costs = evaluation.cases.weighted_cost_if_wrong is not None
    row_costs = evaluation.answers.row_costs_by_cell() if has_row_costs else None
    return OperatingPoints(counts, row_costs, evaluation.design.prevalence)
