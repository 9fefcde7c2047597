"""Intervals from the folds of a cross-validation, by the corrected resampled t-test.

Nadeau and Bengio (2003), "Inference for the generalization error", Machine Learning.
"""

import math

import numpy as np

from fourfold._data.replicates import Folds
from fourfold._intervals.estimate import (
    Estimate,
    Settings,
    bounded,
    undefined_because,
    without_interval,
)
from fourfold._intervals.model import Model
from fourfold._intervals.proportions import as_proportion_of
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic

METHOD = "corrected-t"
_ROUNDING_ERROR = 1e-14


def distinct_cases(model: Model) -> float:
    """At most how many independent cases there are, when each is in every repetition."""
    return model.evaluation.design.independent_size / model.folds.repeats


def spread(values: Array) -> float:
    """The standard deviation of the folds' values, without NaNs. It needs two, all finite."""
    defined = values[~np.isnan(values)]
    if len(defined) < 2 or not np.isfinite(defined).all():
        return math.nan
    return float(defined.std(ddof=1))


def corrected_standard_error(values: Array, folds: Folds) -> tuple[float, int]:
    """The standard error of the mean of the folds' values, and its degrees of freedom.

    Folds share most of their training cases, so they vary less than independent samples would.
    Nadeau and Bengio's correction adds the ratio of test cases to training cases to 1 / folds.
    """
    count = int(np.count_nonzero(~np.isnan(values)))
    deviation = spread(values)
    if deviation > 0 and deviation <= _ROUNDING_ERROR * max(np.nanmax(np.abs(values)), 1):
        deviation = 0  # equal values may differ in their last digits, or from their own mean
    return deviation * math.sqrt(1 / max(count, 1) + folds.test_to_train_ratio), count - 1


def mean_of_folds(statistic: Statistic, model: Model, settings: Settings) -> Estimate:
    """A statistic's mean over the folds, with the corrected t interval.

    If every fold has the same value, that counts as a proportion of the distinct cases.
    """
    mean = model.value(statistic)
    within = statistic.metric.range
    if math.isnan(mean):
        return undefined_because("a fold has no value for it, or no fold has two classes")
    if settings.method == "none":
        return without_interval(mean)
    values = model.in_each_fold(statistic)
    standard_error, degrees_of_freedom = corrected_standard_error(values, model.folds)
    if standard_error == 0:
        return as_proportion_of(distinct_cases(model), mean, within, settings)
    half_width = standard_error * settings.student(max(degrees_of_freedom, 1))
    return bounded(mean, (mean - half_width, mean + half_width), within, METHOD)
