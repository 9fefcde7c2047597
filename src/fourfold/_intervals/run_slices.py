"""What several runs add to the uncertainty of a gap between two slices of the cases.

One run may do badly in a slice by luck. So the gap is taken in each run, and its variance is that
of any other mean over runs.
"""

import math
from dataclasses import replace

import numpy as np

from fourfold._intervals.estimate import Estimate, Settings, bounded, has_interval, without_interval
from fourfold._intervals.run_errors import CaseErrors
from fourfold._intervals.runs import RunVariance
from fourfold._intervals.two_proportions import Trials, TwoProportions
from fourfold._kernels import Array
from fourfold._kernels.sums import rows_by_code


def p_of_lower_than_rest(trials: Trials, rows: Array, pooled_p_value: float) -> float:
    """The one-sided p-value for a slice being lower than the rest, allowing for any runs.

    It is never less than `pooled_p_value`, which allows only for the cases.
    """
    if trials.design.runs is None:
        return pooled_p_value
    rest = np.delete(np.arange(len(trials.is_hit)), rows)
    gap, variance = _gap_over_runs(trials, rows, rest)
    if variance is None or gap >= 0:
        return 1
    return max(pooled_p_value, variance.p_value(gap) / 2)


def difference_and_ratio(
    trials: Trials, rows: Array, other_rows: Array, pair: TwoProportions, settings: Settings
) -> tuple[Estimate, Estimate]:
    """The difference and the ratio of `pair`, the proportion in two slices, allowing for any runs.

    What the runs add is joined to each side in squares: for the ratio, on the scale of logarithms.
    """
    difference = pair.difference(settings)
    ratio = pair.ratio(settings)
    if trials.design.runs is None or not has_interval(difference):
        return difference, ratio
    _, variance = _gap_over_runs(trials, rows, other_rows)
    if variance is None:
        return without_interval(difference.value), without_interval(ratio.value)
    added = variance.half_width_added_by_runs(settings)
    ends = _widened(difference.value, difference.low, difference.high, added)
    difference = bounded(difference.value, ends, (-1, 1), difference.method)
    if has_interval(ratio) and ratio.low > 0 and ratio.value > 0:
        added_to_log = added / math.sqrt(pair.first.rate * pair.second.rate)
        log_ends = _widened(
            math.log(ratio.value), math.log(ratio.low), math.log(ratio.high), added_to_log
        )
        with np.errstate(over="ignore"):
            low, high = np.exp(log_ends).tolist()
        ratio = replace(ratio, low=low, high=high)
    return difference, ratio


def _widened(value: float, low: float, high: float, added: float) -> tuple[float, float]:
    """The ends of an interval, with a half-width joined to each side in squares."""
    return value - math.hypot(value - low, added), value + math.hypot(high - value, added)


def _gap_over_runs(
    trials: Trials, rows: Array, other_rows: Array
) -> tuple[float, RunVariance | None]:
    """The mean over the runs of a proportion in some rows less that in others, and its variance.

    Only runs with trials on both sides count. If several runs leave just one, there is no variance.
    """
    design = trials.design
    assert design.runs is not None
    gaps = []
    errors = []
    sides = _trials_by_run(trials, rows), _trials_by_run(trials, other_rows)
    for inside, outside in zip(*sides, strict=True):
        if len(inside) and len(outside):
            rate, errors_inside = _rate_and_errors(trials, inside)
            other_rate, errors_outside = _rate_and_errors(trials, outside)
            gaps.append(rate - other_rate)
            errors.append(errors_inside - errors_outside)
    if len(gaps) < min(len(design.runs.keys), 2):
        return math.nan, None
    of_cases = CaseErrors.from_runs(errors, design.independent_size)
    return float(np.mean(gaps)), RunVariance.from_values([np.array(gaps)], [of_cases])


def _trials_by_run(trials: Trials, rows: Array) -> list[Array]:
    """For each run, those of some rows that are in a proportion's denominator."""
    runs = trials.design.runs
    assert runs is not None
    rows = rows[trials.is_trial[rows] & (trials.design.weights.amounts[rows] > 0)]
    return [rows[places] for places in rows_by_code(runs.of_row[rows], len(runs.keys))]


def _rate_and_errors(trials: Trials, rows: Array) -> tuple[float, Array]:
    """The proportion of hits among some trials, and what each group adds to its error."""
    part = trials.design.take(rows)
    hits = part.contributions_by_group_code(trials.is_hit[rows], trials.design)
    shares = part.contributions_by_group_code(np.ones(1), trials.design)
    rate = float(hits.sum())
    return rate, hits - rate * shares
