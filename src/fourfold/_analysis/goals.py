"""What a threshold is chosen for, and which states of a sweep do best by it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold._analysis.conditions import Condition, read_conditions
from fourfold._analysis.quantities import Cost, Counted, Ledger, Quantity, noise_near
from fourfold._columns.numbers import read_number
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.exact import as_typed
from fourfold._metrics.names import find
from fourfold._wording import option
from fourfold.errors import InputError

BY_ROW = object()
"""Stands for a cost that each row has its own of."""


@dataclass(frozen=True)
class Requirement:
    """A condition that a threshold must meet."""

    condition: Condition
    quantity: Quantity

    def is_met(self, ledger: Ledger) -> Array:
        """Which states meet it. Whole counts are compared with the bound exactly."""
        values, bound = self.quantity.values(ledger), self.condition.bound
        noise = noise_near(self.quantity, bound)
        met: Array = self.condition.is_met(values, noise)
        close = np.flatnonzero(np.abs(values - bound) <= noise)
        if len(close) and ledger.is_whole and (exact := self.quantity.exact(ledger[close])):
            met[close] = self.condition.holds_for(exact.excess_over(as_typed(bound)))
        return met

    def shortfall(self, ledger: Ledger) -> Array:
        """By how much each state misses it, as a share of the bound."""
        excess = self.quantity.values(ledger) - self.condition.bound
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

    @property
    def quantities(self) -> list[Quantity]:
        """The objective, and what each requirement is about."""
        return [self.objective, *(requirement.quantity for requirement in self.requirements)]

    def allowed(self, ledger: Ledger) -> Array:
        """Which states meet every requirement."""
        allowed = np.ones(np.shape(ledger.raw.tp), bool)
        for requirement in self.requirements:
            allowed &= requirement.is_met(ledger)
        return allowed

    def closest(self, ledger: Ledger, candidates: Array) -> Array:
        """Which candidates come closest to meeting the requirements."""
        shortfall = sum(requirement.shortfall(ledger) for requirement in self.requirements)
        shortfall = np.where(candidates, np.nan_to_num(shortfall, nan=np.inf), np.inf)
        return np.asarray(candidates & (shortfall <= shortfall.min() * (1 + 1e-12)))

    def best_states(self, ledger: Ledger, allowed: Array) -> Array:
        """All the allowed states in which the objective is at its best, ascending."""
        merit = np.where(allowed, self.sign * self.objective.values(ledger), np.nan)
        if np.isnan(merit).all():
            return np.zeros(0, np.intp)
        best = np.nanmax(merit)
        states = np.flatnonzero(merit >= best - noise_near(self.objective, best))
        while (
            len(states) > 1 and ledger.is_whole and (exact := self.objective.exact(ledger[states]))
        ):
            excess = self.sign * exact.excess_over(exact[int(np.argmax(merit[states]))])
            if not (excess > 0).any():
                return states.compress(excess == 0)
            states = states[excess > 0]
        return states


def read_goal(
    *,
    cost_fp: Any = None,
    cost_fn: Any = None,
    maximize: str | None = None,
    minimize: str | None = None,
    require: Any = None,
) -> Goal | None:
    """The goal that the options ask for, if any. Requirements alone ask for the fewest errors."""
    if maximize is not None and minimize is not None:
        raise InputError(f"Give {option('maximize')} or {option('minimize')}, not both.")
    conditions = read_conditions(require, "require")
    name, sign = (maximize, 1) if maximize is not None else (minimize, -1)
    is_priced = cost_fp is not None or cost_fn is not None
    if name is None and not is_priced and not conditions:
        return None
    by_row = tuple(cell for cell, cost in (("fp", cost_fp), ("fn", cost_fn)) if cost is BY_ROW)
    cost = Cost(_read_cost(cost_fp, "cost_fp"), _read_cost(cost_fn, "cost_fn"), by_row)
    objective = cost if name is None or minimize == "cost" else _counted(name)
    requirements = tuple(
        Requirement(c, cost if c.name == "cost" else _counted(c.name)) for c in conditions
    )
    uses_cost = objective is cost or any(r.quantity is cost for r in requirements)
    if is_priced and not uses_cost:
        raise InputError(
            f"Costs and {option('maximize' if maximize else 'minimize')} are two different goals. "
            f"Give one of them, or make the cost a requirement: {option('require', 'cost<=100')}."
        )
    return Goal(objective, sign, requirements, cost if uses_cost else None)


def _counted(name: str) -> Counted:
    metric, average = find(name)
    if not isinstance(metric, CountMetric) or average == "samples":
        raise InputError(
            f"{name} comes from more than the four counts, so it cannot be used to choose a "
            "threshold. Use a metric such as f1, recall, precision, youden or balanced_accuracy."
        )
    return Counted(metric, average)


def _read_cost(value: Any, name: str) -> float:
    cost = 1 if value is None or value is BY_ROW else read_number(value, name)
    if not 0 <= cost < 1e280:
        raise InputError(
            f"{option(name)} is {cost}. A cost is finite, not negative, and below 1e280."
        )
    return cost
