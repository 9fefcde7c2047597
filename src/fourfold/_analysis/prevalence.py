"""Counts as they would be at another prevalence: as many cases, with the classes reweighted."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from fourfold._columns.numbers import read_number
from fourfold._kernels import Array
from fourfold._metrics.entry import CountMetric
from fourfold._metrics.exact import Exact, as_typed
from fourfold._metrics.multiclass import Grid, ratio
from fourfold._metrics.outcomes import Outcomes
from fourfold._metrics.ranking import Steps
from fourfold._tables.sweep import Sweep
from fourfold._wording import option
from fourfold.errors import InputError


def read_prevalence(value: Any) -> float | None:
    """The `prevalence=` option."""
    prevalence = None if value is None else read_number(value, "prevalence")
    if prevalence is not None and not 0 < prevalence < 1:
        raise InputError(
            f"{option('prevalence')} is {prevalence}. Give a share between 0 and 1: 0.02 for 2%."
        )
    return prevalence


def check_restatable(outcomes: Outcomes | None) -> None:
    """Refuse to restate what lacks a positive class, or cases of either class."""
    if outcomes is None:
        raise InputError(
            f"{option('prevalence')} needs two classes and a positive one. "
            f"If there are two, name it with {option('pos_label')}."
        )
    if not (outcomes.tp + outcomes.fn and outcomes.fp + outcomes.tn):
        raise InputError(f"{option('prevalence')} needs cases of both classes. Leave it out.")


def restated(values: Outcomes, raw: Outcomes, prevalence: float | None) -> Outcomes:
    """Counts, or sums over the same cases, reweighted by what the raw counts need."""
    if prevalence is None:
        return values
    positives, negatives = raw.tp + raw.fn, raw.fp + raw.tn
    if isinstance(positives, Exact):
        share, total = Exact.of(as_typed(prevalence)), positives + negatives
        up, down = share * total / positives, (1 - share) * total / negatives
    else:
        up, down = _factors(positives, negatives, prevalence)
    return Outcomes(tp=values.tp * up, fp=values.fp * down, fn=values.fn * up, tn=values.tn * down)


def restated_grid(grid: Grid, positive_row: int | None, prevalence: float | None) -> Grid:
    """A binary matrix at a prevalence."""
    if prevalence is None:
        return grid
    is_positive = grid.true == positive_row
    amounts = grid.amounts.astype(np.float64)
    up, down = _factors(amounts[is_positive].sum(0), amounts[~is_positive].sum(0), prevalence)
    amounts[is_positive] *= up
    amounts[~is_positive] *= down
    return Grid(grid.size, grid.true, grid.pred, amounts)


def restated_steps(steps: Steps, prevalence: float | None) -> Steps:
    """Scores at a prevalence."""
    if prevalence is None:
        return steps
    up, down = _factors(steps.positives.sum(0), steps.negatives.sum(0), prevalence)
    return Steps(steps.scores, steps.positives * up, steps.negatives * down)


def restated_sweep(sweep: Sweep, prevalence: float | None) -> Sweep:
    """A sweep whose every curve is at a prevalence."""
    if prevalence is None:
        return sweep
    positives, negatives = sweep._tallies
    up, down = _factors(positives.mass.total, negatives.mass.total, prevalence)
    tallies = [replace(t, mass=t.mass.scaled(k)) for t, k in ((positives, up), (negatives, down))]
    return Sweep._of(
        sweep._classes, tallies, sweep._gaps, lower_is_positive=sweep._lower_is_positive
    )


@cache
def depends_on_prevalence(metric: CountMetric) -> bool:
    """Whether having more positives of the same kind changes a metric."""
    few, many = (Outcomes(tp=7 * k, fp=5, fn=2 * k, tn=11) for k in (1, 3))
    return metric.value(few) != metric.value(many)


def _factors(positives: Any, negatives: Any, prevalence: float) -> tuple[Array, Array]:
    total = positives + negatives
    return prevalence * ratio(total, positives), (1 - prevalence) * ratio(total, negatives)
