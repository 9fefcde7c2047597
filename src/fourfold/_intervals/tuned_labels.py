"""Intervals and tests that allow for the labels' thresholds having been chosen on these cases.

Each label's threshold flatters a little, and over many labels that outweighs the sampling error.
The cross-fitted answers show by how much.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fourfold._data.evaluation import Evaluation
from fourfold._data.predictions import LabelScores
from fourfold._intervals.difference import Difference, p_from_ends, range_of_change
from fourfold._intervals.estimate import Estimate, Estimates, Settings, bounded, has_interval
from fourfold._metrics.statistic import Statistic

_CROSS_FITTING_NOISE = 1.25
"""How many times larger a cross-fitted value's error is than at given thresholds, by simulation.

The folds' thresholds are not quite those that were chosen on all the cases.
"""


def out_of_sample(evaluation: Evaluation) -> Evaluation | None:
    """The evaluation of the cross-fitted answers, if the labels' thresholds were chosen here."""
    predictions = evaluation.predictions
    if not isinstance(predictions, LabelScores) or predictions.cross_fitted is None:
        return None
    return Evaluation(predictions.cross_fitted.answers, inherited_risk=evaluation.risk)


def _optimism_of(statistic: Statistic, evaluation: Evaluation) -> float | None:
    """A statistic's value less its cross-fitted value. None if no tuned threshold bears on it."""
    cross_fitted = out_of_sample(evaluation) if statistic.depends_on_threshold else None
    if cross_fitted is None:
        return None
    optimism = evaluation.value(statistic) - cross_fitted.value(statistic)
    return optimism if math.isfinite(optimism) else 0


def allowing_for_tuned_labels(
    estimates: Estimates,
    evaluation: Evaluation,
    estimate_in: Callable[[list[Statistic], Evaluation], Estimates],
) -> Estimates:
    """The estimates, with the cross-fitted interval for each that spans tuned labels.

    One label is left as it is: it is a binary problem, whose choice the bootstrap repeats.
    `estimate_in` gives the estimates of some statistics in another evaluation.
    """
    cross_fitted = out_of_sample(evaluation)
    if cross_fitted is None:
        return estimates
    flattered = [
        statistic
        for statistic, estimate in estimates.items()
        if statistic.depends_on_threshold and statistic.label is None and has_interval(estimate)
    ]
    return estimates | {
        statistic: _with_cross_fitted_interval(statistic, estimates[statistic], of_new_cases)
        for statistic, of_new_cases in estimate_in(flattered, cross_fitted).items()
    }


def _with_cross_fitted_interval(
    statistic: Statistic, plain: Estimate, cross_fitted: Estimate
) -> Estimate:
    """A value with the cross-fitted interval, extended to hold it.

    Choosing does not make a value look worse, so the bad end is no nearer than the plain one.
    """
    metric = statistic.metric
    low, high = _stretched_ends(cross_fitted)  # NaN if it is undefined, which gives the whole range
    if metric.better != "lower":
        low = float(np.minimum(low, plain.low))
    if metric.better != "higher":
        high = float(np.maximum(high, plain.high))
    method = f"{plain.method}-widened"
    return bounded(plain.value, (low, high), metric.range, method, plain.undefined_resamples)


def _stretched_ends(estimate: Estimate, optimism: float = 0) -> tuple[float, float]:
    """The ends of an interval, stretched for the noise of cross-fitting, less any `optimism`."""
    centre = estimate.value - optimism
    low = centre - _CROSS_FITTING_NOISE * (estimate.value - estimate.low)
    high = centre + _CROSS_FITTING_NOISE * (estimate.high - estimate.value)
    return low, high


def optimism_of_difference(statistic: Statistic, a: Evaluation, b: Evaluation) -> float | None:
    """How much tuned labels' thresholds overstate b - a. None if they bear on neither model."""
    of_a = _optimism_of(statistic, a)
    of_b = _optimism_of(statistic, b)
    if of_a is None and of_b is None:
        return None
    return (of_b or 0) - (of_a or 0)


def cross_fitted_t(change: float, standard_error: float, optimism: float) -> float:
    """The size of the t-statistic of a difference without its optimism. 0 if the sign turns."""
    remaining = math.copysign(1, change) * (change - optimism)
    return max(remaining, 0) / (_CROSS_FITTING_NOISE * standard_error)


def widened_change(statistic: Statistic, change: Estimate, optimism: float) -> Estimate:
    """A difference with the outer ends of its own interval and of the cross-fitted one."""
    low, high = _stretched_ends(change, optimism)
    ends = min(low, change.low), max(high, change.high)
    return bounded(change.value, ends, range_of_change(statistic), f"{change.method}-widened")


def widened_difference(
    statistic: Statistic, difference: Difference, optimism: float, settings: Settings
) -> Difference:
    """A difference that is clear only if it is so both as measured and without its optimism."""
    change = difference.change
    if math.isnan(difference.p_value):
        return difference
    low, high = _stretched_ends(change, optimism)
    keeps_its_sign = change.value * (change.value - optimism) > 0
    p_value = p_from_ends(low, high, settings) if keeps_its_sign else 1
    change = widened_change(statistic, change, optimism)
    if p_value <= difference.p_value:
        return replace(difference, change=change)
    return replace(difference, change=change, p_value=p_value, is_p_bound=False)
