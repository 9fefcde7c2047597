"""What a threshold is chosen for, and which thresholds do best by it."""

from dataclasses import dataclass

import numpy as np

from fourfold._columns.classes import Classes
from fourfold._decisions.quantities import (
    Cost,
    MetricQuantity,
    OperatingPoints,
    Quantity,
    noise_near,
)
from fourfold._kernels import Array
from fourfold._metrics.conditions import Condition
from fourfold._metrics.entry import CountMetric, ThresholdMetric
from fourfold._metrics.exact import TIE_TOLERANCE, as_typed
from fourfold._metrics.statistic import Statistic, WorstSlice
from fourfold._options import Options, PerRow
from fourfold._rules.rule import Direction
from fourfold._support.wording import option
from fourfold.errors import InputError


@dataclass(frozen=True)
class Requirement:
    """A condition that a threshold must meet."""

    condition: Condition
    quantity: Quantity

    def is_met(self, points: OperatingPoints) -> Array:
        """Which thresholds meet it. Whole counts are compared with the bound exactly."""
        values, bound = self.quantity.values(points), self.condition.bound
        noise = noise_near(self.quantity, bound)
        met: Array = self.condition.is_met(values, noise)
        close = np.flatnonzero(np.abs(values - bound) <= noise)
        if len(close) and points.is_whole and (exact := self.quantity.exact(points[close])):
            met[close] = self.condition.holds_for(exact.excess_over(as_typed(bound)))
        return met

    def shortfall(self, points: OperatingPoints) -> Array:
        """By how much each threshold misses it, as a share of the bound."""
        excess = self.quantity.values(points) - self.condition.bound
        missed = np.maximum(-excess if self.condition.is_floor else excess, 0)
        return np.asarray(missed / (abs(self.condition.bound) or 1))


@dataclass(frozen=True)
class Goal:
    """A quantity to make as high (sign 1) or as low (sign -1) as the requirements allow."""

    objective: Quantity
    sign: int
    requirements: tuple[Requirement, ...] = ()
    cost: Cost | None = None
    """The costs, if they are the objective or a requirement."""
    guarantee: float | None = None
    """The confidence with which the requirements must hold on new data."""

    @property
    def direction(self) -> Direction:
        """The option that asks for its objective."""
        return "maximize" if self.sign > 0 else "minimize"

    @property
    def quantities(self) -> list[Quantity]:
        """The objective, and what each requirement is about."""
        return [self.objective, *(requirement.quantity for requirement in self.requirements)]

    def allowed(self, points: OperatingPoints) -> Array:
        """Which thresholds meet every requirement."""
        allowed = np.ones(np.shape(points.raw.tp), bool)
        for requirement in self.requirements:
            allowed &= requirement.is_met(points)
        return allowed

    def judged(
        self, points: OperatingPoints, index: int
    ) -> tuple[tuple[float, ...], tuple[bool, ...]]:
        """For each requirement, its value at one threshold and whether that meets it."""
        return (
            tuple(r.quantity.value(points[index]) for r in self.requirements),
            tuple(bool(r.is_met(points[index : index + 1])[0]) for r in self.requirements),
        )

    def closest(self, points: OperatingPoints, candidates: Array) -> Array:
        """Which candidates come closest to meeting the requirements."""
        shortfall = sum(requirement.shortfall(points) for requirement in self.requirements)
        shortfall = np.where(candidates, np.nan_to_num(shortfall, nan=np.inf), np.inf)
        return np.asarray(candidates & (shortfall <= shortfall.min() * (1 + TIE_TOLERANCE)))

    def best_indexes(self, points: OperatingPoints, allowed: Array) -> Array:
        """The indexes of all the allowed thresholds that do best, in ascending order."""
        merit = np.where(allowed, self.sign * self.objective.values(points), np.nan)
        if np.isnan(merit).all():
            return np.zeros(0, np.intp)
        best = np.nanmax(merit)
        indexes = np.flatnonzero(merit >= best - noise_near(self.objective, best))
        while (
            len(indexes) > 1
            and points.is_whole
            and (exact := self.objective.exact(points[indexes]))
        ):
            excess = self.sign * exact.excess_over(exact[int(np.argmax(merit[indexes]))])
            if not (excess > 0).any():
                return indexes.compress(excess == 0)
            indexes = indexes[excess > 0]
        return indexes


FEWEST_ERRORS = Goal(Cost(1, 1), -1, cost=Cost(1, 1))


def read_goal(options: Options, classes: Classes) -> Goal | None:
    """The goal that the options ask for, if any. Requirements alone ask for the fewest errors."""
    aim, prices = options.maximize or options.minimize, (options.cost_fp, options.cost_fn)
    is_priced = prices != (None, None)
    if aim is None and not is_priced and not options.require:
        return None
    fp, fn = (1 if price is None or isinstance(price, PerRow) else price for price in prices)
    pairs = zip(("fp", "fn"), prices, strict=True)
    by_row = tuple(cell for cell, price in pairs if isinstance(price, PerRow))
    is_named = any(c.statistic is None for c in (*options.require, *options.check))
    cost = Cost(fp, fn, by_row, is_given=is_priced or is_named)

    def quantity(statistic: Statistic | None) -> Quantity:
        given = options.threshold[0] if isinstance(options.threshold, tuple) else options.threshold
        risk = given if isinstance(given, float) and 0 < given < 1 else None
        return cost if statistic is None else counted(statistic.at_risk(risk), classes)

    requirements = tuple(Requirement(c, quantity(c.statistic)) for c in options.require)
    uses_cost = aim is None or any(r.quantity is cost for r in requirements)
    if is_priced and not uses_cost:
        raise InputError(
            f"Costs and {option('maximize' if options.maximize else 'minimize')} are two different "
            "goals. Give one of them, or make the cost a requirement: "
            f"{option('require', 'cost<=100')}."
        )
    sign = 1 if options.maximize else -1
    return Goal(quantity(aim), sign, requirements, cost if uses_cost else None, options.guarantee)


def counted(statistic: Statistic, classes: Classes) -> MetricQuantity:
    """A statistic as a quantity of each threshold. One that four counts cannot give is refused."""
    metric, label = statistic.metric, statistic.label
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
    return MetricQuantity(
        statistic, metric, label is not None and classes.row_of(label) != classes.positive_row
    )
