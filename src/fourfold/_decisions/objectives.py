"""The goal that a threshold is chosen for: an objective, and requirements that it must meet."""

import operator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._decisions.quantities import (
    Cost,
    MetricQuantity,
    OperatingPoints,
    Quantity,
    bounds_for,
    rounding_tolerance,
)
from fourfold._kernels import Array
from fourfold._metrics.conditions import Condition
from fourfold._metrics.entry import CountMetric, ThresholdMetric
from fourfold._metrics.exact import TIE_TOLERANCE, as_typed_decimal
from fourfold._metrics.statistic import Statistic, WorstSlice
from fourfold._options import Options, PerRow
from fourfold._rules.rule import Direction
from fourfold._support.wording import option
from fourfold.errors import InputError


@dataclass(frozen=True)
class Requirement:
    """A condition that a threshold must meet, such as `recall>=0.9`, and the quantity it bounds."""

    condition: Condition
    quantity: Quantity

    def is_met(self, points: OperatingPoints) -> Array:
        """A mask of the thresholds that meet the requirement, exact where the counts are whole."""
        return reduce(operator.and_, map(self._is_met_by, bounds_for(self.quantity, points)))

    def _is_met_by(self, points: OperatingPoints) -> Array:
        """A mask of the points whose own counts meet the requirement."""
        values = self.quantity.values(points)
        bound = self.condition.bound
        tolerance = rounding_tolerance(self.quantity, bound)
        is_met: Array = self.condition.is_met(values, tolerance)
        near_bound = np.flatnonzero(np.abs(values - bound) <= tolerance)
        if len(near_bound) and points.is_whole:
            exact = self.quantity.exact(points[near_bound])
            if exact is not None:
                is_met[near_bound] = self.condition.holds_for(
                    exact.excess_over(as_typed_decimal(bound))
                )
        return is_met

    def shortfall(self, points: OperatingPoints) -> Array:
        """By how much each threshold misses the requirement, as a share of its bound."""
        values = np.array(list(map(self.quantity.values, bounds_for(self.quantity, points))))
        excess = values - self.condition.bound
        missed_by = np.maximum(-excess if self.condition.is_floor else excess, 0).max(0)
        return np.asarray(missed_by / (abs(self.condition.bound) or 1))


@dataclass(frozen=True)
class Goal:
    """An objective to maximise (sign 1) or to minimise (sign -1), subject to requirements."""

    objective: Quantity
    sign: int
    requirements: tuple[Requirement, ...] = ()
    cost: Cost | None = None
    """The costs, if they are the objective or a requirement."""
    guarantee: float | None = None
    """The confidence with which the requirements must hold on new data."""

    @property
    def direction(self) -> Direction:
        """Whether the objective is maximised or minimised, as the name of that option."""
        return "maximize" if self.sign > 0 else "minimize"

    @property
    def quantities(self) -> list[Quantity]:
        """The objective, and the quantity that each requirement bounds."""
        return [self.objective, *(requirement.quantity for requirement in self.requirements)]

    def meets_requirements(self, points: OperatingPoints) -> Array:
        """A mask of the thresholds that meet every requirement."""
        meets_all = np.ones(np.shape(points.raw.tp), bool)
        for requirement in self.requirements:
            meets_all &= requirement.is_met(points)
        return meets_all

    def judge_requirements(
        self, points: OperatingPoints, index: int
    ) -> tuple[tuple[float, ...], tuple[bool, ...]]:
        """The value of each requirement at one threshold index, and whether each is met there."""
        values = []
        are_met = []
        for requirement in self.requirements:
            point, *_ = bounds_for(requirement.quantity, points[index])
            values.append(requirement.quantity.value(point))
            are_met.append(bool(requirement.is_met(points[index : index + 1])[0]))
        return tuple(values), tuple(are_met)

    def closest(self, points: OperatingPoints, is_candidate: Array) -> Array:
        """A mask of the candidate thresholds with the least total shortfall on the requirements."""
        shortfall = sum(requirement.shortfall(points) for requirement in self.requirements)
        shortfall = np.where(is_candidate, np.nan_to_num(shortfall, nan=np.inf), np.inf)
        return np.asarray(is_candidate & (shortfall <= shortfall.min() * (1 + TIE_TOLERANCE)))

    def best_indexes(self, points: OperatingPoints, is_allowed: Array) -> Array:
        """The ascending indexes of all the allowed thresholds that tie for the best objective.

        Floats narrow the field. Where the counts are whole, exact arithmetic then settles the ties.
        """
        merit = np.where(is_allowed, self.sign * self.objective.values(points), np.nan)
        if np.isnan(merit).all():
            return np.zeros(0, np.intp)
        best = np.nanmax(merit)
        indexes = np.flatnonzero(merit >= best - rounding_tolerance(self.objective, best))
        while len(indexes) > 1 and points.is_whole:
            exact = self.objective.exact(points[indexes])
            if exact is None:
                break
            apparent_best = exact[int(np.argmax(merit[indexes]))]
            excess = self.sign * exact.excess_over(apparent_best)
            if not (excess > 0).any():
                return indexes.compress(excess == 0)
            indexes = indexes[excess > 0]
        return indexes


