"""What can be asked of each state of a sweep: a cost, a metric, or an average over both classes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from fourfold._analysis.prevalence import restated
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.exact import Exact, as_typed
from fourfold._metrics.measure import averaged, occurring, pooled, prefixed
from fourfold._metrics.outcomes import Outcomes, exactly

NOISE = 2.0**-44
"""How far rounding can move a value, as a share of it. Closer values need a second look."""


@dataclass(frozen=True)
class Ledger:
    """The counts in one state or in many, and what else their price depends on."""

    raw: Outcomes
    row_costs: Outcomes | None = None
    """Each cell's sum of what its cases cost if they are wrong, where rows have their own costs."""
    prevalence: float | None = None

    def __getitem__(self, states: Any) -> Self:
        return type(self)(
            self.raw[states], self.row_costs and self.row_costs[states], self.prevalence
        )

    @cached_property
    def counts(self) -> Outcomes:
        """The counts at the prevalence."""
        return restated(self.raw, self.raw, self.prevalence)

    @property
    def is_whole(self) -> bool:
        """Whether it holds integers. Sums of fractions are rounded, so are never exact."""
        return all(
            np.asarray(o.tp).dtype.kind == "i" for o in (self.raw, self.row_costs or self.raw)
        )

    def exact(self, values: Outcomes) -> Outcomes:
        """Its counts or its row costs at the prevalence, without rounding."""
        return restated(values.map(Exact.of), self.raw.map(Exact.of), self.prevalence)


@dataclass(frozen=True)
class Cost:
    """The total price of the errors."""

    fp: float
    fn: float
    by_row: tuple[str, ...] = ()
    """The errors, "fp" or "fn", whose cost differs from row to row. Their price here is 1."""
    name = "cost"

    def cells(self, ledger: Ledger) -> Outcomes:
        """What each cell's cases cost if they are wrong: so `tp` is what catching them saved."""
        c = restated(ledger.row_costs or ledger.raw, ledger.raw, ledger.prevalence)
        fp, fn = float(self.fp), float(self.fn)
        return Outcomes(tp=fn * c.tp, fp=fp * c.fp, fn=fn * c.fn, tn=fp * c.tn)

    def values(self, ledger: Ledger) -> Array:
        """The cost in each state."""
        cells = self.cells(ledger)
        return np.asarray(cells.fp + cells.fn)

    def exact(self, ledger: Ledger) -> Exact:
        """The same without rounding."""
        c = ledger.exact(ledger.row_costs or ledger.raw)
        total: Exact = c.fp * as_typed(self.fp) + c.fn * as_typed(self.fn)
        return total

    def value(self, ledger: Ledger) -> float:
        """The cost in a single state."""
        return float(self.exact(ledger))


@dataclass(frozen=True)
class Counted:
    """A metric of the positive class, or its average over both classes."""

    metric: CountMetric
    average: str | None = None

    @property
    def name(self) -> str:
        """Its key in a report."""
        return prefixed(self.metric, self.average)

    def values(self, ledger: Ledger) -> Array:
        """The metric in each state, NaN where undefined."""
        c = ledger.counts
        if self.average is None:
            return self.metric.values(c)
        tp, fp, fn, tn = (
            np.stack(pair) for pair in ((c.tp, c.tn), (c.fp, c.fn), (c.fn, c.fp), (c.tn, c.tp))
        )
        both = Outcomes(tp=tp, fp=fp, fn=fn, tn=tn)
        if self.average == "micro":
            return self.metric.values(pooled(both, occurring(both)))
        return averaged(self.metric, self.metric.values(both), both, self.average)

    def exact(self, ledger: Ledger) -> Exact | None:
        """The same without rounding, unless it is an average."""
        return None if self.average else exactly(self.metric.formula, ledger.exact(ledger.raw))

    def value(self, ledger: Ledger) -> float:
        """The metric in a single state."""
        if self.average or self.metric.why_undefined(ledger.raw):
            return float(self.values(ledger))
        return float(exactly(self.metric.formula, ledger.exact(ledger.raw)))


Quantity: TypeAlias = Cost | Counted


def noise_near(quantity: Quantity, value: float) -> float:
    """How far rounding can move a value. A difference such as MCC keeps its noise near zero."""
    is_difference = isinstance(quantity, Counted) and quantity.metric.low < 0
    return NOISE * (1 if is_difference else abs(value)) if np.isfinite(value) else 0
