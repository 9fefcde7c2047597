"""What a threshold is chosen for, and which states of a sweep do best by it."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from fourfold._columns.numbers import read_number
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.exact import Exact, as_typed
from fourfold._metrics.names import find_counted
from fourfold._metrics.outcomes import Outcomes, exactly
from fourfold.errors import InputError, option

NOISE = 2.0**-44
"""How far rounding can move a value, as a share of it. Closer values need a second look."""


class Objective(Protocol):
    """A number to make as high or as low as it can be."""

    @property
    def name(self) -> str:
        """A metric's name, or "cost"."""

    @property
    def sign(self) -> int:
        """1 to maximise, -1 to minimise."""

    def values(self, outcomes: Outcomes) -> Array:
        """Its value in each state, NaN where undefined."""

    def exact(self, outcomes: Outcomes) -> Exact:
        """The same without rounding."""


@dataclass(frozen=True)
class Cost:
    """The total price of the errors."""

    fp: float
    fn: float
    name = "cost"
    sign = -1

    def values(self, outcomes: Outcomes) -> Array:
        """The cost in each state."""
        return np.asarray(float(self.fp) * outcomes.fp + float(self.fn) * outcomes.fn)

    def exact(self, outcomes: Outcomes) -> Exact:
        """The same without rounding."""
        return Exact.of(outcomes.fp) * as_typed(self.fp) + Exact.of(outcomes.fn) * as_typed(self.fn)


@dataclass(frozen=True)
class Best:
    """A metric at its highest or lowest."""

    metric: CountMetric
    sign: int

    @property
    def name(self) -> str:
        """The metric's name."""
        return self.metric.name

    def values(self, outcomes: Outcomes) -> Array:
        """The metric in each state."""
        return self.metric.values(outcomes)

    def exact(self, outcomes: Outcomes) -> Exact:
        """The same without rounding."""
        return exactly(self.metric.formula, outcomes)


def read_objective(
    cost_fp: Any, cost_fn: Any, maximize: str | None, minimize: str | None
) -> Objective | None:
    """The objective that the options ask for, if any."""
    priced = cost_fp is not None or cost_fn is not None
    if maximize is not None and minimize is not None:
        raise InputError(f"Give {option('maximize')} or {option('minimize')}, not both.")
    if minimize == "cost" or (priced and maximize is None and minimize is None):
        return Cost(_read_cost(cost_fp, "cost_fp"), _read_cost(cost_fn, "cost_fn"))
    if priced:
        raise InputError(
            f"Costs and {option('maximize' if maximize else 'minimize')} are two different goals. "
            "Give one of them."
        )
    if maximize is None and minimize is None:
        return None
    name, sign = (maximize, 1) if maximize is not None else (minimize, -1)
    return Best(find_counted(name, "to choose a threshold"), sign)


def best_states(objective: Objective, outcomes: Outcomes, allowed: Array) -> Array:
    """All the allowed states in which the objective is at its best, ascending."""
    merit = np.where(allowed, objective.sign * objective.values(outcomes), np.nan)
    if np.isnan(merit).all():
        return np.zeros(0, np.intp)
    best = np.nanmax(merit)
    # Metrics such as MCC are differences, so their noise does not shrink as they near zero.
    is_difference = isinstance(objective, Best) and objective.metric.low < 0
    slack = NOISE * (1 if is_difference else abs(best)) if math.isfinite(best) else 0
    states = np.flatnonzero(merit >= best - slack)
    if outcomes.tp.dtype.kind == "f":
        return states  # sums of fractional weights are themselves rounded
    while len(states) > 1:
        exact = objective.exact(outcomes[states])
        excess = objective.sign * exact.excess_over(exact[int(np.argmax(merit[states]))])
        if not (excess > 0).any():
            return states.compress(excess == 0)
        states = states[excess > 0]
    return states


def _read_cost(value: Any, name: str) -> float:
    cost = 1 if value is None else read_number(value, name)
    if not 0 <= cost < 1e280:
        raise InputError(
            f"{option(name)} is {cost}. A cost is finite, not negative, and below 1e280."
        )
    return cost