FEWEST_ERRORS = Goal(Cost(1, 1), -1, cost=Cost(1, 1))


def read_goal(options: Options, classes: Classes) -> Goal | None:
    """The goal that the options ask for, if any. Requirements alone ask for the fewest errors."""
    objective = options.maximize or options.minimize
    has_prices = options.cost_fp is not None or options.cost_fn is not None
    if objective is None and not has_prices and not options.require:
        return None
    cost = _read_cost(options, has_prices=has_prices)
    risk = _threshold_as_risk(options)

    def quantity_for(statistic: Statistic | None) -> Quantity:
        """A statistic as a quantity of each threshold. None stands for the cost."""
        return cost if statistic is None else metric_quantity(statistic.at_risk(risk), classes)

    requirements = tuple(
        Requirement(condition, quantity_for(condition.statistic)) for condition in options.require
    )
    requires_cost = any(requirement.quantity is cost for requirement in requirements)
    uses_cost = objective is None or requires_cost
    if has_prices and not uses_cost:
        raise InputError(
            f"Costs and {option('maximize' if options.maximize else 'minimize')} are two different "
            "goals. Give one of them, or make the cost a requirement: "
            f"{option('require', 'cost<=100')}."
        )
    return Goal(
        objective=quantity_for(objective),
        sign=1 if options.maximize else -1,
        requirements=requirements,
        cost=cost if uses_cost else None,
        guarantee=options.guarantee,
    )


def _read_cost(options: Options, *, has_prices: bool) -> Cost:
    """The prices of the two errors in the options. One that is left out, or is by row, is 1."""
    prices = {"fp": options.cost_fp, "fn": options.cost_fn}
    fp, fn = (1 if isinstance(price, PerRow | None) else price for price in prices.values())
    by_row = tuple(cell for cell, price in prices.items() if isinstance(price, PerRow))
    conditions = (*options.require, *options.check)
    has_condition_on_cost = any(condition.statistic is None for condition in conditions)
    return Cost(fp, fn, by_row, is_given=has_prices or has_condition_on_cost)


def _threshold_as_risk(options: Options) -> float | None:
    """The first threshold in the options, if it is a probability and so can price net benefit."""
    threshold = options.threshold
    first = threshold[0] if isinstance(threshold, tuple) else threshold
    return first if isinstance(first, float) and 0 < first < 1 else None


def metric_quantity(statistic: Statistic, classes: Classes) -> MetricQuantity:
    """A statistic as a quantity of each threshold. One that four counts cannot give is refused."""
    metric = statistic.metric
    label = statistic.label
    if isinstance(metric, ThresholdMetric):
        raise InputError(
            f"{metric.name} weighs a false alarm by the threshold, so choosing by it would just "
            f"lower that. Name the risk at which you would act, as in {metric.name}_0.1."
        )
    if isinstance(metric, WorstSlice):
        raise metric.refusal()
    if not isinstance(metric, CountMetric) or statistic.average == "samples":
        raise InputError(
            f"{statistic.name} comes from more than the four counts, so it cannot be used to "
            "choose a threshold. Use a metric such as f1, recall, precision, youden or "
            "balanced_accuracy."
        )
    if classes.is_multilabel and (statistic.average or label is not None):
        raise InputError(
            f"{statistic.name} cannot be used, as each label's threshold is chosen by itself. "
            f"Use {metric.name}, which then applies to every label."
        )
    is_of_negative = label is not None and classes.index_of(label) != classes.positive_index
    return MetricQuantity(statistic, metric, is_of_negative)
