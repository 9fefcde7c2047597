"""Intervals for the metrics of scores."""

import math
from collections.abc import Sequence

import numpy as np

from fourfold._analysis import binomial
from fourfold._analysis.cases import Cases
from fourfold._analysis.coarse import Coarse
from fourfold._analysis.delong import auc_estimate, class_sizes, is_rare, newcombe
from fourfold._analysis.estimate import Estimate, Settings, bounded
from fourfold._analysis.prevalence import restated_steps
from fourfold._analysis.resampling import Bootstrap, Units
from fourfold._kernels import Array
from fourfold._metrics.entry import ScoreMetric
from fourfold._tables.sweep import Sweep


def score_value(sweep: Sweep, metric: ScoreMetric, prevalence: float | None) -> float:
    """A metric of the scores at a prevalence, which does not move ROC AUC."""
    if prevalence is None or metric.name == "roc_auc":
        return sweep.metric(metric.name)
    return float(metric.compute(restated_steps(sweep._steps, prevalence)))


def sweep_estimates(
    sweep: Sweep, metrics: Sequence[ScoreMetric], settings: Settings, cases: Cases | None = None
) -> dict[ScoreMetric, Estimate]:
    """Each metric with its interval. `cases` are needed only if they come in groups."""
    values = {metric: score_value(sweep, metric, settings.prevalence) for metric in metrics}
    groups = None if cases is None else cases.group
    sizes, may_choose = class_sizes(sweep, cases), settings.method != "bootstrap" and groups is None
    found = {}
    for metric, value in values.items():
        if may_choose and metric.name == "roc_auc":
            found[metric] = auc_estimate(sweep, value, settings)
        elif math.isnan(value):
            found[metric] = Estimate(value, value, value, "bootstrap")
        elif may_choose and settings.prevalence is None and is_rare(*sizes):
            found[metric] = _from_sizes(metric, value, sizes, settings)
    if not (resampled := [metric for metric in metrics if metric not in found]):
        return found

    coarse = Coarse.of(sweep)
    if cases is None or groups is None:
        units, amounts = coarse.sampled()
    else:
        units = Units.of_groups(groups, settings.seed)
        amounts = units.table(coarse.cells_of(cases), cases.mass.amounts, 2 * coarse.bins)

    def statistics(times: Array) -> dict[ScoreMetric, Array]:
        steps = restated_steps(coarse.steps(amounts(times)), settings.prevalence)
        return {metric: metric.compute(steps) for metric in resampled}

    bootstrap = Bootstrap(units, settings, width=coarse.bins)
    draws, undrawn = bootstrap.run(statistics), statistics(np.ones((len(units.sizes), 1)))
    for metric in resampled:
        # Pooling scores moves a metric a little, and all its resamples alike.
        moved = draws[metric] - undrawn[metric] + values[metric]
        estimate = bootstrap.estimate_of_share(values[metric], moved)
        found[metric] = estimate or _from_sizes(metric, values[metric], sizes, settings)
    return {metric: found[metric] for metric in metrics}


def _from_sizes(
    metric: ScoreMetric, value: float, sizes: list[float], settings: Settings
) -> Estimate:
    """For a perfect ranking, which every resample repeats, and for too few positives."""
    positives, negatives = sizes
    if metric.name == "roc_auc":
        return newcombe(value, positives, negatives, settings)
    method = binomial.name(settings)
    ends = binomial.proportion(value, positives, settings)
    return bounded(value, ends, (metric.low, metric.high), method)
