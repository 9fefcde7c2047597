"""Intervals from the folds of a cross-validation, by Nadeau and Bengio's corrected variance."""

import math

import numpy as np

from fourfold._data.slicing import Folds
from fourfold._intervals.estimate import (
    Estimate,
    Settings,
    bounded,
    undefined_because,
    without_interval,
)
from fourfold._intervals.model import Model
from fourfold._intervals.proportions import as_share_of
from fourfold._kernels import Array
from fourfold._metrics.statistic import Statistic

METHOD = "corrected-t"
_NOISE = 1e-14


def folds_of(model: Model) -> Folds:
    """The folds of a model that has them."""
    assert model.evaluation.design.folds is not None
    return model.evaluation.design.folds


def distinct_cases(model: Model) -> float:
    """How many independent cases there are, at the most, when each is in every repetition."""
    return model.evaluation.design.independent_size / folds_of(model).repeats


def spread(values: Array) -> float:
    """The standard deviation of the folds that have a value, if at least two have."""
    defined = values[~np.isnan(values)]
    return (
        float(defined.std(ddof=1)) if len(defined) > 1 and np.isfinite(defined).all() else math.nan
    )


def corrected_error(values: Array, folds: Folds) -> tuple[float, int]:
    """The standard error of the mean of some folds' values, and its degrees of freedom.

    Folds share most of their training cases, so they vary less than independent samples would.
    """
    count, deviation = int(np.count_nonzero(~np.isnan(values))), spread(values)
    if deviation > 0 and deviation <= _NOISE * max(np.nanmax(np.abs(values)), 1):
        deviation = 0  # equal values may differ in their last digits, or from their own mean
    return deviation * math.sqrt(1 / max(count, 1) + folds.overlap), count - 1


def mean_of_folds(statistic: Statistic, model: Model, settings: Settings) -> Estimate:
    """A statistic's mean over the folds, with its interval."""
    mean, within = model.value(statistic), statistic.metric.range
    if math.isnan(mean):
        return undefined_because("a fold has no value for it, or no fold has two classes")
    if settings.method == "none":
        return without_interval(mean)
    error, freedom = corrected_error(model.in_each_fold(statistic), folds_of(model))
    if error == 0:
        return as_share_of(distinct_cases(model), mean, within, settings)
    reach = error * settings.student(max(freedom, 1))
    return bounded(mean, (mean - reach, mean + reach), within, METHOD)
