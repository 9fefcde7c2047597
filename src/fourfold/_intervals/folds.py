"""Intervals from the folds of a cross-validation, by the corrected resampled t-test.

Nadeau and Bengio (2003), "Inference for the generalization error", Machine Learning.

A few folds with few positives often agree by chance. But the mean over the folds cannot be known
better than one repetition's cases allow, so no interval is narrower than that of those cases.
"""

import math
from collections.abc import Iterable

import numpy as np

from fourfold._data.replicates import Folds
from fourfold._intervals.dispatch import estimate
from fourfold._intervals.estimate import (
    Estimate,
    Estimates,
    Settings,
    bounded,
    has_interval,
    undefined_because,
    without_interval,
)
from fourfold._intervals.model import Model
from fourfold._intervals.proportions import as_proportion_of
from fourfold._intervals.replicates import spread
from fourfold._kernels import Array
from fourfold._metrics.statistic import COST, Statistic

METHOD = "corrected-t"


def distinct_cases(model: Model) -> float:
    """At most how many independent cases there are, when each is in every repetition."""
    return model.evaluation.design.independent_size / model.folds.repeats


def corrected_standard_error(values: Array, folds: Folds) -> tuple[float, int]:
    """The standard error of the mean of the folds' values, and its degrees of freedom.

    Folds share most of their training cases, so they vary less than independent samples would.
    Nadeau and Bengio's correction adds the ratio of test cases to training cases to 1 / folds.
    """
    count = int(np.count_nonzero(~np.isnan(values)))
    return spread(values) * math.sqrt(1 / max(count, 1) + folds.test_to_train_ratio), count - 1


def first_repetition(model: Model) -> Model | None:
    """The model on the pooled cases of its first repetition, if those can give a value."""
    return model.as_one_sample(model.folds.rows_of_first_repetition)


def means_of_folds(statistics: Iterable[Statistic], model: Model, settings: Settings) -> Estimates:
    """Each statistic's mean over the folds, with the outer ends of two intervals.

    They are the corrected t interval, and that of the pooled cases of one repetition.
    """
    means = {statistic: _by_corrected_t(statistic, model, settings) for statistic in statistics}
    with_intervals = [statistic for statistic, mean in means.items() if has_interval(mean)]
    repetition = first_repetition(model) if with_intervals else None
    if repetition is None:
        return means
    for statistic, pooled in _pooled_estimates(with_intervals, repetition, settings).items():
        if not has_interval(pooled):
            continue
        mean = means[statistic]
        ends = np.array([pooled.low, pooled.high]) * model.scale_from(repetition, statistic)
        if statistic.metric.name == "roc_auc":
            # Pooling lowers it if the folds' scores differ in scale. A small fold does not bias it.
            ends += mean.value - pooled.value
        if mean.method == METHOD:
            outer_ends = min(mean.low, ends[0]), max(mean.high, ends[1])
            means[statistic] = bounded(mean.value, outer_ends, statistic.metric.range, METHOD)
        else:  # the folds all agree, so only their cases can tell
            means[statistic] = bounded(mean.value, ends, statistic.metric.range, pooled.method)
    return means


def _pooled_estimates(statistics: list[Statistic], model: Model, settings: Settings) -> Estimates:
    """The estimates of some statistics, the cost among them, for a model without folds."""
    metrics = [statistic for statistic in statistics if statistic != COST]
    estimates = estimate(metrics, model.evaluation, settings)
    if COST in statistics and model.pricing is not None:
        estimates[COST] = model.pricing.estimate(settings)
    return estimates


def _by_corrected_t(statistic: Statistic, model: Model, settings: Settings) -> Estimate:
    """A statistic's mean over the folds, with the corrected t interval.

    If every fold has the same value, that counts as a proportion of the distinct cases.
    """
    mean = model.value(statistic)
    within = model.evaluation.range_of(statistic)
    if math.isnan(mean):
        return undefined_because("a fold has no value for it, or no fold has two classes")
    if settings.method == "none":
        return without_interval(mean)
    values = model.in_each_replicate(statistic)
    standard_error, degrees_of_freedom = corrected_standard_error(values, model.folds)
    if standard_error == 0:
        return as_proportion_of(distinct_cases(model), mean, within, settings)
    half_width = standard_error * settings.student(max(degrees_of_freedom, 1))
    return bounded(mean, (mean - half_width, mean + half_width), within, METHOD)
